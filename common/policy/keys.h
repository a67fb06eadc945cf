/* The kinds of line, and the keys that each takes. */
#ifndef STEWARD_POLICY_KEYS_H
#define STEWARD_POLICY_KEYS_H

#include "common/base/spelling.h"
#include "common/site/field.h"

enum line_kind {
	LINE_CLUSTER,
	LINE_ACCOUNT,
	LINE_USER,
	LINE_PARTITION,
	LINE_GROUP,
	LINE_INVESTMENT,
	LINE_POOL,
	LINE_QOS,
	LINE_SETTINGS, /* has no name */
};

/* Where a key's value goes. */
enum key_place {
	PLACE_NAME,      /* starts a line, and names its subject */
	PLACE_CONDITION, /* says where and when the line holds */
	PLACE_LINE,      /* is read together with the rest of its line */
	PLACE_LIMIT,     /* of a row in fields.def */
	PLACE_BUDGET,    /* is in no view: budget_rules.c reads it */
	PLACE_CHOICES,
	PLACE_QUANTITY,     /* at offset in struct rules */
	PLACE_TEXT,         /* likewise */
	PLACE_SETTING,      /* a number of size bytes, at offset in struct settings */
	PLACE_SETTING_TEXT, /* at offset in struct settings */
};

/* What read_names takes. Without a flag, that is one name, kept as it was typed. */
enum {
	FORM_LIST = 1 << 0,
	FORM_LOWER = 1 << 1,    /* Slurm keeps the name in lower case */
	FORM_NO_MARKS = 1 << 2, /* '%' is refused, other than as the key's mark */
	FORM_NO_SIGNS = 1 << 3, /* a leading '+' or '-' is refused */
	FORM_ACCOUNT = FORM_LOWER | FORM_NO_MARKS,
	FORM_QOS_LIST = FORM_LIST | FORM_LOWER | FORM_NO_SIGNS,
};

struct draft;

struct key {
	const char *name;
	uint64_t lines; /* a bit for each enum line_kind */
	void (*read)(struct draft *draft);
	enum key_place place;
	enum field field;
	size_t offset, size;
	const char *words; /* the keywords that it takes, as a list in the order of their numbers */
	uint64_t least, most;
	unsigned form; /* FORM_ flags */
	char mark;     /* 'g' if the value may hold %g */
};

/* The first rows are the keys that start a line, in the order of enum line_kind. A field that has
 * no key has a row that fits no line. */
extern const struct key policy_keys[];
extern const size_t policy_key_count;
enum { MAX_POLICY_KEYS = 160 };

/* The row for this name on this kind of line, else any row of that name, else NULL. */
const struct key *key_find(struct span name, enum line_kind kind);
bool key_lists_tres(const struct key *key);
bool key_fits(const struct key *key, enum line_kind kind);

/* "ClusterName or PartitionName": the lines that take a key of this name. */
void key_list_lines(const struct key *key, char *buffer, size_t size);

/* What was probably meant by an unknown key, or NULL. */
const char *key_suggest(struct span name, enum line_kind kind);

/* The key of this kind of line that means what sacctmgr or another line means by name, or NULL. */
const char *key_equivalent(struct span name, enum line_kind kind);

#endif
