/* Notices changes in slurmdbd's transaction log without reading its history.
 *
 * A transaction gets its time and id when it is made, but shows only when it is committed, in any
 * order or never. slurmdbd filters by a start time or by a list of ids, so each poll asks for both:
 * whatever is later than the newest second seen, and the next few ids along with those that were
 * skipped. Only slurmdbd's own times are compared with each other. */
#include "tools/slurm/session.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/clock.h"

enum {
	IDS_AHEAD = 64,
	GAPS_PER_QUERY = 256,
	MOST_GAPS = 100 * 1000,
	GAP_LIFE_MS = 60 * 60 * 1000,
	SWEEP_SECONDS = 60,
};

struct poll {
	struct session session;
	struct transactions *seen;
	struct txn_changes *changes;
	bool found; /* by the last query, on any cluster */
};

static int by_gap_id(const void *key, const void *item)
{
	const uint32_t id = *(const uint32_t *)key;
	const struct transaction_gap *gap = item;

	return (id > gap->id) - (id < gap->id);
}

/* True unless it was seen before. */
static bool note_id(struct transactions *seen, uint32_t id)
{
	if (id <= seen->highest_id) {
		struct transaction_gap *gap =
			seen->gap_count
				? bsearch(&id, seen->gaps, seen->gap_count, sizeof(*gap), by_gap_id)
				: NULL;

		if (!gap || gap->filled)
			return false;
		gap->filled = true;
		return true;
	}

	/* The history before the first id may hold transactions that are still open, too. */
	const uint32_t most = seen->highest_id ? MOST_GAPS : GAPS_PER_QUERY;
	const uint32_t skipped = id - seen->highest_id - 1;

	for (uint32_t gap = id - (skipped < most ? skipped : most); gap < id; gap++)
		*ARRAY_ADD(seen->gaps, seen->gap_count) =
			(struct transaction_gap){.id = gap, .noticed_ms = clock_ms()};
	seen->highest_id = id;
	return true;
}

/* From "id_assoc=7" or "(id_assoc=7 || id_assoc=9)", where Slurm 26.11 writes " or ". False for any
 * other form. */
static bool note_assoc_ids(struct txn_changes *changes, const char *condition)
{
	static const char key[] = "id_assoc=", bars[] = " || ", word[] = " or ";
	const bool in_brackets = *condition == '(';

	for (const char *at = condition + in_brackets; strncmp(at, key, strlen(key)) == 0;) {
		char *end;

		*ARRAY_ADD(changes->assoc_ids, changes->assoc_count) =
			(uint32_t)strtoul(at + strlen(key), &end, 10);
		if (strncmp(end, bars, strlen(bars)) != 0 && strncmp(end, word, strlen(word)) != 0)
			return strcmp(end, in_brackets ? ")" : "") == 0;
		at = end + strlen(bars);
	}
	return false;
}

/* A user's own record matters to no cluster. Their associations come in transactions apart. */
static void note_transaction(struct txn_changes *changes, const slurmdb_txn_rec_t *record)
{
	changes->has_modified |= record->action == TXN_MODIFY_ASSOCS;
	if (record->action == TXN_ADD_ASSOCS || record->action == TXN_MODIFY_ASSOCS)
		changes->is_broad |= !record->clusters || !record->where_query ||
		                     !note_assoc_ids(changes, record->where_query);
	else
		changes->is_broad |= record->action != TXN_ADD_USERS;
}

static bool ask(struct poll *poll, slurmdb_txn_cond_t *filter)
{
	struct transactions *seen = poll->seen;
	const time_t newest = seen->newest;
	void **item = session_txn_records(&poll->session, filter);

	if (!item)
		return false;
	poll->found = false;
	for (; *item; item++) {
		const slurmdb_txn_rec_t *record = *item;
		const char *cluster = record->clusters;

		/* Ids start over in a database that was restored from a backup. */
		if (!note_id(seen, record->id)) {
			if (record->timestamp <= newest)
				continue;
			poll->changes->is_broad |= record->timestamp > seen->newest;
		}
		if (record->timestamp > seen->newest)
			seen->newest = record->timestamp;
		seen->last_seen_ms = clock_ms();
		poll->found = true;
		if (!cluster || !*cluster || strcasecmp(cluster, poll->session.db->cluster) == 0)
			note_transaction(poll->changes, record);
	}
	return true;
}

