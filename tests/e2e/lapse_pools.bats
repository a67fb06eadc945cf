#!/usr/bin/env bats
# Closing and blocking under a pool whose QOS has every job count.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: seconds=35

load helpers
load totals
load pools
load access

POOL='PoolName=work Partition=regular UserCap=cpu=32 GrpJobs=90 GrpSubmitJobs=900 MaxJobsPerUser=50 MaxSubmitJobsPerUser=500'

class_until() {
	printf '%s\n' "GroupName=cs101 Account=cs101 Parent=root Until=$1" 'GroupName=ta Account=cs101 Parent=root' \
		"AccountName=cs101 Pool=work UserCap=cpu=4 Until=$1"
}

setup_file() {
	site user add -G cs101 stu
	site user add -G ta tess
	enforce "$POOL" "$(class_until 2099-01-01)"
	name_partition_qos
	steward enroll stu tess
}

@test "a class that ends keeps its cap in the pool, while the account's other group goes on" {
	many stu 8 -c 2
	eventually 20 prints 4 running_cpus stu
	# Not by apply: the agent plans once before it has looked the members up, and once after.
	write_policy "$POOL" "$(class_until "$(yesterday)")"
	eventually 30 is_closed stu cs101
	eventually 30 is_applied
	is_open tess cs101
	refused 'access for group cs101 ended' stu
	scancel --user=stu --state=RUNNING
	eventually 20 prints 4 pending_jobs stu
	holds_for 4 at_most 4 running_cpus stu

	site freeze stewardd
	refused 'access for group cs101 ended' stu
	site thaw stewardd
	cancel_all_jobs
}

@test "a block starts nothing in the pool" {
	local held control
	held=$(submit tess --hold)
	enforce "$POOL" "$(class_until "$(yesterday)")" 'UserName=tess Blocked=why'
	as tess scontrol release "$held"
	control=$(submit root)
	eventually 20 prints RUNNING job_field "$control" JobState
	holds_for 2 prints PENDING job_field "$held" JobState
	enforce "$POOL" "$(class_until "$(yesterday)")"
	eventually 20 prints RUNNING job_field "$held" JobState
}
