#include "common/site/site.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"

struct site *site_create(const char *cluster)
{
	struct site *site = must_alloc(1, sizeof(*site));

	site->cluster = site_intern_lower(site, cluster);
	return site;
}

void site_clear_partitions(struct site *site)
{
	for (size_t i = 0; i < site->partition_count; i++)
		free(site->partitions[i].nodes.items);
	free(site->partitions);
	free(site->nodes.items);
	site->partitions = NULL;
	site->partition_count = 0;
	site->nodes = (struct node_shapes){0};
}

void site_destroy(struct site *site)
{
	if (!site)
		return;
	site_clear_partitions(site);
	free(site->reservations);
	free(site->qos);
	free(site->assocs);
	free(site->tres.items);
	map_clear(&site->usage, free);
	map_clear(&site->interned, free);
	free(site);
}

static void blank_values(void *assoc, bool is_qos)
{
	for (const struct field_info *field = fields; field < fields + FIELD_COUNT; field++) {
		const size_t offset = is_qos ? field->in_qos : field->in_assoc;

		if (offset && field->storage == STORED_AS_COUNT)
			*(uint32_t *)(void *)((char *)assoc + offset) = COUNT_UNSET;
	}
}

struct site_assoc site_assoc_blank(void)
{
	struct site_assoc assoc = {.uid = UID_UNKNOWN};

	blank_values(&assoc, false);
	return assoc;
}

struct site_qos site_qos_blank(void)
{
	struct site_qos qos = {0};

	blank_values(&qos, true);
	return qos;
}

void site_add_assoc(struct site *site, const struct site_assoc *assoc)
{
	const struct site_assoc copy = site_intern_assoc(site, assoc);

	*ARRAY_ADD(site->assocs, site->assoc_count) = copy;
}

static int by_place(const void *left, const void *right)
{
	const struct site_assoc *a = left, *b = right;
	int order = text_compare(a->user, b->user);

	if (!order)
		order = text_compare(a->account, b->account);
	return order ? order : text_compare(a->partition, b->partition);
}

