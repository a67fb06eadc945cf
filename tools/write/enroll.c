#include "tools/write/enroll.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/plan/new_assoc.h"
#include "tools/write/enroll_cap_qos.h"
#include "tools/write/enroll_pace.h"
#include "tools/write/new_rows.h"

/* More than one, since two clusters that add one user at the same moment can collide. */
enum { LONE_TRIES = 3 };

struct member {
	struct enrollment *enrollment;
	const char *name; /* as slurmdbd has it, or will */
	bool written;     /* slurmdbd has every row */
};

struct batch {
	struct writer *writer;
	struct member *members;
	size_t count;
	struct site *site;       /* from slurmdbd, before the write */
	struct site_assoc *rows; /* those to add */
	size_t row_count;
	struct error complaint; /* slurmdbd's, about the write */
	struct audit_lines audit;
};

static bool is_pending(const struct member *member)
{
	return member->enrollment->outcome == ENROLL_PENDING;
}

/* The agent goes on without its records: no job may be lost to a full disk. */
static bool can_go_on(const struct writer *writer, bool recorded)
{
	return recorded || !writer->actor;
}

static bool has_pending(const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		if (is_pending(&batch->members[i]))
			return true;
	return false;
}

static struct site *load_members(const struct batch *batch, struct error *err)
{
	const char **names = must_alloc(batch->count, sizeof(*names));
	struct scope scope = {.users = names};

	for (size_t i = 0; i < batch->count; i++)
		if (is_pending(&batch->members[i]))
			names[scope.user_count++] = batch->members[i].name;

	struct site *site = database_load(batch->writer->db, &scope, err);

	free(names);
	return site;
}

static bool add_account(struct batch *batch, const char *account, const char *parent,
                        const char *cause)
{
	const struct rules *rules = rules_find(&batch->writer->view->accounts, account);
	struct site_assoc row = site_assoc_blank();

	row.account = account;
	row.parent = parent;
	if (!database_add_account(batch->writer->db, &row, rules ? rules->description.text : NULL,
	                          rules ? rules->organization.text : NULL, &batch->complaint))
		return false;
	site_add_assoc(batch->site, &row);
	site_sort(batch->site);
	audit_lines_add(&batch->audit, &(struct audit_record){.kind = AUDIT_ADDED,
	                                                      .account = account,
	                                                      .what = "Parent",
	                                                      .after = parent,
	                                                      .cause = cause,
	                                                      .actor = batch->writer->actor});
	return true;
}

/* From the top down, since the parent may be an account that the policy has yet to create. */
static bool provide_account(struct batch *batch, const struct grant *grant)
{
	while (!site_find_account(batch->site, grant->account)) {
		const char *account = grant->account, *parent = grant->parent;

		while (parent && !site_find_account(batch->site, parent)) {
			const struct rules *rules =
				rules_find(&batch->writer->view->accounts, parent);

			account = parent;
			parent = rules ? rules->parent.text : NULL;
		}
		if (!parent)
			return error_set(&batch->complaint, "it has no account %s", account);
		if (!add_account(batch, account, parent, grant->cause))
			return false;
	}
	return true;
}

static bool provide_accounts(struct batch *batch, const struct member *member)
{
	const struct grants *grants = &member->enrollment->grants;

	for (size_t i = 0; i < grants->count; i++)
		if (!provide_account(batch, &grants->items[i]))
			return false;
	return true;
}

static void plan_rows(struct batch *batch, const struct member *member, struct limits *limits)
{
	const struct grants *grants = &member->enrollment->grants;
	const bool is_first = grant_is_first(batch->writer->view, batch->site, member->name);

	for (size_t i = 0; i < grants->count; i++) {
		const struct grant *grant = &grants->items[i];

		if (site_find_assoc(batch->site, member->name, grant->account, grant->partition))
			continue;

		struct site_assoc *row = ARRAY_ADD(batch->rows, batch->row_count);

		*row = site_assoc_blank();
		row->user = member->name;
		row->account = grant->account;
		row->partition = grant->partition;
		row->is_default = grant->is_default && is_first;
		new_assoc_fill(batch->writer->owned, batch->writer->view, limits, batch->site, row,
		               grant->parent);
		/* So that the same user, further on in the batch, finds it. */
		site_add_assoc(batch->site, row);
		site_sort(batch->site);
	}
}

