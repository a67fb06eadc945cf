#include "tools/write/enroll.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tools/write/access.h"
#include "tools/write/additions.h"
#include "tools/write/confirm.h"

static const char *first_account(const struct enrollment *enrollment)
{
	return enrollment->grants.count ? enrollment->grants.items[0].account : "";
}

static int pending_by_account(const void *left, const void *right)
{
	const struct enrollment *a = *(struct enrollment *const *)left,
				*b = *(struct enrollment *const *)right;

	if (a->outcome != ENROLL_PENDING || b->outcome != ENROLL_PENDING)
		return (a->outcome != ENROLL_PENDING) - (b->outcome != ENROLL_PENDING);

	const int order = strcmp(first_account(a), first_account(b));

	return order ? order : strcmp(a->identity.name, b->identity.name);
}

/* Two people whom Slurm would take for one go in turn, so that the second finds the first. */
static bool has_namesake(struct enrollment *const *batch, size_t count, const struct identity *who)
{
	for (size_t i = 0; i < count; i++)
		if (batch[i]->identity.uid != who->uid &&
		    strcasecmp(batch[i]->identity.name, who->name) == 0)
			return true;
	return false;
}

size_t enroll_choose_batch(struct enrollment **list, size_t count, size_t most_users)
{
	size_t users = 0, accounts = 0;

	array_sort(list, count, sizeof(struct enrollment *), pending_by_account);
	for (; users < count && users < most_users && list[users]->outcome == ENROLL_PENDING;
	     users++) {
		accounts += !users ||
		            strcmp(first_account(list[users - 1]), first_account(list[users])) != 0;
		if (accounts > BATCH_ACCOUNTS || has_namesake(list, users, &list[users]->identity))
			break;
	}
	return users;
}

static void list_additions(const struct writer *writer, const struct site *stored,
                           struct enrollment *enrollment, struct additions *additions)
{
	const char *user = enrollment->identity.name;

	for (size_t i = 0; i < enrollment->grants.count; i++) {
		const struct grant *grant = &enrollment->grants.items[i];
		struct site_assoc account = site_assoc_blank(), assoc = account;

		account.account = assoc.account = grant->account;
		account.parent = grant->parent;
		if (grant->parent)
			additions_add(additions, &account, grant->cause, NULL);
		assoc.user = user;
		assoc.partition = grant->partition;
		assoc.is_default = grant->is_default && grant_is_first(writer->view, stored, user);
		additions_add(additions, &assoc, grant->cause, &enrollment->reason);
	}
}

static bool write_assocs(struct writer *writer, struct enrollment *const *list, size_t count,
                         struct error *err)
{
	size_t user_count;
	const char **users = enroll_list_pending(list, count, &user_count);
	struct commit_result result = {0};
	struct additions additions = {0};
	struct site *stored = writer_load_users(writer, users, user_count, err);

	free(users);
	if (!stored)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (list[i]->outcome != ENROLL_PENDING)
			continue;
		list[i]->reason.text[0] = '\0';
		access_record_grants(writer, stored, list[i]);
		list_additions(writer, stored, list[i], &additions);
	}

	bool done = additions_commit(writer, &additions,
	                             &(struct commit_options){.site = stored,
	                                                      .fresh = stored,
	                                                      .confirms_no_assocs = true},
	                             &result, err);

	for (size_t i = 0; done && i < count; i++) {
		if (list[i]->outcome != ENROLL_PENDING || !list[i]->reason.text[0])
			continue;
		error_set(&list[i]->reason, "slurmdbd did not add %s: %s", list[i]->identity.name,
		          list[i]->reason.text);
		enroll_refuse(writer, list[i]);
	}
	done = done && access_follow_grants(writer, stored, list, count, err);
	site_destroy(stored);
	return done && (writer->needs_no_records || !result.audit_failure.text[0] ||
	                error_set(err, "%s", result.audit_failure.text));
}

static bool is_usable(const struct site *site, struct enrollment *enrollment)
{
	const struct identity *who = &enrollment->identity;

	for (size_t i = 0; i < enrollment->grants.count; i++) {
		const struct grant *grant = &enrollment->grants.items[i];
		const struct site_assoc *assoc =
			site_find_assoc(site, who->name, grant->account, grant->partition);

		if (!assoc)
			return error_set(
				&enrollment->reason,
				"slurmdbd has %s in account %s, but slurmctld has not heard of it "
				"in %d s. If that lasts, an admin must restart slurmctld",
				who->name, grant->account, CONFIRM_ASSOCS_S);
		if (!grant_assoc_is_own(assoc, who, &enrollment->reason))
			return false;
	}
	return true;
}

/* An association counts as seen only once slurmctld has it, or its lack there would pass for a
 * removal. */
static bool confirm(struct writer *writer, struct enrollment *const *list, size_t count,
                    struct error *err)
{
	struct site_assoc *assocs = NULL;
	size_t assoc_count = 0;

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; list[i]->outcome == ENROLL_PENDING && j < list[i]->grants.count;
		     j++)
			*ARRAY_ADD(assocs, assoc_count) = (struct site_assoc){
				.user = list[i]->identity.name,
				.account = list[i]->grants.items[j].account,
				.partition = list[i]->grants.items[j].partition};

	struct site *site =
		assoc_count ? confirm_assocs(assocs, assoc_count, err) : site_create("");

	free(assocs);
	if (!site)
		return false;
	for (size_t i = 0; i < count; i++)
		if (list[i]->outcome == ENROLL_PENDING && is_usable(site, list[i]))
			list[i]->outcome = ENROLL_DONE;
		else if (list[i]->outcome == ENROLL_PENDING)
			enroll_refuse(writer, list[i]);

	const bool noted = writer_note_seen(writer, site->assocs, site->assoc_count, err);

	site_destroy(site);
	return noted;
}

bool enroll_batch(struct writer *writer, struct enrollment **list, size_t count, struct error *err)
{
	count = enroll_choose_batch(list, count,
	                            writer->actor ? BATCH_LISTED_USERS : BATCH_FIRST_JOBS);
	/* No job may be lost to a full disk. */
	writer->needs_no_records = !writer->actor;

	bool done = !count || writer_lock(writer, err);

	if (count && done) {
		done = enroll_settle_names(writer, list, count, err) &&
		       enroll_check_history(writer, list, count, err) &&
		       write_assocs(writer, list, count, err);
		writer_unlock(writer);
		done = done && confirm(writer, list, count, err);
	}
	writer->needs_no_records = false;
	return done;
}
