#include "plugins/decide/choice.h"

#include <string.h>

#include "plugins/decide/verdict.h"

static bool add_partition(struct placement *place, uint32_t index)
{
	if (index == ROW_NONE || place->partition_count == MAX_JOB_PARTITIONS)
		return false;

	const struct partition_row *partition = snapshot_row(place->snap, TABLE_PARTITIONS, index);

	/* Slurm drops a closed partition that has no Alternate from the list. */
	if (partition->successor != ROW_NONE)
		place->partitions[place->partition_count++] = partition->successor;
	return true;
}

static bool resolve_partitions(struct placement *place, const char *names)
{
	const struct snapshot *snap = place->snap;
	uint32_t implied = snap->settings.default_partition;

	/* A list of reservations implies no partition. */
	if (place->reservation_count == 1) {
		const struct reservation_row *reservation =
			snapshot_row(snap, TABLE_RESERVATIONS, place->reservations[0]);

		if (reservation->partition != ROW_NONE)
			implied = reservation->partition;
	}
	if (!names && !add_partition(place, implied))
		return false;
	for (struct span name; text_next_item(&names, &name);)
		if (!add_partition(place, snapshot_find(snap, TABLE_PARTITIONS, name)))
			return false;
	return place->partition_count > 0;
}

static bool resolve_list(const struct snapshot *snap, enum snapshot_table table, const char *names,
                         uint32_t *rows, uint32_t room, uint32_t *count)
{
	for (struct span name; text_next_item(&names, &name);) {
		const uint32_t row = snapshot_find(snap, table, name);

		if (row == ROW_NONE || *count == room)
			return false;
		rows[(*count)++] = table == TABLE_QOS ? snapshot_original_qos(snap, row) : row;
	}
	return true;
}

bool placement_resolve(struct placement *place, const struct snapshot *snap,
                       const struct job_request *request)
{
	place->snap = snap;
	place->partition_count = place->qos_count = place->reservation_count = 0;

	/* Each is tried, since the partition gives the association even if the rest is unknown. */
	bool resolved =
		resolve_list(snap, TABLE_RESERVATIONS, request->reservation, place->reservations,
	                     MAX_JOB_RESERVATIONS, &place->reservation_count);

	resolved &=
		(resolved || request->partitions) && resolve_partitions(place, request->partitions);
	resolved &= resolve_list(snap, TABLE_QOS, request->qos, place->qos, MAX_JOB_QOS,
	                         &place->qos_count);

	place->takes_default_qos = resolved;
	place->user = snapshot_find_user(snap, request->uid);
	return resolved;
}

const struct partition_row *placement_partition(const struct placement *place, uint32_t index)
{
	return snapshot_row(place->snap, TABLE_PARTITIONS, place->partitions[index]);
}

/* A default must not cost the job a partition or a reservation that it asked for. */
static bool runs_everywhere_with(const struct placement *place, uint32_t qos)
{
	const struct snapshot *snap = place->snap;
	const struct qos_row *row = snapshot_row(snap, TABLE_QOS, qos);
	bool runs = !row->for_partitions_only && row->original == ROW_NONE &&
	            (!row->needs_reservation || place->reservation_count);

	for (uint32_t i = 0; i < place->partition_count; i++)
		runs &= snapshot_bit(snap, placement_partition(place, i)->qos_bits, qos);
	for (uint32_t i = 0; i < place->reservation_count; i++) {
		const struct reservation_row *reservation =
			snapshot_row(snap, TABLE_RESERVATIONS, place->reservations[i]);

		runs &= snapshot_bit(snap, reservation->qos_bits, qos);
	}
	return runs;
}

const uint32_t *placement_default_qos(const struct placement *place, const struct assoc_row *assoc,
                                      uint32_t *index)
{
	const struct snapshot *snap = place->snap;
	const struct profile_row *profile = snapshot_profile(snap, assoc);

	if (!place->takes_default_qos || place->qos_count)
		return NULL;
	for (*index = 0; *index < place->partition_count; ++*index) {
		const struct rows list = placement_partition(place, *index)->default_qos;

		for (uint32_t i = 0; i < list.count; i++) {
			const uint32_t *qos = snapshot_row(snap, TABLE_WORDS, list.first + i);

			if (*qos < snapshot_count(snap, TABLE_QOS) &&
			    snapshot_bit(snap, profile->qos_bits, *qos) &&
			    runs_everywhere_with(place, *qos))
				return qos;
		}
	}
	return NULL;
}

