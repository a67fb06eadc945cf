/* Keeps a site's config, nodes, partitions and reservations current. All replies are fetched
 * before any is applied, so a failure changes nothing.
 *
 * slurmctld answers "no change" only for a time later than the second of its last change, so a
 * reply's own time is safe to ask with. But those times also move without a change, and the
 * partitions' stands still when a node joins one: digests decide what has changed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/partitions.h"
#include "tools/slurm/request.h"

/* Catches what nothing announces: a new node outside every partition, a clock that was set back. */
enum { FULL_READ_INTERVAL_MS = 60 * 1000 };

/* NULL where nothing has changed. */
struct replies {
	slurm_conf_t *conf;
	partition_info_msg_t *partitions;
	reserve_info_msg_t *reservations;
	node_info_msg_t *nodes;
	license_info_msg_t *licenses;
};

static uint64_t digest(uint64_t hash, const char *const *texts, size_t text_count,
                       const uint64_t *numbers, size_t number_count)
{
	for (size_t i = 0; i < text_count; i++) {
		const char *text = texts[i] ? texts[i] : "";

		hash = hash_bytes(hash, text, strlen(text) + 1);
	}
	return hash_bytes(hash, numbers, number_count * sizeof(*numbers));
}

/* Any other change to the config comes with a new update time. */
static uint64_t digest_config(const slurm_conf_t *conf)
{
	const char *const texts[] = {conf->version, conf->job_submit_plugins, conf->select_type};
	const uint64_t numbers[] = {(uint64_t)conf->boot_time, conf->accounting_storage_enforce,
	                            conf->enforce_part_limits, conf->select_type_param};

	return digest(HASH_SEED, texts, COUNT_OF(texts), numbers, COUNT_OF(numbers));
}

static uint64_t digest_partitions(const partition_info_msg_t *reply)
{
	uint64_t hash = HASH_SEED;

	for (uint32_t i = 0; i < reply->record_count; i++) {
		const partition_info_t *p = &reply->partition_array[i];
		const char *const texts[] = {p->name,           p->qos_char,           p->alternate,
		                             p->allow_accounts, p->deny_accounts,      p->allow_qos,
		                             p->deny_qos,       p->allow_groups,       p->nodes,
		                             p->tres_fmt_str,   p->billing_weights_str};
		const uint64_t numbers[] = {p->flags & (PART_FLAG_DEFAULT | PARTITION_RESTRICTIONS),
		                            p->state_up & PARTITION_SUBMIT,
		                            p->max_share == 0,
		                            p->total_cpus,
		                            p->total_nodes,
		                            p->def_mem_per_cpu,
		                            p->max_mem_per_cpu,
		                            p->max_time,
		                            p->default_time};

		hash = digest(hash, texts, COUNT_OF(texts), numbers, COUNT_OF(numbers));
	}
	return hash;
}

static uint64_t digest_nodes(const node_info_msg_t *reply, const license_info_msg_t *licenses)
{
	uint64_t hash = HASH_SEED;

	for (uint32_t i = 0; i < reply->record_count; i++) {
		const node_info_t *n = &reply->node_array[i];
		const char *const texts[] = {n->name, n->tres_fmt_str};
		const uint64_t numbers[] = {n->cpus,  n->cpus_efctv,  n->sockets,
		                            n->cores, n->real_memory, n->mem_spec_limit};

		hash = digest(hash, texts, COUNT_OF(texts), numbers, COUNT_OF(numbers));
	}
	for (uint32_t i = 0; licenses && i < licenses->num_lic; i++)
		hash = hash_bytes(hash, &licenses->lic_array[i].total, sizeof(uint32_t));
	return hash;
}

static uint64_t digest_reservations(const reserve_info_msg_t *reply)
{
	uint64_t hash = HASH_SEED;

	for (uint32_t i = 0; i < reply->record_count; i++) {
		const reserve_info_t *r = &reply->reservation_array[i];
		const char *const texts[] = {r->name,  r->partition, r->accounts,
		                             r->users, r->groups,    compat_reservation_qos(r)};

		hash = digest(hash, texts, COUNT_OF(texts), NULL, 0);
	}
	return hash;
}

/* Takes what a slurm_load call returned. "No change" is an answer only if a time was given. */
static bool answered(int status, const void *reply, time_t since)
{
	return status == SLURM_SUCCESS ? reply != NULL : since && errno == SLURM_NO_CHANGE_IN_DATA;
}

static bool tracks_licenses(const struct site *site)
{
	for (size_t i = 0; i < site->tres.count; i++)
		if (strncmp(site->tres.items[i].name, "license/", strlen("license/")) == 0)
			return true;
	return false;
}

static bool fetch_nodes(struct replies *replies, const struct site *site)
{
	const int status = slurm_load_node(0, &replies->nodes, SHOW_THIS_CLUSTER | SHOW_FUTURE);

	return answered(status, replies->nodes, 0) &&
	       (!tracks_licenses(site) ||
	        slurm_load_licenses(0, &replies->licenses, SHOW_ALL) == SLURM_SUCCESS);
}

