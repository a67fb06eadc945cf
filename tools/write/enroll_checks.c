/* What only slurmdbd can say against an enrollment. It has one record for all spellings of a user's
 * name, it knows the other clusters, and it remembers what was deleted. Nothing here writes. */
#include "tools/write/enroll.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/blocked.h"
#include "common/access/seen.h"
#include "common/base/text.h"
#include "tools/nss/identity.h"

const char **enroll_list_pending(struct enrollment *const *list, size_t count, size_t *pending)
{
	const char **names = must_alloc(count, sizeof(*names));

	*pending = 0;
	for (size_t i = 0; i < count; i++)
		if (list[i]->outcome == ENROLL_PENDING)
			names[(*pending)++] = list[i]->identity.name;
	return names;
}

void enroll_refuse(const struct writer *writer, struct enrollment *enrollment)
{
	enrollment->outcome = ENROLL_REFUSED;
	if (!writer->actor)
		grant_add_contact(writer->view, &enrollment->reason);
}

static bool is_first_enrollment(const struct enrollment *enrollment)
{
	for (size_t i = 0; i < enrollment->grants.count; i++)
		if (enrollment->grants.items[i].is_default)
			return true;
	return false;
}

static void respell(struct identity *who, const char *name)
{
	free(who->name);
	who->name = must_strdup(name);
}

/* Without PreserveCaseUser, sacctmgr and sreport would not find a name with capitals. Lower case
 * will do where the name service ignores case. */
static bool fit_name(struct enrollment *enrollment, bool keeps_case)
{
	struct identity *who = &enrollment->identity;

	if (!database_check_name("user", who->name, &enrollment->reason))
		return false;
	if (keeps_case || !is_first_enrollment(enrollment))
		return true;

	char *lower = must_format("%s", who->name);

	text_lower(lower);

	const bool fits = strcmp(lower, who->name) == 0 || identity_uid(lower) == who->uid;

	if (fits)
		respell(who, lower);
	free(lower);
	return fits ||
	       error_set(&enrollment->reason, "Slurm keeps capitals in a user's name only with "
	                                      "Parameters=PreserveCaseUser in slurmdbd.conf");
}

static bool follow_stored_name(struct enrollment *enrollment, const char *stored)
{
	struct identity *who = &enrollment->identity;

	if (strcmp(stored, who->name) == 0)
		return true;
	if (!grant_assoc_is_own(&(struct site_assoc){.user = stored, .uid = identity_uid(stored)},
	                        who, &enrollment->reason))
		return false;
	respell(who, stored);
	return true;
}

/* Puts the user and the cluster before the reason. */
static void refuse_user(const struct writer *writer, struct enrollment *enrollment)
{
	error_set(&enrollment->reason, "%s cannot be enrolled on %s: %s", enrollment->identity.name,
	          writer->config->cluster, enrollment->reason.text);
	enroll_refuse(writer, enrollment);
}

static bool follow_stored_names(struct writer *writer, struct enrollment *const *list, size_t count,
                                struct error *err)
{
	size_t asked;
	const char **names = enroll_list_pending(list, count, &asked);
	struct map stored = {.ignore_case = true};
	const bool done = database_find_users(writer->db, names, asked, &stored, err);

	for (size_t i = 0; done && i < count; i++) {
		if (list[i]->outcome != ENROLL_PENDING)
			continue;

		const struct map_entry *record = map_find(&stored, list[i]->identity.name);

		if (record && !follow_stored_name(list[i], record->key))
			refuse_user(writer, list[i]);
	}
	map_clear(&stored, NULL);
	free(names);
	return done;
}

/* slurmdbd tells its PreserveCaseUser only to a new connection, and libslurm reconnects an old one
 * in silence. */
static bool ask_about_case(const struct writer *writer, bool *keeps_case, struct error *err)
{
	struct database *db = database_create(writer->config->cluster);
	const bool done = database_keeps_case(db, keeps_case, err);

	database_destroy(db);
	return done;
}

static bool any_has_capitals(struct enrollment *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (const char *at = list[i]->identity.name; *at; at++)
			if (*at >= 'A' && *at <= 'Z')
				return true;
	return false;
}

bool enroll_settle_names(struct writer *writer, struct enrollment *const *list, size_t count,
                         struct error *err)
{
	bool keeps_case = true;

	if (any_has_capitals(list, count) && !ask_about_case(writer, &keeps_case, err))
		return false;
	for (size_t i = 0; i < count; i++)
		if (list[i]->outcome == ENROLL_PENDING && !fit_name(list[i], keeps_case))
			refuse_user(writer, list[i]);
	return follow_stored_names(writer, list, count, err);
}

static bool creates_account(struct enrollment *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < list[i]->grants.count; j++)
			if (list[i]->grants.items[j].parent)
				return true;
	return false;
}

/* stored has the users' present associations, from slurmdbd. */
static void refuse_by_history(const struct writer *writer, const struct user_history *history,
                              const struct site *stored, struct enrollment *const *list,
                              size_t count)
{
	const struct site *gone = history->removed;
	struct store *removed = seen_create(writer->config->state_folder); /* in memory only */
	struct grant_query query = {.view = writer->view, .site = stored, .seen = removed};

	seen_note(removed, gone->assocs, gone->assoc_count);
	if (store_refresh(writer->seen, &(struct error){""}))
		seen_copy_lapses(removed, writer->seen, gone->assocs, gone->assoc_count);
	for (size_t i = 0; i < count; i++) {
		struct enrollment *one = list[i];

		if (one->outcome != ENROLL_PENDING)
			continue;
		query.identity = &one->identity;
		query.user_was_deleted = map_find(&history->deleted_users, one->identity.name);

		const bool is_blocked =
			!site_has_user(stored, one->identity.name, NULL) &&
			!one->account_is_named &&
			blocked_elsewhere(writer->view, history->elsewhere, history->cluster_count,
		                          &one->identity, &one->reason);

		if (is_blocked ||
		    (!writer->actor && !grant_respect_removals(&query, &one->grants, &one->reason)))
			refuse_user(writer, one);
	}
	store_destroy(removed);
}

bool enroll_check_history(struct writer *writer, struct enrollment *const *list, size_t count,
                          struct error *err)
{
	struct scope scope = {0};
	const char **names = enroll_list_pending(list, count, &scope.user_count);
	struct user_history history = {0};
	struct site *stored = NULL;

	scope.users = names;

	bool done = !scope.user_count ||
	            database_load_history(writer->db, &scope, creates_account(list, count),
	                                  &history, err);

	if (done && scope.user_count &&
	    (history.removed->assoc_count || history.cluster_count ||
	     history.deleted_users.count)) {
		stored = database_load(writer->db, &scope, err);
		done = stored != NULL;
	}
	if (stored)
		refuse_by_history(writer, &history, stored, list, count);
	site_destroy(stored);
	user_history_clear(&history);
	free(names);
	return done;
}
