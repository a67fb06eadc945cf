/* Printing for people and for programs. Names from users and admins stay text in both. */
#ifndef STEWARD_OUTPUT_H
#define STEWARD_OUTPUT_H

#include <json-c/json.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include "common/base/error.h"
#include "common/base/names.h"

/* One line, with its control characters defused and a newline added. */
void output_line(FILE *out, const char *format, ...) PRINTF_LIKE(2);

/* The same in color, if out is a terminal and NO_COLOR is unset or empty. */
enum color { COLOR_RED = 31, COLOR_GREEN = 32, COLOR_YELLOW = 33, COLOR_BOLD = 1 };
void output_colored(FILE *out, enum color color, const char *format, ...) PRINTF_LIKE(3);

/* Prints the document and frees it. */
void output_json(FILE *out, struct json_object *document);

/* Each adds a member to an object or, with a NULL key, an item to an array. NULL text and
 * UINT64_MAX give null. */
void json_put_text(struct json_object *parent, const char *key, const char *text);
void json_put_number(struct json_object *parent, const char *key, uint64_t number);
void json_put_real(struct json_object *parent, const char *key, double number);
void json_put_time(struct json_object *parent, const char *key, time_t time); /* 0 gives null */
void json_put_bool(struct json_object *parent, const char *key, bool value);
struct json_object *json_put_object(struct json_object *parent, const char *key);
struct json_object *json_put_array(struct json_object *parent, const char *key);
void json_put_lines(struct json_object *parent, const char *key, const struct names *lines);

/* NULL where the member is null or missing; the last also past the array's end. */
const char *json_text_at(struct json_object *object, const char *key);
uint64_t json_number_at(struct json_object *object, const char *key); /* or 0 */
struct json_object *json_item_at(struct json_object *object, const char *key, size_t index);

/* The HELP and TYPE lines of the Prometheus metric steward_NAME. */
void output_metric(FILE *out, const char *name, const char *type, const char *help);
/* lead="value", as a Prometheus label. */
void output_label(FILE *out, const char *lead, const char *value);

#endif
