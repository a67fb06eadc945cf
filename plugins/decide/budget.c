#include "plugins/decide/budget.h"

#include <string.h>
#include <sys/param.h>

#include "common/limits/need.h"
#include "common/site/tres.h"
#include "plugins/decide/job_caps.h"
#include "plugins/decide/oversize_wording.h"
#include "plugins/decide/wording.h"

/* What a job needs of one budget, where it needs least. */
struct cost {
	const struct budget_row *budget;
	uint64_t amount, total; /* of the TRES, and in TRES-minutes */
	uint32_t minutes, core_size;
};

static struct cost cost_of(const struct placement *place, const struct assoc_row *assoc,
                           const struct job_request *request, const struct budget_row *budget)
{
	const uint32_t asked = request->size.minutes;
	const uint32_t minutes = asked ? asked : default_time_of(place, assoc, request).minutes;
	const struct cap_row as_cap = {.field = FIELD_GRP_TRES_MINS, .tres_id = budget->tres_id};
	struct cost least = {.total = UINT64_MAX};
	uint32_t count;
	const uint32_t *qos = placement_qos(place, assoc, &count);

	for (uint32_t i = 0; i < place->partition_count; i++) {
		const struct partition_row *partition = placement_partition(place, i);
		const struct demand demand = demand_of(place->snap, partition,
		                                       place->partition_count == 1, &request->size);
		const uint64_t amount = demand_least(&demand, budget->tres).amount;

		for (uint32_t j = 0; j < MAX(count, 1); j++) {
			const struct job_caps caps =
				caps_for_job(place, assoc, partition, count ? qos[j] : ROW_NONE);
			const uint64_t total =
				caps_tested(&caps, AT_ASSOC, &as_cap) == AMOUNT_UNSET
					? 0
					: need_times(amount,
			                             need_minutes(minutes, caps.time_factor));

			if (total <= least.total)
				least = (struct cost){budget, amount, total, minutes,
				                      demand.core_size};
		}
	}
	return least;
}

static bool is_never_paid(const struct cost *cost)
{
	return cost->total > cost->budget->unspent && cost->total > cost->budget->later;
}

static double share_paid(const struct cost *cost)
{
	return (double)cost->budget->left / (double)cost->total;
}

/* Of two budgets that cannot pay now. Days are written so that they sort as text. */
static bool holds_longer(const struct snapshot *snap, const struct cost *cost,
                         const struct cost *other)
{
	const bool awaits_renewal = cost->total > cost->budget->unspent;

	if (is_never_paid(cost) != is_never_paid(other))
		return is_never_paid(cost);
	if (awaits_renewal != (other->total > other->budget->unspent))
		return awaits_renewal;
	return strcmp(snapshot_text(snap, cost->budget->renewal),
	              snapshot_text(snap, other->budget->renewal)) > 0;
}

/* Both are without a budget if all can pay for the job now. */
struct shortfall {
	struct cost longest;  /* holds the job for longest, or for ever */
	struct cost tightest; /* pays for the smallest share of it */
};

static struct shortfall shortfall_of(const struct placement *place, const struct assoc_row *assoc,
                                     const struct job_request *request)
{
	const struct account_row *account =
		snapshot_row(place->snap, TABLE_ACCOUNTS, assoc->account);
	const struct rows lists[] = {place->user->budgets, account->budgets};
	struct shortfall found = {0};

	for (const struct rows *list = lists; list < lists + COUNT_OF(lists); list++) {
		for (uint32_t i = 0; i < list->count; i++) {
			const struct budget_row *budget =
				snapshot_row(place->snap, TABLE_BUDGETS, list->first + i);

			if (budget->account != ROW_NONE && budget->account != assoc->account)
				continue;

			const struct cost cost = cost_of(place, assoc, request, budget);

			if (!cost.budget || cost.total <= budget->left)
				continue;
			if (!found.longest.budget ||
			    holds_longer(place->snap, &cost, &found.longest))
				found.longest = cost;
			if (!found.tightest.budget ||
			    share_paid(&cost) < share_paid(&found.tightest))
				found.tightest = cost;
		}
	}
	return found;
}

bool budgets_cover(const struct placement *place, const struct assoc_row *assoc,
                   const struct job_request *request)
{
	return !snapshot_count(place->snap, TABLE_BUDGETS) ||
	       !shortfall_of(place, assoc, request).longest.budget;
}

/* The time, and the size, at which the job would fit into what is left. False if there is none. */
static bool say_what_fits(char *message, const struct cost *cost, const char *lead)
{
	const double share = share_paid(cost);
	const uint64_t minutes = (uint64_t)(share * cost->minutes + 1e-6);
	const uint32_t tres_id = cost->budget->tres_id;
	uint64_t amount = (uint64_t)(share * (double)cost->amount + 1e-6);

	if (!minutes || cost->budget->is_private)
		return false;
	SAY(message, " %s for %s or less (-t)", lead, time_text(minutes * 60).text);
	if (tres_id == TRES_ID_CPU)
		amount -= amount % MAX(cost->core_size, 1);
	if (amount && tres_id != TRES_ID_BILLING)
		SAY(message, ", or for %s or %s", tres_amount_text(tres_id, amount).text,
		    tres_id == TRES_ID_MEM ? "less" : "fewer");
	SAY(message, ".");
	return true;
}

bool budgets_judge(const struct placement *place, const struct assoc_row *assoc,
                   const struct job_request *request, struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;
	const struct shortfall shortfall = snapshot_count(snap, TABLE_BUDGETS)
	                                           ? shortfall_of(place, assoc, request)
	                                           : (struct shortfall){0};
	const struct cost cost = shortfall.longest;
	const struct budget_row *budget = cost.budget;
	char *message = verdict->message;

	if (!budget)
		return false;

	const bool is_never = is_never_paid(&cost);

	verdict->action = ACTION_ADVISE;
	if (is_never)
		verdict->action = snapshot_has(snap, SNAPSHOT_OVERSIZE_PENDS)
		                          ? ACTION_PEND_OVERSIZE
		                          : ACTION_REFUSE_OVERSIZE;
	verdict->policy_line = snapshot_text(snap, budget->line);
	message[0] = '\0';
	if (!is_never && cost.total > budget->unspent)
		SAY(message, "this job waits until %s: ", snapshot_text(snap, budget->renewal));
	else if (!is_never && cost.total <= budget->later)
		SAY(message, "this job waits until %s, unless running jobs end early: ",
		    snapshot_text(snap, budget->renewal));
	else if (!is_never)
		SAY(message, "this job starts only if running jobs end early: ");
	say_amount(message, snap,
	           &(struct cap_row){.tres_id = budget->tres_id, .tres = budget->tres},
	           cost.amount);
	if (cost.minutes == UINT32_MAX)
		SAY(message, " with no time limit");
	else
		SAY(message, " for %s", time_text(cost.minutes * UINT64_C(60)).text);
	if (cost.minutes == UINT32_MAX)
		SAY(message, " cannot be paid for: ");
	else
		SAY(message, " need%s %s %s hours, but ", cost.amount == 1 ? "s" : "",
		    hours_text((int64_t)cost.total).text,
		    snapshot_name(snap, TABLE_TRES, budget->tres));
	SAY(message, "%s.", snapshot_text(snap, budget->status));
	if (!say_what_fits(message, &shortfall.tightest,
	                   is_never ? "Ask" : "To start sooner, ask") &&
	    is_never)
		say_contact(message, snap);
	return true;
}
