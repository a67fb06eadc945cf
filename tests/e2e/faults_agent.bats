#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=55

load helpers
load faults
load busy

setup_file() {
	set_up_site
}

assert_recovers() {
	settle
	assert_enrolls "$1"
	eventually 30 prints 1 new_log_count 'the agent is running'
	assert_no_job_lost
	assert_no_line_repeats
	prints 1 agent_count
}

@test "an agent that is killed is replaced" {
	site kill stewardd
	assert_recovers ann
	prints 1 new_log_count 'the agent was ended by signal 9'
}

@test "an agent that is stopped delays and refuses nothing, and is replaced" {
	site user add -g physics early
	site freeze stewardd
	assert_unhealthy 'the agent did not answer' 'look for "steward:" in its log'
	# By now the snapshot is no longer vouched for.
	hold_job known -c 64
	run hold_job early
	assert_failure
	assert_contains 'agent is starting or away' 'Invalid account'
	refute_contains 'takes a moment' 'not ready'
	assert_recovers bea
	prints 1 new_log_count 'it was silent for'
	fails_saying 'your cap on c1 is 32' hold_job known -c 64
}

@test "an agent that crashes in a loop is started ever more slowly, and the log stays short" {
	cat >"$BATS_TEST_TMPDIR/crash" <<-'EOF'
		#!/bin/bash
		echo "${EPOCHREALTIME/./}" >>/tmp/starts
		echo "words that change: $$" >&2
		exit 7
	EOF
	use_agent "$BATS_TEST_TMPDIR/crash"
	assert_unhealthy 'the agent is not running'
	eventually 60 at_least 5 grep -c . /tmp/starts
	use_real_agent
	mapfile -t starts </tmp/starts
	((starts[4] - starts[3] >= 3000000))
	prints 3 new_log_count 'the agent exited with status 7: words that change'
	assert_recovers cy
}

@test "without its binary there is one line in the log, and the agent comes back with it" {
	mv "$STEWARDD" "$STEWARDD.away"
	site kill stewardd
	assert_unhealthy 'the agent is not running'
	await_more_jobs
	prints 0 agent_count
	mv "$STEWARDD.away" "$STEWARDD"
	assert_recovers di
	prints 1 new_log_count "cannot start $STEWARDD: No such file"
}
