#include "plugins/decide/qos_choice.h"

#include <string.h>

#include "plugins/decide/pool_choice.h"
#include "plugins/decide/wording.h"

#define POOL_ANY (ROW_NONE - 1)

/* The associations that a job may turn out to have. ROW_NONE stands for any. */
struct candidates {
	const struct placement *place;
	uint32_t account, partition;
	uint32_t pool; /* that of the job; ROW_NONE for none, or POOL_ANY */
};

static const struct profile_row *profile_of(const struct snapshot *snap,
                                            const struct assoc_row *assoc)
{
	return snapshot_row(snap, TABLE_PROFILES, assoc->profile);
}

uint32_t qos_for_assoc(const struct snapshot *snap, const struct assoc_row *assoc, uint32_t qos,
                       uint32_t pool)
{
	const struct rows copies = profile_of(snap, assoc)->cap_qos;
	uint32_t found = qos;

	for (uint32_t i = 0; i < copies.count; i++) {
		const struct cap_qos_row *row = snapshot_row(snap, TABLE_CAP_QOS, copies.first + i);

		if (row->original == qos && row->pool == pool)
			return row->copy;
		if (row->original == qos && row->pool == ROW_NONE)
			found = row->copy;
	}
	return found;
}

/* Once for each name, so that no repeating fills the buffer. */
static void append_name(char *list, struct span name)
{
	const size_t length = strlen(list);
	const char *rest = list;

	for (struct span item; text_next_item(&rest, &item);)
		if (item.length == name.length && memcmp(item.start, name.start, name.length) == 0)
			return;
	if (length + name.length + 2 > QOS_LIST_SIZE)
		return;
	if (length)
		list[length] = ',';
	*(char *)mempcpy(list + length + (length > 0), name.start, name.length) = '\0';
}

/* Writes the QOS for a job of assoc, which may be NULL, into a buffer of QOS_LIST_SIZE. names is
 * the job's list, or NULL for the default. False if that needs no change. */
static bool qos_choose(const struct snapshot *snap, const struct assoc_row *assoc, uint32_t pool,
                       const char *names, char *chosen)
{
	const uint32_t usual = assoc && !names ? profile_of(snap, assoc)->default_qos : ROW_NONE;
	bool changes = false;

	chosen[0] = '\0';
	if (usual != ROW_NONE) {
		const uint32_t qos =
			qos_for_assoc(snap, assoc, snapshot_original_qos(snap, usual), pool);

		append_name(chosen, span_of(snapshot_name(snap, TABLE_QOS, qos)));
		return qos != usual;
	}
	for (struct span name; text_next_item(&names, &name);) {
		const uint32_t named = snapshot_find(snap, TABLE_QOS, name);
		uint32_t qos = snapshot_original_qos(snap, named);

		if (assoc && qos != ROW_NONE)
			qos = qos_for_assoc(snap, assoc, qos, pool);
		append_name(chosen,
		            qos == ROW_NONE ? name : span_of(snapshot_name(snap, TABLE_QOS, qos)));
		changes |= qos != named;
	}
	return changes;
}

/* NULL at the end. *cursor starts at 0. */
static const struct assoc_row *next_candidate(const struct candidates *candidates, uint32_t *cursor)
{
	const struct placement *place = candidates->place;

	while (place->user && *cursor < place->user->assocs.count) {
		const struct assoc_row *assoc =
			snapshot_user_assoc(place->snap, place->user, (*cursor)++);

		if ((candidates->account == ROW_NONE || assoc->account == candidates->account) &&
		    (candidates->partition == ROW_NONE ||
		     assoc == choice_find_assoc(place, assoc->account, candidates->partition)))
			return assoc;
	}
	return NULL;
}

/* Slurm refuses the request under any other association, so those need not agree. */
static bool holds_all(const struct snapshot *snap, const struct assoc_row *assoc, const char *names)
{
	for (struct span name; text_next_item(&names, &name);) {
		const uint32_t qos =
			snapshot_original_qos(snap, snapshot_find(snap, TABLE_QOS, name));

		if (qos != ROW_NONE && snapshot_has(snap, SNAPSHOT_ENFORCES_QOS) &&
		    !snapshot_bit(snap, profile_of(snap, assoc)->qos_bits, qos))
			return false;
	}
	return true;
}

/* False if the candidates need different QOS. Leaves chosen empty if none needs a change. */
static bool choose_for_all(const struct candidates *candidates, const char *names, char *chosen)
{
	const struct snapshot *snap = candidates->place->snap;
	const struct assoc_row *assoc;
	char other[QOS_LIST_SIZE];
	bool is_first = true, agree = true, changes = false;

	for (uint32_t cursor = 0; (assoc = next_candidate(candidates, &cursor));) {
		if (!holds_all(snap, assoc, names))
			continue;

		const struct rows copies = profile_of(snap, assoc)->cap_qos;
		const bool is_any = candidates->pool == POOL_ANY;

		changes |= qos_choose(snap, assoc, is_any ? ROW_NONE : candidates->pool, names,
		                      is_first ? chosen : other);
		agree &= is_first || strcmp(chosen, other) == 0;
		is_first = false;
		for (uint32_t i = 0; is_any && i < copies.count; i++) {
			const struct cap_qos_row *row =
				snapshot_row(snap, TABLE_CAP_QOS, copies.first + i);

			changes |= qos_choose(snap, assoc, row->pool, names, other);
			agree &= strcmp(chosen, other) == 0;
		}
	}
	if (is_first)
		changes = qos_choose(snap, NULL, ROW_NONE, names, chosen);
	if (!changes || !agree)
		chosen[0] = '\0';
	return agree || !changes;
}

