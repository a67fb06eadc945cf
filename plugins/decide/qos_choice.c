#include "plugins/decide/qos_choice.h"

#include <string.h>

#include "plugins/decide/exception.h"
#include "plugins/decide/wording.h"

/* The associations that a job may turn out to have. ROW_NONE stands for any. */
struct candidates {
	const struct placement *place;
	uint32_t account, partition;
	bool is_anywhere; /* its partitions are unknown too */
};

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
static bool qos_choose(const struct placement *place, const struct assoc_row *assoc,
                       const char *names, char *chosen)
{
	const struct snapshot *snap = place->snap;
	const uint32_t usual =
		assoc && !names ? snapshot_profile(snap, assoc)->default_qos : ROW_NONE;
	bool changes = false;

	chosen[0] = '\0';
	if (usual != ROW_NONE) {
		const uint32_t qos =
			exception_qos(place, assoc, snapshot_original_qos(snap, usual));

		append_name(chosen, span_of(snapshot_name(snap, TABLE_QOS, qos)));
		return qos != usual;
	}
	for (struct span name; text_next_item(&names, &name);) {
		const uint32_t named = snapshot_find(snap, TABLE_QOS, name);
		uint32_t qos = snapshot_original_qos(snap, named);

		if (assoc && qos != ROW_NONE)
			qos = exception_qos(place, assoc, qos);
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
		    !snapshot_bit(snap, snapshot_profile(snap, assoc)->qos_bits, qos))
			return false;
	}
	return true;
}

/* The QOS of a job, over all the places where it may turn out to be. */
struct agreement {
	char *chosen;
	bool has_any, agrees, changes;
};

static void add_choice(struct agreement *agreement, const struct placement *place,
                       const struct assoc_row *assoc, const char *names)
{
	char other[QOS_LIST_SIZE];

	agreement->changes |=
		qos_choose(place, assoc, names, agreement->has_any ? other : agreement->chosen);
	agreement->agrees &= !agreement->has_any || strcmp(agreement->chosen, other) == 0;
	agreement->has_any = true;
}

static void add_choices_anywhere(struct agreement *agreement, const struct placement *place,
                                 const struct assoc_row *assoc, const char *names)
{
	struct placement alone = *place;

	alone.partition_count = 1;
	for (uint32_t i = 0; i < snapshot_count(place->snap, TABLE_PARTITIONS); i++) {
		const struct partition_row *partition =
			snapshot_row(place->snap, TABLE_PARTITIONS, i);

		alone.partitions[0] = i;
		if (partition->successor == i &&
		    snapshot_bit(place->snap, partition->account_bits, assoc->account) &&
		    choice_find_assoc(place, assoc->account, i) == assoc)
			add_choice(agreement, &alone, assoc, names);
	}
}

/* False if the candidates need different QOS. Leaves chosen empty if none needs a change. */
static bool choose_for_all(const struct candidates *candidates, const char *names, char *chosen)
{
	const struct placement *place = candidates->place;
	struct agreement agreement = {chosen, .agrees = true};
	const struct assoc_row *assoc;

	for (uint32_t cursor = 0; (assoc = next_candidate(candidates, &cursor));) {
		if (!holds_all(place->snap, assoc, names))
			continue;
		if (candidates->is_anywhere &&
		    snapshot_profile(place->snap, assoc)->exception_qos.count)
			add_choices_anywhere(&agreement, place, assoc, names);
		else
			add_choice(&agreement, place, assoc, names);
	}
	if (!agreement.has_any)
		add_choice(&agreement, place, NULL, names);
	if (!agreement.changes || !agreement.agrees)
		chosen[0] = '\0';
	return agreement.agrees || !agreement.changes;
}

static struct placement only_partitions(const struct placement *place, uint64_t bits)
{
	struct placement part = *place;

	part.partition_count = 0;
	for (uint32_t i = 0; i < place->partition_count; i++)
		if (bits >> i & 1)
			part.partitions[part.partition_count++] = place->partitions[i];
	return part;
}

/* Splits the job's list into lists that have no conflict. */
static void say_lists_that_work(char *message, struct placement rest, const struct assoc_row *assoc,
                                uint32_t qos)
{
	for (const char *before = " -p "; rest.partition_count; before = ", or with -p ") {
		const uint64_t barred = exception_match(&rest, assoc, qos).barred;
		const struct placement list = only_partitions(&rest, ~barred);

		for (uint32_t i = 0; i < list.partition_count; i++)
			SAY(message, "%s%s", i ? "," : before,
			    snapshot_name(list.snap, TABLE_PARTITIONS, list.partitions[i]));
		rest = only_partitions(&rest, barred);
	}
}

/* For a job that lists partitions both inside and outside those of a lower line. */
static void judge_list(const struct placement *place, const struct assoc_row *assoc, uint32_t qos,
                       struct verdict *verdict)
{
	const struct exception_match match = exception_match(place, assoc, qos);

