/* TRES, QOS and associations as slurmctld enforces them, and the use that it has counted. */
#include "tools/slurm/controller.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "common/site/usage.h"
#include "tools/slurm/records.h"
#include "tools/slurm/request.h"
#include "tools/slurm/values.h"

enum { SECONDS_PER_MINUTE = 60 };

/* slurmctld counts TRES-seconds as integers, or as floats where they decay. Both may be NULL. */
static const struct tres_set *minutes_of(struct site *site, const uint64_t *whole,
                                         const long double *decayed)
{
	uint64_t *minutes = must_alloc(site->tres.count, sizeof(*minutes));

	for (size_t i = 0; (whole || decayed) && i < site->tres.count; i++)
		minutes[i] = (whole ? whole[i] : (uint64_t)decayed[i]) / SECONDS_PER_MINUTE;

	const struct tres_set *set = values_read_array(site, minutes, false);

	free(minutes);
	return set;
}

static void add_assoc_usage(struct site *site, const struct site_assoc *assoc,
                            const slurmdb_assoc_usage_t *counted)
{
	/* Most of a large site's users are idle. */
	if (!counted->used_submit_jobs && !counted->used_jobs && counted->usage_raw <= 0 &&
	    counted->grp_used_wall <= 0)
		return;
	*usage_add(site, (struct usage_key){.holder.assoc = assoc}) = (struct usage){
		.running_jobs = counted->used_jobs,
		.submitted_jobs = counted->used_submit_jobs,
		.wall_minutes = (uint64_t)counted->grp_used_wall / SECONDS_PER_MINUTE,
		.tres = assoc->in_use,
		.booked_minutes = minutes_of(site, counted->grp_used_tres_run_secs, NULL),
		.spent_minutes = minutes_of(site, NULL, counted->usage_tres_raw),
	};
}

/* A QOS counts use for each of its accounts and users. */
static void add_usage_of_each(struct site *site, struct usage_key key, compat_list list)
{
	struct scratch scratch = {0};

	for (void **item = scratch_items(&scratch, list); *item; item++) {
		const slurmdb_used_limits_t *counted = *item;

		key.uid = counted->uid;
		key.account = site_intern_lower(site, counted->acct);
		if (key.is_per_user || key.account)
			*usage_add(site, key) = (struct usage){
				.running_jobs = counted->jobs,
				.submitted_jobs = counted->submit_jobs,
				.tres = values_read_array(site, counted->tres, false),
				.booked_minutes =
					minutes_of(site, compat_booked_seconds(counted), NULL),
			};
	}
	scratch_clear(&scratch);
}

static void add_qos_usage(struct site *site, void *const *records)
{
	for (; *records; records++) {
		const slurmdb_qos_rec_t *record = *records;
		const slurmdb_qos_usage_t *counted = record->usage;
		const struct holder holder = {.qos = site_qos_by_id(site, record->id)};

		if (!counted || !holder.qos)
			continue;
		*usage_add(site, (struct usage_key){.holder = holder}) = (struct usage){
			.running_jobs = counted->grp_used_jobs,
			.submitted_jobs = counted->grp_used_submit_jobs,
			.wall_minutes = (uint64_t)counted->grp_used_wall / SECONDS_PER_MINUTE,
			.tres = values_read_array(site, counted->grp_used_tres, false),
			.booked_minutes = minutes_of(site, counted->grp_used_tres_run_secs, NULL),
			.spent_minutes = minutes_of(site, NULL, counted->usage_tres_raw),
		};
		add_usage_of_each(site, (struct usage_key){.holder = holder},
		                  counted->acct_limit_list);
		add_usage_of_each(site, (struct usage_key){.holder = holder, .is_per_user = true},
		                  counted->user_limit_list);
	}
}

/* A job without an account gets the one in the user's record, whatever the associations' flags say.
 * A record whose name slurmctld could not resolve when it was loaded can be left without one. */
static void read_user_record(struct site_assoc *assoc, const struct map *user_records)
{
	const struct map_entry *entry = assoc->user ? map_find(user_records, assoc->user) : NULL;

	if (!entry || assoc->uid == UID_UNKNOWN)
		return;

	const slurmdb_user_rec_t *user = entry->pointer;

	assoc->has_wckey = user->default_wckey && *user->default_wckey;
	if (user->default_acct && *user->default_acct && user->uid == assoc->uid)
		assoc->is_default = strcasecmp(user->default_acct, assoc->account) == 0;
	else
		assoc->default_is_lost = assoc->is_default;
}

