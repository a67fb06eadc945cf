/* A verb of the steward command. Its options are a table, from which parsing and --help follow. */
#ifndef STEWARD_VERB_H
#define STEWARD_VERB_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

enum exit_status { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_CHANGES = 3 };
enum { MAX_VERB_OPTIONS = 12 };

struct verb_option {
	const char *name;
	char letter;          /* or 0 */
	const char *argument; /* its name in the help; NULL for a flag */
	const char *help;
};

#define OPTION_JSON                                                                                \
	{                                                                                          \
		"json", 0, NULL, "print JSON"                                                      \
	}
#define OPTION_DRY_RUN                                                                             \
	{                                                                                          \
		"dry-run", 0, NULL, "show what would be done, and change nothing"                  \
	}

struct invocation {
	const struct verb *verb;
	const char *values[MAX_VERB_OPTIONS];
	char *const *operands;
	size_t operand_count;
};

struct verb {
	const char *name, *summary;
	const char *operands; /* as the help shows them, or NULL */
	size_t min_operands, max_operands;
	struct verb_option options[MAX_VERB_OPTIONS];
	const char *example;
	enum exit_status (*run)(const struct invocation *call);
};

size_t verb_option_count(const struct verb *verb);

/* NULL if the option was not given; "" for a flag that was. */
const char *verb_option(const struct invocation *call, const char *name);

/* Print "steward: ..." on stderr, made safe for a terminal, and give the exit status. */
enum exit_status verb_failed(const char *format, ...) PRINTF_LIKE(1);
enum exit_status verb_misused(const struct invocation *call, const char *format, ...)
	PRINTF_LIKE(2);

#define VERB(name) extern const struct verb verb_##name;
#include "tools/command/verbs.def"
#undef VERB

#endif
