#include "tools/command/verb.h"

#include <stdarg.h>
#include <string.h>

#include "tools/report/output.h"

size_t verb_option_count(const struct verb *verb)
{
	size_t count = 0;

	while (count < MAX_VERB_OPTIONS && verb->options[count].name)
		count++;
	return count;
}

const char *verb_option(const struct invocation *call, const char *name)
{
	for (size_t i = 0; i < verb_option_count(call->verb); i++)
		if (strcmp(call->verb->options[i].name, name) == 0)
			return call->values[i];
	return NULL;
}

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list args)
{
	struct error message;

	vsnprintf(message.text, sizeof(message.text), format, args);
	fflush(stdout);
	output_line(stderr, "steward: %s", message.text);
}

enum exit_status verb_failed(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain(format, args);
	va_end(args);
	return EXIT_FAILED;
}

enum exit_status verb_misused(const struct invocation *call, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	complain(format, args);
	va_end(args);
	fprintf(stderr, "Try \"steward %s%s--help\".\n", call ? call->verb->name : "",
	        call ? " " : "");
	return EXIT_USAGE;
}