static int by_account(const void *left, const void *right)
{
	const struct site_assoc *a = left, *b = right;
	const int order = strcmp(a->account, b->account);

	return order ? order : strcmp(a->user, b->user);
}

static void plan(struct batch *batch)
{
	const struct writer *writer = batch->writer;
	bool *ready = must_alloc(batch->count, sizeof(*ready));

	for (size_t i = 0; i < batch->count; i++)
		ready[i] = is_pending(&batch->members[i]) &&
		           provide_accounts(batch, &batch->members[i]);

	struct limits *limits = limits_create(writer->view, writer->cluster, batch->site);

	for (size_t i = 0; i < batch->count; i++)
		if (ready[i])
			plan_rows(batch, &batch->members[i], limits);
	limits_destroy(limits);
	free(ready);
	array_sort(batch->rows, batch->row_count, sizeof(*batch->rows), by_account);
}

/* The row's strings are those of the grant that it was made from. */
static bool was_planned(const struct batch *batch, const struct grant *grant)
{
	for (size_t i = 0; i < batch->row_count; i++)
		if (batch->rows[i].account == grant->account)
			return true;
	return false;
}

/* A batch that fails is halved, until whoever is at fault stands alone. */
static void note_failure(const struct batch *batch, struct enrollment *enrollment)
{
	enrollment->largest_batch = (batch->count + 1) / 2;
	if (batch->count > 1 || ++enrollment->lone_failures < LONE_TRIES)
		return;
	error_set(&enrollment->reason, "slurmdbd did not add %s: %s", enrollment->identity.name,
	          batch->complaint.text);
	enroll_refuse(batch->writer, enrollment);
}

static void check_member(struct batch *batch, struct member *member, const struct site *after)
{
	const struct grants *grants = &member->enrollment->grants;

	member->written = true;
	for (size_t i = 0; i < grants->count; i++) {
		const struct grant *grant = &grants->items[i];
		const struct site_assoc *row =
			site_find_assoc(after, member->name, grant->account, grant->partition);

		if (!row)
			member->written = false;
		else if (was_planned(batch, grant))
			audit_lines_add_row(&batch->audit, AUDIT_ADDED, after, row, grant->cause,
			                    batch->writer->actor);
	}
	if (!member->written)
		note_failure(batch, member->enrollment);
}

/* If this is not saved, the agent's next plan does it. */
static void settle_records(const struct batch *batch, const struct site *after)
{
	struct error ignored;

	for (const struct site_assoc *row = batch->rows; row < batch->rows + batch->row_count;
	     row++) {
		const struct site_assoc *stored =
			site_find_assoc(after, row->user, row->account, row->partition);

		if (stored)
			new_assoc_settle(batch->writer->owned, row, stored);
	}
	store_commit(batch->writer->owned, &ignored);
}

/* What slurmdbd says of a write counts for nothing. If it can be read back, slurmdbd is there. */
static bool read_back(struct batch *batch, struct error *err)
{
	struct site *after = load_members(batch, err);

	for (size_t i = 0; after && i < batch->count; i++)
		if (is_pending(&batch->members[i]))
			check_member(batch, &batch->members[i], after);
	if (after)
		settle_records(batch, after);
	site_destroy(after);
	return after != NULL;
}

static bool write_locked(struct batch *batch, struct error *err)
{
	struct writer *writer = batch->writer;

	batch->site = load_members(batch, err);
	if (!batch->site)
		return false;
	error_set(&batch->complaint, "it reported success, but has no such association");
	plan(batch);
	if (batch->row_count)
		enroll_provide_cap_qos(writer, batch->site, batch->rows, batch->row_count);
	if (!store_commit(writer->owned, err)) {
		if (!can_go_on(writer, false))
			return false;
		store_copy_changes(writer->overdue, writer->owned);
	}
	if (batch->row_count && writer->on_adding)
		writer->on_adding(batch->rows, batch->row_count);
	if (batch->row_count)
		database_add_assocs(writer->db, batch->rows, batch->row_count, &batch->complaint);
	return read_back(batch, err);
}

