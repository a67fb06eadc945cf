/* The division of a cap, against a simulated scheduler that starts whatever the shares in force
 * allow, while writes arrive late and in any order, and the agent forgets all that it knew. */
#include "common/split/shares.h"

#include <sys/param.h>

#include "tests/unit/kit.h"

enum { CPU, GPU, TRES, MEMBERS = 4, MOST_JOBS = 64, TICK_MS = 250 };

struct sim_job {
	struct amounts asked, given;
	int64_t duration, ends_at; /* ends_at is 0 while it waits */
	bool is_stuck;             /* it waits for nodes that never come */
};

struct sim_row {
	struct gate in_force, on_its_way;
	int64_t arrives_at; /* 0 if no write is on its way */
	struct sim_job jobs[MOST_JOBS];
	size_t job_count;
	bool has_started, is_admitted;
};

struct sim {
	uint64_t seed;
	int64_t now, longest_delay, asleep_until;
	struct sim_row rows[MEMBERS];
	struct member members[MEMBERS];
	struct split split;
	uint64_t cpu_time, writes;
	bool has_stood;
};

static void sim_begin(struct sim *sim, uint64_t seed, size_t count)
{
	*sim = (struct sim){.seed = seed, .now = 1, .longest_delay = 500};
	sim->split = (struct split){{{32, 4}}, TRES, sim->members, count};
	for (size_t i = 0; i < MEMBERS; i++)
		sim->rows[i].in_force.share = sim->members[i].full = sim->split.cap;
	sim->rows[0].is_admitted = true;
}

static struct sim_job *submit(struct sim_row *row, uint64_t cpus, uint64_t gpus, int64_t duration)
{
	assert_true(row->job_count < MOST_JOBS);
	row->jobs[row->job_count] =
		(struct sim_job){{{cpus, gpus}}, {{cpus, gpus}}, duration, 0, 0};
	return &row->jobs[row->job_count++];
}

static struct amounts use_of(const struct sim_row *row)
{
	struct amounts use = {0};

	for (size_t j = 0; j < row->job_count; j++)
		for (size_t t = 0; row->jobs[j].ends_at && t < TRES; t++)
			use.of[t] += row->jobs[j].given.of[t];
	return use;
}

static void schedule(struct sim *sim, struct sim_row *row)
{
	for (size_t j = 0; row->is_admitted && !row->in_force.is_closed && j < row->job_count;
	     j++) {
		struct sim_job *job = &row->jobs[j];
		const struct amounts use = use_of(row);
		bool fits = !job->ends_at && !job->is_stuck;

		for (size_t t = 0; t < TRES; t++)
			fits &= !job->given.of[t] ||
			        use.of[t] + job->given.of[t] <= row->in_force.share.of[t];
		if (fits) {
			job->ends_at = sim->now + job->duration;
			row->has_started = true;
		}
	}
}

static void end_jobs(const struct sim *sim, struct sim_row *row)
{
	size_t kept = 0;

	for (size_t j = 0; j < row->job_count; j++)
		if (!row->jobs[j].ends_at || row->jobs[j].ends_at > sim->now)
			row->jobs[kept++] = row->jobs[j];
	row->job_count = kept;
}

static void observe(struct sim_row *row, struct member *member)
{
	member->now = row->in_force;
	member->in_use = use_of(row);
	member->has_started = row->has_started;
	member->backlog.count = 0;
	row->has_started = false;
	for (size_t j = 0; j < row->job_count; j++)
		if (!row->jobs[j].ends_at)
			backlog_add(&member->backlog, &row->jobs[j].asked, 1);
}

static void run_agent(struct sim *sim)
{
	const size_t count = sim->split.member_count;

	for (size_t i = 0; i < count; i++)
		if (sim->rows[i].arrives_at || sim->now < sim->asleep_until)
			return;
	for (size_t i = 0; i < count; i++)
		observe(&sim->rows[i], &sim->members[i]);
	for (size_t i = 0; i < count && split_stands(&sim->split); i++)
		sim->rows[i].is_admitted = sim->has_stood = true;
	split_decide(&sim->split, sim->now);
	for (size_t i = 0; i < count; i++) {
		struct sim_row *row = &sim->rows[i];

		if (gate_same(&sim->split, &row->in_force, &sim->members[i].next))
			continue;
		row->on_its_way = sim->members[i].next;
		row->arrives_at = sim->now + 1 + random_below(&sim->seed, sim->longest_delay);
		sim->writes++;
	}
}

