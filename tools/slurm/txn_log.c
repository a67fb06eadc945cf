/* A transaction has a condition and the text of its SQL assignments:
 *
 *   (id_assoc=5 || id_assoc=6)   grp_jobs=0, grp_tres = if (id_assoc=5, '1=8,2=100', grp_tres), ...
 *   id_assoc=7                   acct='a', user='ada', max_jobs=NULL, grp_tres='1=8', ...
 *   (name='normal')              flags=128, max_tres_pu = if (id=1, '1=3', max_tres_pu)
 *
 * For coordinators it has one user and account that were added, or only a condition for a removal:
 *
 *   ada                          lab
 *   (user='ada') && (acct='lab')
 */
#include "tools/slurm/txn_log.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "tools/slurm/session.h"

enum { IDS_PER_QUERY = 64 };

static bool is_about_qos(const slurmdb_txn_rec_t *txn)
{
	return txn->action == TXN_ADD_QOS || txn->action == TXN_MODIFY_QOS;
}

static bool sets_coordinators(const slurmdb_txn_rec_t *txn)
{
	return txn->where_query && (txn->action == TXN_REMOVE_COORDINATORS ||
	                            (txn->action == TXN_ADD_COORDINATORS && txn->set_info));
}

static bool sets_values(const struct database *db, const slurmdb_txn_rec_t *txn)
{
	return txn->where_query && txn->set_info &&
	       (is_about_qos(txn) ||
	        ((txn->action == TXN_ADD_ASSOCS || txn->action == TXN_MODIFY_ASSOCS) &&
	         txn->clusters && strcasecmp(txn->clusters, db->cluster) == 0));
}

static bool is_by_slurm_user(const slurmdb_txn_rec_t *txn)
{
	return txn->actor_name && strcmp(txn->actor_name, slurm_conf.slurm_user_name) == 0;
}

static bool read_into_tail(struct session *session, slurmdb_txn_cond_t *filter,
                           struct txn_position start, struct txn_tail *tail)
{
	void **item = session_txn_records(session, filter);

	for (; item && *item; item++) {
		const slurmdb_txn_rec_t *txn = *item;

		tail->has_start |= txn->id == start.id && txn->timestamp == start.time;
		tail->has_slurm_user |= txn->id > start.id && is_by_slurm_user(txn) &&
		                        (sets_values(session->db, txn) || sets_coordinators(txn));
		tail->reuses_ids |= txn->id <= start.id && txn->timestamp > start.time;
		tail->has_additions |= txn->id > start.id && txn->action == TXN_ADD_ASSOCS;
		if (txn->id > tail->end.id)
			tail->end = (struct txn_position){txn->id, txn->timestamp};
	}
	return item != NULL;
}

/* Looks further and further back, so that it never reads a long log whole. */
bool txn_log_find(struct database *db, time_t latest, struct txn_position *found, struct error *err)
{
	struct txn_tail tail = {0};
	struct session session;
	bool ok = session_open(&session, db, err);

	for (time_t span = 60, from = latest; ok && !tail.end.id && from > 1; span *= 8) {
		from = latest > span ? latest - span : 1;
		ok = read_into_tail(
			&session, &(slurmdb_txn_cond_t){.time_start = from, .time_end = latest + 1},
			(struct txn_position){0}, &tail);
	}
	*found = tail.end;
	return session_close(&session, ok);
}

bool txn_log_read_tail(struct database *db, struct txn_position start, bool scans,
                       struct txn_tail *tail, struct error *err)
{
	struct session session;
	bool ok = session_open(&session, db, err);

	*tail = (struct txn_tail){.end = start};
	for (uint32_t first = start.id; ok && !scans; first = tail->end.id) {
		slurmdb_txn_cond_t filter = {.id_list = scratch_list(&session.scratch)};

		for (uint32_t id = first ? first : 1; id < first + IDS_PER_QUERY; id++)
			scratch_append_id(&session.scratch, filter.id_list, "", id);
		ok = read_into_tail(&session, &filter, start, tail);
		if (tail->end.id < first + IDS_PER_QUERY / 2)
			break;
	}
	if (ok && !tail->has_start)
		ok = read_into_tail(
			&session, &(slurmdb_txn_cond_t){.time_start = start.time ? start.time : 1},
			start, tail);
	return session_close(&session, ok);
}

