/* What the policy wants on one association. Slurm hands job counts and QOS down by itself, so each
 * is wanted only on the association that its line is about. Caps and shares go on every user's
 * association. */
#ifndef STEWARD_DESIRED_H
#define STEWARD_DESIRED_H

#include "common/policy/inheritance.h"
#include "common/site/value.h"

/* The QOS list that Slurm gives a new cluster's root account. */
#define ROOT_QOS "normal"

/* The limit as a value of this field. It is unset for "unlimited", and for a fairshare of 1. */
struct setting desired_of_limit(enum field field, uint32_t tres_id, struct setting limit);

/* For a limit that would be inherited if it were left unset: where limited_above, "unlimited"
 * becomes the largest number. */
struct setting desired_below(enum field field, uint32_t tres_id, struct setting limit,
                             bool limited_above);

/* rules may be NULL. A list is interned in site. base, unless NULL, is what QOS+ and QOS- change
 * on an association that inherits nothing. */
struct setting desired_qos(struct site *site, const struct rules *rules, const char *base);
struct setting desired_default_qos(const struct rules *rules);

/* The first QOS in the rules that site lacks. *rule is where it stands, or NULL if none does. */
struct label qos_rules_unknown(const struct site *site, const struct rules *rules,
                               const struct text_rule **rule);

#endif
