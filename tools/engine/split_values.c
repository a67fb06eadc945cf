/* A split steers only what steward wrote. A value that was set by hand stands outside it: it is
 * neither changed nor counted. */
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/plan/advice.h"
#include "common/plan/ownership.h"
#include "tools/engine/split_parts.h"

enum { REPEAT_MS = 1000 };

/* A QOS can cancel either of these, so an association is closed with both. */
static const enum field gates[] = {FIELD_GRP_JOBS, FIELD_MAX_JOBS};

static const struct split_entry *entry_of(const struct patron *patron, const struct round *round,
                                          const struct seat *seat, enum field field,
                                          uint32_t tres_id)
{
	size_t count;
	const struct split_entry *entries = split_entries_of(&round->entries, patron->name, &count);

	for (size_t i = 0; i < count; i++)
		if (entries[i].assoc_id == seat->row->id && entries[i].field == field &&
		    entries[i].tres_id == tres_id)
			return &entries[i];
	return NULL;
}

static const struct seat *seat_of(const struct patron *patron, const struct split_entry *entry)
{
	for (size_t i = 0; i < patron->seat_count; i++)
		if (patron->seats[i].row && patron->seats[i].row->id == entry->assoc_id)
			return &patron->seats[i];
	return NULL;
}

/* A row that was just added by hand does not have the policy's caps yet. It must not pass for one
 * without a cap, which would end the user's split. */
static void foresee_caps(struct round *round, struct site_assoc *row)
{
	if (!round->limits)
		round->limits =
			limits_create(round->writer->view, round->writer->cluster, round->site);

	const struct user_limits *limits = limits_for(round->limits, row->user, row->account, NULL);

	for (size_t i = 0; i < limits->cap_count; i++) {
		const struct cap *cap = &limits->caps[i];

		if (tres_set_get(row->grp_tres, cap->tres_id) == AMOUNT_UNSET)
			value_put_assoc(round->site, row,
			                &(struct setting){FIELD_GRP_TRES, cap->tres_id,
			                                  cap->limit.amount, NULL});
	}
}

bool values_can_overreach(const struct patron *patron, struct round *round)
{
	struct site *site = round->site;
	size_t count;
	const struct site_assoc *rows = site_user_assocs(site, patron->name, &count);
	bool are_alike = true;

	for (size_t i = 1; i < count; i++)
		are_alike &= rows[i].grp_tres == rows[0].grp_tres;
	for (size_t i = 0; !are_alike && i < count; i++)
		foresee_caps(round, &site->assocs[&rows[i] - site->assocs]);
	return overreach_is_possible(round->writer->cluster, site, patron->name);
}

static bool is_ours(const struct patron *patron, const struct round *round, const struct seat *seat,
                    uint32_t tres_id)
{
	const struct holder holder = {.assoc = seat->row};
	const struct setting value = value_read(holder, FIELD_GRP_TRES, tres_id);

	return entry_of(patron, round, seat, FIELD_GRP_TRES, tres_id) ||
	       ownership_covers(round->writer->owned, holder, &value);
}

/* The largest of steward's values; AMOUNT_UNSET if there is none, or some row has no cap. */
static uint64_t total_of(const struct patron *patron, const struct round *round, uint32_t tres_id)
{
	uint64_t total = AMOUNT_UNSET;

	for (size_t i = 0; i < patron->seat_count; i++) {
		const struct seat *seat = &patron->seats[i];
		const uint64_t full = seat->row ? tres_set_get(seat->whole->grp_tres, tres_id) : 0;

		if (full == AMOUNT_UNSET)
			return AMOUNT_UNSET;
		if (seat->row && is_ours(patron, round, seat, tres_id))
			total = total == AMOUNT_UNSET ? full : MAX(total, full);
	}
	return total;
}

static void choose_tres(struct patron *patron, const struct round *round)
{
	const struct tres_table *tres = &round->site->tres;
	size_t count = 0;

	for (size_t i = 0; patron->is_divided && i < tres->count && count < SPLIT_MAX_TRES; i++) {
		const uint32_t id = tres->items[i].id;
		const uint64_t total = total_of(patron, round, id);

		if (total == AMOUNT_UNSET)
			continue;
		patron->queue_is_stale |= count >= patron->tres_count ||
		                          patron->tres_ids[count] != id ||
		                          patron->cap.of[count] != total;
		patron->tres_ids[count] = id;
		patron->cap.of[count++] = total;
	}
	patron->tres_count = count;
}

