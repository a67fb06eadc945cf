/* One record is a kind and KEY=VALUE words, on a line that starts with "#> ". sacctmgr reads lines
 * into a short buffer, so a long record goes on in lines that start with "#+ ":
 *
 *	#> format 1
 *	#> site;cluster=c1;clusters=c1,c2      slurmdbd's, and further down slurmctld's
 *	#> assoc;id=7;account=lab;user=ada;GrpTRES:1=8
 *	#> end 3f2a...                         FNV-1a of the records before it
 *
 * Records add to the last site, and shapes to its last partition or else to its own nodes. A key
 * that the reader does not know is skipped. In values, %XX stands for a byte. */
#include "common/state/saved_site.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/qos.h"
#include "common/site/value.h"
#include "common/state/ownership.h"

enum { FORMAT_VERSION = 1, LINE_BYTES = 200 };

enum member_type { MEMBER_IS_TEXT, MEMBER_IS_BOOL, MEMBER_IS_32, MEMBER_IS_64 };

struct member {
	const char *name; /* NULL ends a table */
	size_t offset;
	enum member_type type;
};

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): owner is a tag, and path a designator */
#define MEMBER(owner, path) {#path, offsetof(struct owner, path), _Generic(((struct owner *)0)->path, \
	const char *: MEMBER_IS_TEXT, bool: MEMBER_IS_BOOL, uint32_t: MEMBER_IS_32, uint64_t: MEMBER_IS_64)}
/* NOLINTEND(bugprone-macro-parentheses) */

static const struct member site_members[] = {
	MEMBER(site, cluster), MEMBER(site, clusters), MEMBER(site, has_siblings), MEMBER(site, has_coordinators),
	MEMBER(site, config.version), MEMBER(site, config.release),
	MEMBER(site, config.enforces_associations), MEMBER(site, config.enforces_limits),
	MEMBER(site, config.enforces_qos), MEMBER(site, config.enforces_wckeys), MEMBER(site, config.enforces_safe),
	MEMBER(site, config.enforces_partition_limits), MEMBER(site, config.needs_all_partitions),
	MEMBER(site, config.allocates_whole_nodes), MEMBER(site, config.allocates_cores),
	MEMBER(site, config.allocates_memory), MEMBER(site, config.preempts_within_qos),
	MEMBER(site, config.bills_largest),
	MEMBER(site, config.default_memory.amount), MEMBER(site, config.default_memory.is_set),
	MEMBER(site, config.default_memory.per_cpu),
	MEMBER(site, config.max_memory.amount), MEMBER(site, config.max_memory.is_set),
	MEMBER(site, config.max_memory.per_cpu),
	MEMBER(site, config.max_job_count), MEMBER(site, config.max_array_size),
	MEMBER(site, config.job_submit_plugins), MEMBER(site, config.priority_type),
	MEMBER(site, config.priority_weight_fairshare), MEMBER(site, config.priority_weight_assoc),
	{0},
};
static const struct member tres_members[] = {
	MEMBER(tres_kind, id), MEMBER(tres_kind, name), MEMBER(tres_kind, total), {0},
};
static const struct member qos_members[] = {MEMBER(site_qos, id), MEMBER(site_qos, name), {0}};
static const struct member assoc_members[] = {
	MEMBER(site_assoc, id), MEMBER(site_assoc, account), MEMBER(site_assoc, user),
	MEMBER(site_assoc, partition), MEMBER(site_assoc, comment),
	{0},
};
static const struct member shape_members[] = {
	MEMBER(node_shape, count), MEMBER(node_shape, cpus), MEMBER(node_shape, cores),
	MEMBER(node_shape, usable_cpus), MEMBER(node_shape, memory), MEMBER(node_shape, usable_memory),
	MEMBER(node_shape, partitions),
	{0},
};
static const struct member partition_members[] = {
	MEMBER(site_partition, name), MEMBER(site_partition, qos), MEMBER(site_partition, alternate),
	MEMBER(site_partition, allow_accounts), MEMBER(site_partition, deny_accounts),
	MEMBER(site_partition, allow_qos), MEMBER(site_partition, deny_qos),
	MEMBER(site_partition, allow_groups), MEMBER(site_partition, billing_weights),
	MEMBER(site_partition, is_default), MEMBER(site_partition, takes_jobs), MEMBER(site_partition, exclusive),
	MEMBER(site_partition, max_time), MEMBER(site_partition, has_default_time),
	MEMBER(site_partition, default_memory.amount), MEMBER(site_partition, default_memory.is_set),
	MEMBER(site_partition, default_memory.per_cpu),
	MEMBER(site_partition, max_memory.amount), MEMBER(site_partition, max_memory.is_set),
	MEMBER(site_partition, max_memory.per_cpu),
	{0},
};
static const struct member reservation_members[] = {
	MEMBER(site_reservation, name), MEMBER(site_reservation, partition), MEMBER(site_reservation, accounts),
	MEMBER(site_reservation, users), MEMBER(site_reservation, groups), MEMBER(site_reservation, qos),
	{0},
};

