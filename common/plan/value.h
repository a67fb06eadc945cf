/* One value of an association or a QOS, read, compared and named the same way whatever its field.
 */
#ifndef STEWARD_VALUE_H
#define STEWARD_VALUE_H

#include "common/site/setting.h"
#include "common/site/site.h"

/* What a value stands on. Exactly one of the two is set. */
struct holder {
	const struct site_assoc *assoc;
	const struct site_qos *qos;
};

bool field_is_text(enum field field);
bool field_is_tres(enum field field);
/* Slurm hands the value down to rows that set none. */
bool field_is_inherited(enum field field);
const char *field_name(enum field field); /* as sacctmgr has it */

struct setting value_unset(enum field field, uint32_t tres_id);
struct setting value_read(struct holder holder, enum field field, uint32_t tres_id);
bool value_is_set(const struct setting *value);
/* Of two values of one field. */
int value_compare(const struct setting *a, const struct setting *b);
bool value_same(const struct setting *a, const struct setting *b);

/* Change a row in memory. Texts and sets are interned in site. */
void value_put_assoc(struct site *site, struct site_assoc *assoc, const struct setting *value);
void value_put_qos(struct site *site, struct site_qos *qos, const struct setting *value);

/* For people; what does not fit is cut. */
struct label {
	char text[256];
};
struct label value_name(const struct setting *value, const struct tres_table *tres); /* "MaxJobs" */
struct label value_label(const struct setting *value); /* "32", "64G", "parent", "unset" */
struct label holder_label(struct holder holder);       /* "user alice in physics", "QOS x" */
/* "a copy of normal with cpu=32" */
struct label cap_qos_label(const struct site_qos *qos, const struct tres_table *tres);

#endif
