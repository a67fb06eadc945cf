#!/usr/bin/env bats
# An exception QOS changes nothing else about a job, and cancels no limit of the site's.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf PreemptType=preempt/qos --conf PreemptMode=CANCEL --conf PriorityWeightQOS=1000 --conf MinJobAge=2
# e2e: main seconds=90

load helpers
load limits
load totals

# Everyone in account a or b has a raise to 8.
LINES=('ClusterName=c1 UserCap=cpu=4' 'AccountName=lab UserCap=cpu=8')

setup_file() {
	add_accounts lab,other
	add_accounts a,b parent=lab
	write_policy "${LINES[@]}"
	name_partition_qos
}

teardown() {
	cancel_all_jobs
}

# Every stored field of a QOS but those that tell a copy from its original.
qos_record() {
	mariadb slurm_acct_db -e "SELECT * FROM qos_table WHERE name = '$1'\G" |
		grep -vE ' (creation_time|mod_time|id|name|description|flags|max_tres_pu):'
}

flags_of() {
	qos_value "$1" Flags | tr , '\n' | sort | xargs
}

is_copy_of() {
	prints "$(qos_record "$2")" qos_record "$1"
}

@test "the copy has every field of its original, and follows it" {
	add_qos low
	add_qos high Priority=50 Preempt=low PreemptMode=cancel UsageFactor=2.5 GraceTime=3 MaxWall=90 \
		MaxTRESPerJob=cpu=6,mem=2G MaxTRESPerNode=cpu=6 MinTRESPerJob=cpu=2 MaxTRESMinsPerJob=cpu=9000 \
		MaxJobsAccruePerUser=4 MaxSubmitJobsPerUser=40 MinPrioThresh=3 PreemptExemptTime=1:00 \
		UsageThreshold=0.25 LimitFactor=0.9 Flags=DenyOnLimit,NoReserve
	give_accounts hi a,b qos=high defaultqos=high
	await_qos steward-c1.acct-lab.high hi -c 2
	is_copy_of steward-c1.acct-lab.high high
	prints cpu=8 qos_value steward-c1.acct-lab.high MaxTRESPerUser
	prints 'DenyOnLimit NoReserve OverPartQOS' flags_of steward-c1.acct-lab.high
	says QOSMaxCpuPerJobLimit submit hi -c 7

	change_qos high Priority=70 MaxWall=-1 MaxTRESPerJob=mem=-1 MinTRESPerJob=cpu=-1 Flags-=DenyOnLimit \
		UsageFactor=1 LimitFactor=-1 UsageThreshold=-1 PreemptExemptTime=-1
	eventually 30 is_copy_of steward-c1.acct-lab.high high
	eventually 30 prints 'NoReserve OverPartQOS' flags_of steward-c1.acct-lab.high
	says 'No changes' steward plan
}

@test "its jobs have the original's priority, and preempt whom that preempts" {
	give_accounts single other qos=high defaultqos=high
	sacctmgr -i modify user root set qos+=low >/dev/null
	eventually 30 submit root --qos=low --mem=0
	eventually 30 prints 1 running_cpus root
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

@test "a block and a lower job count that were set by hand hold, and lifting them leaves nothing" {
	give_accounts mal a,b
	use_policy "${LINES[0]} MaxJobsPerUser=4 MaxSubmitJobsPerUser=20" "${LINES[1]}"
	before=$(stored_lists)
	sacctmgr -i modify user mal where account=b set MaxJobs=1 >/dev/null
	eventually 30 prints 1 ctld_value mal b GrpJobs
	await_qos steward-c1.acct-lab.normal mal -A b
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
	await_qos steward-c1.acct-lab.normal mal -A b
}

# slurmdbd may store the same additions and removals in another order.
own_lists() {
	stored_lists | grep -E '^(lee|plain|relative)' | tr -d , | sed 's/\(+[0-9]*\)\(-[0-9]*\)/\2\1/'
}

@test "the entry comes and goes without touching a list that was set by hand" {
	use_policy "${LINES[0]}"
	add_qos only
	add_accounts lab1,lab2 parent=lab qos=only
	give_accounts lee lab1,lab2
	give_accounts plain a,b qos=normal
	give_accounts relative a,b
	by_hand user relative qos+=only
	by_hand user relative qos-=normal defaultqos=only
	use_policy "${LINES[0]}"
	before=$(own_lists)

	use_policy "${LINES[@]}"
	prints steward-c1.acct-lab.only qos_given lee
	prints steward-c1.acct-lab.normal qos_given plain
	prints steward-c1.acct-lab.only qos_given relative
	# With no hook, Slurm must still find the association's only QOS.
	apply_policy "${LINES[0]} Mode=off" "${LINES[1]}"
	await_qos only lee

	use_policy "${LINES[0]}"
	eventually 180 prints "$before" own_lists
	prints only qos_given lee
	prints only qos_given relative
}

@test "a line that changes a user's list, or their account's only QOS, keeps their exception" {
	give_accounts ray a,b
	use_policy "${LINES[@]}" 'UserName=ray QOS+=only QOS-=normal DefaultQOS=only' 'AccountName='{x,y}' Parent=lab QOS=only'
	give_accounts xi x,y
	await_qos steward-c1.acct-lab.only xi
	prints steward-c1.acct-lab.only qos_given ray
	use_policy "${LINES[@]}" 'AccountName='{x,y}' Parent=lab QOS=high'
	await_qos steward-c1.acct-lab.high xi
	prints steward-c1.acct-lab.normal qos_given ray
	eventually 30 prints high,steward-c1.acct-lab.high db_value xi y QOS
}

@test "a job whose QOS the user has lost does not run in its copy" {
	give_accounts gone a,b qos=high defaultqos=high
	await_qos steward-c1.acct-lab.high gone
	id=$(submit gone --hold)
	by_hand user gone qos+=normal defaultqos=normal
	by_hand user gone qos-=high
	eventually 30 prints normal,steward-c1.acct-lab.normal db_value gone a QOS
	steward apply
	as gone scontrol release "$id"
	eventually 30 prints InvalidQOS job_field "$id" Reason
}

@test "a copy takes no job once the QOS that it copies is gone" {
	add_qos brief
	by_hand user ray qos+=brief
	await_qos steward-c1.acct-lab.brief ray --qos=brief
	eventually 30 sacctmgr -i delete qos brief
	eventually 30 says 'Invalid qos' submit ray --qos=steward-c1.acct-lab.brief
}

@test "import does not mention a copy" {
	run -0 steward import
	assert_contains 'UserCap=cpu=8'
	refute_contains steward-c1.
}

@test "a move takes waiting jobs along, and they stay counted" {
	give_accounts mo a,b
	add_accounts c parent=lab
	await_qos steward-c1.acct-lab.normal mo -A b
	submit mo -A a -c 8
	id=$(submit mo -A b -c 8)
	runs_just 8 mo
	steward move b c mo
	prints 'c steward-c1.acct-lab.normal' squeue --noheader "--jobs=$id" '--format=%a %q'
	runs_just 8 mo
}

@test "when steward is removed, a job that waits in a copy still runs" {
	running=$(submit mo -A a -c 8)
	id=$(submit mo -A c -c 4)
	runs_just 8 mo
	stop_agent
	steward apply
	prints normal qos_given mo
	scancel "$running"
	eventually 30 prints RUNNING job_field "$id" JobState
}
