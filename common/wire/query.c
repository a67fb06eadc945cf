#include "common/wire/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

struct key {
	const char *name; /* NULL ends a table */
	size_t offset;
};

static const struct key query_keys[] = {
	{"verb", offsetof(struct query, verb)},
	{"format", offsetof(struct query, format)},
	{"user", offsetof(struct query, user)},
	{"partition", offsetof(struct query, partition)},
	{"job", offsetof(struct query, job)},
	{"account", offsetof(struct query, account)},
	{"rejected", offsetof(struct query, rejected)},
	{"last", offsetof(struct query, last)},
	{"since", offsetof(struct query, since)},
	{"qos", offsetof(struct query, qos)},
	{"cluster", offsetof(struct query, cluster)},
	{"nonce", offsetof(struct query, nonce)},
	{0},
};

static const struct key reply_keys[] = {
	{"output", offsetof(struct reply, output)},       {"error", offsetof(struct reply, error)},
	{"reply_to", offsetof(struct reply, reply_to)},   {"wait", offsetof(struct reply, wait)},
	{"elsewhere", offsetof(struct reply, elsewhere)}, {0},
};

static char *encode(const struct key *keys, const void *fields, size_t *size)
{
	char *payload = NULL;
	FILE *out = open_memstream(&payload, size);
	bool whole = true;

	if (!out)
		return NULL;
	for (const struct key *key = keys; key->name; key++) {
		const char *value;

		memcpy(&value, (const char *)fields + key->offset, sizeof(value));
		if (value)
			whole &= fprintf(out, "%s=%s%c", key->name, value, '\0') > 0;
	}
	if (fclose(out) == 0 && whole)
		return payload;
	free(payload);
	return NULL;
}

static bool decode(const struct key *keys, const char *payload, size_t size, void *fields,
                   struct error *err)
{
	if (size && payload[size - 1] != '\0')
		return error_set(err, "the message is cut short");
	for (size_t at = 0; at < size; at += strlen(payload + at) + 1) {
		const char *pair = payload + at;
		const struct span name = {pair, strcspn(pair, "=")};
		const char *value = pair + name.length + 1;

		if (pair[name.length] != '=')
			return error_set(err, "the message has a field without a value");
		for (const struct key *key = keys; key->name; key++)
			if (span_equals(name, key->name))
				memcpy((char *)fields + key->offset, &value, sizeof(value));
	}
	return true;
}

char *query_encode(const struct query *query, size_t *size)
{
	return encode(query_keys, query, size);
}

char *reply_encode(const struct reply *reply, size_t *size)
{
	return encode(reply_keys, reply, size);
}

bool query_decode(const char *payload, size_t size, struct query *query, struct error *err)
{
	*query = (struct query){0};
	return decode(query_keys, payload, size, query, err) &&
	       (query->verb || error_set(err, "the request names no verb"));
}

bool reply_decode(const char *payload, size_t size, struct reply *reply, struct error *err)
{
	*reply = (struct reply){0};
	return decode(reply_keys, payload, size, reply, err);
}