struct owned_entry {
	const char *key, *entry;
};
static const struct member owned_members[] = {MEMBER(owned_entry, key), MEMBER(owned_entry, entry), {0}};
/* clang-format on */

struct printer {
	FILE *out;
	size_t column;
	uint64_t hash;
};

static void put_bytes(struct printer *printer, const char *text)
{
	for (; *text; text++, printer->column++) {
		if (printer->column == LINE_BYTES) {
			fputs("\n#+ ", printer->out);
			printer->column = 0;
		}
		fputc(*text, printer->out);
		printer->hash = hash_byte(printer->hash, (unsigned char)*text);
	}
}

static void begin_record(struct printer *printer, const char *kind)
{
	fputs("\n#> ", printer->out);
	printer->column = 0;
	put_bytes(printer, kind);
}

/* tres_id is 0 where the key has none. */
static void put_word(struct printer *printer, const char *key, uint32_t tres_id, const char *text,
                     uint64_t number)
{
	char piece[96];

	/* With ';' between words, no line ends in a space that an editor could drop. */
	snprintf(piece, sizeof(piece), ";%s%s%.0u=", key, tres_id ? ":" : "", tres_id);
	put_bytes(printer, piece);
	snprintf(piece, sizeof(piece), "%" PRIu64, number);
	put_bytes(printer, text ? "" : piece);
	for (; text && *text; text++) {
		const unsigned char byte = (unsigned char)*text;
		const bool is_plain = byte > ' ' && byte < 0x7f && !strchr("%;#\\'\"", byte);

		snprintf(piece, sizeof(piece), is_plain ? "%c" : "%%%02X", byte);
		put_bytes(printer, piece);
	}
}

static void put_record(struct printer *printer, const char *kind, const struct member *members,
                       const void *owner)
{
	begin_record(printer, kind);
	for (; members->name; members++) {
		const void *at = (const char *)owner + members->offset;
		const char *text =
			members->type == MEMBER_IS_TEXT ? *(const char *const *)at : NULL;
		const uint64_t number = members->type == MEMBER_IS_BOOL ? *(const bool *)at
		                        : members->type == MEMBER_IS_32 ? *(const uint32_t *)at
		                        : members->type == MEMBER_IS_64 ? *(const uint64_t *)at
		                                                        : 0;

		if (text || number)
			put_word(printer, members->name, 0, text, number);
	}
}

static void put_values(struct printer *printer, struct holder holder)
{
	for (struct setting value = VALUE_START; value_next(holder, &value);)
		put_word(printer, field_name(value.field), value.tres_id, value.text, value.number);
}

static void put_shapes(struct printer *printer, const struct node_shapes *nodes)
{
	for (size_t i = 0; i < nodes->count; i++) {
		const struct tres_set *tres = nodes->items[i].tres;

		put_record(printer, "shape", shape_members, &nodes->items[i]);
		for (size_t k = 0; k < tres_set_count(tres); k++)
			put_word(printer, "tres", tres->items[k].id, NULL, tres->items[k].amount);
	}
}

static void put_site(struct printer *printer, const struct site *site)
{
	put_record(printer, "site", site_members, site);
	for (size_t i = 0; i < site->tres.count; i++)
		put_record(printer, "tres", tres_members, &site->tres.items[i]);
	for (size_t i = 0; i < site->qos_count; i++) {
		put_record(printer, "qos", qos_members, &site->qos[i]);
		put_values(printer, (struct holder){.qos = &site->qos[i]});
	}
	for (size_t i = 0; i < site->assoc_count; i++) {
		put_record(printer, "assoc", assoc_members, &site->assocs[i]);
		put_values(printer, (struct holder){.assoc = &site->assocs[i]});
	}
	put_shapes(printer, &site->nodes);
	for (size_t i = 0; i < site->partition_count; i++) {
		put_record(printer, "partition", partition_members, &site->partitions[i]);
		put_shapes(printer, &site->partitions[i].nodes);
	}
	for (size_t i = 0; i < site->reservation_count; i++)
		put_record(printer, "reservation", reservation_members, &site->reservations[i]);
}

