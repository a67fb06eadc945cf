/* One value of an association or a QOS, read, compared and named the same way whatever its field.
 */
#ifndef STEWARD_VALUE_H
#define STEWARD_VALUE_H

#include "common/base/text.h"
#include "common/site/site.h"

/* What a value stands on. Exactly one of the two is set. */
struct holder {
	const struct site_assoc *assoc;
	const struct site_qos *qos;
};

/* One value in Slurm's units, be it what a holder has or what the policy wants there. */
struct setting {
	enum field field;
	uint32_t tres_id; /* for a field that is a list of TRES; else 0 */
	uint64_t number;  /* AMOUNT_UNSET: no limit. Writing that clears the value. */
	const char *text; /* NULL likewise */
	/* The policy's line that gives the value, or "unlimited". NULL if no line speaks of it, and
	 * in what is read from a holder. */
	const struct origin *origin;
	bool by_hand; /* in a user's totals: an admin's lower value holds in place of the line's */
};

/* No limit, from no line, where the field is of no concern. */
#define VALUE_NONE ((struct setting){.number = AMOUNT_UNSET})

/* Steps through the values that are set on a holder, by field and TRES. The holder may change
 * meanwhile.
 */
#define VALUE_START ((struct setting){.field = FIELD_COUNT})
bool value_next(struct holder holder, struct setting *value);

/* The same through the values that either of two holders has. Gives the first holder's value,
 * which may be unset. */
bool value_next_of_either(struct holder holder, struct holder other, struct setting *value);

struct setting value_unset(enum field field, uint32_t tres_id);
struct setting value_read(struct holder holder, enum field field, uint32_t tres_id);
bool value_is_set(const struct setting *value);
/* Of two values of one field. */
int value_compare(const struct setting *a, const struct setting *b);
bool value_same(const struct setting *a, const struct setting *b);

/* Change a holder in memory. Texts and sets are interned in site. */
void value_put_assoc(struct site *site, struct site_assoc *assoc, const struct setting *value);
void value_put_qos(struct site *site, struct site_qos *qos, const struct setting *value);

/* For people. */
struct label value_name(const struct setting *value, const struct tres_table *tres); /* "MaxJobs" */
struct label value_label(const struct setting *value); /* "32", "64G", "parent", "unset" */
/* The same for a limit, or for what is used of it. AMOUNT_UNSET is "unlimited". */
struct label value_amount(enum field field, uint32_t tres_id, uint64_t amount);
struct label holder_label(struct holder holder); /* "user alice in physics", "QOS x" */
/* "a copy of normal with cpu=32" */
struct label exception_label(const struct site_qos *qos, const struct site *site);

/* The same association or QOS in another site. Both members are NULL if it is not there. */
struct holder holder_find(const struct site *site, struct holder holder);
bool holder_exists(struct holder holder);

/* False for what slurmctld does not show as slurmdbd has it: a TRES that this cluster does not
 * track, a Priority of 0, a QOS's description, coordinators, and the limits of a relative QOS.
 * in_force is from slurmctld. */
bool value_shows_in_controller(const struct site *in_force, struct holder holder,
                               const struct setting *value);

#endif