const uint32_t *placement_qos(const struct placement *place, const struct assoc_row *assoc,
                              uint32_t *count)
{
	const struct profile_row *profile = snapshot_profile(place->snap, assoc);
	uint32_t index;
	const uint32_t *of_partition = placement_default_qos(place, assoc, &index);

	if (place->qos_count) {
		*count = place->qos_count;
		return place->qos;
	}
	*count = of_partition || profile->default_qos != ROW_NONE;
	return of_partition ? of_partition : &profile->default_qos;
}

/* The index of the user's first association in this account or a later one. */
static uint32_t first_assoc_in(const struct placement *place, uint32_t account)
{
	uint32_t low = 0, high = place->user->assocs.count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (snapshot_user_assoc(place->snap, place->user, middle)->account < account)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* As Slurm looks it up: the association bound to the partition, else the one with no partition. */
static const struct assoc_row *find_assoc(const struct placement *place, uint32_t account,
                                          uint32_t partition, bool *is_member)
{
	const struct assoc_row *plain = NULL;

	for (uint32_t i = first_assoc_in(place, account); i < place->user->assocs.count; i++) {
		const struct assoc_row *assoc = snapshot_user_assoc(place->snap, place->user, i);

		if (assoc->account != account)
			break;
		*is_member = true;
		if (assoc->partition == partition)
			return assoc;
		if (assoc->partition == ROW_NONE)
			plain = assoc;
	}
	return plain;
}

const struct assoc_row *choice_find_assoc(const struct placement *place, uint32_t account,
                                          uint32_t partition)
{
	bool is_member;

	return find_assoc(place, account, partition, &is_member);
}

static enum access membership_access(const struct placement *place, uint32_t account,
                                     const struct assoc_row **found)
{
	bool is_member = false;

	*found = find_assoc(place, account, place->partitions[0], &is_member);
	if (!*found)
		return is_member ? ACCESS_BOUND_ELSEWHERE : ACCESS_NOT_A_MEMBER;
	for (uint32_t i = 1; i < place->partition_count; i++) {
		const struct assoc_row *other =
			find_assoc(place, account, place->partitions[i], &is_member);

		if (other != *found)
			return other ? ACCESS_SPLIT_BY_PARTITIONS : ACCESS_BOUND_ELSEWHERE;
	}
	return ACCESS_FULL;
}

static enum access qos_access(const struct placement *place, const struct assoc_row *assoc)
{
	const struct profile_row *profile = snapshot_profile(place->snap, assoc);
	uint32_t count;
	const uint32_t *qos = placement_qos(place, assoc, &count);
	const bool enforced = snapshot_has(place->snap, SNAPSHOT_ENFORCES_QOS);

	for (uint32_t i = 0; i < count; i++) {
		const struct qos_row *row = snapshot_row(place->snap, TABLE_QOS, qos[i]);

		if (row->for_partitions_only ||
		    (enforced && !snapshot_bit(place->snap, profile->qos_bits, qos[i])))
			return ACCESS_QOS_NOT_HELD;
		if (row->needs_reservation && !place->reservation_count)
			return ACCESS_QOS_NEEDS_RESERVATION;
	}
	return count > 0 || !enforced ? ACCESS_FULL : ACCESS_QOS_NOT_HELD;
}

static bool has_any_qos(const struct placement *place, const struct assoc_row *assoc,
                        struct rows qos_bits)
{
	uint32_t count;
	const uint32_t *qos = placement_qos(place, assoc, &count);

	for (uint32_t i = 0; i < count; i++)
		if (snapshot_bit(place->snap, qos_bits, qos[i]))
			return true;
	return !count;
}

/* Slurm wants the account in all of them when the job comes, and the QOS in one when it starts. */
static bool reservations_let_in(const struct placement *place, const struct assoc_row *assoc)
{
	bool can_start = !place->reservation_count;

	if (place->user->uid == 0 && snapshot_has(place->snap, SNAPSHOT_ROOT_IS_EXEMPT))
		return true;
	for (uint32_t i = 0; i < place->reservation_count; i++) {
		const struct reservation_row *reservation =
			snapshot_row(place->snap, TABLE_RESERVATIONS, place->reservations[i]);

		if (!snapshot_bit(place->snap, reservation->account_bits, assoc->account))
			return false;
		can_start |= has_any_qos(place, assoc, reservation->qos_bits);
	}
	return can_start;
}

static enum access partition_access(const struct placement *place, const struct assoc_row *assoc,
                                    const struct partition_row *partition)
{
	if (!snapshot_bit(place->snap, partition->account_bits, assoc->account))
		return ACCESS_PARTITION_DENIES;
	return has_any_qos(place, assoc, partition->qos_bits) ? ACCESS_FULL : ACCESS_QOS_DENIED;
}

static enum access partitions_access(const struct placement *place, const struct assoc_row *assoc)
{
	enum access fault = ACCESS_FULL;
	bool some_let_in = false;

	for (uint32_t i = 0; i < place->partition_count; i++) {
		const enum access access =
			partition_access(place, assoc, placement_partition(place, i));

		if (access == ACCESS_FULL)
			some_let_in = true;
		else
			fault = access;
	}
	if (fault != ACCESS_FULL && some_let_in &&
	    !snapshot_has(place->snap, SNAPSHOT_NEEDS_ALL_PARTITIONS))
		return ACCESS_PARTIAL;
	return fault;
}

enum access choice_access(const struct placement *place, uint32_t account,
                          const struct assoc_row **assoc)
{
	const struct assoc_row *found;
	const enum access membership = membership_access(place, account, &found);

	if (assoc)
		*assoc = found;
	if (found && found->closure != CLOSURE_NONE)
		return ACCESS_CLOSED;
	if (membership != ACCESS_FULL)
		return membership;

	const enum access by_qos = qos_access(place, found);

	if (by_qos != ACCESS_FULL)
		return by_qos;
	if (!reservations_let_in(place, found))
		return ACCESS_RESERVATION_DENIES;
	return partitions_access(place, found);
}

bool choice_default_works(const struct placement *place)
{
	const struct user_row *user = place->user;

	return access_is_accepted(choice_access(place, user->default_account, NULL)) &&
	       (user->other_default == ROW_NONE ||
	        access_is_accepted(choice_access(place, user->other_default, NULL)));
}

uint32_t choice_next_account(const struct placement *place, uint32_t *cursor)
{
	const struct user_row *user = place->user;

	if (*cursor >= user->assocs.count)
		return ROW_NONE;

	const uint32_t account = snapshot_user_assoc(place->snap, user, *cursor)->account;

	while (*cursor < user->assocs.count &&
	       snapshot_user_assoc(place->snap, user, *cursor)->account == account)
		++*cursor;
	return account;
}

uint32_t choice_expand_item(const struct placement *place, struct span item)
{
	const uint32_t usual = place->user->default_account;

	if (!memchr(item.start, '%', item.length))
		return snapshot_find(place->snap, TABLE_ACCOUNTS, item);

	char name[NEED_SIZE];

	if (usual == ROW_NONE || !text_expand(name, sizeof(name), item, 'a',
	                                      snapshot_name(place->snap, TABLE_ACCOUNTS, usual)))
		return ROW_NONE;
	return snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(name));
}

