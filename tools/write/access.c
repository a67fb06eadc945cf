#include "tools/write/access.h"

#include <stdlib.h>

#include "common/access/seen.h"
#include "common/plan/plan.h"
#include "tools/nss/identity.h"
#include "tools/slurm/controller.h"
#include "tools/write/commit.h"

static bool commit_changes(struct writer *writer, const struct site *site,
                           const struct changes *changes, struct error *err)
{
	struct commit_result result = {0};

	return commit_each(writer, changes, &(struct commit_options){.site = site}, &result, err) &&
	       commit_was_whole(writer, &result, err);
}

/* The plan has only these users, so it would drop the records of all others: no drop is taken. */
static bool write_locked(struct writer *writer, const char *const *users, size_t count,
                         struct error *err)
{
	struct site *stored = writer_load_users(writer, users, count, err);

	if (!stored)
		return false;

	struct plan *plan = plan_create(&(struct plan_input){.view = writer->view,
	                                                     .database = stored,
	                                                     .cluster = writer->cluster,
	                                                     .owned = writer->owned,
	                                                     .options.has_some_users = true,
	                                                     .now = time(NULL)});
	struct changes changes = {0};

	for (size_t i = 0; i < plan->update_count; i++)
		if (plan->updates[i].entry)
			store_set(writer->owned, plan->updates[i].key, plan->updates[i].entry);
	for (size_t i = 0; i < plan->changes.count; i++)
		if (plan->changes.items[i].is_for_access)
			*ARRAY_ADD(changes.items, changes.count) = plan->changes.items[i];

	const bool done =
		writer_save_records(writer, err) && commit_changes(writer, stored, &changes, err);

	free(changes.items);
	plan_destroy(plan);
	site_destroy(stored);
	return done;
}

bool access_write(struct writer *writer, const char *const *users, size_t count, struct error *err)
{
	if (!count)
		return true;
	if (!writer_lock(writer, err))
		return false;

	const bool done = write_locked(writer, users, count, err);

	writer_unlock(writer);
	return done;
}

static void record_grant(struct writer *writer, const struct site *stored,
                         const struct identity *who, const struct grant *grant)
{
	const struct site_assoc assoc = {
		.user = who->name, .account = grant->account, .partition = grant->partition};
	const struct member_answer answer = {MEMBER_FOUND, *who};
	const bool exists =
		site_find_assoc(stored, assoc.user, assoc.account, assoc.partition) != NULL;
	const bool is_by_line = grant->cause && !grant->is_fallback;
	struct grant_record record;
	const bool was_granted = exists && grant_record_find(writer->owned, &assoc, &record);

	grant_record_drop(writer->owned, &assoc);
	/* Whoever is being moved out of the account still leaves it. */
	if (!exists || removal_closes(writer->owned, &assoc))
		removal_record_drop(writer->owned, &assoc);
	if (is_by_line && was_granted)
		membership_follow(&record, writer->view, &answer, time(NULL));
	/* An association that an admin has made stays theirs. */
	if (is_by_line &&
	    (was_granted || (!exists && membership_begin(writer->view, who, &assoc, &record))))
		grant_record_put(writer->owned, &record);
}

static const struct grant *new_default(const struct enrollment *enrollment)
{
	for (size_t i = 0; i < enrollment->grants.count; i++)
		if (enrollment->grants.items[i].moves_default)
			return &enrollment->grants.items[i];
	return NULL;
}

void access_record_grants(struct writer *writer, const struct site *stored,
                          const struct enrollment *enrollment)
{
	for (size_t i = 0; i < enrollment->grants.count; i++)
		record_grant(writer, stored, &enrollment->identity, &enrollment->grants.items[i]);
}

bool access_set_default(struct writer *writer, const struct site *stored, const char *user,
                        const char *account, const char *cause, struct error *err)
{
	size_t count;
	const struct site_assoc *assoc = site_user_assocs_in(stored, user, account, &count);

	if (!assoc || assoc->is_default)
		return true;

	struct change change =
		change_for_access(assoc, (struct setting){FIELD_IS_DEFAULT, .number = 1}, cause,
	                          cause ? site_default_account(stored, user) : NULL);

	return commit_changes(writer, stored, &(struct changes){&change, 1}, err);
}

