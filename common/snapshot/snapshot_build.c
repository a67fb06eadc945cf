#include "common/snapshot/snapshot_build.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/access/blocked.h"
#include "common/policy/inheritance.h"
#include "common/site/access.h"
#include "common/snapshot/snapshot_parts.h"

/* Associations with equal traits share a profile_row. The pointers are interned, so the bytes can
 * be compared. */
struct traits {
	const void *limits, *qos, *default_qos;
	uint64_t caps;
	struct rows exception_qos;
};

struct latest {
	struct traits traits;
	uint32_t profile;
};

struct builder {
	const struct site *site;
	const struct view *view;
	struct caps_packer caps;
	struct packer *packer;
	struct limits *limits;
	struct packed_exceptions exception_qos;
	struct map profiles;
	bool has_blocks;
	struct latest
		*latest; /* the last profile in each account, since its users are mostly alike */
};

static uint32_t add_profile(struct builder *b, const struct site_assoc *assoc,
                            const struct user_limits *limits)
{
	const struct site *site = b->site;
	struct profile_row row = {
		.qos_bits = packer_add_bits(b->packer, site->qos_count),
		.default_qos = layout_qos(site, access_default_qos(site, assoc)),
		.exception_qos = b->exception_qos.by_assoc[assoc - site->assocs],
	};

	for (size_t i = 0; i < site->qos_count; i++)
		if (!site->qos[i].is_exception && text_list_has(assoc->qos, site->qos[i].name))
			packer_set_bit(b->packer, row.qos_bits, i);
	row.caps = caps_pack_user(&b->caps, assoc, limits);
	return packer_add(b->packer, TABLE_PROFILES, &row, 1).first;
}

static uint32_t profile_of(struct builder *b, const struct site_assoc *assoc, uint32_t account)
{
	const struct user_limits *limits = limits_for(b->limits, assoc->user, assoc->account, NULL);
	const struct traits traits = {limits, assoc->qos, assoc->default_qos, caps_digest(assoc),
	                              b->exception_qos.by_assoc[assoc - b->site->assocs]};
	struct latest *latest = &b->latest[account];
	char key[112];

	if (memcmp(&latest->traits, &traits, sizeof(traits)) == 0)
		return latest->profile;
	snprintf(key, sizeof(key), "%p%p%" PRIx64 "%p %u %u", traits.limits, traits.qos,
	         traits.caps, traits.default_qos, traits.exception_qos.first,
	         traits.exception_qos.count);

	const struct map_entry *known = map_find(&b->profiles, key);

	*latest = (struct latest){traits,
	                          known ? (uint32_t)known->number : add_profile(b, assoc, limits)};
	map_add(&b->profiles, key)->number = latest->profile;
	return latest->profile;
}

/* An association that a job can match. */
struct member {
	const struct site_assoc *assoc;
	struct assoc_row row;
};

static int by_uid_and_place(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->assoc->uid != b->assoc->uid)
		return COMPARE(a->assoc->uid, b->assoc->uid);
	if (a->row.account != b->row.account)
		return COMPARE(a->row.account, b->row.account);
	if (a->row.partition != b->row.partition)
		return COMPARE(a->row.partition, b->row.partition);
	return COMPARE(a->assoc, b->assoc);
}

/* Slurm goes by the uid alone, so the associations of all names with one uid are one user's. */
static struct member *list_members(const struct site *site, size_t *count)
{
	struct member *members = must_alloc(site->assoc_count, sizeof(*members));
	struct map places = {.ignore_case = true}; /* quicker than a search for each association */

	for (size_t i = 0; i < site->account_count; i++)
		map_add(&places, site->assocs[i].account)->number = i;
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i];
		const struct map_entry *place = map_find(&places, assoc->account);
		/* Slurm matches an association's partition in any letter case. */
		const struct site_partition *bound =
			site_find_partition_any_case(site, assoc->partition);
		const struct assoc_row row = {
			.account = place ? (uint32_t)place->number : ROW_NONE,
			.partition = bound ? (uint32_t)(bound - site->partitions) : ROW_NONE,
		};

		if (assoc->uid != UID_UNKNOWN)
			members[(*count)++] = (struct member){assoc, row};
	}
	map_clear(&places, NULL);
	array_sort(members, *count, sizeof(*members), by_uid_and_place);
	return members;
}

static bool can_match(const struct member *member)
{
	return member->row.account != ROW_NONE &&
	       (!member->assoc->partition || member->row.partition != ROW_NONE);
}

