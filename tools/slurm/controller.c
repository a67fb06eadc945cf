/* TRES, QOS and associations as slurmctld enforces them. */
#include "tools/slurm/controller.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "common/split/record.h"
#include "tools/slurm/failure.h"
#include "tools/slurm/local.h"
#include "tools/slurm/records.h"

/* slurmctld's arrays are in the order of the site's TRES. Zero is a limit, but not a use. */
static const struct tres_set *set_from_array(struct site *site, const uint64_t *array,
                                             bool keep_zero)
{
	struct tres_amount *amounts = NULL;
	size_t count = 0;

	for (size_t i = 0; array && i < site->tres.count; i++)
		if (array[i] < NO_VAL64 && (array[i] || keep_zero))
			*ARRAY_ADD(amounts, count) =
				(struct tres_amount){site->tres.items[i].id, array[i]};

	const struct tres_set *set = site_intern_tres(site, amounts, count);

	free(amounts);
	return set;
}

static void add_qos(struct site *site, void *const *records)
{
	for (; *records; records++) {
		const slurmdb_qos_rec_t *record = *records;
		struct site_qos qos = records_qos(site, record);

		qos.grp_tres = set_from_array(site, record->grp_tres_ctld, true);
		qos.max_tres_per_user = set_from_array(site, record->max_tres_pu_ctld, true);
		if (qos.name)
			*ARRAY_ADD(site->qos, site->qos_count) = qos;
	}
}

/* A job without an account gets the one in the user's record. The rows' own flags can differ from
 * it, and count only until slurmctld has tied the two together by uid. */
static bool is_default(const struct site_assoc *row, const struct map *user_records)
{
	const struct map_entry *entry = row->user ? map_find(user_records, row->user) : NULL;

	if (!entry || row->uid == UID_UNKNOWN)
		return row->is_default;

	const slurmdb_user_rec_t *user = entry->pointer;

	return user->default_acct && strcasecmp(user->default_acct, row->account) == 0;
}

static void add_assoc(struct site *site, const slurmdb_assoc_rec_t *record,
                      const struct map *user_records, bool with_usage)
{
	struct site_assoc row = records_assoc(site, record);

	if (row.user && record->uid != NO_VAL)
		row.uid = record->uid;
	row.is_default = is_default(&row, user_records);
	row.qos = records_qos_names(site, record->qos_list, QOS_IN_FORCE);
	row.grp_tres = set_from_array(site, record->grp_tres_ctld, true);
	if (with_usage && record->usage) {
		row.running_jobs = record->usage->used_jobs;
		row.submitted_jobs = record->usage->used_submit_jobs;
		row.in_use = set_from_array(site, record->usage->grp_used_tres, false);
	}
	*ARRAY_ADD(site->assocs, site->assoc_count) = row;
}

static struct site *site_from_reply(struct scratch *scratch, const assoc_mgr_info_msg_t *reply,
                                    const struct scope *scope)
{
	struct site *site = site_create(slurm_conf.cluster_name);
	struct map wanted = records_scope_users(scope), user_records = {.ignore_case = true};

	for (uint32_t i = 0; i < reply->tres_cnt; i++)
		records_add_tres(site, reply->tres_names[i]);
	add_qos(site, scratch_items(scratch, reply->qos_list));
	for (void **item = scratch_items(scratch, reply->user_list); *item; item++) {
		const slurmdb_user_rec_t *user = *item;

		if (user->name)
			map_add(&user_records, user->name)->pointer = *item;
	}
	for (void **item = scratch_items(scratch, reply->assoc_list); *item; item++) {
		const slurmdb_assoc_rec_t *record = *item;

		if (record->acct && records_in_scope(scope, &wanted, record->user))
			add_assoc(site, record, &user_records, scope->with_usage);
	}
	site_sort(site);
	map_clear(&user_records, NULL);
	map_clear(&wanted, NULL);
	return site;
}

static struct site *load_assocs(const struct scope *scope, struct error *err)
{
	struct scratch scratch = {0};
	assoc_mgr_info_request_msg_t request = {
		.flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS |
	                 ASSOC_MGR_INFO_FLAG_USERS,
		.user_list = records_user_filter(&scratch, scope),
	};
	assoc_mgr_info_msg_t *reply = NULL;
	struct site *site = NULL;

	errno = 0;
	if (slurm_load_assoc_mgr_info(&request, &reply) != SLURM_SUCCESS || !reply) {
		failure_of_controller(err, errno, "list associations");
	} else {
		site = site_from_reply(&scratch, reply, scope);
		slurm_free_assoc_mgr_info_msg(reply);
	}
	scratch_clear(&scratch);
	return site;
}

struct site *controller_load_assocs(const struct scope *scope, struct error *err)
{
	const char *folder = scope->with_shares ? NULL : local_state_folder();
	struct split_entries splits = split_record_read(folder);

	return split_record_overlay(folder, &splits, load_assocs(scope, err), FROM_CONTROLLER);
}

struct site *controller_load_site(const struct scope *scope, struct error *err)
{
	struct site *site = controller_load_assocs(scope, err);
	struct layout_stamp stamp = {0};

	if (!site)
		return NULL;

	const enum layout_result result = controller_poll_layout(site, &stamp, err);

	if (result != LAYOUT_FAILED && result != LAYOUT_STANDBY)
		return site;
	site_destroy(site);
	return NULL;
}
