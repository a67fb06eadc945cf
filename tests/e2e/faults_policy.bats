#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=60

load helpers
load faults
load busy

setup_file() {
	set_up_site
}

assert_good_policy_holds() {
	assert_unhealthy "$2" 'the last good policy stays in force'
	assert_enrolls "$1"
	run hold_job known -c 64
	assert_contains 'your cap on c1 is 32'
}

# assert_survives USER ERROR: before and after a restart, and until the file is mended.
assert_survives() {
	assert_good_policy_holds "$1" "$2"
	assert_no_line_repeats
	site restart slurmctld
	assert_good_policy_holds "$1-later" "$2"
	good_policy
	settle
	assert_no_job_lost "$CONTROLLER_AWAY"
}

@test "a broken policy" {
	write_policy 'ClusterName=c1 UserCap=cpu=lots'
	assert_survives ann steward.conf:1
}

@test "a policy that was cut short" {
	printf 'ClusterName=c1 UserCap=cpu=8\nGroupName=DEFAULT Acc' >"$POLICY"
	assert_survives bea steward.conf:2
}

@test "an emptied policy" {
	: >"$POLICY"
	assert_survives cy 'steward.conf is empty'
}

@test "a deleted policy" {
	rm "$POLICY"
	assert_survives di 'No such file'
}

@test "an unreadable policy" {
	chmod 600 "$POLICY"
	assert_survives ed 'Permission denied'
}

# Each part is a sound policy, and only the last line says to change nothing.
write_slowly() {
	echo 'ClusterName=c1 UserCap=cpu=8' >"$POLICY"
	python3 -c '
import os, sys, time
with open(sys.argv[1], "a", buffering=1) as policy:
    while not os.path.exists(sys.argv[2]):
        policy.write("# more to come\n")
        time.sleep(0.02)
    policy.write("ClusterName=DEFAULT Mode=shadow\n")' "$POLICY" "$BATS_TEST_TMPDIR/finish"
}

@test "a policy is not read while it is being written, even by an agent that has no other" {
	# Mode=shadow will choose no account for amd.
	stop_submitting
	keep_submitting regular
	writes=$(db_writes)
	write_slowly 3>&- &
	eventually 10 grep -q 'more to come' "$POLICY"
	holds_for 2 status_is '.mode == "enforce"'
	site freeze stewardd
	rm "$STATE_DIR/policy"
	site kill stewardd
	assert_unhealthy 'there is no snapshot yet'
	holds_for 2 status_is '.agent == "starting"'
	touch "$BATS_TEST_TMPDIR/finish"
	eventually 30 status_is '.mode == "shadow" and .policy.applied'
	prints "$writes" db_writes
	good_policy
	settle
	assert_no_job_lost
}

@test "an edit made while slurmctld is down is in force from the first snapshot" {
	stop_submitting
	site stop slurmctld
	sacctmgr -i modify user known set GrpTRES=cpu=-1
	good_policy Mode=off
	site start slurmctld
	wait_for_steward
	status_is '.mode == "off"'
	holds_for 1 prints '' db_value known physics GrpTRES regular
}
