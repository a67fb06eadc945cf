#include "tools/report/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/text.h"

__attribute__((format(printf, 2, 0))) static void put_defused(FILE *out, const char *format,
                                                              va_list args)
{
	char *text = must_vformat(format, args);

	text_defuse(text);
	fputs(text, out);
	free(text);
}

void output_line(FILE *out, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	put_defused(out, format, args);
	va_end(args);
	fputc('\n', out);
}

void output_colored(FILE *out, enum color color, const char *format, ...)
{
	const char *no_color = getenv("NO_COLOR");
	const bool colored = isatty(fileno(out)) && !(no_color && *no_color);
	va_list args;

	if (colored)
		fprintf(out, "\033[%dm", color);
	va_start(args, format);
	put_defused(out, format, args);
	va_end(args);
	fputs(colored ? "\033[0m\n" : "\n", out);
}

void output_json(FILE *out, struct json_object *document)
{
	const int style =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	fprintf(out, "%s\n", json_object_to_json_string_ext(document, style));
	json_object_put(document);
}

static struct json_object *put(struct json_object *parent, const char *key,
                               struct json_object *value)
{
	if (key)
		json_object_object_add(parent, key, value);
	else
		json_object_array_add(parent, value);
	return value;
}

void json_put_text(struct json_object *parent, const char *key, const char *text)
{
	/* json-c passes broken UTF-8 and C1 controls through as they are. */
	char *safe = must_strdup(text);

	if (safe)
		text_defuse(safe);
	put(parent, key, safe ? must_have(json_object_new_string(safe)) : NULL);
	free(safe);
}

void json_put_number(struct json_object *parent, const char *key, uint64_t number)
{
	put(parent, key,
	    number == UINT64_MAX ? NULL : must_have(json_object_new_int64((int64_t)number)));
}

void json_put_real(struct json_object *parent, const char *key, double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.6f", number);
	put(parent, key, must_have(json_object_new_double_s(number, text)));
}

void json_put_time(struct json_object *parent, const char *key, time_t time)
{
	char text[32] = "";
	struct tm local;

	if (localtime_r(&time, &local))
		strftime(text, sizeof(text), "%FT%T%z", &local);
	json_put_text(parent, key, time ? text : NULL);
}

void json_put_bool(struct json_object *parent, const char *key, bool value)
{
	put(parent, key, must_have(json_object_new_boolean(value)));
}

struct json_object *json_put_object(struct json_object *parent, const char *key)
{
	return put(parent, key, must_have(json_object_new_object()));
}

struct json_object *json_put_array(struct json_object *parent, const char *key)
{
	return put(parent, key, must_have(json_object_new_array()));
}

void json_put_lines(struct json_object *parent, const char *key, const struct names *lines)
{
	struct json_object *array = json_put_array(parent, key);

	for (size_t i = 0; i < lines->count; i++)
		json_put_text(array, NULL, lines->items[i]);
}

const char *json_text_at(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

uint64_t json_number_at(struct json_object *object, const char *key)
{
	return (uint64_t)json_object_get_int64(json_object_object_get(object, key));
}

struct json_object *json_item_at(struct json_object *object, const char *key, size_t index)
{
	struct json_object *array = json_object_object_get(object, key);

	return array ? json_object_array_get_idx(array, index) : NULL;
}

void output_metric(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP steward_%s %s\n", name, help);
	fprintf(out, "# TYPE steward_%s %s\n", name, type);
}

void output_label(FILE *out, const char *lead, const char *value)
{
	fprintf(out, "%s=\"", lead);
	for (; *value; value++)
		if (*value == '\\' || *value == '"' || *value == '\n')
			fprintf(out, "\\%c", *value == '\n' ? 'n' : *value);
		else
			fputc(*value, out);
	fputc('"', out);
}