/* With strictly, whichever of the writes on their way were in force. */
static void check_cap(const struct sim *sim, bool strictly)
{
	for (size_t t = 0; t < TRES; t++) {
		uint64_t total = 0;

		for (size_t i = 0; i < sim->split.member_count; i++) {
			const struct sim_row *row = &sim->rows[i];
			uint64_t reach = use_of(row).of[t];

			if (strictly && !row->in_force.is_closed)
				reach = MAX(reach, row->in_force.share.of[t]);
			if (strictly && row->arrives_at && !row->on_its_way.is_closed)
				reach = MAX(reach, row->on_its_way.share.of[t]);
			assert_true(reach <= sim->members[i].full.of[t]);
			total += reach;
		}
		assert_true(total <= sim->split.cap.of[t]);
	}
}

static void tick(struct sim *sim)
{
	sim->now += TICK_MS;
	for (size_t i = 0; i < sim->split.member_count; i++) {
		struct sim_row *row = &sim->rows[i];

		end_jobs(sim, row);
		if (row->arrives_at && row->arrives_at <= sim->now) {
			row->in_force = row->on_its_way;
			row->arrives_at = 0;
		}
		if (random_below(&sim->seed, 2))
			schedule(sim, row);
		sim->cpu_time += use_of(row).of[CPU] * TICK_MS;
	}
	run_agent(sim);
	check_cap(sim, sim->has_stood);
}

static void keep_fed(struct sim *sim, struct sim_row *row, uint32_t largest)
{
	while (row->job_count < MOST_JOBS / 2)
		submit(row, MIN(largest, 1U << random_below(&sim->seed, 6)), 0,
		       2000 + random_below(&sim->seed, 8000));
}

static void disturb(struct sim *sim)
{
	const size_t i = random_below(&sim->seed, sim->split.member_count);
	struct sim_row *row = &sim->rows[i];
	const struct amounts *full = &sim->members[i].full;
	const uint32_t event = random_below(&sim->seed, 200);

	if (event < 40 && row->job_count < MOST_JOBS / 4) {
		submit(row, 1 + random_below(&sim->seed, full->of[CPU]),
		       event < 15 ? random_below(&sim->seed, full->of[GPU] + 1) : 0,
		       1 + random_below(&sim->seed, 10000));
	} else if (event >= 40 && event < 44 && row->job_count) {
		row->jobs[random_below(&sim->seed, row->job_count)].ends_at = 0; /* requeued */
	} else if (event >= 44 && event < 52) {
		sim->members[i].wants_window = event < 46;
	} else if (event == 52) {
		sim->asleep_until = sim->now + random_below(&sim->seed, 5000);
		for (size_t m = 0; m < MEMBERS; m++)
			sim->members[m].turn = (struct turn){0};
	} else if (event == 53 && sim->split.member_count < MEMBERS) {
		sim->split.member_count++;
		sim->has_stood = false;
	}
}

static size_t jobs_left(const struct sim *sim)
{
	size_t count = 0;

	for (size_t i = 0; i < MEMBERS; i++)
		count += sim->rows[i].job_count;
	return count;
}

static void the_cap_holds_and_every_job_runs(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 200; seed++) {
		struct sim sim;

		sim_begin(&sim, seed, 2);
		sim.longest_delay = 1 + random_below(&sim.seed, 3000);
		for (size_t i = 1; seed % 2 && i < MEMBERS; i++) {
			sim.members[i].full.of[CPU] = 1 + random_below(&sim.seed, 32);
			sim.rows[i].in_force.share = sim.members[i].full;
		}
		for (int i = 0; i < 1000; i++) {
			disturb(&sim);
			tick(&sim);
		}
		for (size_t i = 0; i < MEMBERS; i++)
			sim.members[i].wants_window = false;
		for (int i = 0; i < 8000 && jobs_left(&sim); i++)
			tick(&sim);
		assert_int_equal(jobs_left(&sim), 0);
	}
}

static void busy_associations_use_most_of_the_cap(void **state)
{
	struct sim sim;

	(void)state;
	sim_begin(&sim, 7, 3);
	while (sim.now < 1000 * 1000) {
		for (size_t i = 0; i < 3; i++)
			keep_fed(&sim, &sim.rows[i], 8);
		tick(&sim);
	}
	assert_true(sim.cpu_time * 100 / (32 * (uint64_t)sim.now) >= 85);
	assert_true(sim.writes < 600);
}

/* How long the last job of the second association waits while the first has small ones. */
static int64_t wait_beside_small_jobs(struct sim *sim)
{
	const int64_t began = sim->now;

	while (!use_of(&sim->rows[1]).of[CPU] && sim->now - began < 600 * 1000) {
		keep_fed(sim, &sim->rows[0], 2);
		tick(sim);
	}
	return sim->now - began;
}