static bool has_closed_gate(const struct patron *patron, const struct round *round,
                            const struct seat *seat)
{
	for (size_t i = 0; i < COUNT_OF(gates); i++) {
		const struct split_entry *gate = entry_of(patron, round, seat, gates[i], 0);

		if (gate && gate->intended != gate->full)
			return true;
	}
	return false;
}

static void read_member(const struct patron *patron, const struct round *round, struct seat *seat)
{
	struct member *member = &seat->member;

	member->full = member->in_use = (struct amounts){0};
	member->now = (struct gate){0};
	seat->outside = 0;
	for (size_t t = 0; t < patron->tres_count; t++) {
		const uint32_t id = patron->tres_ids[t];
		const uint64_t in_use = tres_set_get(seat->row->in_use, id);

		if (!is_ours(patron, round, seat, id)) {
			seat->outside |= 1U << t;
			continue;
		}
		member->full.of[t] = tres_set_get(seat->whole->grp_tres, id);
		member->now.share.of[t] = tres_set_get(seat->row->grp_tres, id);
		member->in_use.of[t] = in_use == AMOUNT_UNSET ? 0 : in_use;
	}
	member->now.is_closed = seat->is_left_open || has_closed_gate(patron, round, seat);
	member->wants_window = round->now < seat->window_until;
	member->next = member->now;
}

void values_read(struct patron *patron, struct round *round)
{
	choose_tres(patron, round);
	for (size_t i = 0; i < patron->seat_count; i++)
		if (patron->seats[i].row)
			read_member(patron, round, &patron->seats[i]);
}

static void steer(struct round *round, enum steer_kind kind, const struct split_entry *value)
{
	*ARRAY_ADD(round->steers.items, round->steers.count) = (struct steer){kind, *value};
}

static bool is_in_force(const struct seat *seat, const struct split_entry *entry)
{
	const struct setting value =
		value_read((struct holder){.assoc = seat->row}, entry->field, entry->tres_id);

	/* slurmctld shows what a cleared row inherits. GrpJobs is cleared by the same write. */
	return value.number == entry->intended ||
	       (entry->intended == AMOUNT_UNSET && field_is_inherited(entry->field));
}

/* The entry's place among the TRES that are divided on its row; SIZE_MAX if it has none. */
static size_t place_of(const struct patron *patron, const struct seat *seat,
                       const struct split_entry *entry)
{
	for (size_t t = 0; seat->is_member && t < patron->tres_count; t++)
		if (entry->field == FIELD_GRP_TRES && entry->tres_id == patron->tres_ids[t])
			return t;
	return SIZE_MAX;
}

static bool all_in_force(const struct patron *patron, const struct split_entry *entries,
                         size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct seat *seat = seat_of(patron, &entries[i]);

		if (seat && !is_in_force(seat, &entries[i]))
			return false;
	}
	return true;
}

/* False if the record stays as it is. */
static bool note_arrival(struct patron *patron, struct round *round,
                         const struct split_entry *entry)
{
	const struct seat *seat = seat_of(patron, entry);
	const bool is_over = !seat || (entry->intended == entry->full &&
	                               place_of(patron, seat, entry) == SIZE_MAX);

	if (!is_over && entry->before == entry->intended)
		return false;
	/* Without its row in slurmctld, only the database can tell whether a value is gone. */
	steer(round,
	      !seat && entry->intended != entry->full ? STEER_BACK
	      : is_over                               ? STEER_FORGET
	                                              : STEER_SETTLE,
	      entry);
	patron->wakes_scheduler |= entry->intended > entry->before;
	return true;
}

bool values_settle(struct patron *patron, struct round *round)
{
	size_t count;
	const struct split_entry *entries = split_entries_of(&round->entries, patron->name, &count);
	bool was_settled = patron->is_settled;

	patron->is_settled = all_in_force(patron, entries, count);
	if (!patron->is_settled) {
		const bool is_overdue = round->now - patron->written_at >= REPEAT_MS;

		for (size_t i = 0; is_overdue && i < count; i++)
			steer(round, STEER_AGAIN, &entries[i]);
		patron->repeats += is_overdue;
		patron->written_at = is_overdue ? round->now : patron->written_at;
		round->is_urgent |= round->now - patron->written_at < REPEAT_MS / 2;
		return false;
	}
	patron->repeats = 0;
	for (size_t i = 0; i < count; i++)
		was_settled &= !note_arrival(patron, round, &entries[i]);
	round->needs_barrier |= !was_settled;
	round->is_urgent |= !was_settled;
	return was_settled;
}