static const struct choice no_choice = {CHOICE_NONE, ROW_NONE, ACCESS_NOT_A_MEMBER, NULL};

/* A quick test that rules out most accounts before choice_access has to. */
static bool any_partition_lets_in(const struct placement *place, uint32_t account)
{
	for (uint32_t i = 0; i < place->partition_count; i++)
		if (snapshot_bit(place->snap, placement_partition(place, i)->account_bits, account))
			return true;
	return false;
}

/* no_choice if the account has less access than worst: ACCESS_FULL or ACCESS_PARTIAL. */
static inline struct choice try_account(const struct placement *place, enum choice_reason reason,
                                        uint32_t account, enum access worst)
{
	if (!any_partition_lets_in(place, account))
		return no_choice;

	const struct assoc_row *assoc;
	const enum access access = choice_access(place, account, &assoc);

	return access == ACCESS_FULL || access == worst
	               ? (struct choice){reason, account, access, assoc}
	               : no_choice;
}

static struct choice first_valid(const struct placement *place, enum choice_reason reason,
                                 text_ref accounts, enum access worst)
{
	const char *rest = snapshot_text(place->snap, accounts);
	struct choice choice = no_choice;

	for (struct span item; choice.reason == CHOICE_NONE && text_next_item(&rest, &item);)
		choice = try_account(place, reason, choice_expand_item(place, item), worst);
	return choice;
}

