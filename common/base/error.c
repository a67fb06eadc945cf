#include "common/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/base/text.h"

bool error_set(struct error *err, const char *format, ...)
{
	struct error next;
	va_list args;

	va_start(args, format);
	vsnprintf(next.text, sizeof(next.text), format, args);
	va_end(args);
	text_defuse(next.text);
	*err = next;
	return false;
}
