/* Lists of QOS in the form of site_assoc.qos: sorted names with commas, and NULL for none. A
 * relative list has '+' or '-' before each name. Results are interned in the site. */
#ifndef STEWARD_QOS_LIST_H
#define STEWARD_QOS_LIST_H

#include "common/site/site.h"

/* Adds the items of list that are not in except or in names yet, each after prefix. */
void qos_list_add_items(struct names *names, const char *prefix, const char *list,
                        const char *except);
/* Clears names. */
const char *qos_list_of(struct site *site, struct names *names);

/* list with the items of more, each after prefix. */
const char *qos_list_with(struct site *site, const char *list, const char *prefix,
                          const char *more);
bool qos_list_covers(const char *list, const char *part);
bool qos_list_is_relative(const char *list);
bool qos_list_names(const char *list, const char *qos); /* with either sign, or none */

/* The list in force on an association that has own, below one that has above. */
const char *qos_list_in_force(struct site *site, const char *above, const char *own);

#endif