static bool ask_since(struct poll *poll, time_t start)
{
	/* A start of 0 means no filter. 1 gives the same transactions. */
	return ask(poll, &(slurmdb_txn_cond_t){.time_start = start > 0 ? start : 1});
}

/* The ids after the highest, and the next share of the first gap_count gaps. */
static bool ask_ids(struct poll *poll, size_t gap_count)
{
	struct transactions *seen = poll->seen;
	struct scratch *scratch = &poll->session.scratch;
	slurmdb_txn_cond_t filter = {.id_list = scratch_list(scratch)};

	for (uint32_t i = 1; i <= IDS_AHEAD; i++)
		scratch_append_id(scratch, filter.id_list, "", seen->highest_id + i);
	for (size_t i = 0; i < gap_count && i < GAPS_PER_QUERY; i++) {
		seen->next_gap = (seen->next_gap + 1) % gap_count;
		scratch_append_id(scratch, filter.id_list, "", seen->gaps[seen->next_gap].id);
	}
	return ask(poll, &filter);
}

/* Once one transaction has shown, asks on for the rest of its commit, which would otherwise be
 * reported as a second change at the next poll. */
static bool ask_ids_until_quiet(struct poll *poll)
{
	const size_t gap_count = poll->seen->gap_count;
	bool any = false;

	for (size_t asked = 0; !asked || poll->found || (any && asked < gap_count);
	     asked += GAPS_PER_QUERY) {
		if (!ask_ids(poll, gap_count))
			return false;
		any |= poll->found;
	}
	return true;
}

static void forget_gaps(struct transactions *seen)
{
	const int64_t now = clock_ms();
	size_t kept = 0;

	for (size_t i = 0; i < seen->gap_count; i++)
		if (!seen->gaps[i].filled && now - seen->gaps[i].noticed_ms < GAP_LIFE_MS &&
		    seen->gap_count - i <= MOST_GAPS)
			seen->gaps[kept++] = seen->gaps[i];
	seen->gap_count = kept;
}

/* Looks further and further back for the log's end. */
static bool find_end(struct poll *poll)
{
	const time_t now = time(NULL);

	for (time_t span = SWEEP_SECONDS;; span *= 4) {
		if (!ask_since(poll, now - span))
			return false;
		if (poll->found || span >= now)
			return true;
	}
}

/* A rollback can use up more ids than are asked ahead, and so hide a transaction that is no later
 * than the newest. Sweeps over the last minute find it, at intervals that double while the log is
 * quiet. */
static bool ask_recent(struct poll *poll)
{
	struct transactions *seen = poll->seen;
	const int64_t now = clock_ms(), quiet = now - seen->last_seen_ms;
	const bool sweep = quiet >= 1000 && now - seen->last_sweep_ms >= quiet / 2;

	if (sweep)
		seen->last_sweep_ms = now;
	return ask_since(poll, sweep ? seen->newest - SWEEP_SECONDS : seen->newest + 1);
}

bool database_poll(struct database *db, struct txn_changes *changes, struct error *err)
{
	struct poll poll = {.seen = &db->transactions, .changes = changes};
	bool ok = session_open(&poll.session, db, err);
	const bool is_first = !db->transactions.started;

	*changes = (struct txn_changes){.is_broad = is_first};
	ok = ok && (is_first ? find_end(&poll) : ask_recent(&poll)) && ask_ids_until_quiet(&poll);
	db->transactions.started = ok;
	forget_gaps(&db->transactions);
	changes->assoc_count = array_sort_unique(changes->assoc_ids, changes->assoc_count,
	                                         sizeof(uint32_t), compare_uint32);
	return session_close(&poll.session, ok);
}
