#include "tools/write/restore.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/membership.h"
#include "common/access/seen.h"
#include "common/base/text.h"
#include "common/site/own_qos.h"
#include "common/state/audit.h"
#include "common/state/ownership.h"
#include "tools/nss/identity.h"
#include "tools/slurm/txn_log.h"

/* slurmdbd's clock may be ahead of ours. */
enum { CLOCK_MARGIN_S = 24 * 60 * 60 };
/* Each check reads the transactions after the position again. */
enum { MOST_UNNOTED = 30 };

/* "ID TIME". An absent key reads as the position before the first transaction. */
static struct txn_position read_position(const struct store *owned, const char *key)
{
	const char *text = store_get(owned, key);
	char *end = NULL;
	const uint32_t id = text ? (uint32_t)strtoul(text, &end, 10) : 0;

	return (struct txn_position){id, text ? strtoll(end, NULL, 10) : 0};
}

static void write_position(struct store *owned, const char *key, struct txn_position position)
{
	char *text = must_format("%u %lld", position.id, (long long)position.time);

	store_set(owned, key, text);
	free(text);
}

/* The search of the record's history for the last position that a restored database still has. */
struct search {
	struct txn_position log_end, best;
	int64_t from_us, until_us; /* when the record had that position; 0 if it never did */
	bool is_at_best;
};

static void consider_commit(const struct store *then, int64_t time_us, void *context)
{
	struct search *search = context;
	const struct txn_position at = read_position(then, OWNERSHIP_POSITION);
	const bool survives = at.id <= search->log_end.id && at.time <= search->log_end.time;
	const bool is_same = at.id == search->best.id && at.time == search->best.time;
	const bool is_later = at.time > search->best.time ||
	                      (at.time == search->best.time && at.id > search->best.id);

	search->is_at_best &= is_same;
	if (!store_get(then, OWNERSHIP_POSITION) || !survives || !(is_same || is_later))
		return;
	if (!search->is_at_best)
		search->from_us = time_us;
	search->best = at;
	search->until_us = time_us;
	search->is_at_best = true;
}

static bool rewind_seen(struct writer *writer, int64_t time_us, struct error *err)
{
	if (!store_refresh(writer->seen, err))
		return false;
	store_rewind(writer->seen, time_us);
	seen_pause(writer->seen, true);
	return store_commit(writer->seen, err);
}

/* The record goes last, so that a kill on the way leaves the restore to be noticed again. */
static bool rewind_stores(struct writer *writer, struct txn_position log_end, struct error *err)
{
	struct search search = {.log_end = log_end};

	store_visit_history(writer->owned, consider_commit, &search);
	/* The agent can see an association before the record has its transaction. */
	if (!rewind_seen(writer, search.best.id ? search.from_us : 1, err))
		return false;
	/* With a backup that is older than the record's history, only the log can tell. */
	if (search.until_us)
		store_rewind(writer->owned, search.until_us);
	if (!search.until_us || (search.best.id && !store_get(writer->owned, OWNERSHIP_UNWATCHED)))
		write_position(writer->owned, OWNERSHIP_UNWATCHED, search.best);
	write_position(writer->owned, OWNERSHIP_POSITION, log_end);
	store_set(writer->owned, OWNERSHIP_SPREADING, "restored");
	audit_append(writer->config->state_folder,
	             &(struct audit_record){.kind = AUDIT_CHANGED,
	                                    .what = "slurmdbd's database",
	                                    .before = "current",
	                                    .after = "restored from a backup",
	                                    .cause = "its transaction log went back"},
	             1, &(struct error){""});
	return store_commit(writer->owned, err);
}

/* All clusters share QOS and coordinators, and their agents run as SlurmUser too. */
static bool may_be_another_clusters(const struct writer *writer, const struct site *stored,
                                    struct holder holder, enum field field)
{
	const struct view *view = writer->view;

	if (span_matches(span_of(stored->clusters), stored->cluster))
		return false;
	if (holder.assoc && field == FIELD_COORDINATORS) {
		const struct rules *rules =
			view ? rules_find(&view->accounts, holder.assoc->account) : NULL;

		return !(rules && rules->coordinators.origin.file);
	}
	return holder.qos && !own_qos_is(stored, holder.qos->name) &&
	       !(view && rules_find(&view->qos, holder.qos->name));
}

