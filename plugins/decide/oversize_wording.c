#include "plugins/decide/oversize_wording.h"

#include <sys/param.h>

#include "common/site/field.h"
#include "common/site/tres.h"
#include "plugins/decide/wording.h"

static const struct {
	const char *verb, *cure;
} phrases[] = {
	[NEED_ASKED] = {"requested", NULL},
	[NEED_EXCLUSIVE] = {"requested with --exclusive", "Drop --exclusive"},
	[NEED_WHOLE_NODE_PARTITION] = {"needed, since jobs here get whole nodes",
                                       "Use a partition that shares nodes"},
	[NEED_WHOLE_CORES] = {"needed, since jobs get whole cores and all their threads count",
                              NULL},
	[NEED_CPUS_FOR_MEMORY] = {"needed for this much memory (MaxMemPerCPU)",
                                  "Ask for less memory"},
	[NEED_ALL_MEMORY] = {"requested with --mem=0, which takes all of a node's",
                             "Name an amount with --mem"},
	[NEED_DEFAULT_MEMORY] = {"given by default", "Name a smaller amount with --mem"},
	[NEED_NODES_TO_FIT] = {"needed to hold its tasks and GPUs", "Ask for fewer of those"},
};

void say_amount(char *message, const struct snapshot *snap, const struct cap_row *cap,
                uint64_t amount)
{
	const char *plural = text_plural(amount);

	SAY(message, "%s ", tres_amount_text(cap->tres_id, amount).text);
	if (cap->tres_id == TRES_ID_CPU || cap->tres_id == TRES_ID_NODE)
		SAY(message, "%s%s", cap->tres_id == TRES_ID_CPU ? "CPU" : "node", plural);
	else if (cap->tres_id == TRES_ID_MEM)
		SAY(message, "of memory");
	else if (cap->tres_id == TRES_ID_BILLING)
		SAY(message, "billing unit%s", plural);
	else if (cap->tres == snap->settings.gpu_tres)
		SAY(message, "GPU%s", plural);
	else
		SAY(message, "of %s", snapshot_name(snap, TABLE_TRES, cap->tres));
}

static void say_most(char *message, const struct excess *excess, uint64_t most)
{
	const uint32_t id = excess->cap->tres_id;

	if (id == TRES_ID_BILLING)
		SAY(message, " for fewer CPUs or GPUs, or less memory");
	else
		SAY(message, " for %s or %s%s", tres_amount_text(id, most).text,
		    id == TRES_ID_MEM ? "less" : "fewer", excess->earlier ? " in all" : "");
}

static void say_whole_node_cure(char *message, const struct excess *excess, uint64_t most)
{
	const uint64_t each = excess->nodes ? excess->need.amount / excess->nodes : 0;
	const uint64_t fitting = each && !excess->earlier ? most / each : 0;

	SAY(message, " %s", phrases[excess->need.cause].cure);
	if (most) {
		SAY(message, " and ask");
		say_most(message, excess, most);
	}
	if (fitting && fitting < excess->nodes)
		SAY(message, ", or take at most %u node%s", (unsigned)fitting,
		    fitting > 1 ? "s" : "");
}

static void say_cure(char *message, const struct snapshot *snap, const struct excess *excess)
{
	const struct cap_row *cap = excess->cap;
	const enum need_cause cause = excess->need.cause;
	const bool is_cpu = cap->tres_id == TRES_ID_CPU;
	const uint64_t most =
		is_cpu ? excess->limit - excess->limit % excess->core_size : excess->limit;

	if (!most && excess->is_certain) {
		say_contact(message, snap);
		return;
	}
	if (cause == NEED_EXCLUSIVE || cause == NEED_WHOLE_NODE_PARTITION) {
		say_whole_node_cure(message, excess, most);
	} else if (cause == NEED_WHOLE_CORES) {
		SAY(message, " Ask for at most %u cores, which are %u CPUs",
		    (unsigned)(most / excess->core_size), (unsigned)most);
	} else if (phrases[cause].cure) {
		SAY(message, " %s", phrases[cause].cure);
	} else {
		SAY(message, " Ask");
		say_most(message, excess, most);
	}
	SAY(message, ".");
}

/* "CPU-minutes", as a unit after a number. */
static void say_tres_minutes(char *message, const struct snapshot *snap, const struct cap_row *cap)
{
	if (cap->tres_id == TRES_ID_CPU || cap->tres == snap->settings.gpu_tres)
		SAY(message, " %s-minutes", cap->tres_id == TRES_ID_CPU ? "CPU" : "GPU");
	else if (cap->tres_id == TRES_ID_MEM)
		SAY(message, " of memory times minutes");
	else
		SAY(message, " %s-minutes", snapshot_name(snap, TABLE_TRES, cap->tres));
}

static void say_rule(char *message, const struct snapshot *snap, const struct excess *excess)
{
	const struct cap_row *cap = excess->cap;

	SAY(message, ", but %s is %s", snapshot_text(snap, cap->rule),
	    cap->tres_id ? tres_amount_text(cap->tres_id, excess->limit).text
	                 : time_text(excess->limit * 60).text);
	if (cap->tres_id && field_counting(cap->field)->is_timed)
		say_tres_minutes(message, snap, cap);
	SAY(message, " (%s", snapshot_text(snap, cap->source));
	if (excess->limit != cap->amount)
		SAY(message, "; %s times the LimitFactor of a QOS",
		    tres_amount_text(cap->tres_id, cap->amount).text);
	SAY(message, ").");
}

static void say_too_long(char *message, const struct snapshot *snap, const struct excess *excess)
{
	const uint64_t longest = excess->limit / MAX(excess->need.amount, 1);

	if (excess->cap->tres_id) {
		say_amount(message, snap, excess->cap, excess->need.amount);
		SAY(message, " for ");
	}
	if (excess->minutes == UINT32_MAX)
		SAY(message, "an unlimited time");
	else
		SAY(message, "a time of %s", time_text(excess->minutes * UINT64_C(60)).text);
	SAY(message, excess->lacks_time ? " given to a job without -t" : " requested");
	say_rule(message, snap, excess);
	if (longest)
		SAY(message, " Ask for %s or less (-t).", time_text(longest * 60).text);
	else
		say_contact(message, snap);
}

void say_excess(char *message, const struct snapshot *snap, const struct excess *excess)
{
	const struct cap_row *cap = excess->cap;

	if (field_counting(cap->field)->is_timed) {
		say_too_long(message, snap, excess);
		return;
	}
	if (!excess->is_certain)
		SAY(message, "this job will probably never start: ");
	say_amount(message, snap, cap, excess->need.amount);
	if (field_counts(cap->field) == COUNTS_JOB_TRES_PER_NODE)
		SAY(message, " on one node");
	SAY(message, " %s", phrases[excess->need.cause].verb);
	if (excess->earlier)
		SAY(message, " (%s by the components before this one)",
		    tres_amount_text(cap->tres_id, excess->earlier).text);
	say_rule(message, snap, excess);
	if (fields[cap->field].limit.is_minimum)
		SAY(message, " Ask for that or more.");
	else
		say_cure(message, snap, excess);
}
