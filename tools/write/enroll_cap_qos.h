#ifndef STEWARD_ENROLL_CAP_QOS_H
#define STEWARD_ENROLL_CAP_QOS_H

#include "tools/write/writer.h"

/* Gives users whose rows are about to be added the cap QOS that they will need, so that their first
 * job is counted too: writes the QOS and their other rows, and puts the entries on the new ones.
 * site is from slurmdbd, with these users and the new rows. Under the writer's lock. A failure
 * leaves the rest to the next plan, since it must not cost anyone their association. */
void enroll_provide_cap_qos(struct writer *writer, struct site *site, struct site_assoc *rows,
                            size_t count);

#endif