/* The index of the first association that does not stand before key. */
static size_t lower_bound(const struct site *site, const struct site_assoc *key)
{
	size_t low = 0, high = site->assoc_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (by_place(&site->assocs[middle], key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void site_sort(struct site *site)
{
	array_sort(site->assocs, site->assoc_count, sizeof(*site->assocs), by_place);
	site->account_count = 0;
	while (site->account_count < site->assoc_count && !site->assocs[site->account_count].user)
		site->account_count++;
}

/* Both are interned in one site, so pointers compare. Usage does not count. */
static bool same_assoc(const struct site_assoc *a, const struct site_assoc *b)
{
#define FIELD(id, name, type, member, slurm, assoc, qos, ...) IF_##assoc(a->member == b->member &&)
	return
#include "common/site/fields.def"
		a->id == b->id && a->uid == b->uid && a->account == b->account &&
		a->user == b->user && a->partition == b->partition &&
		a->default_is_lost == b->default_is_lost && a->has_wckey == b->has_wckey;
}

/* Replaces the associations of one user or, for a NULL user, of all accounts. True if they
 * differed. */
static bool merge_assocs(struct site *site, const struct site *part, const char *user)
{
	const size_t first = lower_bound(site, &(struct site_assoc){.user = user});
	size_t old_count, new_count;
	const struct site_assoc *assocs = site_user_assocs(part, user, &new_count);

	site_user_assocs(site, user, &old_count);

	const size_t tail = site->assoc_count - first - old_count;
	bool changed = old_count != new_count;

	while (site->assoc_count < first + new_count + tail)
		(void)ARRAY_ADD(site->assocs, site->assoc_count);
	if (changed)
		memmove(&site->assocs[first + new_count], &site->assocs[first + old_count],
		        tail * sizeof(*site->assocs));
	site->assoc_count = first + new_count + tail;
	for (size_t i = 0; i < new_count; i++) {
		const struct site_assoc assoc = site_intern_assoc(site, &assocs[i]);

		changed = changed || !same_assoc(&site->assocs[first + i], &assoc);
		site->assocs[first + i] = assoc;
	}
	return changed;
}

void site_take_tres(struct site *site, const struct site *other)
{
	for (size_t i = 0; i < other->tres.count; i++) {
		struct tres_kind kind = other->tres.items[i];

		kind.name = site_intern(site, kind.name);
		*ARRAY_ADD(site->tres.items, site->tres.count) = kind;
	}
}

static bool same_qos(const struct site_qos *a, const struct site_qos *b)
{
#define FIELD(id, name, type, member, slurm, assoc, qos, ...) IF_##qos(a->member == b->member &&)
	return
#include "common/site/fields.def"
		a->name == b->name;
}

bool site_take_qos(struct site *site, const struct site *part)
{
	const size_t old_count = site->qos_count;
	struct site_qos *old = site->qos;
	bool changed = old_count != part->qos_count;

	site->qos = NULL;
	site->qos_count = 0;
	for (size_t i = 0; i < part->qos_count; i++) {
		const struct site_qos qos = site_intern_qos(site, &part->qos[i]);

		changed = changed || !same_qos(&old[i], &qos);
		*ARRAY_ADD(site->qos, site->qos_count) = qos;
	}
	free(old);
	return changed;
}

bool site_merge(struct site *site, const struct site *part, const char *const *users,
                size_t user_count)
{
	bool changed = merge_assocs(site, part, NULL);

	site->account_count = part->account_count;
	for (size_t i = 0; i < user_count; i++)
		changed |= merge_assocs(site, part, users[i]);
	return changed;
}

const struct site_assoc *site_find_assoc(const struct site *site, const char *user,
                                         const char *account, const char *partition)
{
	const struct site_assoc key = {.user = user, .account = account, .partition = partition};
	const size_t at = lower_bound(site, &key);

	return at < site->assoc_count && by_place(&site->assocs[at], &key) == 0 ? &site->assocs[at]
	                                                                        : NULL;
}

const struct site_assoc *site_assoc_on(const struct site *site, const char *user,
                                       const char *account, const char *partition)
{
	const struct site_assoc *bound = site_find_assoc(site, user, account, partition);

	return bound ? bound : site_find_assoc(site, user, account, NULL);
}

const struct site_assoc *site_find_account(const struct site *site, const char *account)
{
	return site_find_assoc(site, NULL, account, NULL);
}

const struct site_assoc *site_user_assocs(const struct site *site, const char *user, size_t *count)
{
	const size_t first = lower_bound(site, &(struct site_assoc){.user = user});

	*count = 0;
	while (first + *count < site->assoc_count &&
	       text_compare(site->assocs[first + *count].user, user) == 0)
		++*count;
	return *count ? &site->assocs[first] : NULL;
}

const struct site_assoc *site_user_assocs_in(const struct site *site, const char *user,
                                             const char *account, size_t *count)
{
	size_t left;
	const struct site_assoc *first = site_user_assocs(site, user, &left);

	for (; left && text_compare(first->account, account) != 0; left--)
		first++;
	*count = 0;
	while (*count < left && text_compare(first[*count].account, account) == 0)
		++*count;
	return *count ? first : NULL;
}

bool site_has_user(const struct site *site, const char *user, const char *account)
{
	size_t count;

	return account ? site_user_assocs_in(site, user, account, &count)
	               : site_user_assocs(site, user, &count);
}

const char *site_default_account(const struct site *site, const char *user)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, user, &count);

	for (size_t i = 0; i < count; i++)
		if (assocs[i].is_default)
			return assocs[i].account;
	return NULL;
}

enum assoc_state site_assoc_state(const struct site_assoc *assoc)
{
	if (assoc->access.recorded != ASSOC_OPEN)
		return assoc->access.recorded;
	return assoc->grp_submit_jobs == 0 ? ASSOC_CLOSED : ASSOC_OPEN;
}

bool site_assoc_is_open(const struct site_assoc *assoc)
{
	return site_assoc_state(assoc) == ASSOC_OPEN;
}

bool site_assoc_is_blocked(const struct site *site, const struct site_assoc *assoc)
{
	for (size_t depth = 0; assoc && depth <= site->account_count; depth++) {
		if (assoc->grp_jobs == 0 && !site_assoc_is_open(assoc))
			return true;
		assoc = site_parent(site, assoc);
	}
	return false;
}

bool site_has_assocs(const struct site *site, const struct site_assoc *assocs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!site_find_assoc(site, assocs[i].user, assocs[i].account, assocs[i].partition))
			return false;
	return true;
}