/* The user's own DefaultAccount for a partition, or for all of them. */
static text_ref user_line_for(const struct placement *place, const struct partition_row *partition)
{
	const struct snapshot *snap = place->snap;
	text_ref general = 0;

	for (uint32_t i = 0; i < place->user->choices.count; i++) {
		const struct choice_row *line =
			snapshot_row(snap, TABLE_CHOICES, place->user->choices.first + i);
		const struct span name = span_of(snapshot_text(snap, line->partition));

		if (!name.length)
			general = line->accounts;
		else if (span_matches(name, snapshot_text(snap, partition->name)))
			return line->accounts;
	}
	return general;
}

text_ref choice_list(const struct placement *place, enum choice_reason reason, uint32_t index)
{
	const struct partition_row *partition = placement_partition(place, index);

	return reason == CHOICE_USER_LINE ? user_line_for(place, partition)
	                                  : partition->default_accounts;
}

static struct choice pick_by_policy(const struct placement *place, enum access worst)
{
	for (enum choice_reason reason = CHOICE_USER_LINE; reason <= CHOICE_PARTITION_LINE;
	     reason++) {
		for (uint32_t i = 0; i < place->partition_count; i++) {
			const text_ref accounts = choice_list(place, reason, i);
			const struct choice choice =
				accounts ? first_valid(place, reason, accounts, worst) : no_choice;

			if (choice.reason != CHOICE_NONE)
				return choice;
		}
	}
	return no_choice;
}

static struct choice pick_any(const struct placement *place, enum access worst)
{
	struct choice choice = no_choice;

	for (uint32_t cursor = 0, account;
	     (account = choice_next_account(place, &cursor)) != ROW_NONE;) {
		const struct choice next = try_account(place, CHOICE_ONLY_ONE, account, worst);

		if (next.reason == CHOICE_NONE)
			continue;

		const bool is_first = choice.reason == CHOICE_NONE;

		if (is_first ||
		    (choice.assoc->partition == ROW_NONE && next.assoc->partition != ROW_NONE))
			choice = next;
		if (!is_first)
			choice.reason = CHOICE_FIRST_OF_SEVERAL;
	}
	return choice;
}

static struct choice pick(const struct placement *place, enum access worst)
{
	const struct user_row *user = place->user;
	struct choice choice = pick_by_policy(place, worst);

	if (choice.reason == CHOICE_NONE)
		choice = try_account(place, CHOICE_SLURM_DEFAULT, user->default_account, worst);
	if (choice.reason == CHOICE_NONE && user->other_default != ROW_NONE)
		choice = try_account(place, CHOICE_SLURM_DEFAULT, user->other_default, worst);
	if (choice.reason == CHOICE_NONE && !snapshot_has(place->snap, SNAPSHOT_LISTED_CHOICE))
		choice = pick_any(place, worst);
	return choice;
}

struct choice choice_make(const struct placement *place)
{
	const struct choice full = pick(place, ACCESS_FULL);

	/* Under AccountChoice=unique, do not refuse a job that the default account can run. */
	if (full.reason == CHOICE_FIRST_OF_SEVERAL &&
	    snapshot_has(place->snap, SNAPSHOT_UNIQUE_CHOICE) && choice_default_works(place))
		return try_account(place, CHOICE_SLURM_DEFAULT, place->user->default_account,
		                   ACCESS_PARTIAL);
	return full.reason != CHOICE_NONE ? full : pick(place, ACCESS_PARTIAL);
}
