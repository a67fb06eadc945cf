#!/usr/bin/env bats
# The reader of slurmdbd's jobs.
# sandbox: --no-plugin
# e2e: seconds=30

load helpers
load slurm_probe

setup_file() {
	site user add alice bob
	add_account physics
	add_assoc alice physics
	add_assoc bob physics
	in_cluster c2 add_account physics
	in_cluster c2 add_assoc alice physics
}

setup() {
	HOUR_AGO=$((EPOCHSECONDS - 3600))
	start_probe
}

teardown() {
	stop_probe
}

# read_on [SINCE BATCH_SIZE [CLUSTERS]]: the runs up to the reader's end. Leaves each window's size in a file.
read_on() {
	local window
	while window=$(ask runs "$@"); do
		set --
		grep -v '^end$' <<<"$window" | grep . || true
		wc -l <<<"$window" >>"$BATS_TEST_TMPDIR/sizes"
		[[ $window != *end ]] || return 0
	done
	fail "$window"
}

stored_state() {
	sacct -nXP -j "$1" -o state
}

@test "a job that ends during the reading is handed over once, and a failed call can be repeated" {
	local id
	id=$(submit alice -c 3 -t 7)
	eventually 30 prints RUNNING stored_state "$id"
	run ask runs "$HOUR_AGO" 100 c1
	assert_matches "^c1 $id [0-9]+ [1-9][0-9]+ 0 user=alice account=physics partitions=regular qos=normal tasks=1 limit=7 cpus=3 "
	scancel "$id"
	eventually 30 says CANCELLED stored_state "$id"
	site stop slurmdbd
	fails_saying slurmdbd ask runs
	site start slurmdbd
	run read_on
	assert_output ''
	run read_on "$HOUR_AGO" 100 c1
	assert_matches "^c1 $id [0-9]+ [1-9][0-9]+ [1-9][0-9]+ user=alice "
}

@test "held tasks of an array are counted, before and after they are cancelled" {
	local id
	id=$(submit bob --hold --array=1-37)
	eventually 30 prints PENDING stored_state "$id"
	run read_on "$HOUR_AGO" 100 c1
	assert_matches "c1 $id [0-9]+ 0 0 user=bob account=physics partitions=regular qos=normal tasks=37 "
	scancel "$id"
	eventually 30 says CANCELLED stored_state "$id"
	run read_on "$HOUR_AGO" 100 c1
	assert_matches "c1 $id [0-9]+ 0 [1-9][0-9]+ user=bob account=physics partitions=regular qos=normal tasks=37 "
}

@test "each run of two clusters is read once, in windows of about the size asked for" {
	local since cluster expected
	"$BATS_TEST_DIRNAME/fill-jobs" 6000 3
	on c2 "$BATS_TEST_DIRNAME/fill-jobs" 1000 3 2
	since=$(mariadb -N slurm_acct_db -e 'SELECT time_end FROM c1_job_table WHERE id_job = 1002000')
	expected=$(for cluster in c1 c2; do
		mariadb -N slurm_acct_db -e "SELECT CONCAT_WS(' ', '$cluster', id_job, time_submit, time_start, time_end)
			FROM ${cluster}_job_table WHERE id_job > 1000000 AND time_end >= $since"
	done | sort)
	at_least 4600 wc -l <<<"$expected"
	assert_equal "$(read_on "$since" 200 | awk '$2 > 1000000' | cut -d ' ' -f 1-5 | sort)" "$expected"
	at_most 220 tail -1 <(sort -n "$BATS_TEST_TMPDIR/sizes")
}