static void add_assoc(struct site *site, const slurmdb_assoc_rec_t *record,
                      const struct map *user_records, bool with_usage)
{
	struct site_assoc assoc = records_assoc(site, NULL, record);

	if (assoc.user && record->uid != NO_VAL)
		assoc.uid = record->uid;
	read_user_record(&assoc, user_records);

	if (with_usage && record->usage) {
		assoc.running_jobs = record->usage->used_jobs;
		assoc.submitted_jobs = record->usage->used_submit_jobs;
		assoc.in_use = values_read_array(site, record->usage->grp_used_tres, false);
		add_assoc_usage(site, &assoc, record->usage);
	}
	*ARRAY_ADD(site->assocs, site->assoc_count) = assoc;
}

struct reading {
	const struct scope *scope;
	struct site *site;
	struct scratch scratch;
	struct map wanted, user_records;
	struct error *err;
};

/* The map points into the reply, and must be cleared before that is freed. */
static void note_users(struct reading *reading, const assoc_mgr_info_msg_t *reply)
{
	for (void **item = scratch_items(&reading->scratch, reply->user_list); *item; item++) {
		const slurmdb_user_rec_t *user = *item;

		if (user->name)
			map_add(&reading->user_records, user->name)->pointer = *item;
	}
}

/* The first reply brings TRES and QOS, and later ones must fit them. */
static assoc_mgr_info_msg_t *ask_for_piece(struct reading *reading,
                                           assoc_mgr_info_request_msg_t request)
{
	const bool is_first = !reading->site->tres.count;
	assoc_mgr_info_msg_t *reply = NULL;

	if (is_first)
		request.flags |= ASSOC_MGR_INFO_FLAG_QOS;
	errno = 0;
	if (slurm_load_assoc_mgr_info(&request, &reply) != SLURM_SUCCESS || !reply) {
		failure_of_controller(reading->err, errno, "list associations");
		return NULL;
	}
	if (is_first) {
		for (uint32_t i = 0; i < reply->tres_cnt; i++)
			records_add_tres(reading->site, reply->tres_names[i]);
		records_add_qos(reading->site, NULL,
		                scratch_items(&reading->scratch, reply->qos_list));
		if (reading->scope->with_usage)
			add_qos_usage(reading->site,
			              scratch_items(&reading->scratch, reply->qos_list));
	} else if (reply->tres_cnt != reading->site->tres.count) {
		error_set(reading->err, "slurmctld's TRES changed while they were read");
		slurm_free_assoc_mgr_info_msg(reply);
		return NULL;
	}
	return reply;
}

static void add_assocs(struct reading *reading, const assoc_mgr_info_msg_t *reply,
                       bool with_accounts)
{
	for (void **item = scratch_items(&reading->scratch, reply->assoc_list); *item; item++) {
		const slurmdb_assoc_rec_t *record = *item;

		if (record->acct && (with_accounts || (record->user && *record->user)) &&
		    records_in_scope(reading->scope, &reading->wanted, record->user))
			add_assoc(reading->site, record, &reading->user_records,
			          reading->scope->with_usage);
	}
}

/* The associations of the users in the list, or of all, with their user records in the same reply.
 */
static bool read_users(struct reading *reading, compat_list users, bool with_accounts)
{
	compat_list accounts = records_account_filter(&reading->scratch, reading->scope);
	const uint32_t flags =
		ASSOC_MGR_INFO_FLAG_ASSOC | (accounts ? 0 : ASSOC_MGR_INFO_FLAG_USERS);
	assoc_mgr_info_msg_t *reply = ask_for_piece(
		reading, (assoc_mgr_info_request_msg_t){
				 .flags = flags, .user_list = users, .acct_list = accounts});

	if (!reply)
		return false;
	note_users(reading, reply);
	add_assocs(reading, reply, with_accounts);
	map_clear(&reading->user_records, NULL);
	slurm_free_assoc_mgr_info_msg(reply);
	return true;
}

/* slurmctld compares each name with each association under a lock that holds up submissions, so
 * the names go in several short requests. */
static bool read_by_names(struct reading *reading)
{
	enum { NAMES_PER_PIECE = 25 };
	const struct map_entry *name = map_next(&reading->wanted, NULL);

	do {
		compat_list names = scratch_list_of(&reading->scratch, "");

		for (int i = 0; name && i < NAMES_PER_PIECE; i++) {
			scratch_append(&reading->scratch, names, name->key);
			name = map_next(&reading->wanted, name);
		}
		/* Accounts come last, so that one that is added meanwhile is among them. */
		if (!read_users(reading, names, !name))
			return false;
	} while (name);
	return true;
}