static void note_closure(struct builder *b, const struct site_assoc *assoc, struct assoc_row *row)
{
	const struct text_rule *block = b->has_blocks ? blocked_by(b->view, b->site, assoc) : NULL;
	struct error text;

	if (block)
		text = blocked_text(block);
	else if (assoc->access.closed_for)
		error_set(&text, "account %s is closed to you: %s", assoc->account,
		          assoc->access.closed_for);
	else
		return;
	row->closure =
		block || site_assoc_state(assoc) == ASSOC_REMOVING ? CLOSURE_FIRM : CLOSURE_LAPSED;
	if (block && block->origin.level == LEVEL_USER)
		row->closure = CLOSURE_USER_BLOCKED;
	row->closed_for = packer_share_text(b->packer, text.text);
}

static struct rows add_assocs(struct builder *b, const struct member *members, size_t count)
{
	static const struct user_limits no_limits;
	struct assoc_row *rows = must_alloc(count, sizeof(*rows)), *last = NULL;

	for (const struct member *member = members; member < members + count; member++) {
		if (!can_match(member))
			continue;

		struct assoc_row row = member->row;

		row.profile = profile_of(b, member->assoc, row.account);
		note_closure(b, member->assoc, &row);
		if (!last || last->account != row.account || last->partition != row.partition)
			*(last = last ? last + 1 : rows) = row;
		else if (last->profile !=
		         row.profile) /* two names for one uid: Slurm may take either's limits */
			last->profile = add_profile(b, member->assoc, &no_limits);
	}

	/* A group's members then share one list, which stays in the processor's cache. */
	const struct rows added =
		packer_share(b->packer, TABLE_ASSOCS, rows, last ? (size_t)(last - rows) + 1 : 0);

	free(rows);
	return added;
}

static void add_choices(struct builder *b, const char *name, struct user_row *user)
{
	const struct rules *rules = rules_find(&b->view->users, name);

	for (size_t i = 0; rules && i < rules->choice_count; i++, user->choices.count++) {
		const struct choice_rule *rule = &rules->choices[i];
		struct choice_row row = {.partition = packer_add_text(b->packer, rule->partition)};

		row.accounts = packer_add_text(b->packer, rule->accounts.text);
		packer_add(b->packer, TABLE_CHOICES, &row, 1);
	}
}

/* Steps through the names of one uid: gives the first association of the next name. */
static const struct site_assoc *next_name(const struct member *members, size_t count,
                                          const struct site_assoc *after)
{
	const struct site_assoc *next = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct site_assoc *assoc = members[i].assoc;

		if ((!after || strcasecmp(assoc->user, after->user) > 0) && (!next || assoc < next))
			next = assoc;
	}
	return next;
}

static void note_default(const struct member *members, size_t count, const char *name,
                         struct user_row *user)
{
	for (const struct member *member = members; member < members + count; member++) {
		if (!member->assoc->is_default || strcasecmp(member->assoc->user, name) != 0)
			continue;
		user->flags |= member->assoc->default_is_lost ? USER_DEFAULT_IS_LOST : 0;
		if (member->assoc->access.is_granted)
			user->gid = member->assoc->access.gid;
		if (user->default_account == ROW_NONE)
			user->default_account = member->row.account;
		else if (member->row.account != user->default_account)
			user->other_default = member->row.account;
	}
}

static uint32_t flags_of_name(const struct builder *b, const struct site_assoc *first,
                              size_t row_count)
{
	const char *fallback = b->view->settings.fallback_account.text;
	uint32_t flags = b->exception_qos.user_flags[first - b->site->assocs];

	if (row_count == 1 && fallback && b->view->group_count &&
	    strcmp(first->account, fallback) == 0)
		flags |= USER_IS_IN_FALLBACK;
	if (b->site->config.enforces_wckeys && !first->has_wckey)
		flags |= USER_LACKS_WCKEY;
	return flags;
}

static struct user_row make_user(struct builder *b, const struct member *members, size_t count)
{
	struct user_row user = {
		.uid = members->assoc->uid,
		.default_account = ROW_NONE,
		.other_default = ROW_NONE,
		.gid = ROW_NONE,
		.assocs = add_assocs(b, members, count),
		.budgets = budgets_pack_user(b->packer, b->site, members->assoc->user),
		.choices.first = packer_count(b->packer, TABLE_CHOICES),
	};

	for (const struct site_assoc *named = NULL; (named = next_name(members, count, named));) {
		if (!user.name)
			user.name = packer_add_text(b->packer, named->user);
		user.flags |= flags_of_name(b, named, count);
		note_default(members, count, named->user, &user);
		add_choices(b, named->user, &user);
	}
	return user;
}