/* What the log says of one column, or of one item of a list of TRES. */
struct logged_value {
	struct txn_author author;
	uint64_t value; /* the number, a hash of the text, or AMOUNT_UNSET */
	uint32_t txn;   /* the last that showed it */
};

/* One transaction, as it bears on one association or QOS. */
struct reading {
	struct map *authors;
	const struct database *db;
	const slurmdb_txn_rec_t *txn;
	uint32_t id;
};

static struct label key_of(bool is_qos, uint32_t id, struct span column, uint32_t tres_id)
{
	struct label key = {""};

	text_append(key.text, sizeof(key.text), "%c%u %.*s/%u", is_qos ? 'q' : 'a', id,
	            SPAN_ARGS(column), tres_id);
	return key;
}

static struct logged_value *find_or_add(const struct reading *reading, struct span column,
                                        uint32_t tres_id)
{
	struct map_entry *entry =
		map_add(reading->authors,
	                key_of(is_about_qos(reading->txn), reading->id, column, tres_id).text);

	if (!entry->pointer) {
		entry->pointer = must_alloc(1, sizeof(struct logged_value));
		*(struct logged_value *)entry->pointer =
			(struct logged_value){{.by_others = AMOUNT_UNSET}, .value = AMOUNT_UNSET};
	}
	return entry->pointer;
}

static bool is_addition(const slurmdb_txn_rec_t *txn)
{
	return txn->action == TXN_ADD_ASSOCS || txn->action == TXN_ADD_QOS;
}

/* A value that is written as it stands keeps its author. So does an admin's value that comes back
 * when steward lifts a limit of 0. */
static void note_value(const struct reading *reading, struct logged_value *logged, uint64_t value)
{
	const bool comes_back = logged->value == 0 && value == logged->author.by_others;

	if (value == logged->value && !is_addition(reading->txn))
		return;
	logged->value = value;
	if (!is_by_slurm_user(reading->txn) || comes_back)
		logged->author = (struct txn_author){.by_others = value};
	else
		logged->author = (struct txn_author){reading->txn->id,
		                                     .by_others = value ? AMOUNT_UNSET
		                                                        : logged->author.by_others};
}

/* list is "1=8,2=100", up to a quote. The entry for TRES 0 stands for the list as a whole. */
static void note_tres_list(const struct reading *reading, struct span column, const char *list)
{
	struct logged_value *whole = find_or_add(reading, column, 0);
	const bool has_past = whole->txn || find_or_add(reading, span_of(""), 0)->txn;
	const bool has_one_item = strcspn(list, ",") > strcspn(list, "'");

	for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
		const unsigned long stored_id = strtoul(list, &end, 10);
		const uint64_t amount = strtoull(end + (*end == '='), &end, 10);

		for (size_t i = 0; i < reading->db->tres_count; i++) {
			if (reading->db->tres[i].stored_id != stored_id)
				continue;

			struct logged_value *item =
				find_or_add(reading, column, reading->db->tres[i].id);

			if (item->txn != whole->txn)
				item->value = AMOUNT_UNSET; /* the last list lacked it */
			note_value(reading, item, amount);
			item->author.is_guess |= !has_past && !has_one_item;
			item->txn = reading->txn->id;
		}
	}
	whole->txn = reading->txn->id;
}

/* The length of one assignment: up to a comma outside of quotes and brackets. */
static size_t assignment_length(const char *text)
{
	bool is_quoted = false;
	size_t length = 0;

	for (int depth = 0; text[length] && (text[length] != ',' || is_quoted || depth); length++) {
		is_quoted ^= text[length] == '\'';
		if (!is_quoted)
			depth += (text[length] == '(') - (text[length] == ')');
	}
	return length;
}

