#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=80

load helpers
load faults

setup_file() {
	set_up_site EnrollTimeout=5
}

setup() {
	mark_log
	keep_submitting
}

teardown() {
	stop_submitting
	[[ ! ${LOCKER-} ]] || unlock_table
}

# Under EnrollTimeout=5 a client comes back after 1 s and 3 s. Its next retry, at 6 s, would be late.
assert_told_in_time() {
	local before
	before=$(retries)
	site user add -g physics "$1"
	first_jobs_fail "$1" "$2"
	assert_all_heard "$1" 'your account on c1 is not ready: slurmdbd, the accounting database'
	eventually 10 at_least $((before + 1)) retries
	at_most $((before + 2 * ($2 + 2))) retries
}

assert_recovers() {
	settle
	eventually 30 hold_job "$1"
	prints physics db_assocs "$1"
	prints cpu=32 db_value "$1" physics GrpTRES
	assert_no_job_lost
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

@test "slurmdbd is down: sbatch, srun and salloc hear so in time, 20 at once" {
	site stop slurmdbd
	assert_unhealthy 'slurmdbd is not reachable' 'until it is back'
	assert_told_in_time ann 18
	site start slurmdbd
	assert_recovers ann
	assert_no_line_repeats
}

@test "slurmdbd is frozen" {
	site freeze slurmdbd
	assert_told_in_time bea 1
	assert_unhealthy 'slurmdbd is not answering' 'Check slurmdbd'
	site thaw slurmdbd
	assert_recovers bea
	assert_no_line_repeats
}

@test "MariaDB is down" {
	site stop mariadb
	assert_told_in_time cy 1
	assert_unhealthy slurmdbd
	site start mariadb
	assert_recovers cy
	assert_no_line_repeats
}

@test "MariaDB is frozen" {
	site freeze mariadb
	assert_told_in_time di 1
	site thaw mariadb
	assert_recovers di
}

@test "slurmdbd is killed in the middle of a commit" {
	stop_in_mid_commit ed
	site kill slurmdbd
	unlock_table
	assert_nothing_half_made
	site start slurmdbd
	assert_recovers ed
	assert_nothing_half_made
}

@test "MariaDB is killed in the middle of a commit" {
	stop_in_mid_commit flo
	site kill mariadb
	unlock_table
	site start mariadb
	assert_nothing_half_made
	assert_recovers flo
	assert_nothing_half_made
}

@test "the agent is killed in the middle of a commit" {
	stop_in_mid_commit gus
	site kill stewardd
	unlock_table
	assert_nothing_half_made
	assert_recovers gus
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

@test "with the smallest timeout, the cause comes at the first retry" {
	good_policy EnrollTimeout=1
	settle
	site user add -g physics ida
	site freeze slurmdbd
	run hold_job ida
	site thaw slurmdbd
	assert_contains 'is not ready: slurmdbd'
	assert_recovers ida
}