/* On failure errno has the cause. */
static bool fetch(struct replies *replies, const struct site *site,
                  const struct layout_stamp *stamp, bool in_full)
{
	errno = 0;

	int status = slurm_load_ctl_conf(stamp->config, &replies->conf);

	if (!answered(status, replies->conf, stamp->config))
		return false;
	in_full |= replies->conf != NULL;

	const time_t since = in_full ? 0 : stamp->reservations;

	status = slurm_load_reservations(since, &replies->reservations);
	if (!answered(status, replies->reservations, since))
		return false;
	status = slurm_load_partitions(0, &replies->partitions, SHOW_THIS_CLUSTER);
	if (!answered(status, replies->partitions, 0))
		return false;
	if (!in_full && digest_partitions(replies->partitions) == stamp->partition_digest)
		return true;
	return fetch_nodes(replies, site);
}

static void free_replies(struct replies *replies)
{
	if (replies->conf)
		slurm_free_conf(replies->conf);
	if (replies->partitions)
		slurm_free_partition_info_msg(replies->partitions);
	if (replies->reservations)
		slurm_free_reservation_info_msg(replies->reservations);
	if (replies->nodes)
		slurm_free_node_info_msg(replies->nodes);
	if (replies->licenses)
		slurm_free_license_info_msg(replies->licenses);
}

static uint32_t version_of(const char *release)
{
	char *end;
	const unsigned long major = strtoul(release ? release : "", &end, 10);

	return (uint32_t)(major * 100 + (*end == '.' ? strtoul(end + 1, NULL, 10) : 0));
}

static void replace_config(struct site *site, const slurm_conf_t *conf)
{
	site->config = (struct site_config){
		.version = version_of(conf->version),
		.release = site_intern(site, conf->version),
		.read_at = conf->last_update,
		.enforces_associations = conf->accounting_storage_enforce & ENFORCE_ASSOCIATIONS,
		.enforces_limits = conf->accounting_storage_enforce & ENFORCE_LIMITS,
		.enforces_safe = conf->accounting_storage_enforce & ENFORCE_SAFE,
		.enforces_qos = conf->accounting_storage_enforce & ENFORCE_QOS,
		.enforces_wckeys = conf->accounting_storage_enforce & ENFORCE_WCKEYS,
		.enforces_partition_limits = conf->enforce_part_limits != PARTITION_ENFORCE_NONE,
		.needs_all_partitions = conf->enforce_part_limits == PARTITION_ENFORCE_ALL,
		.allocates_whole_nodes = conf->select_type && strstr(conf->select_type, "linear"),
		.allocates_sockets = conf->select_type_param & SELECT_SOCKET,
		.allocates_cores = conf->select_type_param & (SELECT_CORE | SELECT_SOCKET),
		.allocates_memory = conf->select_type_param & SELECT_MEMORY,
		.uses_client_ids = (conf->authinfo && strstr(conf->authinfo, "use_client_ids")) ||
	                           (conf->authalt_params &&
	                            strstr(conf->authalt_params, "use_jwt_client_ids")),
		.hides_usage = conf->private_data & PRIVATE_DATA_USAGE,
		.hides_partitions = conf->private_data & PRIVATE_DATA_PARTITIONS,
		.preempts_within_qos = conf->preempt_mode & PREEMPT_MODE_WITHIN,
		.bills_largest = conf->priority_flags &
	                         (PRIORITY_FLAGS_MAX_TRES | PRIORITY_FLAGS_MAX_TRES_GRES),
		.default_memory = partitions_memory_rule(conf->def_mem_per_cpu),
		.max_memory = partitions_memory_rule(conf->max_mem_per_cpu),
		.max_job_count = conf->max_job_cnt,
		.max_array_size = conf->max_array_sz,
		.job_submit_plugins = site_intern(site, conf->job_submit_plugins),
		.plugin_dir = site_intern(site, conf->plugindir),
		.priority_type = site_intern(site, conf->priority_type),
		.priority_weight_fairshare = conf->priority_weight_fs,
		.priority_weight_assoc = conf->priority_weight_assoc,
		.decay_half_life = conf->priority_decay_hl,
		.resets_usage = conf->priority_reset_period > PRIORITY_RESET_NOW,
		.calc_period = conf->priority_calc_period,
	};
}

static void replace_reservations(struct site *site, const reserve_info_msg_t *reply)
{
	site->reservation_count = 0;
	for (uint32_t i = 0; i < reply->record_count; i++) {
		const reserve_info_t *info = &reply->reservation_array[i];

		*ARRAY_ADD(site->reservations, site->reservation_count) = (struct site_reservation){
			.name = site_intern(site, info->name),
			.partition = site_intern(site, info->partition),
			.accounts = site_intern(site, info->accounts),
			.users = site_intern(site, info->users),
			.groups = site_intern(site, info->groups),
			.qos = site_intern(site, compat_reservation_qos(info)),
		};
	}
}