/* Marks the holder's values that SlurmUser wrote after the transaction since. */
static bool mark_unsure_values(struct writer *writer, const struct site *stored,
                               const struct map *authors, uint32_t since, struct holder holder)
{
	bool any = false;

	for (struct setting value = VALUE_START; value_next(holder, &value);) {
		const struct txn_author author = txn_author_of(authors, holder, &value);
		char *key = ownership_key(holder, &value);
		const bool was_ours = store_get(writer->owned, key);
		const bool closes = holder.assoc && !field_is_text(value.field) && !value.number;
		/* SlurmUser also writes these without owning them. */
		const bool needs_record =
			author.is_guess || value.field == FIELD_PARENT ||
			(value.field == FIELD_QOS && holder.assoc && holder.assoc->exception_qos) ||
			may_be_another_clusters(writer, stored, holder, value.field);
		/* Of a lost record, no more is claimed than the policy's values and the blocks. */
		const bool counts =
			store_damage(writer->owned) ? closes : was_ours || !needs_record;
		const bool has_record =
			value.field != FIELD_EXCEPTION_QOS && value.field != FIELD_IS_DEFAULT;

		free(key);
		if (author.slurm_user_txn <= since || !counts || !has_record ||
		    ownership_covers(writer->owned, holder, &value))
			continue;
		ownership_note_unsure(writer->owned, holder, &value,
		                      closes ? ownership_zero_original(author.by_others).text
		                             : NULL);
		any = true;
	}
	return any;
}

/* Without a record of its group, an association would never lapse. */
static bool may_lack_grant(const struct writer *writer, const struct site_assoc *assoc)
{
	struct grant_record record;

	return writer->view && writer->view->group_count && !store_damage(writer->owned) &&
	       !grant_record_find(writer->owned, assoc, &record);
}

/* slurmdbd erases a removed association that is young and has had no job, so only the log may be
 * left to tell that a first job must not bring it back. */
static bool read_log(struct writer *writer, const struct site *stored, uint32_t since,
                     struct map *authors, struct error *err)
{
	struct site *added = site_create(stored->cluster);
	const bool done = txn_log_read_authors(writer->db, stored, authors, since, added, err);
	struct error unwritten; /* reported by whoever needs to write */

	if (done && store_refresh(writer->seen, &unwritten)) {
		seen_note(writer->seen, added->assocs, added->assoc_count);
		store_commit(writer->seen, &unwritten);
	}
	site_destroy(added);
	return done;
}

static bool examine_log(struct writer *writer, uint32_t since, struct error *err)
{
	const struct scope all = {.all_users = true, .with_coordinators = true};
	struct site *stored = database_load(writer->db, &all, err);
	struct map authors = {0};
	struct names added = {0};
	const bool done = stored && read_log(writer, stored, since, &authors, err);
	bool any = false;

	if (store_get(writer->owned, OWNERSHIP_UNSURE))
		names_add(&added, store_get(writer->owned, OWNERSHIP_UNSURE));
	for (size_t i = 0; done && i < stored->qos_count; i++)
		any |= mark_unsure_values(writer, stored, &authors, since,
		                          (struct holder){.qos = &stored->qos[i]});
	for (size_t i = 0; done && i < stored->assoc_count; i++) {
		const struct site_assoc *assoc = &stored->assocs[i];
		bool is_by_slurm_user;

		any |= mark_unsure_values(writer, stored, &authors, since,
		                          (struct holder){.assoc = assoc});
		if (!assoc->user || txn_of_addition(&authors, assoc, &is_by_slurm_user) <= since)
			continue;
		/* A removal that the record still lists was of the association's predecessor. */
		removal_record_drop(writer->owned, assoc);
		if (is_by_slurm_user && may_lack_grant(writer, assoc))
			names_add_line(&added, "%u", assoc->id);
	}

	char *ids = names_join(&added, ",");

	if (any || added.count)
		store_set(writer->owned, OWNERSHIP_UNSURE, ids);
	free(ids);
	names_clear(&added);
	map_clear(&authors, free);
	site_destroy(stored);
	return done;
}

/* The newest transaction up to which nobody doubts the record. */
static uint32_t watched_id(const struct store *owned)
{
	const bool has_gap = store_get(owned, OWNERSHIP_UNWATCHED);

	return read_position(owned, has_gap ? OWNERSHIP_UNWATCHED : OWNERSHIP_POSITION).id;
}

bool restore_is_suspected(const struct writer *writer)
{
	return !writer->has_checked_log || watched_id(writer->owned) < writer->watched_txn;
}

/* For a record that is new, lost, or from a release that noted no position. */
static bool start_position(struct writer *writer, struct error *err)
{
	struct store *owned = writer->owned;
	struct txn_position end;

	if (!txn_log_find(writer->db, time(NULL) + CLOCK_MARGIN_S, &end, err))
		return false;
	if (store_damage(owned) && writer->config->slurm_uid != 0) {
		write_position(owned, OWNERSHIP_UNWATCHED, (struct txn_position){0});
	} else if (!store_entries(owned)->count) {
		/* The history then shows that steward had written nothing in any older backup. */
		write_position(owned, OWNERSHIP_POSITION, (struct txn_position){0});
		store_commit(owned, &(struct error){""});
	}
	write_position(owned, OWNERSHIP_POSITION, end);
	store_commit(owned, &(struct error){""});
	return true;
}

/* For a database that shares no transaction with the old one, as one that "sacctmgr load" is to
 * fill. Nothing tells from what time its values are. */