static void add_user_table(struct builder *b, const struct user_row *users, size_t count)
{
	const uint32_t slot_count = (uint32_t)(count + count / 2 + 1);
	struct user_row *slots = must_alloc(slot_count, sizeof(*slots));

	for (uint32_t i = 0; i < slot_count; i++)
		slots[i] = (struct user_row){
			.uid = ROW_NONE, .default_account = ROW_NONE, .other_default = ROW_NONE};
	for (size_t i = 0; i < count; i++) {
		uint32_t slot = snapshot_home_slot(users[i].uid, slot_count);

		while (slots[slot].uid != ROW_NONE)
			slot = (slot + 1) % slot_count;
		slots[slot] = users[i];
	}
	packer_add(b->packer, TABLE_USERS, slots, slot_count);
	free(slots);
}

static void add_users(struct builder *b)
{
	size_t member_count = 0, count = 0;
	struct member *members = list_members(b->site, &member_count);
	struct user_row *users = NULL;

	for (size_t first = 0, end; first < member_count; first = end) {
		for (end = first + 1; end < member_count; end++)
			if (members[end].assoc->uid != members[first].assoc->uid)
				break;

		const struct user_row user = make_user(b, &members[first], end - first);

		*ARRAY_ADD(users, count) = user;
	}
	add_user_table(b, users, count);
	free(users);
	free(members);
}

static bool has_exceptions(const struct site *site)
{
	for (size_t i = 0; i < site->qos_count; i++)
		if (site->qos[i].original)
			return true;
	return false;
}

static uint32_t flags_of(const struct site *site, const struct view *view)
{
	const struct site_config *config = &site->config;
	const struct settings *settings = &view->settings;
	const struct {
		bool holds;
		enum snapshot_flag flag;
	} facts[] = {
		{settings->mode == MODE_SHADOW, SNAPSHOT_SHADOW},
		{settings->mode == MODE_OFF, SNAPSHOT_OFF},
		{view->group_count || settings->fallback_account.text, SNAPSHOT_ENROLLS},
		{settings->account_choice == ACCOUNT_CHOICE_UNIQUE, SNAPSHOT_UNIQUE_CHOICE},
		{settings->account_choice == ACCOUNT_CHOICE_LISTED, SNAPSHOT_LISTED_CHOICE},
		{site->has_siblings, SNAPSHOT_HAS_SIBLINGS},
		{site_lacks_uids(site), SNAPSHOT_LACKS_UIDS},
		{config->uses_client_ids && site_lacks_uids(site), SNAPSHOT_CLIENT_IDS},
		{config->lacks_directory, SNAPSHOT_LACKS_DIRECTORY},
		{has_exceptions(site), SNAPSHOT_HAS_EXCEPTIONS},
		{site_new_qos_resets_time(config), SNAPSHOT_NEW_QOS_RESETS_TIME},
		{site->balances != NULL, SNAPSHOT_LIMITS_TIME},
		{settings->notify, SNAPSHOT_NOTIFY},
		{settings->oversize == OVERSIZE_PEND, SNAPSHOT_OVERSIZE_PENDS},
		{config->enforces_associations, SNAPSHOT_ENFORCES_ASSOCS},
		{config->enforces_limits, SNAPSHOT_ENFORCES_LIMITS},
		{config->enforces_qos, SNAPSHOT_ENFORCES_QOS},
		{config->needs_all_partitions, SNAPSHOT_NEEDS_ALL_PARTITIONS},
		{config->allocates_whole_nodes, SNAPSHOT_WHOLE_NODES},
		{config->allocates_cores, SNAPSHOT_WHOLE_CORES},
		{config->allocates_memory, SNAPSHOT_ALLOCATES_MEMORY},
		{access_root_is_exempt(site), SNAPSHOT_ROOT_IS_EXEMPT},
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
	struct totals *totals = totals_create(view, site, site, totals_hook_acts(view, site));
	struct builder b = {
		.site = site,
		.view = view,
		.has_blocks = blocked_any(view),
		.packer = packer_create(),
		.limits = totals->limits,
		.latest = must_alloc(site->account_count, sizeof(struct latest)),
	};
	struct snapshot_settings settings = {
		.flags = flags_of(site, view),
		.min_uid = view->settings.min_uid,
		.enroll_timeout = view->settings.enroll_timeout,
	};

	settings.cluster = packer_add_text(b.packer, site->cluster);
	settings.contact = packer_add_text(b.packer, view->settings.contact.text);
	b.caps = (struct caps_packer){b.packer, totals, .is_applied = progress == POLICY_APPLIED};
	b.exception_qos = exceptions_pack(b.packer, totals);
	layout_pack(&b.caps, &b.exception_qos, &settings);
	add_users(&b);
	settings.flags |= b.caps.flags;
	packed_exceptions_clear(&b.exception_qos);
	map_clear(&b.profiles, NULL);
	free(b.latest);
	totals_destroy(totals);
	return packer_finish(b.packer, &settings);
}
