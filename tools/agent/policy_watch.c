#include "tools/agent/policy_watch.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/state/saved_policy.h"
#include "tools/agent/edition.h"
#include "tools/agent/file_stamp.h"
#include "tools/agent/health.h"
#include "tools/agent/link.h"
#include "tools/slurm/controller.h"
#include "tools/write/reconcile.h"

enum {
	STILL_MS = 1000,
	FIRST_PATIENCE_MS = 2000, /* for a file that is being written as the agent starts */
	SAVE_RETRY_MS = 2000,
	MAX_UNAPPROVED_REMOVALS = 100,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for these two */
static struct names files;
static uint64_t judged_stamp;

/* Stored after the edition is published, so whoever finds it equal to the disk's has that edition.
 */
static _Atomic uint64_t saved_stamp;

static uint64_t last_stamp;
static int64_t still_since, save_due, first_step_at;
static bool has_judged;

static uint64_t stamp_saved(const struct local_config *config)
{
	return stamp_in_folder(config->state_folder, "policy");
}

bool policy_watch_sees_edit(void)
{
	pthread_mutex_lock(&lock);

	const bool edited = stamp_files(&files) != judged_stamp;

	pthread_mutex_unlock(&lock);
	return edited;
}

bool policy_watch_sees_approval(const struct local_config *config)
{
	return stamp_saved(config) != atomic_load(&saved_stamp);
}

bool policy_watch_may_write(const struct local_config *config, const struct edition *edition)
{
	struct error err;

	return edition_is_current(edition) && !policy_watch_sees_approval(config) &&
	       (config->controllers.count < 2 || controller_probe(&err) == LAYOUT_SAME);
}

static bool is_in_force(const struct policy *policy)
{
	struct edition *edition = edition_hold();
	bool same = edition && edition->policy;

	if (same) {
		size_t size, size_in_force;
		const char *packed = policy_packed(policy, &size);
		const char *in_force = policy_packed(edition->policy, &size_in_force);

		same = size == size_in_force && memcmp(packed, in_force, size) == 0;
	}
	edition_release(edition);
	return same;
}

static bool has_good_policy(void)
{
	struct edition *edition = edition_hold();
	const bool has = edition && edition->policy;

	edition_release(edition);
	return has;
}

static struct view *view_today(const struct local_config *config, const struct policy *policy)
{
	return view_create(policy, config->cluster, day_of(time(NULL)));
}

static void save(const struct local_config *config)
{
	struct edition *edition = edition_hold();
	struct error err;

	save_due = 0;
	if (!edition->policy || saved_policy_write(config->state_folder, edition->policy, &err)) {
		health_clear(CONCERN_SAVED_POLICY);
	} else {
		health_set(CONCERN_SAVED_POLICY,
		           "%s. Mend the state folder: a restart would lose the last good policy",
		           err.text);
		save_due = clock_ms() + SAVE_RETRY_MS;
	}
	edition_release(edition);
}

/* At the start, after "steward apply", and when another controller was active in between. */
static void take_saved(const struct local_config *config)
{
	const uint64_t stamp = stamp_saved(config);
	struct policy *policy = NULL;
	struct error err;

	if (stamp == atomic_load(&saved_stamp))
		return;
	if (!saved_policy_read(config->state_folder, &policy, &err))
		link_error("the saved policy cannot be used: %s", err.text);
	if (!policy) {
		save_due = clock_ms();
	} else if (is_in_force(policy)) {
		policy_destroy(policy);
	} else {
		edition_publish(policy, view_today(config, policy));
		pthread_mutex_lock(&lock);
		judged_stamp = 0; /* the file is to be held against this policy now */
		pthread_mutex_unlock(&lock);
	}
	atomic_store(&saved_stamp, stamp);
}

static bool may_take_effect(const struct local_config *config, const struct site *site,
                            const struct policy *policy, const struct view *view,
                            struct names *faults)
{
	if (!policy_line_count(policy)) {
		if (has_good_policy())
			names_add_line(faults,
			               "%s is empty. To drop every rule, leave a comment in it and "
			               "run \"steward apply\"",
			               config->policy_path);
		return false;
	}

