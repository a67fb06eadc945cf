#include "tools/agent/policy_watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/policy/edit.h"
#include "common/state/saved_policy.h"
#include "tools/agent/task.h"
#include "tools/write/reconcile.h"

enum {
	STILL_MS = 1000,      /* an editor may be halfway through a file that changed since */
	FIRST_WAIT_MS = 2000, /* for a file that is being written as the agent starts */
	SAVE_RETRY_MS = 2000,
	MAX_UNAPPROVED_REMOVALS = 100,
	MAX_UNAPPROVED_CLOSINGS = 50,
};

/* A stamp changes when a file changes, comes or goes. It is polled with stat, since inotify sees
 * nothing of what another host writes over NFS. */
static uint64_t stamp_file(uint64_t stamp, const char *path)
{
	struct stat info = {0};
	const int cause = stat(path, &info) == 0 ? 0 : errno;
	const int64_t facts[] = {cause,
	                         (int64_t)info.st_ino,
	                         info.st_size,
	                         info.st_mtim.tv_sec,
	                         info.st_mtim.tv_nsec,
	                         info.st_ctim.tv_sec,
	                         info.st_ctim.tv_nsec};

	return hash_bytes(stamp, facts, sizeof(facts));
}

static uint64_t stamp_files(const struct names *paths)
{
	uint64_t stamp = HASH_SEED;

	for (size_t i = 0; i < paths->count; i++)
		stamp = stamp_file(stamp, paths->items[i]);
	return stamp;
}

uint64_t stamp_in_folder(const char *folder, const char *name)
{
	char *path = must_format("%s/%s", folder, name);
	const uint64_t stamp = stamp_file(HASH_SEED, path);

	free(path);
	return stamp;
}

/* Milliseconds since any of the files last changed, by the clock of the host that has them. */
static int64_t stamp_age(const struct names *paths)
{
	int64_t age = INT64_MAX;
	struct stat info;

	for (size_t i = 0; i < paths->count; i++)
		if (stat(paths->items[i], &info) == 0)
			age = MIN(age, clock_age_ms(info.st_ctim));
	return age;
}

static uint64_t stamp_saved(const struct local_config *config)
{
	return stamp_in_folder(config->state_folder, "policy");
}

bool policy_was_edited(const struct policy_stamps *stamps)
{
	return stamp_files(&stamps->files) != stamps->checked;
}

bool policy_was_approved(const struct local_config *config, uint64_t saved_stamp)
{
	return stamp_saved(config) != saved_stamp;
}

/* The policy in force may be this very step's result. NULL before the first policy. */
static const struct view *view_in_force(const struct task *task)
{
	if (task->poll_policy.view)
		return task->poll_policy.view;
	return task->policy ? task->policy->view : NULL;
}

static const struct policy *good_policy(const struct task *task)
{
	return view_in_force(task) ? view_in_force(task)->policy : NULL;
}

static bool is_in_force(const struct task *task, const struct policy *policy)
{
	size_t size, size_in_force;

	if (!good_policy(task))
		return false;

	const char *packed = policy_packed(policy, &size),
		   *in_force = policy_packed(good_policy(task), &size_in_force);

	return size == size_in_force && memcmp(packed, in_force, size) == 0;
}

static struct view *view_now(const struct task *task, const struct policy *policy)
{
	return view_create(policy, task->config->cluster, minute_of(time(NULL)));
}

/* Takes the policy and the view over. */
static void put_in_force(struct task *task, struct policy *policy, struct view *view)
{
	view_destroy(task->poll_policy.view);
	policy_destroy(task->poll_policy.policy);
	task->poll_policy.policy = policy;
	task->poll_policy.view = view;
}

static void save(struct policy_watch *watch, struct task *task)
{
	struct error err;
	const bool saved = !good_policy(task) ||
	                   saved_policy_write(task->config->state_folder, good_policy(task), &err);

	watch->save_due = saved ? 0 : clock_ms() + SAVE_RETRY_MS;
	task_report(task, PROBLEM_SAVED_POLICY,
	            saved ? NULL
	                  : "%s. Mend the state folder: a restart would lose the last good policy",
	            err.text);
}

/* Follows the last good policy in the state folder. That is new at the start, after "steward
 * apply", and when another controller was active in between. */
static void take_saved(struct policy_watch *watch, struct task *task)
{
	const uint64_t stamp = stamp_saved(task->config);
	struct policy *policy = NULL;
	struct error err;

	if (stamp == watch->stamps.saved)
		return;
	watch->stamps.saved = stamp;
	if (!saved_policy_read(task->config->state_folder, &policy, &err))
		names_add_line(&task->errors, "the saved policy cannot be used: %s", err.text);
	if (!policy) {
		watch->save_due = clock_ms();
	} else if (is_in_force(task, policy)) {
		policy_destroy(policy);
	} else {
		put_in_force(task, policy, view_now(task, policy));
		watch->stamps.checked = 0; /* the file is to be held against this policy now */
	}
}

