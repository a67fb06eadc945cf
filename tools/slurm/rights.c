/* What slurmctld would let a user see. */
#include <errno.h>

#include "common/base/text.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/request.h"

static bool load_config(struct viewer *viewer, struct error *err)
{
	slurm_conf_t *conf = NULL;

	errno = 0;
	if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS || !conf)
		return failure_of_controller(err, errno, "show its configuration");
	viewer->sees_all = viewer->uid == 0 || viewer->uid == conf->slurm_user_id;
	viewer->privacy = (struct privacy){
		.jobs = conf->private_data & PRIVATE_DATA_JOBS,
		.usage = conf->private_data & PRIVATE_DATA_USAGE,
		.users = conf->private_data & (PRIVATE_DATA_USERS | PRIVATE_DATA_ACCOUNTS),
		.nodes = conf->private_data & (PRIVATE_DATA_NODES | PRIVATE_DATA_PARTITIONS),
		.jobs_go_by_label = conf->private_data & PRIVATE_DATA_JOBS &&
	                            text_list_has(conf->mcs_plugin_params, "privatedata"),
	};
	slurm_free_conf(conf);
	return true;
}

static void take_record(struct viewer *viewer, const slurmdb_user_rec_t *user,
                        struct scratch *scratch)
{
	viewer->sees_all |= user->admin_level >= SLURMDB_ADMIN_OPERATOR;
	for (void **item = scratch_items(scratch, user->coord_accts); *item; item++) {
		const slurmdb_coord_rec_t *account = *item;

		if (account->name)
			names_add(&viewer->accounts, account->name);
	}
}

static bool load_record(struct viewer *viewer, const char *name, struct error *err)
{
	struct scratch scratch = {0};
	assoc_mgr_info_request_msg_t request = {.flags = ASSOC_MGR_INFO_FLAG_USERS,
	                                        .user_list = scratch_list_of(&scratch, name)};
	assoc_mgr_info_msg_t *reply = NULL;

	errno = 0;

	const bool loaded = slurm_load_assoc_mgr_info(&request, &reply) == SLURM_SUCCESS && reply;

	if (!loaded)
		failure_of_controller(err, errno, "show the user");
	/* Names match in any letter case, so Eve could pass for the operator eve. */
	for (void **item = scratch_items(&scratch, loaded ? reply->user_list : NULL); *item; item++)
		if (((const slurmdb_user_rec_t *)*item)->uid == viewer->uid)
			take_record(viewer, *item, &scratch);
	if (reply)
		slurm_free_assoc_mgr_info_msg(reply);
	scratch_clear(&scratch);
	return loaded;
}

bool controller_load_rights(struct viewer *viewer, const char *name, struct error *err)
{
	viewer->privacy = (struct privacy){true, true, true, true, true};
	return load_config(viewer, err) && (!name || load_record(viewer, name, err));
}