/* assoc may be NULL. */
static void choose_pool(struct candidates *candidates, const struct assoc_row *assoc,
                        const struct job_request *request, struct verdict *verdict)
{
	const struct placement *place = candidates->place;
	uint32_t cursor = 0;

	candidates->pool = ROW_NONE;
	if (!place->user || !(place->user->flags & USER_HAS_POOL_QOS))
		return;
	assoc = assoc ? assoc : next_candidate(candidates, &cursor);
	if (assoc)
		candidates->pool = pool_choose(place, assoc, request, verdict->kept_partitions);
}

void qos_choose_submitted(const struct placement *place, const struct job_request *request,
                          const struct assoc_row *assoc, struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;
	const struct user_row *user = place->user;
	const char *account = verdict->account ? verdict->account : request->account;
	struct candidates candidates = {place, ROW_NONE, ROW_NONE, POOL_ANY};

	if (!snapshot_has(snap, SNAPSHOT_HAS_CAP_QOS))
		return;
	if (!assoc && account)
		candidates.account = snapshot_find(snap, TABLE_ACCOUNTS, span_of(account));
	else if (user && user->other_default == ROW_NONE)
		candidates.account = user->default_account;
	/* Slurm goes by the first partition, so a later one that is unknown here does not matter.
	 */
	if (place->partition_count)
		candidates.partition = place->partitions[0];
	choose_pool(&candidates, assoc, request, verdict);
	if (!assoc && (!account || candidates.account != ROW_NONE))
		choose_for_all(&candidates, request->qos, verdict->qos);
	else if (!qos_choose(snap, assoc, candidates.pool, request->qos, verdict->qos))
		verdict->qos[0] = '\0';
}

/* The name of the one QOS that the user has under all associations, or NULL. */
static const char *only_qos(const struct placement *place)
{
	const struct snapshot *snap = place->snap;
	uint32_t only = ROW_NONE;

	for (uint32_t qos = 0; qos < snapshot_count(snap, TABLE_QOS); qos++) {
		for (uint32_t i = 0; i < place->user->assocs.count && only != qos; i++) {
			const struct assoc_row *assoc = snapshot_user_assoc(snap, place->user, i);

			if (snapshot_original_qos(snap, qos) != qos ||
			    (snapshot_has(snap, SNAPSHOT_ENFORCES_QOS) &&
			     !snapshot_bit(snap, profile_of(snap, assoc)->qos_bits, qos)))
				continue;
			if (only != ROW_NONE)
				return NULL;
			only = qos;
		}
	}
	return only == ROW_NONE ? NULL : snapshot_name(snap, TABLE_QOS, only);
}

static bool has_bound_assoc(const struct placement *place)
{
	for (uint32_t i = 0; i < place->user->assocs.count; i++)
		if (snapshot_user_assoc(place->snap, place->user, i)->partition != ROW_NONE)
			return true;
	return false;
}

/* The job keeps a QOS that is unknown here, unless the user has only one. */
static bool choose_for_moved_job(const struct candidates *candidates, char *chosen)
{
	const char *only = only_qos(candidates->place);

	if (!only || !choose_for_all(candidates, only, chosen))
		return false;
	if (!chosen[0])
		text_copy(chosen, QOS_LIST_SIZE, only);
	return true;
}

static bool names_cap_qos(const struct snapshot *snap, const char *names)
{
	for (struct span name; text_next_item(&names, &name);) {
		const uint32_t qos = snapshot_find(snap, TABLE_QOS, name);

		if (snapshot_original_qos(snap, qos) != qos)
			return true;
	}
	return false;
}

bool qos_choose_updated(const struct placement *place, const struct job_request *request,
                        struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;
	struct candidates candidates = {place, ROW_NONE, ROW_NONE, POOL_ANY};

	/* The agent, too, moves jobs by naming their cap QOS. */
	if (!snapshot_has(snap, SNAPSHOT_HAS_CAP_QOS) ||
	    (request->is_by_admin && names_cap_qos(snap, request->qos)))
		return true;
	if (request->account)
		candidates.account = snapshot_find(snap, TABLE_ACCOUNTS, span_of(request->account));
	if (request->partitions && place->partition_count)
		candidates.partition = place->partitions[0];

	const bool has_pool_qos = place->user && place->user->flags & USER_HAS_POOL_QOS;

	if (request->sets_partition && place->partition_count)
		choose_pool(&candidates, NULL, request, verdict);
	if (request->sets_qos) {
		if (choose_for_all(&candidates, request->qos, verdict->qos) || request->is_by_admin)
			return true;
	} else if (!place->user || !(place->user->flags & USER_HAS_UNLIKE_CAP_QOS) ||
	           !(request->sets_account ||
	             (request->sets_partition && (has_pool_qos || has_bound_assoc(place)))) ||
	           choose_for_moved_job(&candidates, verdict->qos) ||
	           (has_pool_qos && request->is_by_admin && !request->sets_partition)) {
		return true;
	}
	verdict->action = ACTION_REFUSE_QOS;
	SAY(verdict->message,
	    "the QOS that counts this job towards the cap depends on its "
	    "association%s. Name Account=, Partition= and QOS= together.",
	    has_pool_qos ? " and partition" : "");
	return false;
}