/* Adds the associations of accounts if the request has a user filter, and else those of users. */
static bool read_piece(struct reading *reading, assoc_mgr_info_request_msg_t request)
{
	request.flags = ASSOC_MGR_INFO_FLAG_ASSOC;

	assoc_mgr_info_msg_t *reply = ask_for_piece(reading, request);

	if (!reply)
		return false;
	add_assocs(reading, reply, request.user_list != NULL);
	slurm_free_assoc_mgr_info_msg(reply);
	return true;
}

/* One reply with all associations would hold slurmctld's lock for long, and glibc would keep its
 * buffer, of 2 KB an association, in every arena that has had one. But slurmctld compares each
 * association with each account that is named, so with many accounts the one reply costs less. */
static bool read_by_accounts(struct reading *reading)
{
	enum { USERS_PER_PIECE = 250, MOST_ACCOUNTS = 1000 };
	const struct site *site = reading->site;

	if (!read_piece(reading, (assoc_mgr_info_request_msg_t){
					 .user_list = scratch_list_of(&reading->scratch, "")}))
		return false;

	struct names all = site_list_accounts(site->assocs, site->assoc_count);
	const struct names *accounts = reading->scope->accounts ? reading->scope->accounts : &all;
	size_t pieces = MIN(accounts->count, reading->user_records.count / USERS_PER_PIECE + 1);
	bool done = true;

	if (accounts->count > MOST_ACCOUNTS)
		pieces = 1;
	for (size_t piece = 0; done && piece < pieces; piece++) {
		compat_list names =
			pieces > 1 ? records_part_of(&reading->scratch, accounts, piece, pieces)
				   : NULL;

		done = read_piece(reading, (assoc_mgr_info_request_msg_t){.acct_list = names});
	}
	names_clear(&all);
	return done;
}

static bool read_everyone(struct reading *reading)
{
	assoc_mgr_info_msg_t *reply = ask_for_piece(
		reading, (assoc_mgr_info_request_msg_t){.flags = ASSOC_MGR_INFO_FLAG_USERS});

	if (!reply)
		return false;
	note_users(reading, reply);

	const bool done = read_by_accounts(reading);

	map_clear(&reading->user_records, NULL);
	slurm_free_assoc_mgr_info_msg(reply);
	return done;
}

struct site *controller_load_assocs(const struct scope *scope, struct error *err)
{
	struct reading reading = {.scope = scope,
	                          .site = site_create(slurm_conf.cluster_name),
	                          .wanted = records_scope_users(scope),
	                          .user_records = {.ignore_case = true},
	                          .err = err};
	compat_list users = records_user_filter(&reading.scratch, scope);
	bool done;

	/* A few users' use is read at one moment, so that its sum agrees with what a QOS counts. */
	if (users) {
		done = scope->with_usage ? read_users(&reading, users, true)
		                         : read_by_names(&reading);
	} else {
		pthread_rwlock_rdlock(&whole_queue_lock);
		done = read_everyone(&reading);
		pthread_rwlock_unlock(&whole_queue_lock);
	}
	map_clear(&reading.wanted, NULL);
	scratch_clear(&reading.scratch);
	if (!done) {
		site_destroy(reading.site);
		return NULL;
	}
	site_sort(reading.site);
	return reading.site;
}

static bool read_federation(struct site *site, struct error *err)
{
	void *reply = NULL;

	errno = 0;
	if (slurm_load_federation(&reply) != SLURM_SUCCESS)
		return failure_of_controller(err, errno, "describe the federation");

	const slurmdb_federation_rec_t *federation = reply;

	site->has_siblings = federation && federation->cluster_list &&
	                     slurm_list_count(federation->cluster_list) > 1;
	if (reply)
		slurm_destroy_federation_rec(reply);
	return true;
}

struct site *controller_load_site(const struct scope *scope, struct error *err)
{
	struct site *site = controller_load_assocs(scope, err);
	struct layout_stamp stamp = {0};

	if (!site)
		return NULL;

	const enum layout_result result = controller_poll_layout(site, &stamp, err);

	if (result != LAYOUT_FAILED && result != LAYOUT_STANDBY && read_federation(site, err))
		return site;
	site_destroy(site);
	return NULL;
}