size_t site_assocs_of_user(const struct site *site, size_t first)
{
	size_t end = first + 1;

	while (end < site->assoc_count &&
	       text_compare(site->assocs[end].user, site->assocs[first].user) == 0)
		end++;
	return end - first;
}

const char **site_list_users(const struct site_assoc *assocs, size_t count)
{
	const char **users = must_alloc(count, sizeof(*users));

	for (size_t i = 0; i < count; i++)
		users[i] = assocs[i].user;
	return users;
}

struct names site_list_accounts(const struct site_assoc *assocs, size_t count)
{
	struct names accounts = {0};
	struct map listed = {.ignore_case = true};

	for (size_t i = 0; i < count; i++)
		if (!map_add(&listed, assocs[i].account)->number++)
			names_add(&accounts, assocs[i].account);
	map_clear(&listed, NULL);
	return accounts;
}

const struct site_qos *site_find_qos(const struct site *site, const char *name)
{
	for (size_t i = 0; name && i < site->qos_count; i++)
		if (text_compare(site->qos[i].name, name) == 0)
			return &site->qos[i];
	return NULL;
}

const struct site_qos *site_qos_by_id(const struct site *site, uint32_t id)
{
	for (size_t i = 0; id && i < site->qos_count; i++)
		if (site->qos[i].id == id)
			return &site->qos[i];
	return NULL;
}

bool site_lacks_uids(const struct site *site)
{
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (site->assocs[i].uid == UID_UNKNOWN)
			return true;
	return false;
}

const struct site_partition *site_find_partition_any_case(const struct site *site, const char *name)
{
	for (size_t i = 0; name && i < site->partition_count; i++)
		if (strcasecmp(site->partitions[i].name, name) == 0)
			return &site->partitions[i];
	return NULL;
}

const struct site_partition *site_find_partition(const struct site *site, const char *name)
{
	for (size_t i = 0; name && i < site->partition_count; i++)
		if (strcmp(site->partitions[i].name, name) == 0)
			return &site->partitions[i];
	return NULL;
}

bool site_lists_exception_qos(const struct site *site)
{
	for (size_t i = 0; i < site->assoc_count; i++)
		if (site->assocs[i].exception_qos)
			return true;
	return false;
}

bool site_partition_names_qos(const struct site *site, const char *qos)
{
	for (size_t i = 0; i < site->partition_count; i++)
		if (span_matches(span_of(site->partitions[i].qos), qos))
			return true;
	return false;
}

const struct site_partition *site_default_partition(const struct site *site)
{
	for (size_t i = 0; i < site->partition_count; i++)
		if (site->partitions[i].is_default)
			return &site->partitions[i];
	return NULL;
}

bool site_lists_steward(const char *plugins)
{
	return text_list_has(plugins, "steward") || text_list_has(plugins, "job_submit/steward");
}

const struct site_assoc *site_parent(const struct site *site, const struct site_assoc *assoc)
{
	const char *name = assoc->user ? assoc->account : assoc->parent;

	return name ? site_find_account(site, name) : NULL;
}

const char *site_usual_organization(const struct site_assoc *account)
{
	return account->parent && strcmp(account->parent, "root") != 0 ? account->parent
	                                                               : account->account;
}

bool site_account_within(const struct site *site, const char *account, const char *ancestor)
{
	/* Counted, so that a tree read in the middle of a change cannot loop. */
	for (size_t depth = 0; account && depth <= site->account_count; depth++) {
		if (text_compare(account, ancestor) == 0)
			return true;

		const struct site_assoc *assoc = site_find_account(site, account);

		account = assoc ? assoc->parent : NULL;
	}
	return false;
}

bool site_new_qos_resets_time(const struct site_config *config)
{
	return config->release &&
	       text_list_has("25.05.6,25.05.7,25.05.8,25.11.1,25.11.2,25.11.3,25.11.4",
	                     config->release);
}

const char *site_reload_advice(const struct site_config *config)
{
	return config->version >= 2311 ? "Run: scontrol reconfigure" : "Restart slurmctld";
}
