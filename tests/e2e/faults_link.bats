#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=60

load helpers
load faults
load busy

setup_file() {
	gcc -shared -fPIC -D_GNU_SOURCE -o /usr/lib/libnss_hang.so.2 "$STEWARD_SOURCE/tests/probes/nss_hang.c"
	sed -i 's/^passwd:/& hang/' /etc/nsswitch.conf
	use_agent "$STEWARD_BUILD/tests/probes/faulty_link"
	set_up_site
}

teardown() {
	stop_submitting
	rm -f "$FAULTS"/*
}

# The next snapshot is spoiled. known's jobs on amd show that the last good one stays.
spoil_snapshots() {
	touch "$FAULTS/$1"
	add_account "for-$1"
}

assert_recovers() {
	await_more_jobs
	rm "$FAULTS"/*
	settle
	assert_enrolls "$1"
	assert_no_job_lost
	assert_no_line_repeats
}

@test "the name service hangs for one user: others are enrolled, and refreshes go on" {
	good_policy EnrollTimeout=5
	settle
	site user add -g physics -u 4242 stuck
	touch "$FAULTS/uid-4242"
	first_jobs_fail stuck 3
	assert_all_heard stuck "the controller's name service is not answering"
	good_policy
	settle
	assert_enrolls ann
	add_account late
	add_assoc ann late
	write_policy 'ClusterName=c1 UserCap=cpu=32' 'GroupName=DEFAULT Account=%g' 'UserName=ann DefaultAccount=late'
	settle
	prints late job_field "$(hold_job ann)" Account
	run hold_job ann -c 64
	eventually 30 says 'your cap on c1 is 32' steward log --rejected --user ann
	mark_log
	assert_recovers bea
	eventually 30 hold_job stuck
}

@test "20 jobs at once of a user whom the policy refuses all hear why, at their first retry or so" {
	site user add -g outsiders eve
	before=$(retries)
	first_jobs_fail eve 18
	assert_all_heard eve outsiders
	at_most $((before + 40)) retries
	assert_no_job_lost
}

@test "a corrupt snapshot is rejected" {
	spoil_snapshots corrupt
	assert_unhealthy 'the plugin rejected a snapshot: its checksum is wrong'
	assert_recovers cy
}

@test "a truncated snapshot is rejected" {
	spoil_snapshots truncated
	assert_unhealthy 'the plugin rejected a snapshot: it has'
	assert_recovers di
}

@test "an agent ends in the middle of a snapshot" {
	spoil_snapshots torn
	eventually 30 prints 1 new_log_count 'the agent exited with status 3'
	assert_recovers ed
}

@test "a snapshot that claims 4 GiB is refused before it is read" {
	spoil_snapshots huge
	eventually 30 prints 1 new_log_count 'has 4294967295 bytes, past the limit'
	assert_recovers flo
}

# A job that is past its deadline is not put off, but still asks for the agent.
@test "the request queue is full: what does not fit is dropped, and asked again later" {
	good_policy EnrollTimeout=1
	settle
	site user add -g physics gus
	touch "$FAULTS/deaf"
	seq 8 | xargs -P 8 -I{} as gus "$STEWARD_BUILD/tests/probes/flood" 200 &>/dev/null
	await_more_jobs
	rm "$FAULTS/deaf"
	# Each piece of advice can be dropped once. The rest are requests.
	eventually 30 status_is '.counters.dropped > .counters.advised'
	eventually 30 hold_job gus
	assert_no_job_lost
}
