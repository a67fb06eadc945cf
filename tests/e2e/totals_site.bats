#!/usr/bin/env bats
# A cap QOS changes nothing else about a job, and cancels no limit of the site's.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf PreemptType=preempt/qos --conf PreemptMode=CANCEL --conf PriorityWeightQOS=1000
# e2e: main seconds=110

load helpers
load limits
load totals

CAP='ClusterName=c1 UserCap=cpu=8'

setup_file() {
	add_accounts a,b
}

teardown() {
	cancel_all_jobs
}

# Every stored field of a QOS but those that tell a copy from its original.
qos_record() {
	mariadb slurm_acct_db -e "SELECT * FROM qos_table WHERE name = '$1'\G" |
		grep -vE ' (creation_time|mod_time|id|name|description|max_tres_pu):'
}

is_copy_of() {
	prints "$(qos_record "$2")" qos_record "$1"
}

forget() {
	cancel_all_jobs
	eventually 30 sacctmgr -i delete user "$1"
}

@test "the copy has every field of its original, and follows it" {
	add_qos low
	add_qos high Priority=50 Preempt=low PreemptMode=cancel UsageFactor=2.5 GraceTime=3 MaxWall=90 \
		MaxTRESPerJob=cpu=6,mem=2G MaxTRESPerNode=cpu=6 MinTRESPerJob=cpu=2 MaxTRESMinsPerJob=cpu=9000 \
		MaxJobsAccruePerUser=4 MaxSubmitJobsPerUser=40 MinPrioThresh=3 PreemptExemptTime=1:00 \
		UsageThreshold=0.25 LimitFactor=0.9 Flags=DenyOnLimit,NoReserve
	give_accounts hi a,b qos=high defaultqos=high
	write_policy "$CAP"
	await_qos steward-c1.high hi -c 2
	is_copy_of steward-c1.high high
	prints cpu=8 qos_value steward-c1.high MaxTRESPerUser
	says QOSMaxCpuPerJobLimit submit hi -c 7

	change_qos high Priority=70 MaxWall=-1 MaxTRESPerJob=mem=-1 MinTRESPerJob=cpu=-1 Flags-=DenyOnLimit \
		UsageFactor=1 LimitFactor=-1 UsageThreshold=-1 PreemptExemptTime=-1
	eventually 30 is_copy_of steward-c1.high high
	says 'No changes' steward plan
}

@test "its jobs have the original's priority, and preempt whom that preempts" {
	give_accounts single a qos=high defaultqos=high
	sacctmgr -i modify user root set qos+=low >/dev/null
	eventually 30 submit root --qos=low -c 128
	eventually 30 prints 128 running_cpus root
	await_qos high single
	for user in hi single; do
		submit "$user" --begin=now+1hour
	done
	prints "$(squeue --noheader --user=single --format=%Q)" squeue --noheader --user=hi --format=%Q
	at_least 1000 squeue --noheader --user=hi --format=%Q
	submit hi -c 2
	eventually 120 prints 2 running_cpus hi
	prints 0 running_cpus root
}

@test "a QOS that cannot be copied is not, and the reach is reported with its cure" {
	give_accounts lo a,b qos=low defaultqos=low
	eventually 30 not steward status
	for verb in status plan doctor; do
		run steward "$verb"
		assert_contains 'lo (cpu=16 with a cap of 8)' 'QOS low cannot be copied' 'preempted' 'CapQOS=yes'
	done
	says 'lo can reach cpu=16, past the cap of 8' steward explain lo
	fill lo '-A a' '-A b'
	runs_just 16 lo
	forget lo
	wait_for_steward
}