/* Stores the current digest. True if it differs from the one that was kept. */
static bool update_digest(uint64_t *kept, uint64_t current)
{
	const bool changed = *kept != current;

	*kept = current;
	return changed;
}

static bool apply_layout(struct site *site, struct layout_stamp *stamp,
                         const struct replies *replies)
{
	bool changed = false;

	if (replies->reservations) {
		stamp->reservations = replies->reservations->last_update;
		changed = update_digest(&stamp->reservation_digest,
		                        digest_reservations(replies->reservations));
		if (changed)
			replace_reservations(site, replies->reservations);
	}
	if (!replies->nodes)
		return changed;

	bool differs =
		update_digest(&stamp->partition_digest, digest_partitions(replies->partitions));

	differs |=
		update_digest(&stamp->node_digest, digest_nodes(replies->nodes, replies->licenses));
	if (differs)
		partitions_replace(site, replies->partitions, replies->nodes, replies->licenses);
	return changed || differs;
}

static enum layout_result apply(struct site *site, struct layout_stamp *stamp,
                                const struct replies *replies)
{
	const bool is_first = !stamp->config_digest, asked_since = stamp->config != 0;
	const bool changed = apply_layout(site, stamp, replies);

	if (!replies->conf)
		return changed ? LAYOUT_CHANGED : LAYOUT_SAME;

	const bool differs = update_digest(&stamp->config_digest, digest_config(replies->conf));

	replace_config(site, replies->conf);
	stamp->config = replies->conf->last_update;
	if (!is_first && (asked_since || differs))
		return LAYOUT_RECONFIGURED;
	return changed || differs ? LAYOUT_CHANGED : LAYOUT_SAME;
}

static enum layout_result failed(struct error *err)
{
	const int code = errno;

	failure_of_controller(err, code, "describe the cluster");
	return failure_is_standby(code) ? LAYOUT_STANDBY : LAYOUT_FAILED;
}

enum layout_result controller_poll_layout(struct site *site, struct layout_stamp *stamp,
                                          struct error *err)
{
	const int64_t now = clock_ms();
	const bool in_full = now - stamp->read_in_full_ms >= FULL_READ_INTERVAL_MS;
	struct layout_stamp next = *stamp;
	struct replies replies = {0};
	enum layout_result result;

	/* A time in the future would hide every change until then. */
	if (next.config > time(NULL) + 1)
		next.config = 0;
	if (fetch(&replies, site, &next, in_full)) {
		result = apply(site, &next, &replies);
		if (in_full)
			next.read_in_full_ms = now;
		*stamp = next;
	} else {
		result = failed(err);
	}
	free_replies(&replies);
	return result;
}

bool controller_listens(void)
{
	return slurm_ping(0) == SLURM_SUCCESS || errno != SLURMCTLD_COMMUNICATIONS_CONNECTION_ERROR;
}

/* Not a ping, which a standby answers too. Asking for reservations that changed after tomorrow
 * takes no lock in slurmctld, and gets a short answer. */
enum layout_result controller_probe(struct error *err)
{
	const time_t tomorrow = time(NULL) + (time_t)24 * 60 * 60;
	struct replies replies = {0};

	errno = 0;

	const int status = slurm_load_reservations(tomorrow, &replies.reservations);
	const enum layout_result result =
		answered(status, replies.reservations, tomorrow) ? LAYOUT_SAME : failed(err);

	free_replies(&replies);
	return result;
}

bool controller_count_unsent(uint32_t *count, struct error *err)
{
	stats_info_request_msg_t request = {.command_id = STAT_COMMAND_GET};
	stats_info_response_msg_t *reply = NULL;

	errno = 0;
	if (slurm_get_statistics(&reply, &request) != SLURM_SUCCESS || !reply)
		return failure_of_controller(err, errno, "show its statistics");
	*count = reply->dbd_agent_queue_size;
	slurm_free_stats_response_msg(reply);
	return true;
}

bool controller_list_partitions(const char *cluster, struct map *partitions)
{
	char *name = must_strdup(cluster);
	compat_list records = slurmdb_get_info_cluster(name);
	struct scratch scratch = {0};
	slurmdb_cluster_rec_t *record = *scratch_items(&scratch, records);
	partition_info_msg_t *reply = NULL;
	const bool answers =
		record &&
		slurm_load_partitions2(0, &reply, SHOW_THIS_CLUSTER, record) == SLURM_SUCCESS &&
		reply;

	for (uint32_t i = 0; answers && i < reply->record_count; i++)
		map_add(partitions, reply->partition_array[i].name);
	if (reply)
		slurm_free_partition_info_msg(reply);
	if (records)
		slurm_list_destroy(records);
	scratch_clear(&scratch);
	free(name);
	return answers;
}
