#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=60

load helpers
load faults

setup_file() {
	site backup add 5
	set_up_site
}

teardown() {
	stop_submitting
}

agent_on_backup_is() {
	site host run backup steward status --json | jq -e "$1"
}

questions_to_standby() {
	grep -c 'while in standby' "$BACKUP_LOG" || true
}

@test "the standby's agent writes nothing, and asks its slurmctld nothing" {
	eventually 30 agent_on_backup_is '.agent == "standby" and .healthy'
	questions=$(questions_to_standby)
	site user add -g physics ann
	mv "$STEWARDD" "$STEWARDD.away"
	site kill stewardd
	good_policy MaxJobsPerUser=7
	writes=$(db_writes)
	holds_for 6 prints "$writes" db_writes
	mv "$STEWARDD.away" "$STEWARDD"
	prints "$questions" questions_to_standby
	settle
	prints 7 ctld_value known physics MaxJobs regular
}

@test "the backup takes over with the last good policy, and hands back" {
	write_policy 'ClusterName=c1 UserCap=cpu=lots'
	keep_submitting
	site kill slurmctld
	eventually 90 agent_on_backup_is '.agent == "active" and (.healthy | not)'
	assert_enrolls bea
	await_more_jobs
	agent_on_backup_is '.counters.enrollments == 1'

	site start slurmctld
	eventually 90 agent_on_backup_is '.agent == "standby" and .healthy'
	good_policy MaxJobsPerUser=9
	settle
	assert_enrolls cy
	status_is '.counters.enrollments == 1 and .counters.values_written > 0'
	assert_no_job_lost "$CONTROLLER_AWAY"

	mv "$STEWARDD" "$STEWARDD.away"
	site kill stewardd
	good_policy MaxJobsPerUser=11
	writes=$(db_writes)
	holds_for 4 prints "$writes" db_writes
}
