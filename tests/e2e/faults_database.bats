#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=45

load helpers
load faults
load busy

setup_file() {
	set_up_site EnrollTimeout=5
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

@test "slurmdbd is down: sbatch, srun and salloc hear so in time, 20 at once" {
	site stop slurmdbd
	assert_unhealthy 'slurmdbd is not reachable' 'until it is back'
	assert_told_in_time ann 18
	site start slurmdbd
	assert_lets_in ann
	assert_no_line_repeats
}

@test "slurmdbd is frozen" {
	site freeze slurmdbd
	assert_told_in_time bea 1
	assert_unhealthy 'slurmdbd is not answering' 'Check slurmdbd and its database'
	site thaw slurmdbd
	assert_lets_in bea
	assert_no_line_repeats
}

@test "MariaDB is down" {
	site stop mariadb
	assert_told_in_time cy 1
	assert_unhealthy slurmdbd
	bring_back_mariadb
	assert_lets_in cy
	assert_no_line_repeats
}

@test "MariaDB is frozen" {
	site freeze mariadb
	assert_told_in_time di 1
	site thaw mariadb
	assert_lets_in di
}

@test "with the smallest timeout, the cause comes at the first retry" {
	good_policy EnrollTimeout=1
	settle
	site user add -g physics ida
	site freeze slurmdbd
	run hold_job ida
	site thaw slurmdbd
	assert_contains 'is not ready: slurmdbd'
	assert_lets_in ida
}