/* The gid is recorded last, so that a change of the default that was cut short is made again. */
static bool move_default(struct writer *writer, const struct identity *who,
                         const struct grant *grant, struct error *err)
{
	const char *user = who->name;
	struct site *site = writer_load_users(writer, &user, 1, err);

	if (!site)
		return false;

	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, user, &count);
	const bool done = access_set_default(writer, site, user, grant->account,
	                                     "the primary group has changed", err);
	struct grant_record record;

	for (size_t i = 0; done && i < count; i++) {
		if (!grant_record_find(writer->owned, &assocs[i], &record))
			continue;
		record.gid = who->gid;
		record.wants_default = false;
		grant_record_put(writer->owned, &record);
	}
	site_destroy(site);
	return done && writer_save_records(writer, err);
}

static bool has_closed_assoc(const struct site *stored, const char *user)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(stored, user, &count);

	while (count && site_assoc_is_open(&assocs[count - 1]))
		count--;
	return count > 0;
}

/* Once a user is back in an account, a later removal from it keeps them out again. */
static bool forget_lapses(struct writer *writer, struct enrollment *const *list, size_t count,
                          struct error *err)
{
	const bool is_read = store_refresh(writer->seen, err);

	for (size_t i = 0; is_read && i < count; i++)
		for (size_t j = 0; list[i]->outcome == ENROLL_PENDING && j < list[i]->grants.count;
		     j++)
			seen_note_lapse(writer->seen, list[i]->identity.name,
			                list[i]->grants.items[j].account, false);
	return (is_read && store_commit(writer->seen, err)) || writer->needs_no_records;
}

bool access_follow_grants(struct writer *writer, const struct site *stored,
                          struct enrollment *const *list, size_t count, struct error *err)
{
	const char **users = must_alloc(count, sizeof(*users));
	size_t user_count = 0;
	bool done = writer_save_records(writer, err) && forget_lapses(writer, list, count, err);

	for (size_t i = 0; done && i < count; i++) {
		const struct identity *who = &list[i]->identity;

		if (list[i]->outcome != ENROLL_PENDING)
			continue;
		if (new_default(list[i]))
			done = move_default(writer, who, new_default(list[i]), err);
		if (has_closed_assoc(stored, who->name))
			users[user_count++] = who->name;
	}
	done = done && access_write(writer, users, user_count, err);
	free(users);
	return done;
}

static struct member_answer *answer_for(struct writer *writer, const char *user,
                                        struct map *group_names)
{
	struct map_entry *entry = map_add(&writer->answers, user);

	if (!entry->pointer)
		entry->pointer = member_look_up(user, group_names);
	return entry->pointer;
}

static bool ask_about_unrecorded(struct writer *writer, struct error *err)
{
	struct site *site = controller_load_assocs(&(struct scope){.all_users = true}, err);
	struct map group_names = {0};
	struct grant_record record;

	if (!site)
		return false;
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (!grant_record_find(writer->owned, &site->assocs[i], &record))
			answer_for(writer, site->assocs[i].user, &group_names);
	map_clear(&group_names, free);
	site_destroy(site);
	return true;
}

bool access_ask_name_service(struct writer *writer, bool adopts, struct error *err)
{
	const struct view *view = writer->view;
	struct grant_record record;

	if (!store_refresh(writer->owned, err) ||
	    (adopts && view->group_count && !ask_about_unrecorded(writer, err)))
		return false;
	for (const struct map_entry *entry = NULL;
	     (entry = map_next(store_entries(writer->owned), entry));)
		if (grant_record_parse(entry, &record) &&
		    (membership_is_overdue(&record, view, time(NULL)) ||
		     membership_needs_look(view, &record)))
			member_cross_check(answer_for(writer, record.user, NULL), &record);
	return true;
}
