#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=35

load helpers
load faults
load busy

setup_file() {
	set_up_site EnrollTimeout=5
}

teardown() {
	stop_submitting
	[[ ! ${LOCKER-} ]] || unlock_table
}

sql() {
	mariadb -N slurm_acct_db -e "$1"
}

# slurmdbd writes the user's row first, and then waits for this table with its transaction open.
lock_table() {
	mariadb slurm_acct_db -e 'LOCK TABLES c1_assoc_table READ; DO SLEEP(300)' &>/dev/null 3>&- &
	LOCKER=$!
	eventually 30 says 'DO SLEEP' sql 'SHOW PROCESSLIST'
}

unlock_table() {
	local id
	for id in $(sql "SELECT id FROM information_schema.processlist WHERE info LIKE 'DO SLEEP%'" 2>/dev/null); do
		sql "KILL $id"
	done
	wait "$LOCKER" || true
	LOCKER=''
}

user_rows() {
	sql "SET TRANSACTION ISOLATION LEVEL READ $2; SELECT COUNT(*) FROM user_table WHERE name = '$1'"
}

stop_in_mid_commit() {
	site user add -g physics "$1"
	lock_table
	run hold_job "$1"
	assert_failure
	assert_contains 'is not ready: slurmdbd, the accounting database'
	eventually 30 prints 1 user_rows "$1" UNCOMMITTED
	prints 0 user_rows "$1" COMMITTED
}

# No user without an association, and no association without its cap.
assert_nothing_half_made() {
	prints '' sql "SELECT name FROM user_table LEFT JOIN c1_assoc_table ON name = user
		WHERE name != 'root' AND (user IS NULL OR grp_tres != '1=32')"
}

@test "slurmdbd is killed in the middle of a commit" {
	stop_in_mid_commit ed
	site kill slurmdbd
	unlock_table
	assert_nothing_half_made
	site start slurmdbd
	assert_lets_in ed
	assert_nothing_half_made
}

@test "MariaDB is killed in the middle of a commit" {
	stop_in_mid_commit flo
	site kill mariadb
	unlock_table
	bring_back_mariadb
	assert_nothing_half_made
	assert_lets_in flo
	assert_nothing_half_made
}

@test "the agent is killed in the middle of a commit" {
	stop_in_mid_commit gus
	site kill stewardd
	unlock_table
	assert_nothing_half_made
	assert_lets_in gus
	assert_nothing_half_made
}

@test "a first job waits out a restart of slurmdbd, and a slow commit is no fault" {
	good_policy EnrollTimeout=60
	settle
	site user add -g physics hal
	site stop slurmdbd
	lock_table
	hold_job hal 3>&- &
	job=$!
	site start slurmdbd
	eventually 30 prints 1 user_rows hal UNCOMMITTED
	holds_for 3 steward status
	unlock_table
	wait "$job"
	assert_no_job_lost
}
