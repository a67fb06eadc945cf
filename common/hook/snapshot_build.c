#include "common/hook/snapshot_build.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/enroll/grant.h"
#include "common/hook/packer.h"
#include "common/plan/limits.h"
#include "common/site/access.h"

/* Accounts, partitions and QOS keep the places that they have in the site. */
struct builder {
	const struct site *site;
	const struct view *view;
	enum policy_progress progress;
	struct packer *packer;
	struct limits *limits;
	struct partition_row *partitions;
	struct map profiles;
};

static uint32_t account_index(const struct site *site, const char *name)
{
	const struct site_assoc *account = site_find_account(site, name);

	return account ? (uint32_t)(account - site->assocs) : ROW_NONE;
}

static uint32_t partition_index(const struct site *site, const struct site_partition *partition)
{
	return partition ? (uint32_t)(partition - site->partitions) : ROW_NONE;
}

static uint32_t qos_index(const struct site *site, const char *name)
{
	const struct site_qos *qos = name ? site_find_qos(site, name) : NULL;

	return qos ? (uint32_t)(qos - site->qos) : ROW_NONE;
}

static uint32_t clipped(uint64_t amount)
{
	return amount < UINT32_MAX ? (uint32_t)amount : UINT32_MAX;
}

static void add_qos(struct builder *b, const struct site_qos *qos)
{
	const struct tres_table *tres = &b->site->tres;
	const struct qos_row row = {
		.name = packer_add_text(b->packer, qos->name),
		.overridden_bits = packer_add_bits(b->packer, tres->count),
		.scales_limits = qos->limit_factor != 1,
	};

	for (size_t i = 0; i < tres->count; i++)
		if (tres_set_get(qos->grp_tres, tres->items[i].id) != AMOUNT_UNSET)
			packer_set_bit(b->packer, row.overridden_bits, i);
	packer_add(b->packer, TABLE_QOS, &row, 1);
}

static struct rows add_shapes(struct builder *b, const struct node_shapes *nodes)
{
	const struct rows rows = {packer_count(b->packer, TABLE_SHAPES), (uint32_t)nodes->count};

	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_shape *shape = &nodes->items[i];
		const struct shape_row row = {
			.count = shape->count,
			.usable_cpus = shape->usable_cpus,
			.threads_per_core = shape->cores ? shape->cpus / shape->cores : 1,
			.usable_memory = clipped(shape->usable_memory),
		};

		packer_add(b->packer, TABLE_SHAPES, &row, 1);
	}
	return rows;
}

static const struct site_partition *successor_of(const struct site *site,
                                                 const struct site_partition *partition)
{
	/* Counted, since Alternate may form a ring. */
	for (size_t hops = 0; partition && hops < site->partition_count; hops++) {
		if (partition->takes_jobs)
			return partition;
		partition = site_find_partition(site, partition->alternate);
	}
	return NULL;
}

static struct partition_row make_partition(struct builder *b,
                                           const struct site_partition *partition)
{
	const struct site *site = b->site;
	const struct rules *rules = rules_find(&b->view->partitions, partition->name);
	struct partition_row row = {
		.successor = partition_index(site, successor_of(site, partition)),
		.qos = qos_index(site, partition->qos),
		.exclusive = partition->exclusive,
		.shapes = add_shapes(b, &partition->nodes),
	};

	row.name = packer_add_text(b->packer, partition->name);
	row.default_accounts =
		packer_add_text(b->packer, rules ? rules->default_accounts.text : NULL);
	row.account_bits = packer_add_bits(b->packer, site->account_count);
	row.grantable_bits = packer_add_bits(b->packer, site->account_count);
	row.qos_bits = packer_add_bits(b->packer, site->qos_count);
	for (size_t i = 0; i < site->account_count; i++)
		if (access_partition_account(site, partition, site->assocs[i].account))
			packer_set_bit(b->packer, row.account_bits, i);
	for (size_t i = 0; i < site->qos_count; i++)
		if (access_partition_qos(partition, site->qos[i].name))
			packer_set_bit(b->packer, row.qos_bits, i);
	return row;
}

static void note_grantable(const char *account, const char *partition, void *context)
{
	struct builder *b = context;
	const uint32_t index = account ? account_index(b->site, account) : ROW_NONE;

	for (size_t i = 0; i < b->site->partition_count; i++) {
		if (partition && strcasecmp(partition, b->site->partitions[i].name) != 0)
			continue;
		if (index == ROW_NONE)
			b->partitions[i].grants_new_accounts = true;
		else
			packer_set_bit(b->packer, b->partitions[i].grantable_bits, index);
	}
}

static void add_partitions(struct builder *b)
{
	const size_t count = b->site->partition_count;

	b->partitions = must_alloc(count, sizeof(*b->partitions));
	for (size_t i = 0; i < count; i++)
		b->partitions[i] = make_partition(b, &b->site->partitions[i]);
	grant_each_possible(b->view, b->site, note_grantable, b);
	packer_add(b->packer, TABLE_PARTITIONS, b->partitions, count);
	free(b->partitions);
}

