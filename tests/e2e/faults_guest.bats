#!/usr/bin/env bats
# The plugin in a slurmctld that is short of something, or that enforces nothing.
# sandbox: --one-cluster
# e2e: seconds=35

load helpers
load faults

setup_file() {
	gcc -shared -fPIC -D_GNU_SOURCE -o /usr/lib/failing_calls.so "$STEWARD_SOURCE/tests/probes/failing_calls.c"
	set_up_site
}

setup() {
	mark_log
}

teardown() {
	rm -f "$FAULTS"/*
}

restart_without() {
	touch "$FAULTS/$1"
	site restart slurmctld -- env LD_PRELOAD=/usr/lib/failing_calls.so
}

assert_jobs_pass_untouched() {
	local job
	job=$(hold_job known -c 64)
	as known scontrol update job "$job" Comment=changed
	prints '' job_field "$job" AdminComment
}

@test "without a descriptor or a thread the plugin says so, jobs pass, and slurmctld stops cleanly" {
	restart_without eventfd
	prints 1 new_log_count 'cannot start, so all jobs pass untouched: Too many open files'
	assert_jobs_pass_untouched

	rm "$FAULTS/eventfd"
	restart_without pthread_create
	prints 1 new_log_count 'cannot start, so all jobs pass untouched: Resource temporarily unavailable'
	assert_jobs_pass_untouched
	site stop slurmctld
	not test -e /run/slurm/c1/slurmctld.pid
}

@test "without descriptors for the link there is one line in the log, and the agent starts once there are some" {
	touch "$FAULTS/pipe2"
	restart_without socketpair
	eventually 30 prints 1 new_log_count "cannot start $STEWARDD: Too many open files"
	rm "$FAULTS/socketpair"
	assert_jobs_pass_untouched
	holds_for 2 prints 0 agent_count
	rm "$FAULTS/pipe2"
	settle
	prints 1 new_log_count 'cannot start'
	assert_enrolls ann
}

@test "a kept snapshot that is empty, or a pipe, does not hold up the start" {
	local make
	for make in touch mkfifo; do
		site stop slurmctld
		rm -f "$STATE_DIR/snapshot"
		as slurm "$make" "$STATE_DIR/snapshot"
		site start slurmctld
		settle
		eventually 30 test -s "$STATE_DIR/snapshot"
	done
}

@test "an agent whose heartbeat is malformed is ended" {
	touch "$FAULTS/garbled"
	use_agent "$STEWARD_BUILD/tests/probes/faulty_link"
	eventually 30 prints 1 new_log_count 'the agent was ended: it sent a malformed heartbeat'
	assert_jobs_pass_untouched
	rm "$FAULTS/garbled"
	settle
}

@test "where Slurm enforces nothing, a first job does not wait, and its user is enrolled behind it" {
	site stop slurmctld
	mark_log
	site conf unset AccountingStorageEnforce
	site start slurmctld
	eventually 60 status_is '.policy.applied and .snapshot.users > 0'
	eventually 30 says 'Slurm is not enforcing limits' steward status
	eventually 30 prints 1 new_log_count 'the agent is running'
	site user add -g physics bea
	run hold_job bea
	assert_matches '^[0-9]+$'
	eventually 30 prints cpu=32 db_value bea physics GrpTRES
	prints 0 retries
	says 'No limit holds' steward explain bea
	says 'nobody is enrolled and no cap holds' steward doctor
}
