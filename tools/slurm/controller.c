/* TRES, QOS and associations as slurmctld enforces them. */
#include "tools/slurm/controller.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "tools/slurm/counters.h"
#include "tools/slurm/failure.h"
#include "tools/slurm/records.h"
#include "tools/slurm/values.h"

/* A job without an account gets the one in the user's record, whatever the rows' flags say. A
 * record whose name slurmctld could not resolve when it was loaded can be left without one. */
static void read_user_record(struct site_assoc *row, const struct map *user_records)
{
	const struct map_entry *entry = row->user ? map_find(user_records, row->user) : NULL;

	if (!entry || row->uid == UID_UNKNOWN)
		return;

	const slurmdb_user_rec_t *user = entry->pointer;

	row->has_wckey = user->default_wckey && *user->default_wckey;
	if (user->default_acct && *user->default_acct && user->uid == row->uid)
		row->is_default = strcasecmp(user->default_acct, row->account) == 0;
	else
		row->default_is_lost = row->is_default;
}

static void add_assoc(struct site *site, const slurmdb_assoc_rec_t *record,
                      const struct map *user_records, bool with_usage)
{
	struct site_assoc row = records_assoc(site, NULL, record);

	if (row.user && record->uid != NO_VAL)
		row.uid = record->uid;
	read_user_record(&row, user_records);

	if (with_usage && record->usage) {
		row.running_jobs = record->usage->used_jobs;
		row.submitted_jobs = record->usage->used_submit_jobs;
		row.in_use = values_read_array(site, record->usage->grp_used_tres, false);
		counters_add_assoc(site, &row, record->usage);
	}
	*ARRAY_ADD(site->assocs, site->assoc_count) = row;
}

struct reading {
	const struct scope *scope;
	struct site *site;
	struct scratch scratch;
	struct map wanted, user_records;
	struct error *err;
};

/* The user records stay the reply's. */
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
			counters_add_qos(reading->site,
			                 scratch_items(&reading->scratch, reply->qos_list));
	} else if (reply->tres_cnt != reading->site->tres.count) {
		error_set(reading->err, "slurmctld's TRES changed while they were read");
		slurm_free_assoc_mgr_info_msg(reply);
		return NULL;
	}
	return reply;
}

static void add_rows(struct reading *reading, const assoc_mgr_info_msg_t *reply, bool with_accounts)
{
	for (void **item = scratch_items(&reading->scratch, reply->assoc_list); *item; item++) {
		const slurmdb_assoc_rec_t *record = *item;

		if (record->acct && (with_accounts || (record->user && *record->user)) &&
		    records_in_scope(reading->scope, &reading->wanted, record->user))
			add_assoc(reading->site, record, &reading->user_records,
			          reading->scope->with_usage);
	}
}

/* The rows of the users in the list, or of all, with their user records in the same reply. */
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
	add_rows(reading, reply, with_accounts);
	map_clear(&reading->user_records, NULL);
	slurm_free_assoc_mgr_info_msg(reply);
	return true;
}

/* slurmctld compares each name with each row and each user, and no job is submitted meanwhile. */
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

/* The accounts' rows if the request has a user filter, else users' rows. */
static bool read_piece(struct reading *reading, assoc_mgr_info_request_msg_t request)
{
	request.flags = ASSOC_MGR_INFO_FLAG_ASSOC;

	assoc_mgr_info_msg_t *reply = ask_for_piece(reading, request);

	if (!reply)
		return false;
	add_rows(reading, reply, request.user_list != NULL);
	slurm_free_assoc_mgr_info_msg(reply);
	return true;
}

/* One reply with all rows would hold slurmctld's lock for long, and glibc would keep its buffer, of
 * 2 KB a row, in every arena that has had one. But slurmctld compares each row with each account
 * that is named, so with many accounts the one reply costs less. */
static bool read_by_accounts(struct reading *reading)
{
	enum { USERS_PER_PIECE = 250, MOST_ACCOUNTS = 1000 };
	const struct site *site = reading->site;

	if (!read_piece(reading, (assoc_mgr_info_request_msg_t){
					 .user_list = scratch_list_of(&reading->scratch, "")}))
		return false;

	const size_t accounts = site->assoc_count;
	const size_t pieces = MIN(accounts, reading->user_records.count / USERS_PER_PIECE + 1);

	if (pieces < 2 || accounts > MOST_ACCOUNTS)
		return read_piece(reading, (assoc_mgr_info_request_msg_t){0});
	for (size_t piece = 0; piece < pieces; piece++) {
		compat_list names = scratch_list(&reading->scratch);

		for (size_t i = piece; i < accounts; i += pieces)
			scratch_append(&reading->scratch, names, site->assocs[i].account);
		if (!read_piece(reading, (assoc_mgr_info_request_msg_t){.acct_list = names}))
			return false;
	}
	return true;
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

	/* Use is read at one moment, or a job could be counted twice or not at all. */
	if (scope->with_usage)
		done = read_users(&reading, users, true);
	else
		done = users ? read_by_names(&reading) : read_everyone(&reading);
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
