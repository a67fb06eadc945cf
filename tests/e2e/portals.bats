#!/usr/bin/env bats
# docs/other-tools.md: the sacctmgr commands of ColdFront and of Waldur's site agent, in their order, while users submit.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1 --conf AccountingStorageEnforce=associations,limits,qos,safe
# e2e: main seconds=60

load helpers
load choice
load guides

CAP='ClusterName=c1 UserCap=cpu=8 MaxJobsPerUser=50'

setup_file() {
	site user add pat sam erin wes val
	sacctmgr -i add qos fast,slow
	sacctmgr -i add qos paused MaxJobsPerUser=0 Flags=OverPartQOS
	write_policy "$CAP"
	name_partition_qos
}

# keep_submitting USER [OPTION...]: from when the hook knows the user, until assert_all_were_accepted.
keep_submitting() {
	eventually 30 omits steward try_job "$@"
	touch "$BATS_TEST_TMPDIR/go"
	while [[ -e $BATS_TEST_TMPDIR/go ]]; do
		submit "$1" --hold "${@:2}" >>"$BATS_TEST_TMPDIR/accepted" 2>>"$BATS_TEST_TMPDIR/refused" || true
		sleep 0.1
	done 3>&- &
	SUBMITTER=$!
	eventually 30 test -s "$BATS_TEST_TMPDIR/accepted"
}

assert_all_were_accepted() {
	eventually 30 at_least 5 grep -c . "$BATS_TEST_TMPDIR/accepted"
	rm "$BATS_TEST_TMPDIR/go"
	wait "$SUBMITTER"
	prints '' cat "$BATS_TEST_TMPDIR/refused"
	omits steward squeue --noheader --format=%q "--jobs=$(paste -sd , "$BATS_TEST_TMPDIR/accepted")"
}

teardown() {
	rm -f "$BATS_TEST_TMPDIR/go"
	cancel_all_jobs
}

# What "coldfront slurm_dump" writes, and the admin loads.
coldfront_load() {
	load_site <<-EOF
		Parent - 'root'
		User - 'root':DefaultAccount='root':AdminLevel='Administrator':Fairshare=1
		Account - 'alloc1':Fairshare=100
		Account - 'alloc2':Fairshare=100
		Parent - 'alloc1'
		User - 'pat':Fairshare=parent:QOS='+fast'
		User - 'erin':Fairshare=parent:QOS='+fast'
		Parent - 'alloc2'
		User - 'pat':Fairshare=parent
		User - 'sam':Fairshare=parent
	EOF
}

@test "ColdFront loads, checks and removes, and a user with two accounts notices nothing" {
	coldfront_load
	eventually 60 prints cpu=8 ctld_value sam alloc2 GrpTRES
	wait_for_steward
	keep_submitting pat -A alloc1 -q normal
	coldfront_load
	sacctmgr dump c1 "file=$BATS_TEST_TMPDIR/dump"
	omits steward grep "^User - 'pat'" "$BATS_TEST_TMPDIR/dump" # so slurm_check finds no QOS to take off
	sacctmgr -Q -i modify user where name=pat cluster=c1 account=alloc1 set QOS-=fast
	sacctmgr show user User=pat Cluster=c1 Format=DefaultAccount -Pn
	sacctmgr -Q -i modify user User=pat where Cluster=c1 set DefaultAccount=alloc1 || true # it may be so already
	sacctmgr -Q -i delete user where name=pat cluster=c1 account=alloc2
	sacctmgr -Q -i delete user where name=sam cluster=c1 account=alloc2
	sacctmgr -Q -i delete account where name=alloc2 cluster=c1
	eventually 30 refuses 'you have no account' sam
	assert_all_were_accepted
	wait_for_steward
	prints cpu=8 db_value pat alloc1 GrpTRES
}

