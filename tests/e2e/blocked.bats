#!/usr/bin/env bats
# Blocked= on a user or an account.
# sandbox: --conf SchedulerParameters=sched_interval=1
# e2e: main seconds=90

load helpers
load access

BASE=('Contact=help@example.org' 'ClusterName=DEFAULT UserCap=cpu=64 MaxSubmitJobsPerUser=50'
	'AccountName=science Parent=root' 'GroupName=DEFAULT Account=%g Parent=science' 'AccountName=art Parent=root')

setup_file() {
	site user add -g bio mal ok new late timed
	enforce "${BASE[@]}"
	steward enroll mal ok timed
	in_cluster c2 wait_for_steward
	eventually 30 in_cluster c2 steward enroll mal
	sacctmgr -i add qos loose GrpJobs=100 GrpSubmitJobs=100 MaxJobsPerUser=100 MaxSubmitJobsPerUser=100 \
		GrpTRES=cpu=999,node=9 GrpTRESRunMins=cpu=99999999 MaxTRESPerJob=cpu=99 UsageFactor=0 Flags=UsageFactorSafe >/dev/null
	sacctmgr -i modify account bio where cluster=c1 set QOS+=loose GrpJobs=40 >/dev/null
	sacctmgr -i modify user mal where cluster=c1 set GrpJobs=9 MaxSubmitJobs=12 MaxTRESPerNode=cpu=20,mem=9G >/dev/null
	eventually 30 prints 12 ctld_value mal bio GrpSubmitJobs
}

teardown() {
	cancel_all_jobs
}

@test "a blocked user submits and starts nothing on any cluster, under any QOS, and lifting restores every value" {
	local before running held loose
	running=$(submit mal --mem=1G)
	held=$(submit mal --mem=1G --hold)
	loose=$(submit mal --mem=1G --hold --qos=loose)
	eventually 20 prints RUNNING job_field "$running" JobState
	before=$(all_values)

	write_policy "${BASE[@]}" 'UserName=mal Blocked="mining coins"'
	eventually 5 prints 0 ctld_value mal bio GrpJobs
	refused 'steward: user mal is blocked: mining coins. Ask help@example.org.' mal
	refused 'mining coins' mal --qos=loose
	eventually 5 in_cluster c2 refused 'mining coins' mal
	eventually 5 in_cluster c2 is_closed mal bio
	eventually 5 says 'mining coins' steward log --user mal

	without_steward
	as mal scontrol release "$held,$loose"
	refused 'violates accounting/QOS policy' mal
	local control
	control=$(submit ok --mem=1G --qos=loose)
	eventually 20 prints RUNNING job_field "$control" JobState
	holds_for 2 prints 2 pending_jobs mal
	prints RUNNING job_field "$running" JobState
	with_steward

	enforce "${BASE[@]}"
	prints "$before" all_values
	eventually 30 prints 3 running_jobs mal
	says 'MaxSubmitJobs: 12 (policy' steward plan
}

@test "a block covers associations that are made later" {
	enforce "${BASE[@]}" 'UserName=mal Blocked=why' 'UserName=new Blocked="no contract."'
	refused 'user new is blocked: no contract. Ask help@example.org.' new
	prints '' db_assocs new
	steward enroll new
	is_closed new bio
	add_assoc mal art
	eventually 5 is_closed mal art
	eventually 5 refused 'user mal is blocked' mal -A art
}

@test "a blocked account stops all below it, and its members use their other accounts" {
	enforce "${BASE[@]}"
	sacctmgr -i modify qos loose set Flags-=UsageFactorSafe GrpTRESRunMins=cpu=-1
	local before held plain
	plain=$(submit ok --mem=1G --hold)
	held=$(submit ok --mem=1G --hold --qos=loose)
	before=$(all_values)
	write_policy "${BASE[@]}" 'AccountName=science Blocked="grant is overdrawn" Until=2099-01-01'
	eventually 5 is_closed '' science
	refused 'account science is blocked until 2099-01-01: grant is overdrawn' ok
	as ok scontrol release "$held,$plain"
	local elsewhere
	elsewhere=$(submit mal --mem=1G)
	prints art job_field "$elsewhere" Account
	eventually 20 prints RUNNING job_field "$elsewhere" JobState
	holds_for 2 prints 2 pending_jobs ok
	says 'It waits because account science is blocked until 2099-01-01' as ok steward explain --job "$plain"
	run steward status
	assert_contains 'agent     active'
	refute_contains 'never start'

	enforce "${BASE[@]}"
	prints "$before" all_values
	eventually 30 prints RUNNING job_field "$held" JobState
}

@test "a block ends at its minute" {
	local end=$((($(date +%s) + 8) / 60 * 60 + 60))
	enforce "${BASE[@]}" "UserName=timed Blocked=pause Until=$(date -d "@$end" +%FT%R)"
	holds_for $((end - $(date +%s) - 2)) is_closed timed bio
	eventually 7 is_open timed bio
	eventually 3 submit timed
}