/* Sorted, so that two dumps of one site are alike. */
static void put_owned(struct printer *printer, const struct store *owned)
{
	const struct map *entries = store_entries(owned);
	struct names keys = {0};

	for (const struct map_entry *at = NULL; (at = map_next(entries, at));)
		names_add(&keys, at->key);
	names_sort(&keys);
	for (size_t i = 0; i < keys.count; i++)
		put_record(printer, "owned", owned_members,
		           &(struct owned_entry){keys.items[i], store_get(owned, keys.items[i])});
	names_clear(&keys);
}

void saved_site_print(const struct saved_site *saved, FILE *out)
{
	struct printer printer = {out, .hash = HASH_SEED};

	fprintf(out, "# The rest is for \"steward plan --against\".\n#> format %d", FORMAT_VERSION);
	put_site(&printer, saved->database);
	put_site(&printer, saved->cluster);
	put_owned(&printer, saved->owned);
	fprintf(out, "\n#> end %016" PRIx64 "\n", printer.hash);
}

/* One KEY[:TRES]=VALUE, decoded in place. */
struct word {
	const char *key, *text;
	uint32_t tres_id;
	uint64_t number;
};

static bool next_word(char **rest, struct word *word)
{
	char *value = strsep(rest, ";"), *tres = value ? strsep(&value, "=") : NULL;

	if (!value)
		return false;
	*word = (struct word){.key = strsep(&tres, ":"), .text = value};
	word->tres_id = tres ? (uint32_t)strtoul(tres, NULL, 10) : 0;
	for (const char *from = value; (*value = *from); from++, value++) {
		if (*from == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2])) {
			*value = (char)strtoul((char[]){from[1], from[2], '\0'}, NULL, 16);
			from += 2;
		}
	}
	word->number = strtoull(word->text, NULL, 10);
	return true;
}

static void take_member(struct site *site, const struct member *members, const struct word *word,
                        void *owner)
{
	while (members->name && strcmp(members->name, word->key) != 0)
		members++;

	void *at = (char *)owner + members->offset;

	if (members->name && members->type == MEMBER_IS_TEXT)
		*(const char **)at = site_intern(site, word->text);
	else if (members->type == MEMBER_IS_BOOL)
		*(bool *)at = word->number;
	else if (members->type == MEMBER_IS_32)
		*(uint32_t *)at = (uint32_t)word->number;
	else if (members->type == MEMBER_IS_64)
		*(uint64_t *)at = word->number;
}

/* Its field is FIELD_COUNT if the word is none. */
static struct setting setting_of(const struct word *word)
{
	enum field field = 0;

	while (field < FIELD_COUNT && strcmp(field_name(field), word->key) != 0)
		field++;
	return (struct setting){field, word->tres_id, word->number, .text = word->text};
}

static void take_members(struct site *site, const struct member *members, char *rest, void *owner)
{
	for (struct word word; next_word(&rest, &word);)
		take_member(site, members, &word, owner);
}

/* Fills in whichever of the two is not NULL. */
static void take_holder(struct site *site, char *rest, struct site_assoc *assoc,
                        struct site_qos *qos)
{
	for (struct word word; next_word(&rest, &word);) {
		const struct setting value = setting_of(&word);

		if (value.field == FIELD_COUNT)
			take_member(site, assoc ? assoc_members : qos_members, &word,
			            assoc ? (void *)assoc : (void *)qos);
		else if (assoc)
			value_put_assoc(site, assoc, &value);
		else
			value_put_qos(site, qos, &value);
	}
}

static bool take_shape(struct site *site, char *rest)
{
	struct node_shapes *nodes = site->partition_count
	                                    ? &site->partitions[site->partition_count - 1].nodes
	                                    : &site->nodes;
	struct node_shape *shape = ARRAY_ADD(nodes->items, nodes->count);
	struct tres_amount *amounts = NULL;
	size_t count = 0;

	for (struct word word; next_word(&rest, &word);)
		if (word.tres_id)
			*ARRAY_ADD(amounts, count) =
				(struct tres_amount){word.tres_id, word.number};
		else
			take_member(site, shape_members, &word, shape);
	shape->tres = site_intern_tres(site, amounts, count);
	free(amounts);
	return true;
}