@test "an exception's QOS that ColdFront takes off is put back" {
	local copy
	use_policy "$CAP" 'UserName=erin UserCap=cpu=16'
	copy=$(job_field "$(submit erin --hold -q fast -c 16)" QOS)
	[[ $copy == steward-* ]] || fail "$copy"
	sacctmgr -Q -i modify user where name=erin cluster=c1 account=alloc1 set "QOS-=$copy"
	eventually 30 says "$copy" db_value erin alloc1 QOS
	eventually 30 submit erin --hold -q fast -c 16
	use_policy "$CAP"
}

@test "Waldur makes, limits, slows, pauses and ends a project, and keeps its values" {
	local waiting
	sacctmgr -i add account customer 'description="c"' 'organization="c"'
	eventually 10 sacctmgr -i add account project 'description="p"' 'organization="p"' 'parent="customer"'
	sacctmgr -i modify account project set GrpTRESMins=cpu=600000
	eventually 10 sacctmgr -i add user wes account=project DefaultAccount=project Share=parent
	keep_submitting wes
	sacctmgr -i add user val account=project DefaultAccount=project Share=parent
	sacctmgr -i modify user val where account=project set MaxTRESMins=cpu=6000,mem=-1
	sacctmgr -i modify account project set fairshare=333
	sacctmgr -i modify account project set RawUsage=0
	sacctmgr -i modify account project set qos=slow
	eventually 30 prints cpu=8 ctld_value val project GrpTRES
	sacctmgr -i modify account project set qos=paused
	eventually 30 prints paused eval 'job_field "$(submit val --hold)" QOS'
	waiting=$(waits QOSMaxJobsPerUserLimit val -t 10)
	sacctmgr -i modify account project set qos=normal
	scancel "$waiting"
	eventually 30 prints normal eval 'job_field "$(submit val --hold)" QOS'
	starts val -t 10
	assert_all_were_accepted
	wait_for_steward
	prints cpu=600000 db_value '' project GrpTRESMins
	prints cpu=6000 db_value val project MaxTRESMins

	sacctmgr -i modify account project set GrpSubmitJobs=0
	eventually 30 fails_saying SubmitJobsLimit try_job wes
	sacctmgr -i modify account project set GrpSubmitJobs=-1
	eventually 30 try_job wes
	cancel_all_jobs
	eventually 30 sacctmgr -i remove user where account=project
	sacctmgr -i remove account where name=project
	wait_for_steward
}

@test "limits that a declarative load would clear are written again" {
	sacctmgr -i modify user pat where cluster=c1 set GrpTRES=cpu=-1 MaxJobs=-1
	eventually 30 prints cpu=8 ctld_value pat alloc1 GrpTRES
}

@test "the guide's commands give Open OnDemand a balance for each member and each user's own budget" {
	add_account lab parent=alloc1
	add_assoc val lab
	use_policy "$CAP" 'AccountName=alloc1 Budget=cpu=1000h/month' 'UserName=erin UserBudget=cpu=50h/month'
	eventually 60 prints 2 eval "steward balance --json | jq '.budgets | length'"
	follow other-tools 'Open OnDemand'
	prints 'erin - 50,erin alloc1 1000,pat alloc1 1000,val alloc1 1000' \
		jq -r '[.balances[] | "\(.user) \(.project // "-") \(.value)"] | sort | join(",")' balances.json
	jq -e '.version == 1 and .timestamp > 0 and .config.unit == "CPU-hour"' balances.json
}

@test "the guide's second partition gives a user the idle CPUs, until another needs them" {
	local lines_of_conf
	use_policy 'PartitionName=regular UserCap=cpu=16'
	steward apply
	mapfile -t lines_of_conf < <(grep -E '^(Preempt|PartitionName=)' "$STEWARD_SOURCE/docs/other-tools.md")
	site conf set "${lines_of_conf[@]}"
	site restart cluster
	wait_for_steward 60
	submit pat -p regular,spare -c 16 --array=1-8
	eventually 90 prints 128 running_cpus pat
	prints 1 eval 'squeue --noheader --array --states=RUNNING --partition=regular | wc -l'
	starts erin -c 16 -q normal
	eventually 60 prints 112 running_cpus pat
}