static bool write_rows(struct batch *batch, struct error *err)
{
	struct writer *writer = batch->writer;

	if (!has_pending(batch))
		return true;
	if (!can_go_on(writer, writer_lock(writer, err)))
		return false;

	const bool written = write_locked(batch, err);
	struct error trouble;
	const bool logged = can_go_on(writer, audit_lines_write(&batch->audit, writer, &trouble));

	writer_unlock(writer);
	return written && (logged || error_set(err, "%s", trouble.text));
}

static bool is_usable(const struct site *site, const struct member *member, struct error *reason)
{
	const struct enrollment *enrollment = member->enrollment;

	for (size_t i = 0; i < enrollment->grants.count; i++) {
		const struct grant *grant = &enrollment->grants.items[i];
		const struct site_assoc *row =
			site_find_assoc(site, member->name, grant->account, grant->partition);

		if (!row)
			return error_set(
				reason,
				"slurmdbd has %s in account %s, but slurmctld has not heard "
				"of it in %d s. If that lasts, an admin must restart slurmctld",
				member->name, grant->account, CONFIRM_PATIENCE_S);
		if (!grant_row_is_own(row, &enrollment->identity, reason))
			return false;
	}
	return true;
}

static struct site *await_written(const struct batch *batch, struct error *err)
{
	struct site_assoc *rows = NULL;
	size_t count = 0;

	for (const struct member *at = batch->members; at < batch->members + batch->count; at++) {
		const struct grants *grants = &at->enrollment->grants;

		for (size_t i = 0; at->written && i < grants->count; i++)
			*ARRAY_ADD(rows, count) =
				(struct site_assoc){.user = at->name,
			                            .account = grants->items[i].account,
			                            .partition = grants->items[i].partition};
	}

	struct site *site = count ? new_rows_await(rows, count, err) : site_create("");

	free(rows);
	return site;
}

/* A row counts as seen only once slurmctld has it, or its lack there would pass for a removal. */
static bool confirm(const struct batch *batch, struct error *err)
{
	struct site *site = await_written(batch, err);

	if (!site)
		return false;
	for (size_t i = 0; i < batch->count; i++) {
		struct enrollment *enrollment = batch->members[i].enrollment;

		if (!batch->members[i].written)
			continue;
		if (is_usable(site, &batch->members[i], &enrollment->reason))
			enrollment->outcome = ENROLL_DONE;
		else
			enroll_refuse(batch->writer, enrollment);
	}

	const bool noted = new_rows_note_seen(batch->writer, site->assocs, site->assoc_count, err);

	site_destroy(site);
	return can_go_on(batch->writer, noted);
}

bool enroll_batch(struct writer *writer, struct enrollment **list, size_t count,
                  struct enroll_pace *pace, struct error *err)
{
	const struct enroll_pace size = enroll_pace_choose(pace, list, count);

	if (!size.users)
		return true;
	if (!enroll_settle_names(writer, list, size.users, err) ||
	    !enroll_check_history(writer, list, size.users, err))
		return false;

	struct batch batch = {writer, must_alloc(size.users, sizeof(struct member)),
	                      .count = size.users};
	const int64_t start = clock_ms();

	for (size_t i = 0; i < batch.count; i++)
		batch.members[i] = (struct member){list[i], .name = list[i]->identity.name};

	const bool written = write_rows(&batch, err);
	const int64_t written_at = clock_ms();
	const bool done = written && confirm(&batch, err);

	if (done && batch.row_count)
		enroll_pace_learn(pace, size, written_at - start, clock_ms() - written_at);
	free(batch.members);
	free(batch.rows);
	site_destroy(batch.site);
	return done;
}