static bool may_take_effect(const struct task *task, const struct site *site,
                            const struct view *view, struct names *faults)
{
	const struct local_config *config = task->config;

	if (!policy_line_count(view->policy)) {
		if (good_policy(task))
			names_add_line(faults,
			               "%s is empty. To drop every rule, leave a comment in it and "
			               "run \"steward apply\". That closes the associations that "
			               "GroupName lines gave",
			               config->policy_path);
		return false;
	}

	edit_find_misspellings(good_policy(task), view->policy, site, faults);
	if (faults->count)
		return false;

	const bool stays_enforced = good_policy(task) && view->settings.mode == MODE_ENFORCE &&
	                            view_in_force(task)->settings.mode == MODE_ENFORCE;
	struct view *before = stays_enforced ? view_now(task, good_policy(task)) : NULL;
	const size_t freed = before ? edit_count_freed_users(before, view, site) : 0;
	size_t closings;
	const size_t removals =
		reconcile_count_removals(view, site, config->state_folder, &closings);

	if (closings > MAX_UNAPPROVED_CLOSINGS)
		names_add_line(faults,
		               "the edit of %s could close %zu associations, so it waits. See "
		               "\"steward plan\", then run \"steward apply\"",
		               config->policy_path, closings);
	else if (removals > MAX_UNAPPROVED_REMOVALS)
		names_add_line(faults,
		               "the edit of %s would remove %zu limits, so it waits. See \"steward "
		               "plan\", then run \"steward apply\"",
		               config->policy_path, removals);
	else if (freed > MAX_UNAPPROVED_REMOVALS)
		names_add_line(faults,
		               "the edit of %s would lift a limit for %zu users, so it waits. See "
		               "\"steward plan\", then run \"steward apply\"",
		               config->policy_path, freed);
	view_destroy(before);
	return !faults->count;
}

/* Takes the policy over, which is NULL if the file has faults. */
static void accept_or_keep_last_good(struct policy_watch *watch, const struct site *site,
                                     struct task *task, struct policy *policy, struct names *faults)
{
	struct view *view = !policy || is_in_force(task, policy) ? NULL : view_now(task, policy);

	if (view && may_take_effect(task, site, view, faults)) {
		put_in_force(task, policy, view);
		names_add_line(&task->infos, "the policy in %s is in force",
		               task->config->policy_path);
		save(watch, task);
		return;
	}
	view_destroy(view);
	policy_destroy(policy);
	if (good_policy(task)) {
		if (faults->count)
			names_add(faults, "the last good policy stays in force");
		return;
	}
	if (access(task->config->policy_path, F_OK) != 0 && errno == ENOENT)
		names_clear(faults);
	put_in_force(task, NULL, view_now(task, NULL));
	/* A broken policy may mean Mode=shadow, so do nothing. */
	if (faults->count) {
		task->poll_policy.view->settings.mode = MODE_OFF;
		names_add(faults, "steward does nothing until the policy is mended");
	}
}

static void check_file(struct policy_watch *watch, const struct site *site, struct task *task)
{
	const int64_t began = clock_ms();
	struct names faults = {0}, read = {0};
	struct policy *policy = policy_load(task->config->policy_path, &faults, &read);
	const uint64_t stamp = stamp_files(&read);

	/* At the start we have not watched the files, so their own times must tell. */
	if (watch->stamps.files.count ? stamp == watch->last_stamp
	                              : stamp_age(&read) >= STILL_MS + clock_ms() - began) {
		accept_or_keep_last_good(watch, site, task, policy, &faults);
		task_report_all(task, PROBLEM_POLICY, &faults);
		watch->has_checked = true;
		watch->stamps.checked = watch->last_stamp = stamp;
	} else {
		/* It was written to meanwhile, or includes other files now. Read it later. */
		policy_destroy(policy);
	}
	names_clear(&watch->stamps.files);
	watch->stamps.files = read;
	names_clear(&faults);
}

static void follow_date(struct task *task)
{
	struct names faults = {0};
	size_t size;

	if (!good_policy(task) || view_is_current(view_in_force(task), minute_of(time(NULL))))
		return;

	const char *packed = policy_packed(good_policy(task), &size);
	struct policy *copy = must_have(policy_unpack(packed, size, &faults));

	put_in_force(task, copy, view_now(task, copy));
}

bool policy_watch_step(struct policy_watch *watch, const struct site *site, struct task *task)
{
	const bool is_first = !watch->stamps.files.count;
	const uint64_t stamp = stamp_files(&watch->stamps.files);

	if (is_first)
		watch->first_step_at = clock_ms();
	take_saved(watch, task);
	if (stamp != watch->last_stamp)
		watch->still_since = clock_ms();
	watch->last_stamp = stamp;
	if (is_first ||
	    (stamp != watch->stamps.checked && clock_ms() - watch->still_since >= STILL_MS))
		check_file(watch, site, task);

	/* The file may say Mode=shadow by now, so the saved policy waits a moment for it. */
	const bool is_settled =
		watch->has_checked ||
		(good_policy(task) && clock_ms() - watch->first_step_at >= FIRST_WAIT_MS);

	if (is_settled && watch->save_due && clock_ms() >= watch->save_due)
		save(watch, task);
	take_saved(watch, task); /* our own saving is no approval */
	follow_date(task);
	task->poll_policy.stamps = (struct policy_stamps){.checked = watch->stamps.checked,
	                                                  .saved = watch->stamps.saved};
	names_add_all(&task->poll_policy.stamps.files, &watch->stamps.files, NULL);
	return is_settled;
}