static void add_reservation(struct builder *b, const struct site_reservation *reservation)
{
	const struct site *site = b->site;
	const struct reservation_row row = {
		.name = packer_add_text(b->packer, reservation->name),
		.partition =
			partition_index(site, site_find_partition(site, reservation->partition)),
		.account_bits = packer_add_bits(b->packer, site->account_count),
	};

	for (size_t i = 0; i < site->account_count; i++)
		if (access_reservation_account(site, reservation, site->assocs[i].account))
			packer_set_bit(b->packer, row.account_bits, i);
	packer_add(b->packer, TABLE_RESERVATIONS, &row, 1);
}

/* The hook judges by the value that Slurm enforces, and only where the policy asks for a cap. */
static void add_cap(struct builder *b, const struct site_assoc *assoc, const struct cap *cap)
{
	const struct tres_kind *kind = tres_by_id(&b->site->tres, cap->tres_id);
	const struct origin *origin = cap->limit.origin;
	const uint64_t wanted = cap->limit.amount;
	uint64_t amount = tres_set_get(assoc->grp_tres, cap->tres_id);

	if (b->view->settings.mode == MODE_SHADOW && amount == AMOUNT_UNSET)
		amount = wanted;
	if (b->progress == POLICY_IN_TRANSIT && amount < wanted)
		amount = wanted;
	if (!kind || !origin || wanted == AMOUNT_UNSET || amount >= UINT32_MAX)
		return;

	const char *other =
		b->progress == POLICY_APPLIED ? "set by an admin" : "the value in force";
	char *line = amount == wanted ? must_format("%s:%u", origin->file, origin->line) : NULL;
	struct cap_row row = {.tres_id = cap->tres_id, .amount = (uint32_t)amount};

	row.tres_bit = (uint32_t)(kind - b->site->tres.items);
	row.tres_name = packer_add_text(b->packer, kind->name);
	row.source = packer_add_text(b->packer, amount == wanted ? origin->subject : other);
	row.line = packer_add_text(b->packer, line);
	packer_add(b->packer, TABLE_CAPS, &row, 1);
	free(line);
}

static uint32_t add_profile(struct builder *b, const struct site_assoc *assoc,
                            const struct user_limits *limits)
{
	const struct site *site = b->site;
	struct profile_row row = {
		.qos_bits = packer_add_bits(b->packer, site->qos_count),
		.default_qos = qos_index(site, access_default_qos(site, assoc)),
		.caps.first = packer_count(b->packer, TABLE_CAPS),
	};

	for (size_t i = 0; i < site->qos_count; i++)
		if (text_list_has(assoc->qos, site->qos[i].name))
			packer_set_bit(b->packer, row.qos_bits, i);
	for (size_t i = 0; i < limits->cap_count; i++)
		add_cap(b, assoc, &limits->caps[i]);
	row.caps.count = packer_count(b->packer, TABLE_CAPS) - row.caps.first;
	return packer_add(b->packer, TABLE_PROFILES, &row, 1).first;
}

static uint32_t profile_of(struct builder *b, const struct site_assoc *assoc)
{
	const struct user_limits *limits = limits_for(b->limits, assoc->user, assoc->account, NULL);
	char key[80];

	/* All four are interned, so equal addresses mean an equal profile. */
	snprintf(key, sizeof(key), "%p%p%p%p", (const void *)limits, (const void *)assoc->grp_tres,
	         (const void *)assoc->qos, (const void *)assoc->default_qos);

	const struct map_entry *known = map_find(&b->profiles, key);

	if (known)
		return (uint32_t)known->number;

	const uint32_t profile = add_profile(b, assoc, limits);

	map_add(&b->profiles, key)->number = profile;
	return profile;
}

/* Slurm matches an association's partition in any letter case. */
static uint32_t bound_partition(const struct site *site, const char *name)
{
	for (size_t i = 0; name && i < site->partition_count; i++)
		if (strcasecmp(site->partitions[i].name, name) == 0)
			return (uint32_t)i;
	return ROW_NONE;
}

static void add_assoc(struct builder *b, const struct site_assoc *assoc, struct user_row *user)
{
	struct assoc_row row = {
		.account = account_index(b->site, assoc->account),
		.partition = bound_partition(b->site, assoc->partition),
	};

	if (assoc->is_default)
		user->default_account = row.account;
	if (assoc->uid != user->uid || row.account == ROW_NONE ||
	    (assoc->partition && row.partition == ROW_NONE))
		return; /* no job can match it */
	row.profile = profile_of(b, assoc);
	packer_add(b->packer, TABLE_ASSOCS, &row, 1);
	user->assocs.count++;
}

static struct user_row make_user(struct builder *b, const struct site_assoc *assocs, size_t count)
{
	const struct rules *rules = rules_find(&b->view->users, assocs->user);
	struct user_row user = {
		.uid = ROW_NONE,
		.name = packer_add_text(b->packer, assocs->user),
		.default_account = ROW_NONE,
		.assocs.first = packer_count(b->packer, TABLE_ASSOCS),
		.choices.first = packer_count(b->packer, TABLE_CHOICES),
	};

