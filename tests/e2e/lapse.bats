#!/usr/bin/env bats
# Associations that a group line gave, and no longer does.
# sandbox: --conf SchedulerParameters=sched_interval=1
# e2e: main seconds=80

load helpers
load access

BASE=('Contact=help@example.org LapseAfter=3' 'ClusterName=DEFAULT UserCap=cpu=64 MaxJobsPerUser=50'
	'GroupName=DEFAULT Account=%g Parent=root' 'GroupName=nodes Account=owners Parent=root')

class_until() {
	printf '%s\n' "GroupName=cs101 Account=cs101 Until=$1" \
		"AccountName=cs101 Parent=root UserCap=cpu=4 MaxJobsPerUser=2 QOS=class DefaultQOS=class Until=$1"
}

setup_file() {
	site user add -g bio -G nodes ada
	site user add -g bio cy di gone
	site user add -G cs101 stu
	site user add -g bio -G cs101 both
	sacctmgr -i add qos class >/dev/null
	enforce "${BASE[@]}" "$(class_until 2099-01-01)"
	name_partition_qos
	steward enroll ada cy di gone stu both
}

teardown() {
	cancel_all_jobs
}

@test "whoever leaves a group is closed out, keeps their jobs, is told why, and returns by themselves" {
	sacctmgr -i modify user ada where cluster=c1 set DefaultAccount=owners
	sacctmgr -i modify user ada where cluster=c1 account=owners set GrpSubmitJobs=7
	local running queued
	running=$(submit ada -A owners)
	queued=$(submit ada -A owners "--dependency=afterany:$running")

	site user add -g bio ada
	holds_for 2 prints 7 ctld_value ada owners GrpSubmitJobs
	eventually 6 is_closed ada owners
	eventually 10 prints bio default_account ada
	eventually 10 refused 'account owners is closed to you: no longer in group nodes. Ask help@example.org. You can use: bio.' \
		ada -A owners
	prints bio job_field "$(submit ada)" Account
	says 'closed to you' as ada scontrol update "job=$(submit ada --hold)" Account=owners || slurm_before 23.02
	prints RUNNING job_field "$running" JobState
	scancel "$running"
	eventually 20 prints RUNNING job_field "$queued" JobState
	eventually 5 says 'lapsed: no longer in group nodes' steward log --user ada

	site user add -g bio -G nodes ada
	prints owners job_field "$(submit ada -A owners)" Account
	prints 7 db_value ada owners GrpSubmit
}

@test "a new primary group gets the next job and the default, and newgrp does not" {
	site user add -g chem cy
	prints chem job_field "$(submit cy)" Account
	prints chem default_account cy
	eventually 10 is_closed cy bio

	local job
	job=$(cd /tmp && setpriv --reuid=ada --regid=nodes --init-groups sbatch --parsable --output=/dev/null --wrap true)
	prints bio job_field "$job" Account
}

@test "a login that is gone lapses, and an association made by hand never does" {
	add_assoc di owners
	site user remove gone
	eventually 10 is_closed gone bio
	eventually 5 says 'the login is gone' steward log --user gone
	is_open di owners
}

@test "the end of a class closes it within seconds, and never loosens its limits" {
	submit stu -c 2 --array=1-6
	eventually 20 prints 4 running_cpus stu
	write_policy "${BASE[@]}" "$(class_until "$(yesterday)")"
	eventually 5 is_closed stu cs101
	holds_for 3 prints 4 running_cpus stu
	prints cpu=4 ctld_value stu cs101 GrpTRES
	prints 2 ctld_value stu cs101 MaxJobs
	refused "access for group cs101 ended on $(yesterday)" stu
	prints bio job_field "$(submit both)" Account
	omits 'set by hand' steward explain stu

	# The same once its lines are gone, and the queue still moves.
	enforce "${BASE[@]}"
	scancel --user=stu --state=RUNNING
	eventually 20 prints 2 pending_jobs stu
	eventually 20 prints 4 running_cpus stu
	prints 2 ctld_value stu cs101 MaxJobs
	says 'No changes' steward plan
	steward status
}

@test "a closed association is no block: its user gets a new group's account, here and on another cluster" {
	site user add -g chem stu
	eventually 20 in_cluster c2 submit stu
	in_cluster c2 cancel_all_jobs
	prints chem job_field "$(submit stu)" Account
	eventually 10 prints chem default_account stu
	is_closed stu cs101
}

@test "closing holds whatever the QOS sets, and without steward" {
	sacctmgr -i modify qos class set GrpSubmitJobs=100 MaxSubmitJobsPerUser=100
	refused 'closed to you' both -A cs101
	sacctmgr -i modify qos class set MaxSubmitJobsPerUser=-1
	without_steward
	refused 'violates accounting/QOS policy' both -A cs101
	sacctmgr -i modify qos class set GrpSubmitJobs=-1 MaxSubmitJobsPerUser=100
	refused 'violates accounting/QOS policy' both -A cs101
	with_steward
}

@test "next term's line opens the account to its members only, with the new limits" {
	enforce "${BASE[@]}" "$(class_until 2099-01-01 | sed s/cpu=4/cpu=6/)"
	eventually 10 is_open both cs101
	eventually 10 prints cpu=6 ctld_value both cs101 GrpTRES
	is_closed stu cs101
}
