#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=30

load helpers
load faults
load busy

# The folder is a file system of its own, so that slurmctld's state is not hit too.
setup_file() {
	install -d "$STATE_DIR"
	mount -t tmpfs -o "size=1m,mode=700,uid=$(id -u slurm)" state "$STATE_DIR"
	set_up_site
}

# Limits are not changed without a record of it, but first jobs go on.
assert_goes_on_without_writing() {
	assert_enrolls "$1"
	write_policy 'ClusterName=c1 UserCap=cpu=32' 'GroupName=DEFAULT Account=%g' "UserName=$1 UserCap=cpu=48"
	assert_unhealthy "$2" 'Mend the state folder'
	run hold_job known -c 64
	assert_contains 'your cap on c1 is 32'
	await_more_jobs
	assert_no_line_repeats
}

assert_catches_up() {
	settle
	eventually 30 prints cpu=48 db_value "$1" physics GrpTRES
	assert_no_job_lost
}

@test "the state folder is full" {
	# The agent deletes a snapshot that it cannot replace, and that must not make room.
	fails_saying 'No space left' cp /dev/zero "$STATE_DIR/ballast"
	[[ ! -e $STATE_DIR/snapshot ]] || ln "$STATE_DIR/snapshot" "$STATE_DIR/pinned" || true
	fails_saying 'No space left' cp /dev/zero "$STATE_DIR/more-ballast"
	assert_goes_on_without_writing ann 'No space left'
	rm "$STATE_DIR/ballast"
	assert_catches_up ann
}

@test "the state folder is read-only" {
	eventually 10 mount -o remount,ro "$STATE_DIR"
	assert_goes_on_without_writing bea 'Read-only file system'
	assert_unhealthy 'removals are not remembered'
	assert_unhealthy 'a restart would lose the last good policy'
	assert_unhealthy "refusals reach slurmctld's log only"
	# The next agent has only slurmdbd's log to tell that bea's cap is steward's.
	site kill stewardd
	eventually 30 status_is '.agent == "active" and .counters.enrollments == 0'
	mount -o remount,rw "$STATE_DIR"
	told status 'Run: (steward apply --reclaim)'
	${BASH_REMATCH[1]}
	assert_catches_up bea
}

@test "an agent starts while the state folder is closed to SlurmUser" {
	chown root "$STATE_DIR"
	site kill stewardd
	eventually 30 logged 'the saved policy cannot be used'
	eventually 30 status_is '.agent == "active"'
	mark_log
	assert_goes_on_without_writing cy 'Permission denied'
	chown slurm "$STATE_DIR"
	assert_catches_up cy
}

@test "corrupt state files are kept, and apply --adopt ends the complaint" {
	stop_submitting
	site stop slurmctld
	for name in owned seen policy snapshot; do
		[[ -s $STATE_DIR/$name ]]
		echo "garbage in $name" >"$STATE_DIR/$name"
	done
	sacctmgr -i modify user known set GrpTRES=cpu=20
	site start slurmctld
	assert_unhealthy 'apply --adopt'
	keep_submitting
	assert_enrolls di
	for name in owned seen policy; do
		eventually 30 prints "garbage in $name" cat "$STATE_DIR/$name".corrupt-*
	done
	steward apply --adopt
	settle
	prints cpu=32 db_value known physics GrpTRES regular
	assert_no_job_lost
}

@test "while another process holds the write lock, the agent writes nothing, and names it" {
	site user add -g physics patient
	settle
	flock --no-fork "$STATE_DIR/writer.lock" sleep 600 3>&- &
	local holder=$!
	eventually 10 not flock --nonblock "$STATE_DIR/writer.lock" true
	hold_job patient &>/dev/null 3>&- &
	assert_unhealthy "process $holder (sleep) holds $STATE_DIR/writer.lock"
	refute_contains 'slurmdbd is not'
	holds_for 12 prints '' db_assocs patient
	omits 'slurmdbd is not answering' cat "$CTLD_LOG"
	kill "$holder"
	eventually 60 hold_job patient
	settle
}
