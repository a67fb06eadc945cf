/* What slurmctld would let a user see. */
#ifndef STEWARD_SLURM_RIGHTS_H
#define STEWARD_SLURM_RIGHTS_H

#include "common/site/viewer.h"

/* Fills in the rest for viewer->uid, whose login is name; NULL if it has none. After a failure the
 * viewer has no rights, and everything is private. */
bool rights_load(struct viewer *viewer, const char *name, struct error *err);

#endif
