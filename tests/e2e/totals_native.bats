#!/usr/bin/env bats
# Jobs start when they would under a native MaxTRESPerUser: ada and her twin run each load side by side.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=80

load helpers
load limits
load totals

setup_file() {
	add_accounts a,b
	give_accounts ada a,b
	add_twin cpu=8 a,b
	apply_policy 'ClusterName=c1 UserCap=cpu=8' "$TWIN_LINE"
}

teardown() {
	cancel_all_jobs
}

# moment ID Start|End|Eligible
moment() {
	SLURM_TIME_FORMAT=%s job_field "$1" "$2Time"
}

has_state() {
	prints "$2" job_field "$1" JobState
}

# The two differ by a pass of the scheduler at most, with room for a busy machine.
assert_alike() {
	(($1 - $2 <= 4)) || fail "ada took $1 s, and her twin $2 s"
}

@test "a job that waits for its children ends, while a job as large as the cap waits in the other account" {
	declare -A parent large
	for user in ada twin; do
		parent[$user]=$(as "$user" sbatch --parsable -A b --output=/dev/null --wrap \
			"until [ -e $BATS_RUN_TMPDIR/go ]; do sleep 0.2; done
			for _ in 1 2; do sbatch -W -A b --output=/dev/null --wrap true || exit; done")
		eventually 30 has_state "${parent[$user]}" RUNNING
		large[$user]=$(submit "$user" -A a -c 8)
		eventually 30 all_waiting_are_judged "$user"
	done
	touch "$BATS_RUN_TMPDIR/go"
	for user in ada twin; do
		eventually 90 has_state "${parent[$user]}" COMPLETED
		eventually 30 has_state "${large[$user]}" RUNNING
	done
}

@test "srun -I starts in either account while one CPU is in use" {
	for user in ada twin; do
		submit "$user" -A a
		eventually 30 prints 1 running_cpus "$user"
		for account in b a; do
			prints "$account" as "$user" srun -I -A "$account" -c 4 printenv SLURM_JOB_ACCOUNT
		done
	done
}

@test "a chain of six jobs across the accounts takes no longer" {
	declare -A first last
	for account in a b a b a b; do
		for user in ada twin; do
			last[$user]=$(finite "$user" 0 -A "$account" -c 8 ${last[$user]:+"--dependency=afterok:${last[$user]}"})
			first[$user]=${first[$user]-${last[$user]}}
		done
	done
	eventually 90 is_drained ada,twin
	has_state "${last[ada]}" COMPLETED
	assert_alike $(($(moment "${last[ada]}" End) - $(moment "${first[ada]}" Start))) \
		$(($(moment "${last[twin]}" End) - $(moment "${first[twin]}" Start)))
}

@test "on a full cluster a job of top priority starts before a niced array in the other account" {
	declare -A large
	blocker=$(submit root -c 128)
	eventually 30 has_state "$blocker" RUNNING
	for user in ada twin; do
		submit "$user" -A b --nice=1000 --array=1-20
		large[$user]=$(submit "$user" -A a -c 8)
		scontrol update job "${large[$user]}" Priority=100000
	done
	scancel "$blocker"
	for user in ada twin; do
		eventually 30 has_state "${large[$user]}" RUNNING
		runs_just 1 "$user" running_jobs
	done
	assert_alike "$(moment "${large[ada]}" Start)" "$(moment "${large[twin]}" Start)"
}

@test "a waiting job that changes its account stays under the cap" {
	for user in ada twin; do
		submit "$user" -A a -c 8
		waiting=$(submit "$user" -A a -c 8)
		as "$user" scontrol update job "$waiting" Account=b
		prints b job_field "$waiting" Account
		runs_just 8 "$user"
	done
}

@test "an account that is deleted and added again is under the cap" {
	for user in ada twin; do
		submit "$user" -A a -c 8
		eventually 30 prints 8 running_cpus "$user"
		eventually 30 sacctmgr -i delete user "$user" account=b
	done
	await_qos normal ada
	give_accounts ada b
	give_accounts twin b qos=flat defaultqos=flat
	await_qos steward-c1.normal ada -A b
	await_qos flat twin -A b
	for user in ada twin; do
		fill "$user" '-A b'
		runs_just 8 "$user"
	done
}

@test "backups that are taken while both accounts have work hold the real values" {
	before=$(dump_database)
	fill ada '-A a' '-A b'
	runs_just 8 ada
	prints "$before" dump_database
	sacctmgr dump "$CLUSTER" "file=$BATS_TEST_TMPDIR/dump" >/dev/null 2>&1
	cp -a "$STATE_DIR" "$BATS_TEST_TMPDIR/state"
	cancel_all_jobs

	site stop slurmctld
	rm -r "$STATE_DIR"
	cp -a "$BATS_TEST_TMPDIR/state" "$STATE_DIR"
	site start slurmctld
	sacctmgr -i load "$BATS_TEST_TMPDIR/dump" >/dev/null
	wait_for_steward
	await_qos steward-c1.normal ada -A b
	fill ada '-A b' '-A a'
	runs_just 8 ada
	run steward plan
	assert_contains 'No changes'
	refute_contains 'by hand'
}