/* False if the record lacks what all of its kind have. */
static bool take_part(struct site *site, const char *kind, char *rest)
{
	if (strcmp(kind, "assoc") == 0) {
		struct site_assoc *assoc = ARRAY_ADD(site->assocs, site->assoc_count);

		*assoc = site_assoc_blank();
		take_holder(site, rest, assoc, NULL);
		return assoc->account;
	}
	if (strcmp(kind, "qos") == 0) {
		struct site_qos *qos = ARRAY_ADD(site->qos, site->qos_count);

		*qos = site_qos_blank();
		take_holder(site, rest, NULL, qos);
		return qos->name;
	}
	if (strcmp(kind, "tres") == 0) {
		take_members(site, tres_members, rest,
		             ARRAY_ADD(site->tres.items, site->tres.count));
		return site->tres.items[site->tres.count - 1].name;
	}
	if (strcmp(kind, "partition") == 0) {
		take_members(site, partition_members, rest,
		             ARRAY_ADD(site->partitions, site->partition_count));
		return site->partitions[site->partition_count - 1].name;
	}
	if (strcmp(kind, "reservation") == 0) {
		take_members(site, reservation_members, rest,
		             ARRAY_ADD(site->reservations, site->reservation_count));
		return site->reservations[site->reservation_count - 1].name;
	}
	return strcmp(kind, "shape") != 0 || take_shape(site, rest);
}

static bool take_record(struct saved_site *saved, char *rest)
{
	const char *kind = strsep(&rest, ";");
	struct site *site = saved->cluster ? saved->cluster : saved->database;
	struct owned_entry owned = {0};

	if (strcmp(kind, "site") == 0 && !saved->cluster) {
		site = *(site ? &saved->cluster : &saved->database) = site_create("unknown");
		take_members(site, site_members, rest, site);
		return site->cluster;
	}
	if (!site || strcmp(kind, "owned") != 0)
		return site && take_part(site, kind, rest);
	take_members(site, owned_members, rest, &owned);
	if (owned.key)
		store_set(saved->owned, owned.key, owned.entry ? owned.entry : "");
	return owned.key;
}

static const char *next_line(const char *line)
{
	line += strcspn(line, "\n");
	return *line ? line + 1 : line;
}

/* The next record with its lines joined, for the caller to free. NULL at the end. */
static char *next_record(const char **text)
{
	char *record = NULL;
	size_t size;

	while (**text && strncmp(*text, "#> ", 3) != 0)
		*text = next_line(*text);
	if (!**text)
		return NULL;

	FILE *out = must_have(open_memstream(&record, &size));

	do {
		fwrite(*text + 3, 1, strcspn(*text + 3, "\r\n"), out);
		*text = next_line(*text);
	} while (strncmp(*text, "#+ ", 3) == 0);
	fclose(out);
	return must_have(record);
}

static bool take_format(const char **text, struct error *err)
{
	char *record = next_record(text);
	uint64_t version = 0;
	const bool has_one = record && strncmp(record, "format ", strlen("format ")) == 0 &&
	                     text_to_number(record + strlen("format "), &version);

	free(record);
	if (!has_one)
		return error_set(err,
		                 "does not describe a site. Save a new one with \"steward dump\", "
		                 "while slurmctld runs");
	return version == FORMAT_VERSION ||
	       error_set(err, "has format %" PRIu64 ", and this steward reads %d: upgrade steward",
	                 version, FORMAT_VERSION);
}

/* With a NULL saved, only checks that the records are whole. */
static bool take_records(struct saved_site *saved, const char *text)
{
	uint64_t hash = HASH_SEED;
	bool is_sound = true, has_ended = false;
	char end[32];

	for (char *record; is_sound && !has_ended && (record = next_record(&text)); free(record)) {
		snprintf(end, sizeof(end), "end %016" PRIx64, hash);
		has_ended = strcmp(record, end) == 0;
		hash = hash_bytes(hash, record, strlen(record));
		is_sound = has_ended || !saved || take_record(saved, record);
	}
	return has_ended;
}

struct saved_site *saved_site_parse(const char *text, struct error *err)
{
	if (!take_format(&text, err))
		return NULL;

	struct saved_site *saved = must_alloc(1, sizeof(*saved));

	saved->owned = ownership_create("");
	if (take_records(NULL, text) && take_records(saved, text) && saved->cluster) {
		site_sort(saved->database);
		site_sort(saved->cluster);
		qos_relate(saved->database);
		qos_relate(saved->cluster);
		if (site_find_account(saved->database, "root"))
			return saved;
	}
	error_set(err, "is cut short, or was edited. Save a new one with \"steward dump\"");
	saved_site_destroy(saved);
	return NULL;
}

void saved_site_destroy(struct saved_site *saved)
{
	if (!saved)
		return;
	site_destroy(saved->database);
	site_destroy(saved->cluster);
	store_destroy(saved->owned);
	free(saved);
}