@test "a block and a lower job count that were set by hand hold, and lifting them leaves nothing" {
	give_accounts mal a,b
	apply_policy "$CAP MaxJobsPerUser=4 MaxSubmitJobsPerUser=20"
	before=$(stored_lists)
	sacctmgr -i modify user mal where account=b set MaxJobs=1 >/dev/null
	eventually 30 prints 1 ctld_value mal b GrpJobs
	await_qos steward-c1.normal mal -A b
	submit mal -A b --array=1-3
	runs_just 1 mal running_jobs
	submit mal -A a --array=1-5
	runs_just 4 mal running_jobs
	cancel_all_jobs

	sacctmgr -i modify user mal where account=b set MaxJobs=0 MaxSubmitJobs=0 >/dev/null
	eventually 30 prints 0 ctld_value mal b GrpSubmitJobs
	says SubmitJob submit mal -A b
	submit mal -A a
	by_hand user mal MaxJobs=0 MaxSubmitJobs=0
	eventually 30 says SubmitJob submit mal -A a --hold

	by_hand user mal MaxJobs=-1 MaxSubmitJobs=-1
	eventually 30 prints "$before" stored_lists
	await_qos steward-c1.normal mal -A b
}

@test "a cap that was raised by hand is the total" {
	give_accounts ray a,b
	apply_policy "$CAP"
	sacctmgr -i modify user ray where account=b set GrpTRES=cpu=12 >/dev/null
	eventually 30 bash -c '[[ $(sacctmgr -nP show assoc user=ray format=QOS) == *steward-c1.all_* ]]'
	steward apply
	fill ray '-A b' '-A a'
	runs_just 12 ray
	prints '12 set by hand' explained ray '.totals[0] | "\(.reach) \(.source)"'
}

@test "the entry comes and goes without touching a list that was set by hand" {
	add_qos only
	add_accounts lab1,lab2 qos=only
	give_accounts lee lab1,lab2
	give_accounts plain a,b qos=normal
	give_accounts relative a,b
	by_hand user relative qos+=only
	by_hand user relative qos-=normal defaultqos=only
	apply_policy "$CAP CapScope=association"
	before=$(stored_lists)

	apply_policy "$CAP"
	prints steward-c1.only qos_given lee
	prints steward-c1.normal qos_given plain
	prints steward-c1.only qos_given relative
	# With no hook, Slurm must still find the association's only QOS.
	apply_policy "$CAP Mode=off"
	await_qos only lee

	apply_policy "$CAP CapScope=association"
	prints "$(tr -d , <<<"$before" | sed 's/\(+[0-9]*\)\(-[0-9]*\)/\2\1/')" bash -c \
		"$(declare -f stored_lists); stored_lists | tr -d , | sed 's/\(+[0-9]*\)\(-[0-9]*\)/\2\1/'"
	prints only qos_given lee
	prints only qos_given relative
}

@test "an admin who replaces a list, on the user or above, gets the entry back and strands no job" {
	give_accounts rex a,b
	apply_policy "$CAP"
	running=$(submit rex -A a -c 8)
	fill rex '-A b'
	runs_just 8 rex
	sacctmgr -i modify account b set qos=normal >/dev/null
	sacctmgr -i modify user rex where account=a set qos=normal >/dev/null
	eventually 30 says steward-c1.normal db_value rex a QOS
	await_qos steward-c1.normal rex -A a
	await_qos steward-c1.normal rex -A b
	scancel "$running"
	eventually 60 prints 8 running_cpus rex -A b
	runs_just 8 rex
}

@test "a line that changes a user's list, or their account's only QOS, keeps them counted" {
	apply_policy "$CAP" 'UserName=ray QOS+=only QOS-=normal DefaultQOS=only' 'AccountName=x Parent=root QOS=only' \
		'AccountName=y Parent=root QOS=only'
	give_accounts xi x,y
	await_qos steward-c1.only xi
	[[ $(qos_given ray) == steward-c1.all_*.only ]]
	apply_policy "$CAP" 'AccountName=x Parent=root QOS=high' 'AccountName=y Parent=root QOS=high'
	await_qos steward-c1.high xi
	[[ $(qos_given ray) == steward-c1.all_*.normal ]]
	eventually 30 prints high,steward-c1.high db_value xi y QOS
}

@test "a job whose QOS the user has lost does not run in its copy" {
	give_accounts gone a,b qos=high defaultqos=high
	await_qos steward-c1.high gone
	id=$(submit gone --hold)
	by_hand user gone qos+=normal defaultqos=normal
	by_hand user gone qos-=high
	eventually 30 prints normal,steward-c1.normal db_value gone a QOS
	steward apply
	as gone scontrol release "$id"
	eventually 30 prints InvalidQOS job_field "$id" Reason
}