	if (!match.row || !match.row->lowers)
		return;

	const struct placement own = only_partitions(place, match.own);

	if (own.partition_count == place->partition_count)
		return;
	verdict->action = match.barred ? ACTION_REFUSE_QOS : ACTION_ADVISE;
	SAY(verdict->message, "you have lower limits of your own on ");
	say_partitions(verdict->message, &own);
	if (!match.barred) {
		SAY(verdict->message,
		    ", and this job counts against them on all of its partitions.");
		return;
	}
	SAY(verdict->message,
	    ", which cannot hold on all of this job's partitions. Submit it with");
	say_lists_that_work(verdict->message, *place, assoc, qos);
	SAY(verdict->message, ".");
}

static void judge_lists(const struct placement *place, const struct assoc_row *assoc,
                        struct verdict *verdict)
{
	uint32_t count = 0;
	const uint32_t *qos =
		assoc && place->partition_count > 1 ? placement_qos(place, assoc, &count) : NULL;

	for (uint32_t i = 0; i < count && verdict->action == ACTION_PASS; i++)
		judge_list(place, assoc, qos[i], verdict);
}

/* Slurm looks the association up by the job's first partition. */
static struct candidates submitted_candidates(const struct placement *place,
                                              const struct job_request *request,
                                              const struct verdict *verdict)
{
	const char *account = verdict->account ? verdict->account : request->account;
	struct candidates candidates = {place, ROW_NONE, ROW_NONE, false};

	if (account)
		candidates.account = snapshot_find(place->snap, TABLE_ACCOUNTS, span_of(account));
	else if (place->user && place->user->other_default == ROW_NONE)
		candidates.account = place->user->default_account;
	if (place->partition_count)
		candidates.partition = place->partitions[0];
	return candidates;
}

/* The name of the QOS that the job gets from its partitions' DefaultQOS, or NULL. assoc may be. */
static const char *default_of_partitions(const struct candidates *candidates,
                                         const struct assoc_row *assoc)
{
	const struct placement *place = candidates->place;
	uint32_t cursor = 0, index;

	if (!assoc && candidates->account != ROW_NONE)
		assoc = next_candidate(candidates, &cursor);

	const uint32_t *qos = assoc ? placement_default_qos(place, assoc, &index) : NULL;

	return qos ? snapshot_name(place->snap, TABLE_QOS, *qos) : NULL;
}

void qos_choose_submitted(const struct placement *place, const struct job_request *request,
                          const struct assoc_row *assoc, struct verdict *verdict)
{
	const struct candidates candidates = assoc ? (struct candidates){.place = place}
	                                           : submitted_candidates(place, request, verdict);
	const char *given = default_of_partitions(&candidates, assoc);
	const char *names = given ? given : request->qos;

	if (snapshot_has(place->snap, SNAPSHOT_HAS_EXCEPTIONS)) {
		if (!assoc && (!request->account || candidates.account != ROW_NONE))
			choose_for_all(&candidates, names, verdict->qos);
		else if (!qos_choose(place, assoc, names, verdict->qos))
			verdict->qos[0] = '\0';
		judge_lists(place, assoc, verdict);
	}
	if (given && !verdict->qos[0])
		text_copy(verdict->qos, QOS_LIST_SIZE, given);
}

bool qos_refuse_paused(const struct placement *place, const struct job_request *request,
                       const struct assoc_row *assoc, struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;
	uint32_t cursor = 0, count = 0;

	if (!snapshot_has(snap, SNAPSHOT_HAS_CANCELLED_PAUSE))
		return false;
	if (!assoc) {
		const struct candidates candidates = submitted_candidates(place, request, verdict);

		assoc = candidates.account == ROW_NONE ? NULL
		                                       : next_candidate(&candidates, &cursor);
	}

	const uint32_t *qos = assoc ? placement_qos(place, assoc, &count) : NULL;

	for (uint32_t i = 0; i < count; i++) {
		const struct qos_row *row = snapshot_row(snap, TABLE_QOS, qos[i]);

		for (uint32_t k = 0; k < place->partition_count; k++) {
			if (!snapshot_bit(snap, row->cancelled_pause_bits, place->partitions[k]))
				continue;
			verdict->action = ACTION_REFUSE_CLOSED;
			verdict->message[0] = '\0';
			SAY(verdict->message,
			    "QOS %s of account %s is paused: it has a limit of 0.",
			    snapshot_text(snap, row->name),
			    snapshot_name(snap, TABLE_ACCOUNTS, assoc->account));
			say_contact(verdict->message, snap);
			return true;
		}
	}
	return false;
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
			     !snapshot_bit(snap, snapshot_profile(snap, assoc)->qos_bits, qos)))
				continue;
			if (only != ROW_NONE)
				return NULL;
			only = qos;
		}
	}
	return only == ROW_NONE ? NULL : snapshot_name(snap, TABLE_QOS, only);
}