static bool start_anew(struct writer *writer, struct error *err)
{
	store_set(writer->owned, OWNERSHIP_SPREADING, "restored");
	store_set(writer->owned, OWNERSHIP_POSITION, NULL);
	return rewind_seen(writer, 1, err) &&
	       store_set_damage(writer->owned, "slurmdbd's database was replaced", err) &&
	       start_position(writer, err);
}

/* A verb cannot know whether an agent is watching, so it leaves SlurmUser's changes to the agent,
 * unless the site has none. If root is SlurmUser, every use of sacctmgr would be in doubt there. */
static bool judges_log(const struct writer *writer)
{
	const struct local_config *config = writer->config;

	return !writer->actor ||
	       (!site_lists_steward(config->job_submit_plugins) && config->slurm_uid != 0);
}

/* A new position can go with the next commit, unless the record of associations
 * seen depends on it, or the next agent would have to ask who SlurmUser was. */
static bool accept_log(struct writer *writer, struct txn_position start,
                       const struct txn_tail *tail, bool was_watching, struct error *err)
{
	struct store *owned = writer->owned;
	const bool has_gap = store_get(owned, OWNERSHIP_UNWATCHED);
	const bool is_due =
		has_gap || tail->has_additions || tail->end.id - start.id > MOST_UNNOTED;

	if (has_gap && !was_watching && !examine_log(writer, watched_id(owned), err))
		return false;
	store_set(owned, OWNERSHIP_UNWATCHED, NULL);
	/* A folder that cannot be written is reported by whoever needs to write. */
	if (!is_due || store_commit(owned, &(struct error){""}))
		writer->watched_txn = is_due ? tail->end.id : start.id;
	return true;
}

bool restore_check(struct writer *writer, struct error *err)
{
	struct store *owned = writer->owned;
	const bool scans = !writer->has_checked_log || writer->is_polling;
	bool was_watching = !restore_is_suspected(writer);
	struct txn_position older = {0};
	struct txn_tail tail;

	if (!store_get(owned, OWNERSHIP_POSITION) && writer->is_previewing)
		return true; /* a preview does not create the record */
	if (!store_get(owned, OWNERSHIP_POSITION) && !start_position(writer, err))
		return false;

	struct txn_position start = read_position(owned, OWNERSHIP_POSITION);

	/* A purge takes the oldest transactions, and a restore the newest. */
	if (!txn_log_read_tail(writer->db, start, scans, &tail, err) ||
	    (start.id && !tail.has_start && !txn_log_find(writer->db, start.time, &older, err)))
		return false;
	if (older.id || (!tail.has_start && tail.reuses_ids)) {
		was_watching = writer->has_checked_log = false;
		if (older.id ? !rewind_stores(writer, older, err) : !start_anew(writer, err))
			return false;
		start = read_position(owned, OWNERSHIP_POSITION);
		if (!txn_log_read_tail(writer->db, start, true, &tail, err))
			return false;
	}
	if (tail.has_slurm_user && !store_get(owned, OWNERSHIP_UNWATCHED))
		write_position(owned, OWNERSHIP_UNWATCHED, start);
	write_position(owned, OWNERSHIP_POSITION, tail.end);
	writer->has_checked_log =
		!judges_log(writer) || accept_log(writer, start, &tail, was_watching, err);
	return writer->has_checked_log;
}

bool restore_note_writes(struct writer *writer, struct error *err)
{
	const struct txn_position start = read_position(writer->owned, OWNERSHIP_POSITION);
	struct txn_tail tail;

	if (writer->lock_fd < 0)
		return true;
	if (!txn_log_read_tail(writer->db, start, false, &tail, err))
		return false;
	if (tail.has_start || !start.id)
		write_position(writer->owned, OWNERSHIP_POSITION, tail.end);
	return true;
}

void restore_resolve(struct writer *writer, const struct site *stored, bool are_ours)
{
	const char *rest = store_get(writer->owned, OWNERSHIP_UNSURE);
	struct map added = {0};
	struct grant_record record;

	for (struct label id; are_ours && text_next_name(&rest, &id);)
		map_add(&added, id.text);
	for (size_t i = stored->account_count; added.count && i < stored->assoc_count; i++) {
		const struct site_assoc *assoc = &stored->assocs[i];
		char *id = must_format("%u", assoc->id);
		struct member_answer *answer = map_find(&added, id) && may_lack_grant(writer, assoc)
		                                       ? member_look_up(assoc->user, NULL)
		                                       : NULL;

		if (answer && answer->lookup == MEMBER_FOUND &&
		    membership_begin(writer->view, &answer->identity, assoc, &record))
			grant_record_put(writer->owned, &record);
		if (answer)
			member_answer_destroy(answer);
		free(id);
	}
	map_clear(&added, NULL);
	ownership_resolve_unsure(writer->owned, are_ours);
}
