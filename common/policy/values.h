/* Reading the value of one key into the line that is being drafted. */
#ifndef STEWARD_POLICY_VALUES_H
#define STEWARD_POLICY_VALUES_H

#include "common/policy/scan.h"

/* slurmdbd keeps these in signed 32-bit columns, where the largest number means "parent". */
#define MAX_COUNT UINT64_C(2147483646)

/* One Key=Value of a line. */
struct word {
	unsigned at;
	struct span key;
	char sign;      /* that of "QOS += x", where it stands apart from the key */
	bool has_value; /* an '=' follows the key */
	bool loose;     /* the value has a space outside quotes, other than beside a comma */
	char value[MAX_LINE_BYTES + 1]; /* without its quotes; it keeps its newlines */
};

/* The line that is being parsed, and its current word. */
struct draft {
	struct policy *policy;
	struct faults *faults;
	struct line line;
	struct pair *pairs;
	size_t pair_count;
	bool keys_seen[MAX_POLICY_KEYS];
	bool failed;

	const struct key *key;
	struct word word;
	char *rest;       /* what is not yet taken of the value; NULL at its end */
	const char *item; /* what was taken last */
	unsigned at, rest_at;
};

/* Parses a line and, if it has no fault, adds it to the policy. */
void draft_line(struct draft *draft, const char *file, const struct scanned_line *scanned);

/* The value up to the next of the separators, trimmed. Empty items are skipped; NULL at the end. */
char *draft_take(struct draft *draft, const char *separators);
/* Reports a fault of the line. */
void draft_fail(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);
/* Reports "Key=item: cause" and returns false. */
bool draft_refuse(struct draft *draft, const char *format, ...) PRINTF_LIKE(2);
struct pair *draft_add(struct draft *draft, enum quantity_kind kind, uint64_t number);

/* The functions that the table of keys names. The value is never empty. These are in words.c. */
void read_names(struct draft *draft);
void read_qos_list(struct draft *draft);
void read_clusters(struct draft *draft);
void read_partitions(struct draft *draft);
void read_pool_name(struct draft *draft);
void read_pool(struct draft *draft);
void read_qos_name(struct draft *draft);
void read_text(struct draft *draft);
void read_reason(struct draft *draft); /* a text, or "none" */
void read_word(struct draft *draft);
void read_switch(struct draft *draft);
void read_flags(struct draft *draft);

/* numbers.c */
void read_number(struct draft *draft);
void read_job_count(struct draft *draft);
void read_fairshare(struct draft *draft);
void read_amount(struct draft *draft);
void read_duration(struct draft *draft);
void read_plain_count(struct draft *draft);
void read_day(struct draft *draft); /* as a number */
void read_from(struct draft *draft);
void read_until(struct draft *draft);
void read_time(struct draft *draft);
void read_factor(struct draft *draft);
uint64_t time_unit(struct span name); /* in seconds: 3600 for "h"; 0 if it is no unit */

/* caps.c */
void read_limit(struct draft *draft); /* by the type of the key's field */
/* What a policy calls the TRES that was probably meant, or NULL. */
const char *tres_suggest(struct span name, size_t most_edits);

/* A number as it was typed, and what follows it. */
struct decimal {
	uint64_t whole;      /* UINT64_MAX if it is larger */
	uint32_t millionths; /* of the fraction */
	size_t fraction_digits;
	const char *unit;
};

/* These refuse what they cannot take. expected is for the message: "a number or parent". */
bool decimal_read(struct draft *draft, const char *text, const char *expected,
                  struct decimal *decimal);
bool decimal_whole(struct draft *draft, const struct decimal *decimal, uint64_t most);
/* The number times factor, rounded up. */
bool decimal_scale(struct draft *draft, const struct decimal *decimal, uint64_t factor,
                   uint64_t most, uint64_t *number);
bool is_unlimited(const char *text);

#endif