static bool is_to_be_closed(const struct seat *seat)
{
	return seat->is_member && seat->member.next.is_closed && !seat->is_left_open;
}

static void steer_member(const struct patron *patron, struct round *round, const struct seat *seat)
{
	const struct member *member = &seat->member;
	struct split_entry value = {patron->name, seat->row->id, .field = FIELD_GRP_TRES};

	/* A value that stays is recorded too, so that a change of policy goes through the split. */
	for (size_t t = 0; t < patron->tres_count; t++) {
		value.tres_id = patron->tres_ids[t];
		value.before = member->now.share.of[t];
		value.intended = member->next.share.of[t];
		if (!(seat->outside & 1U << t) &&
		    (value.before != value.intended ||
		     !entry_of(patron, round, seat, value.field, value.tres_id)))
			steer(round, STEER_TO, &value);
	}
	for (size_t i = 0; i < sizeof(gates) / sizeof(*gates); i++)
		if (is_to_be_closed(seat) && !has_closed_gate(patron, round, seat))
			steer(round, STEER_TO,
			      &(struct split_entry){patron->name, seat->row->id,
			                            .field = gates[i]});
}

static void steer_seat(struct patron *patron, struct round *round, struct seat *seat)
{
	size_t count;
	const struct split_entry *entries = split_entries_of(&round->entries, patron->name, &count);

	seat->is_left_open =
		seat->is_member && seat->member.next.is_closed && round->now < seat->open_until;
	if (seat->is_member)
		steer_member(patron, round, seat);
	for (size_t i = 0; i < count; i++) {
		const struct split_entry *entry = &entries[i];
		const bool stays = entry->field == FIELD_GRP_TRES
		                           ? place_of(patron, seat, entry) != SIZE_MAX
		                           : is_to_be_closed(seat);

		if (entry->assoc_id == seat->row->id && !stays)
			steer(round, STEER_BACK, entry);
	}
}

void values_steer(struct patron *patron, struct round *round)
{
	const size_t first = round->steers.count;
	int64_t rows = 0;

	for (size_t i = 0; i < patron->seat_count; i++) {
		const size_t before = round->steers.count;

		if (patron->seats[i].row)
			steer_seat(patron, round, &patron->seats[i]);
		rows += round->steers.count > before;
	}
	if (rows > round->rows_allowed) {
		round->steers.count = first;
	} else if (rows) {
		round->rows_allowed -= rows;
		round->is_urgent = true;
		patron->is_settled = false;
		patron->written_at = round->now;
	}
}

static void note_lack(struct seat *seat, const struct site *site, uint32_t tres_id, uint64_t share)
{
	const struct tres_kind *kind = tres_by_id(&site->tres, tres_id);

	if (share >= tres_set_get(seat->whole->grp_tres, tres_id))
		return;
	if (tres_id == TRES_ID_CPU)
		seat->cpus = (uint32_t)MIN(seat->cpus, share);
	else if (kind && strncmp(kind->name, "gres/", strlen("gres/")) == 0)
		seat->lacks |= SEAT_LACKS_GRES;
	else
		seat->lacks |= SEAT_LACKS_OTHER;
}

/* By the least that is in force, is on its way, or is about to be written. */
void values_note_lack(const struct patron *patron, const struct round *round, struct seat *seat)
{
	size_t count;
	const struct split_entry *entries = split_entries_of(&round->entries, patron->name, &count);

	seat->cpus = UINT32_MAX;
	seat->lacks = is_to_be_closed(seat) ? SEAT_CLOSED : 0;
	for (size_t i = 0; seat->row && i < count; i++) {
		if (entries[i].assoc_id != seat->row->id)
			continue;
		if (entries[i].field != FIELD_GRP_TRES)
			seat->lacks |= SEAT_CLOSED;
		else
			note_lack(seat, round->site, entries[i].tres_id,
			          MIN(entries[i].intended,
			              tres_set_get(seat->row->grp_tres, entries[i].tres_id)));
	}
	for (size_t t = 0; seat->row && seat->is_member && t < patron->tres_count; t++)
		if (!(seat->outside & 1U << t))
			note_lack(seat, round->site, patron->tres_ids[t],
			          seat->member.next.share.of[t]);
}