static bool names_copy(const struct snapshot *snap, const char *names)
{
	for (struct span name; text_next_item(&names, &name);) {
		const uint32_t qos = snapshot_find(snap, TABLE_QOS, name);

		if (snapshot_original_qos(snap, qos) != qos)
			return true;
	}
	return false;
}

/* Whether every copy that the user has is right wherever the job may be. */
static bool is_same_everywhere(const struct placement *place)
{
	const struct candidates all = {place, ROW_NONE, ROW_NONE, true};
	char chosen[QOS_LIST_SIZE];

	for (uint32_t i = 0; i < place->user->assocs.count; i++) {
		const struct rows rows =
			snapshot_profile(place->snap,
		                         snapshot_user_assoc(place->snap, place->user, i))
				->exception_qos;

		for (uint32_t k = 0; k < rows.count; k++) {
			const struct exception_row *row =
				snapshot_row(place->snap, TABLE_EXCEPTIONS, rows.first + k);

			if (!choose_for_all(&all,
			                    snapshot_name(place->snap, TABLE_QOS, row->original),
			                    chosen))
				return false;
		}
	}
	return true;
}

/* Whether the job may keep its QOS, whichever of the user's that is: the associations have the same
 * copies, and each is a raise that the new partitions allow. */
static bool may_keep_qos(const struct placement *place, const struct job_request *request)
{
	const struct snapshot *snap = place->snap;
	const struct rows rows =
		snapshot_profile(snap, snapshot_user_assoc(snap, place->user, 0))->exception_qos;

	for (uint32_t i = 1; i < place->user->assocs.count; i++) {
		const struct rows other =
			snapshot_profile(snap, snapshot_user_assoc(snap, place->user, i))
				->exception_qos;

		if (other.first != rows.first || other.count != rows.count)
			return is_same_everywhere(place);
	}
	for (uint32_t i = 0; request->sets_partition && i < rows.count; i++) {
		const struct exception_row *row =
			snapshot_row(snap, TABLE_EXCEPTIONS, rows.first + i);

		if (row->lowers || exception_qos(place, snapshot_user_assoc(snap, place->user, 0),
		                                 row->original) != row->copy)
			return is_same_everywhere(place);
	}
	return true;
}

/* For an update of the account or the partition alone. The job's QOS is known only if the user has
 * no other. Some releases of Slurm reset the time limit of a job whose QOS changes. */
static bool choose_for_moved_job(const struct candidates *candidates,
                                 const struct job_request *request, char *chosen)
{
	const char *only = only_qos(candidates->place);

	if (!only ||
	    (snapshot_has(candidates->place->snap, SNAPSHOT_NEW_QOS_RESETS_TIME) &&
	     !request->size.has_time_limit) ||
	    !choose_for_all(candidates, only, chosen))
		return false;
	if (!chosen[0])
		text_copy(chosen, QOS_LIST_SIZE, only);
	return true;
}

bool qos_choose_updated(const struct placement *place, const struct job_request *request,
                        struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;
	const bool has_exception = place->user && place->user->flags & USER_HAS_EXCEPTION;
	const bool is_moved = request->sets_account || request->sets_partition;
	struct candidates candidates = {place, ROW_NONE, ROW_NONE,
	                                !request->sets_partition || !place->partition_count};
	uint32_t cursor = 0;

	/* The agent, too, moves jobs by naming their copy. */
	if (!snapshot_has(snap, SNAPSHOT_HAS_EXCEPTIONS) ||
	    (request->is_by_admin && names_copy(snap, request->qos)) ||
	    (!request->sets_qos && !(has_exception && is_moved)))
		return true;
	if (request->account)
		candidates.account = snapshot_find(snap, TABLE_ACCOUNTS, span_of(request->account));
	if (!candidates.is_anywhere)
		candidates.partition = place->partitions[0];

	const bool is_settled =
		request->sets_qos ? choose_for_all(&candidates, request->qos, verdict->qos)
				  : choose_for_moved_job(&candidates, request, verdict->qos) ||
					    may_keep_qos(place, request);

	if (request->is_by_admin)
		return true;
	if (!is_settled) {
		verdict->action = ACTION_REFUSE_QOS;
		SAY(verdict->message,
		    "the QOS of this job depends on its account and partition, since you have "
		    "limits "
		    "of your own. Name Account=, Partition=%s together.",
		    snapshot_has(snap, SNAPSHOT_NEW_QOS_RESETS_TIME) ? ", QOS= and TimeLimit="
		                                                     : " and QOS=");
		return false;
	}
	for (const struct assoc_row *assoc;
	     !candidates.is_anywhere && (assoc = next_candidate(&candidates, &cursor));)
		judge_lists(place, assoc, verdict);
	return verdict->action != ACTION_REFUSE_QOS;
}
