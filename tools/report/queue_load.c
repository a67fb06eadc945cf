#include "tools/report/queue_load.h"

#include <stdlib.h>

#include "tools/nss/identity.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/jobs.h"

enum { MOST_LOOKUPS = 200 };

static bool is_wanted(const struct queue_filter *filter, const struct site *names,
                      const struct job *job)
{
	return (!filter->only_limited || job_may_wait_for_limit(job)) &&
	       (!filter->account || site_account_within(names, job->account, filter->account));
}

static void drop_unwanted(struct loaded_queue *loaded, const struct queue_filter *filter)
{
	struct jobs *jobs = &loaded->jobs;
	struct job last = {0};
	size_t kept = 0;
	bool wanted = false;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct job job = jobs->items[i];

		if (!i || job.account != last.account || !job_waits_alike(&job, &last))
			wanted = is_wanted(filter, loaded->names, &job);
		if (wanted || job.phase != JOB_PHASE_PENDING)
			jobs->items[kept++] = job;
		last = job;
	}
	jobs->count = kept;
}

/* Adds the names of the users who have pending jobs. False if there are too many to look up, or if
 * one has no name: the caller must then read all users. */
static bool list_owners(const struct jobs *jobs, struct names *owners)
{
	uid_t uids[MOST_LOOKUPS];
	size_t count = 0;

	for (const struct job *job = jobs->items; job && job < jobs->items + jobs->count; job++) {
		size_t at = 0;

		while (at < count && uids[at] != job->uid)
			at++;
		if (at < count || job->phase != JOB_PHASE_PENDING)
			continue;
		if (count == MOST_LOOKUPS)
			return false;
		uids[count++] = job->uid;
	}
	for (size_t i = 0; i < count; i++) {
		char *name = identity_name(uids[i]);

		if (!name)
			return false;
		names_add(owners, name);
		free(name);
	}
	return true;
}

static struct names list_accounts(const struct jobs *jobs)
{
	struct names accounts = {0};
	struct map listed = {.ignore_case = true};

	for (const struct job *job = jobs->items; job && job < jobs->items + jobs->count; job++)
		if (job->phase == JOB_PHASE_PENDING && job->account &&
		    !map_add(&listed, job->account)->number++)
			names_add(&accounts, job->account);
	map_clear(&listed, NULL);
	return accounts;
}

bool queue_load(struct loaded_queue *loaded, struct queue_filter filter, bool needs_site,
                struct error *err)
{
	struct names owners = {0}, accounts = {0};
	struct scope scope = {.with_usage = true};

	*loaded = (struct loaded_queue){.names = controller_load_assocs(&(struct scope){0}, err)};
	if (!loaded->names || !jobs_load(loaded->names, filter.uid, &loaded->jobs, err))
		return false;
	drop_unwanted(loaded, &filter);
	if (list_owners(&loaded->jobs, &owners)) {
		if (!owners.count && !needs_site)
			return true;
		scope.users = (const char *const *)owners.items;
		scope.user_count = owners.count;
	} else {
		accounts = list_accounts(&loaded->jobs);
		scope.all_users = true;
		scope.accounts = &accounts;
	}
	loaded->site = controller_load_site(&scope, err);
	names_clear(&accounts);
	names_clear(&owners);
	if (loaded->site)
		loaded->queue = queue_of(loaded->site, &loaded->jobs);
	return loaded->site != NULL;
}

void loaded_queue_clear(struct loaded_queue *loaded)
{
	free(loaded->queue.items);
	site_destroy(loaded->site);
	jobs_clear(&loaded->jobs);
	site_destroy(loaded->names);
	*loaded = (struct loaded_queue){0};
}