/* A list of TRES that is changed names its own association or QOS. Any other assignment is for each
 * of ids. */
static void note_assignment(struct reading *reading, const char *text, const uint32_t *ids,
                            size_t id_count)
{
	const struct span column = {text, strcspn(text, " =")};
	const char *value = text + column.length + strspn(text + column.length, " =");
	const bool is_tres = memmem(text, column.length, "tres", strlen("tres"));
	const char *own_id = strchr(value, '='), *list = strchr(value, '\'');
	uint64_t number = AMOUNT_UNSET;

	if (is_tres && list && own_id && own_id < list) {
		reading->id = (uint32_t)strtoul(own_id + 1, NULL, 10);
		note_tres_list(reading, column, list + 1);
		return;
	}
	if (strcmp(value, "NULL") != 0 && !text_to_number(value, &number))
		number = hash_bytes(HASH_SEED, value, strlen(value));
	for (size_t i = 0; i < id_count; i++) {
		reading->id = ids[i];
		if (is_tres)
			note_tres_list(reading, column, list ? list + 1 : "");
		else if (number != AMOUNT_UNSET || !is_addition(reading->txn))
			note_value(reading, find_or_add(reading, column, 0), number);
	}
}

/* The ids of the associations or QOS in the condition. The caller frees them. */
static uint32_t *list_ids(const slurmdb_txn_rec_t *txn, const struct site *stored, size_t *count)
{
	static const char key[] = "id_assoc=";
	uint32_t *ids = NULL;

	for (const char *at = txn->where_query; !is_about_qos(txn) && (at = strstr(at, key)); at++)
		*ARRAY_ADD(ids, *count) = (uint32_t)strtoul(at + strlen(key), NULL, 10);
	for (size_t i = 0; is_about_qos(txn) && i < stored->qos_count; i++) {
		char *quoted = must_format("'%s'", stored->qos[i].name);

		if (strstr(txn->where_query, quoted) ||
		    strcasecmp(txn->where_query, stored->qos[i].name) == 0)
			*ARRAY_ADD(ids, *count) = stored->qos[i].id;
		free(quoted);
	}
	return ids;
}

/* The entry for a column without a name stands for the addition itself. */
static void note_txn(struct reading *reading, const struct site *stored)
{
	size_t id_count = 0;
	uint32_t *ids = list_ids(reading->txn, stored, &id_count);

	for (size_t i = 0; is_addition(reading->txn) && i < id_count; i++) {
		reading->id = ids[i];

		struct logged_value *added = find_or_add(reading, span_of(""), 0);

		note_value(reading, added, 1);
		added->txn = reading->txn->id;
	}
	for (const char *rest = reading->txn->set_info; *(rest += strspn(rest, ", "));) {
		char *text = must_format("%.*s", (int)assignment_length(rest), rest);

		note_assignment(reading, text, ids, id_count);
		rest += strlen(text);
		free(text);
	}
	free(ids);
}

/* The log never shows an account's whole list, so each change counts as a new value of it. */
static void note_new_coordinators(struct reading *reading, const struct site_assoc *account)
{
	reading->id = account->id;
	note_value(reading, find_or_add(reading, span_of("coordinators"), 0), reading->txn->id);
}

static bool names_value(const slurmdb_txn_rec_t *txn, const char *column, const char *value)
{
	char *condition = must_format("%s='%s'", column, value);
	const bool is_named = strcasestr(txn->where_query, condition);

	free(condition);
	return is_named;
}

/* added has, for each account by its index, the coordinators that the log has shown so far. */
static void note_coordinators(struct reading *reading, const struct site *stored,
                              struct names *added)
{
	const slurmdb_txn_rec_t *txn = reading->txn;

	if (txn->action == TXN_ADD_COORDINATORS) {
		const struct site_assoc *account = site_find_account(stored, txn->set_info);

		if (account) {
			names_add(&added[account - stored->assocs], txn->where_query);
			note_new_coordinators(reading, account);
		}
		return;
	}

