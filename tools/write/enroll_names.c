/* slurmdbd has one record for all spellings of a user's name, on all clusters. */
#include "tools/write/enroll.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/nss/identity.h"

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
	if (!grant_row_is_own(&(struct site_assoc){.user = stored, .uid = identity_uid(stored)},
	                      who, &enrollment->reason))
		return false;
	respell(who, stored);
	return true;
}

void enroll_refuse_user(const struct writer *writer, struct enrollment *enrollment)
{
	error_set(&enrollment->reason, "%s cannot be enrolled on %s: %s", enrollment->identity.name,
	          writer->config->cluster, enrollment->reason.text);
	enroll_refuse(writer, enrollment);
}

static bool follow_stored_names(struct writer *writer, struct enrollment *const *list, size_t count,
                                struct error *err)
{
	const char **names = must_alloc(count, sizeof(*names));
	struct map stored = {.ignore_case = true};
	size_t asked = 0;

	for (size_t i = 0; i < count; i++)
		if (list[i]->outcome == ENROLL_PENDING)
			names[asked++] = list[i]->identity.name;

	const bool done = database_find_users(writer->db, names, asked, &stored, err);

	for (size_t i = 0; done && i < count; i++) {
		if (list[i]->outcome != ENROLL_PENDING)
			continue;

		const struct map_entry *record = map_find(&stored, list[i]->identity.name);

		if (record && !follow_stored_name(list[i], record->key))
			enroll_refuse_user(writer, list[i]);
	}
	map_clear(&stored, NULL);
	free(names);
	return done;
}

/* slurmdbd says so only to a new connection, and libslurm reconnects an old one in silence. */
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
			enroll_refuse_user(writer, list[i]);
	return follow_stored_names(writer, list, count, err);
}
