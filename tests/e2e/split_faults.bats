#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=170 test-timeout=500

load helpers
load split

setup_file() {
	sacctmgr -i add account a,b "cluster=$CLUSTER" >/dev/null
	give_accounts alice,bob,carol,dave,erin,frank a,b
	divide_caps cpu=32
}

teardown() {
	unlock_rows
	site thaw slurmdbd
	cancel_all_jobs
}

# block USER: account a holds the whole cap, and a job in b waits for it. Sets RUNS and WAITS.
block() {
	RUNS=$(quietly "$1" 3600 -A a -c 32)
	eventually 60 prints 32 running_cpus "$1"
	WAITS=$(quietly "$1" 3600 -A b -c 32)
	eventually 60 prints cpu=0 ctld_value "$1" b GrpTRES
}

announcements() {
	log_count "$DIVIDING"
}

# divide_again: from another scope or mode.
divide_again() {
	local before
	before=$(announcements)
	divide_caps cpu=32
	eventually 60 at_least $((before + 1)) announcements
}

@test "CapScope=association and Mode=off give full values back, and waiting jobs start" {
	block alice
	write_policy 'ClusterName=c1 UserCap=cpu=32'
	eventually 60 is_whole alice cpu=32
	eventually 60 prints 64 running_cpus alice

	scancel "$WAITS"
	eventually 60 prints 32 running_cpus alice
	divide_again
	quietly alice 3600 -A b -c 32
	eventually 60 prints cpu=0 ctld_value alice b GrpTRES
	write_policy 'ClusterName=c1 UserCap=cpu=32 CapScope=user Mode=off'
	eventually 60 is_whole alice cpu=32
	eventually 60 prints 64 running_cpus alice
	cancel_all_jobs
	divide_again
}

# A row that is locked lets slurmdbd read it, and makes it wait in the middle of a write.
lock_rows() {
	mariadb slurm_acct_db -e "BEGIN; SELECT id_assoc FROM c1_assoc_table WHERE user = '$1' FOR UPDATE;
		SELECT SLEEP(600)" &>/dev/null 3>&- &
	eventually 30 at_least 1 sleeper
}

sleeper() {
	mariadb -Ne "SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT SLEEP%'"
}

unlock_rows() {
	local id
	for id in $(sleeper); do mariadb -e "KILL $id"; done
}

writes_waiting() {
	mariadb -Ne "SELECT COUNT(*) FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'"
}

@test "with slurmdbd frozen in the middle of a write, nothing is put off, and the split goes on later" {
	block bob
	lock_rows bob
	scancel "$RUNS"
	eventually 60 at_least 1 writes_waiting
	site freeze slurmdbd
	unlock_rows
	eventually 60 says 'slurmdbd is not answering' steward status

	local job before
	before=$(retries)
	quietly carol 3600 -A a -c 1
	job=$(quietly carol 3600 -A b -c 1)
	assert_equal "$(job_field "$job" AdminComment)" ''
	eventually 60 prints 2 running_cpus carol
	prints "$before" retries

	site kill stewardd
	site thaw slurmdbd
	eventually 120 prints RUNNING job_field "$WAITS" JobState
	cancel_all_jobs
	eventually 60 is_whole bob cpu=32
	eventually 60 is_whole carol cpu=32
}

@test "an agent that is killed at every step of a split leaves no job behind" {
	local before
	before=$(announcements)
	gcc -D_GNU_SOURCE -shared -fPIC -o /tmp/kill_at_commit.so "$STEWARD_SOURCE/tests/probes/kill_at_commit.c"
	# shellcheck disable=SC2016 # for the inner shell
	site restart slurmctld -- sh -c 'LD_PRELOAD="$LD_PRELOAD /tmp/kill_at_commit.so" exec "$@"' sh
	eventually 60 at_least $((before + 1)) announcements

	quietly dave 12 -A a -c 32
	quietly dave 1 -A b -c 32
	eventually 200 is_drained dave
	eventually 120 is_whole dave cpu=32
	eventually 120 prints '[]' eval 'steward explain dave --json | jq -c .split'
	eventually 60 prints 2 count_runs dave
	eventually 60 at_least 7 counter agent_starts

	before=$(announcements)
	site restart slurmctld
	eventually 60 at_least $((before + 1)) announcements
}

@test "a lost record is reported under any scope until steward apply --adopt restores the caps" {
	block frank
	rm "$STATE_DIR/splits"
	eventually 30 says 'splits was lost' steward status
	write_policy 'ClusterName=c1 UserCap=cpu=32'
	eventually 60 is_applied
	holds_for 1 says 'splits was lost' steward status
	site kill stewardd
	eventually 30 says 'splits was lost' steward status
	prints 32 running_cpus frank

	steward apply --adopt
	is_whole frank cpu=32
	eventually 30 steward status
	cancel_all_jobs
	divide_again
}

@test "steward apply gives full values back after the plugin has been removed" {
	block erin
	site conf unset JobSubmitPlugins
	site restart slurmctld
	prints cpu=0 ctld_value erin b GrpTRES
	steward apply --dry-run
	prints cpu=0 ctld_value erin b GrpTRES

	run steward apply
	assert_success
	assert_contains 'full cap back'
	is_whole erin cpu=32
	eventually 90 prints 64 running_cpus erin
}