static void a_job_as_large_as_the_cap_gets_its_turn(void **state)
{
	struct sim sim;

	(void)state;
	sim_begin(&sim, 1, 2);
	submit(&sim.rows[1], 32, 0, 1000);
	assert_true(wait_beside_small_jobs(&sim) < SPLIT_TURN_MS + 15000);
}

static void so_does_one_that_is_given_more_than_it_asked_for(void **state)
{
	struct sim sim;

	(void)state;
	sim_begin(&sim, 1, 2);
	submit(&sim.rows[1], 1, 0, 1000)->given.of[CPU] = 32;
	assert_true(wait_beside_small_jobs(&sim) < 2 * (SPLIT_TURN_MS + SPLIT_PATIENCE_MS) + 15000);
}

static void a_job_that_never_starts_leaves_the_others_half(void **state)
{
	struct sim sim;

	(void)state;
	sim_begin(&sim, 1, 2);
	submit(&sim.rows[1], 32, 0, 1000)->is_stuck = true;
	while (sim.now < 4000 * 1000) {
		keep_fed(&sim, &sim.rows[0], 2);
		tick(&sim);
	}
	assert_true(sim.cpu_time * 100 / (32 * (uint64_t)sim.now) >= 40);
}

static void work_that_fits_side_by_side_costs_no_more_writes(void **state)
{
	struct sim sim;

	(void)state;
	sim_begin(&sim, 1, 2);
	submit(&sim.rows[0], 24, 0, 900 * 1000);
	for (uint64_t settled = 0; sim.now < 600 * 1000; tick(&sim)) {
		while (sim.rows[1].job_count < 8)
			submit(&sim.rows[1], 4, 0, 3000);
		settled = sim.now < 2 * SPLIT_TURN_MS ? sim.writes : settled;
		assert_int_equal(sim.writes, settled);
	}
	assert_true(sim.cpu_time * 100 / (32 * (uint64_t)sim.now) >= 95);
}

static void a_user_who_is_past_the_cap_starts_nothing_more(void **state)
{
	struct member members[2] = {
		{.full = {{32}}, .in_use = {{32}}, .now.share = {{32}}},
		{.full = {{32}}, .in_use = {{32}}, .now.share = {{32}}},
	};
	struct split split = {{{32}}, 1, members, 2};

	(void)state;
	backlog_add(&members[0].backlog, &(struct amounts){{4}}, 10);
	assert_false(split_stands(&split));
	assert_int_equal(split_decide(&split, 1), SPLIT_MOVE_URGENT);
	assert_int_equal(members[0].next.share.of[CPU] + members[1].next.share.of[CPU], 0);
}

static void a_joint_job_has_room_in_both_members_whoever_stalls(void **state)
{
	const struct amounts part = {{16}};
	struct member members[3] = {{.joint = part}, {.joint = part}, {.now.share = {{32}}}};
	struct split split = {{{32}}, 1, members, 3};
	int64_t whole_for = 0, longest = 0, others_time = 0, now;

	(void)state;
	for (size_t i = 0; i < 3; i++) {
		members[i].full = split.cap;
		backlog_add(&members[i].backlog, &part, i < 2 ? 1 : 1000);
	}
	/* The joint job waits for nodes, and the third member starts what it may. */
	for (now = 1; now < 600 * 1000; now += TICK_MS) {
		members[2].has_started = members[2].now.share.of[CPU] >= 16;
		split_decide(&split, now);
		for (size_t i = 0; i < 3; i++)
			members[i].now = members[i].next;
		assert_true(split_stands(&split));
		whole_for = MIN(members[0].now.share.of[CPU], members[1].now.share.of[CPU]) >= 16
		                    ? whole_for + TICK_MS
		                    : 0;
		longest = MAX(longest, whole_for);
		others_time += members[2].now.share.of[CPU] == 32 ? TICK_MS : 0;
	}
	assert_true(longest >= 60 * 1000);
	assert_true(others_time >= now / 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_cap_holds_and_every_job_runs),
		cmocka_unit_test(busy_associations_use_most_of_the_cap),
		cmocka_unit_test(a_job_as_large_as_the_cap_gets_its_turn),
		cmocka_unit_test(so_does_one_that_is_given_more_than_it_asked_for),
		cmocka_unit_test(a_job_that_never_starts_leaves_the_others_half),
		cmocka_unit_test(work_that_fits_side_by_side_costs_no_more_writes),
		cmocka_unit_test(a_user_who_is_past_the_cap_starts_nothing_more),
		cmocka_unit_test(a_joint_job_has_room_in_both_members_whoever_stalls),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
