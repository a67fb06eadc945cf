#include "common/replay/counting.h"

#include <sys/param.h>

#include "common/site/qos.h"

/* Slurm counts a node once, however many jobs share it. */
bool counts_shared_nodes(enum field field, const char *tres)
{
	return tres && field_counts(field) == COUNTS_TRES && span_equals(span_of(tres), "node");
}

static bool adds_up(const struct job_limit *limit)
{
	return field_counting(limit->field)->is_total &&
	       !counts_shared_nodes(limit->field, limit->tres ? limit->tres->name : NULL);
}

/* A run, as one limit sees it. */
struct held_run {
	struct job job;
	struct job_limit limit; /* with what the run needs of it */
	bool may_be_refused;
};

static struct held_run hold_run(const struct held_class *class,
                                const struct replayed_counter *counter, const struct past_run *run)
{
	const struct job_size *size = &class->history->sizes[run->size];
	const struct counting *counting = field_counting(counter->limit.field);
	struct held_run held = {
		.job = {.requested = size->tres, .time_limit = size->time_limit},
		.limit = counter->limit,
		/* A job that lists several partitions may have fitted in another. */
		.may_be_refused = !class->lists_several || !counter->rule->origin.pool,
	};
	/* Such a job most likely named no time, and would get as much as the limit allows. */
	const bool has_default_time =
		size->time_limit == COUNT_UNSET ||
		(size->time_limit == class->partition->max_time && !counting->is_total);

	if (counting->is_timed && has_default_time) {
		held.job.time_limit = run->start_time ? (run->end_time - run->start_time) / 60 : 0;
		held.may_be_refused = false;
	}
	held.limit.partition = class->partition;
	held.limit.need = job_limit_need(
		&held.limit, &(struct queued_job){class->site, .job = &held.job}, class->qos);
	return held;
}

/* level is what was held for these seconds, on average. */
static void note_above(struct replayed_counter *counter, double level, uint64_t limit,
                       struct stretch stretch)
{
	counter->seconds_above += stretch.seconds;
	counter->cpu_seconds_above +=
		(double)(stretch.cpus * stretch.seconds) * (level - (double)limit) / level;
}

static void count_total(const struct held_class *class, struct replayed_counter *counter,
                        const struct run_event *event, uint64_t amount, bool counts_waiting)
{
	const struct stretch stretch =
		counter_step(&counter->counter, class->history, event, amount, counts_waiting);

	counter->peak = MAX(counter->peak, stretch.in_use);
	if (event->run->start_time)
		counter->peak = MAX(counter->peak, amount);
	if (stretch.in_use > counter->limit.value)
		note_above(counter, (double)stretch.in_use, counter->limit.value, stretch);
}

/* Booked time shrinks as the jobs run: at time t, it is booked_until - booked_rate * t. */
static void count_booked(const struct held_class *class, struct replayed_counter *counter,
                         const struct run_event *event, const struct held_run *held)
{
	const struct past_run *run = event->run;
	const uint64_t amount = tres_set_used(held->job.requested, held->limit.tres->id);
	const double time = (double)(event->time - class->history->until) / 60;
	const double booked = counter->booked_until - counter->booked_rate * time;
	const double excess = booked - (double)counter->limit.value;
	struct stretch stretch =
		counter_step(&counter->counter, class->history, event, amount, false);

	if (stretch.in_use && booked > 0)
		counter->peak = MAX(counter->peak, (uint64_t)(booked + 0.5));
	if (stretch.in_use && excess >= 0.5) {
		const double seconds =
			MIN((double)stretch.seconds, 60 * excess / counter->booked_rate);

		stretch.seconds = (uint64_t)(seconds + 0.5);
		note_above(counter, booked - counter->booked_rate * seconds / 60 / 2,
		           counter->limit.value, stretch);
	}
	if (!run->start_time || event->moment == RUN_IS_SUBMITTED)
		return;

	const double rate = (event->moment == RUN_ENDS ? 1 : -1) * (double)amount *
	                    qos_usage_factor(class->qos);

	counter->booked_rate += rate;
	counter->booked_until += rate * ((double)(run->start_time - class->history->until) / 60 +
	                                 held->job.time_limit);
}

/* For a limit on each job: all the CPUs of a job that passes it are above. */
static void count_each_job(const struct held_class *class, struct replayed_counter *counter,
                           const struct run_event *event, const struct job_limit *limit)
{
	if (!job_limit_is_never_met(limit))
		return;

	const struct stretch stretch =
		counter_step(&counter->counter, class->history, event, 1, false);

	if (!counter->peak || field_is_tighter(limit->field, counter->peak, limit->need))
		counter->peak = limit->need;
	if (stretch.in_use)
		note_above(counter, 1, 0, stretch);
}

void counter_take_event(struct replayed_counter *counter, const struct held_class *class,
                        const struct run_event *event)
{
	const struct past_run *run = event->run;
	const struct held_run held = hold_run(class, counter, run);
	const enum limit_counts counts = field_counts(held.limit.field);
	bool is_refused = held.may_be_refused && job_limit_is_never_met(&held.limit);

	if (counts == COUNTS_SUBMITTED_JOBS) {
		/* Jobs that ended before since are unknown, and so is the queue at that time. */
		is_refused = counter->counter.in_use > held.limit.value &&
		             event->time > class->history->since;
		count_total(class, counter, event, class->history->sizes[run->size].task_count,
		            true);
	} else if (counts == COUNTS_BOOKED_MINUTES) {
		count_booked(class, counter, event, &held);
	} else if (adds_up(&held.limit)) {
		count_total(class, counter, event, held.limit.need, false);
	} else {
		count_each_job(class, counter, event, &held.limit);
	}
	if (is_refused && event->moment == RUN_IS_SUBMITTED &&
	    history_is_first_run(class->history, run))
		*ARRAY_ADD(counter->refused, counter->refused_count) = past_run_submitted_id(run);
}