	for (size_t i = 0; i < count && user.uid == ROW_NONE; i++)
		user.uid = assocs[i].uid;
	for (size_t i = 0; i < count; i++)
		add_assoc(b, &assocs[i], &user);
	for (; rules && user.choices.count < rules->choice_count; user.choices.count++) {
		const struct choice_rule *rule = &rules->choices[user.choices.count];
		struct choice_row row = {.partition = packer_add_text(b->packer, rule->partition)};

		row.accounts = packer_add_text(b->packer, rule->accounts.text);
		packer_add(b->packer, TABLE_CHOICES, &row, 1);
	}
	return user;
}

static void add_user_table(struct builder *b, const struct user_row *users, size_t count)
{
	const uint32_t slot_count = (uint32_t)(count + count / 2 + 1);
	struct user_row *slots = must_alloc(slot_count, sizeof(*slots));

	for (uint32_t i = 0; i < slot_count; i++)
		slots[i] = (struct user_row){.uid = ROW_NONE, .default_account = ROW_NONE};
	for (size_t i = 0; i < count; i++) {
		uint32_t slot = snapshot_home_slot(users[i].uid, slot_count);

		while (slots[slot].uid != ROW_NONE && slots[slot].uid != users[i].uid)
			slot = (slot + 1) % slot_count;
		/* Two names for one uid: Slurm pools their rows, so we know too little to choose.
		 */
		if (slots[slot].uid == ROW_NONE)
			slots[slot] = users[i];
		else
			slots[slot].assocs.count = 0;
	}
	packer_add(b->packer, TABLE_USERS, slots, slot_count);
	free(slots);
}

static void add_users(struct builder *b)
{
	const struct site *site = b->site;
	struct user_row *users = NULL;
	size_t count = 0;

	for (size_t first = site->account_count, end; first < site->assoc_count; first = end) {
		for (end = first + 1; end < site->assoc_count; end++)
			if (strcasecmp(site->assocs[end].user, site->assocs[first].user) != 0)
				break;

		const struct user_row user = make_user(b, &site->assocs[first], end - first);

		if (user.uid != ROW_NONE)
			*ARRAY_ADD(users, count) = user;
	}
	add_user_table(b, users, count);
	free(users);
}

static uint32_t flags_of(const struct site_config *config, const struct view *view)
{
	const struct settings *settings = &view->settings;
	const struct {
		bool holds;
		enum snapshot_flag flag;
	} facts[] = {
		{settings->mode == MODE_SHADOW, SNAPSHOT_SHADOW},
		{settings->mode == MODE_OFF, SNAPSHOT_OFF},
		{view->group_count || settings->fallback_account.text, SNAPSHOT_ENROLLS},
		{settings->account_choice == ACCOUNT_CHOICE_UNIQUE, SNAPSHOT_UNIQUE_CHOICE},
		{settings->notify, SNAPSHOT_NOTIFY},
		{settings->oversize == OVERSIZE_PEND, SNAPSHOT_OVERSIZE_PENDS},
		{config->enforces_associations, SNAPSHOT_ENFORCES_ASSOCS},
		{config->enforces_limits, SNAPSHOT_ENFORCES_LIMITS},
		{config->enforces_qos, SNAPSHOT_ENFORCES_QOS},
		{config->needs_all_partitions, SNAPSHOT_NEEDS_ALL_PARTITIONS},
		{config->allocates_whole_nodes, SNAPSHOT_WHOLE_NODES},
		{config->allocates_cores, SNAPSHOT_WHOLE_CORES},
	};
	uint32_t flags = 0;

	for (size_t i = 0; i < COUNT_OF(facts); i++)
		if (facts[i].holds)
			flags |= facts[i].flag;
	return flags;
}

struct snapshot *snapshot_build(const struct site *site, const struct view *view,
                                enum policy_progress progress)
{
	struct builder b = {
		.site = site,
		.view = view,
		.progress = progress,
		.packer = packer_create(),
		.limits = limits_create(view, site, site),
	};
	struct snapshot_settings settings = {
		.flags = flags_of(&site->config, view),
		.min_uid = view->settings.min_uid,
		.enroll_timeout = view->settings.enroll_timeout,
		.default_partition = partition_index(site, site_default_partition(site)),
	};

	settings.cluster = packer_add_text(b.packer, site->cluster);
	settings.contact = packer_add_text(b.packer, view->settings.contact.text);
	for (size_t i = 0; i < site->account_count; i++) {
		const struct account_row row = {packer_add_text(b.packer, site->assocs[i].account)};

		packer_add(b.packer, TABLE_ACCOUNTS, &row, 1);
	}
	for (size_t i = 0; i < site->qos_count; i++)
		add_qos(&b, &site->qos[i]);
	add_partitions(&b);
	for (size_t i = 0; i < site->reservation_count; i++)
		add_reservation(&b, &site->reservations[i]);
	add_users(&b);
	map_clear(&b.profiles, NULL);
	limits_destroy(b.limits);
	return packer_finish(b.packer, &settings);
}