	/* A removal that names no account is from all of the user's. */
	const bool names_accounts = strstr(txn->where_query, "acct='");

	for (size_t i = 0; i < stored->account_count; i++) {
		bool is_changed =
			names_accounts && names_value(txn, "acct", stored->assocs[i].account);

		for (size_t k = 0; !names_accounts && k < added[i].count; k++)
			is_changed |= names_value(txn, "user", added[i].items[k]);
		if (is_changed)
			note_new_coordinators(reading, &stored->assocs[i]);
	}
}

/* The name that follows prefix in the assignments, up to its quote. NULL if there is none. */
static const char *added_name(const slurmdb_txn_rec_t *txn, const char *prefix, struct site *site)
{
	const char *start = strstr(txn->set_info, prefix);

	start = start ? start + strlen(prefix) : "";

	char *name = must_format("%.*s", (int)strcspn(start, "'"), start);
	const char *interned = *name ? site_intern(site, name) : NULL;

	free(name);
	return interned;
}

static void list_addition(const slurmdb_txn_rec_t *txn, struct site *added)
{
	struct site_assoc assoc = site_assoc_blank();

	assoc.account = added_name(txn, " acct='", added);
	assoc.user = added_name(txn, " user='", added);
	assoc.partition = added_name(txn, " `partition`='", added);
	if (assoc.account)
		site_add_assoc(added, &assoc);
}

bool txn_log_read_authors(struct database *db, const struct site *stored, struct map *authors,
                          uint32_t since, struct site *added, struct error *err)
{
	struct session session;
	void **txns = session_open(&session, db, err)
	                      ? session_txn_records(&session, &(slurmdb_txn_cond_t){0})
	                      : NULL;
	struct names *coordinators = must_alloc(stored->account_count, sizeof(*coordinators));

	for (size_t i = 0; txns && txns[i]; i++) {
		const slurmdb_txn_rec_t *txn = txns[i];
		struct reading reading = {authors, db, .txn = txn};

		if (sets_values(db, txn))
			note_txn(&reading, stored);
		else if (sets_coordinators(txn))
			note_coordinators(&reading, stored, coordinators);
		if (txn->action == TXN_ADD_ASSOCS && txn->id > since && sets_values(db, txn))
			list_addition(txn, added);
	}
	for (size_t i = 0; i < stored->account_count; i++)
		names_clear(&coordinators[i]);
	free(coordinators);
	return session_close(&session, txns != NULL);
}

static const struct logged_value *find(const struct map *authors, struct holder holder,
                                       const char *column, uint32_t tres_id)
{
	const uint32_t id = holder.qos ? holder.qos->id : holder.assoc->id;
	const struct map_entry *entry =
		map_find(authors, key_of(holder.qos, id, span_of(column), tres_id).text);

	return entry ? entry->pointer : NULL;
}

struct txn_author txn_author_of(const struct map *authors, struct holder holder,
                                const struct setting *value)
{
	/* With one exception, a column is named like libslurm's member or like steward's. */
	static const char *const members[FIELD_COUNT][2] = {
#define FIELD(id, name, type, ours, libslurms, ...) {#ours, #libslurms},
#include "common/site/fields.def"
	};
	const char *column = holder.qos && value->field == FIELD_MAX_WALL
	                             ? "max_wall_duration_per_job"
	                             : members[value->field][0];
	const struct logged_value *logged = find(authors, holder, column, value->tres_id);

	if (!logged)
		logged = find(authors, holder, members[value->field][1], value->tres_id);
	return logged ? logged->author : (struct txn_author){.by_others = AMOUNT_UNSET};
}

uint32_t txn_of_addition(const struct map *authors, const struct site_assoc *assoc,
                         bool *is_by_slurm_user)
{
	const struct logged_value *added = find(authors, (struct holder){.assoc = assoc}, "", 0);

	*is_by_slurm_user = added && added->author.slurm_user_txn;
	return added ? added->txn : 0;
}