	const size_t removals = view->settings.mode == MODE_ENFORCE
	                                ? reconcile_count_removals(view, site, config->state_folder)
	                                : 0;

	if (removals <= MAX_UNAPPROVED_REMOVALS)
		return true;
	names_add_line(faults,
	               "the edit of %s would remove %zu limits, so it waits. See \"steward plan\", "
	               "then run \"steward apply\"",
	               config->policy_path, removals);
	return false;
}

static void consider(const struct local_config *config, const struct site *site,
                     struct policy *policy, struct names *faults)
{
	struct view *view = is_in_force(policy) ? NULL : view_today(config, policy);

	if (view && may_take_effect(config, site, policy, view, faults)) {
		edition_publish(policy, view);
		link_info("the policy in %s is in force", config->policy_path);
		save(config);
		return;
	}
	view_destroy(view);
	policy_destroy(policy);
}

/* Where there has never been a good policy. A broken one may mean Mode=shadow, so do nothing. */
static void publish_no_policy(const struct local_config *config, bool is_broken)
{
	struct view *view = view_today(config, NULL);

	if (is_broken)
		view->settings.mode = MODE_OFF;
	edition_publish(NULL, view);
}

static void judge_file(const struct local_config *config, const struct site *site)
{
	const int64_t began = clock_ms();
	struct names faults = {0}, read = {0};
	const bool is_missing = access(config->policy_path, F_OK) != 0 && errno == ENOENT;
	struct policy *policy = policy_load(config->policy_path, &faults, &read);
	const uint64_t stamp = stamp_files(&read);
	/* At the start we have not watched the files, so their own times must tell. */
	const bool was_still = files.count ? stamp == last_stamp
	                                   : stamp_age(&read) >= STILL_MS + clock_ms() - began;

	/* Written to while we read, or it includes other files now: let it be still again. */
	if (!was_still) {
		policy_destroy(policy);
	} else {
		if (policy)
			consider(config, site, policy, &faults);
		if (is_missing && !has_good_policy())
			names_clear(&faults);
		if (!has_good_policy())
			publish_no_policy(config, faults.count > 0);
		if (faults.count)
			names_add(&faults,
			          has_good_policy()
			                  ? "the last good policy stays in force"
			                  : "steward does nothing until the policy is mended");
		health_set_all(CONCERN_POLICY, &faults);
		has_judged = true;
		pthread_mutex_lock(&lock);
		judged_stamp = last_stamp = stamp;
		pthread_mutex_unlock(&lock);
	}
	pthread_mutex_lock(&lock);
	names_clear(&files);
	files = read;
	pthread_mutex_unlock(&lock);
	names_clear(&faults);
}

static void follow_date(const struct local_config *config)
{
	struct edition *edition = edition_hold();

	if (edition->policy && edition->view->day != day_of(time(NULL))) {
		struct names faults = {0};
		size_t size;
		const char *packed = policy_packed(edition->policy, &size);
		struct policy *copy = must_have(policy_unpack(packed, size, &faults));

		edition_publish(copy, view_today(config, copy));
	}
	edition_release(edition);
}

bool policy_watch_step(const struct local_config *config, const struct site *site)
{
	const bool is_first = !files.count;

	if (is_first)
		first_step_at = clock_ms();
	take_saved(config);

	const uint64_t stamp = stamp_files(&files);

	if (stamp != last_stamp)
		still_since = clock_ms();
	last_stamp = stamp;
	if (is_first || (stamp != judged_stamp && clock_ms() - still_since >= STILL_MS))
		judge_file(config, site);
	/* The file may say Mode=shadow by now, so the saved policy does not act in haste. */
	if (!has_judged && (!has_good_policy() || clock_ms() - first_step_at < FIRST_PATIENCE_MS))
		return false;
	if (save_due && clock_ms() >= save_due)
		save(config);
	follow_date(config);
	return true;
}
