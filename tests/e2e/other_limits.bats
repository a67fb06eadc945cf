#!/usr/bin/env bats
# Account totals, limits for one job, QOSName lines and coordinators: how they are written, shared and imported.
# sandbox: --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0 --conf 'PartitionName=amd Nodes=n1 MaxTime=60'
# sandbox: --conf PreemptType=preempt/qos --conf PreemptMode=CANCEL
# e2e: main seconds=70

load helpers
load totals
load pools

GROUPS_LINE='GroupName=DEFAULT Account=%g Parent=faculty'
FACULTY='AccountName=faculty Parent=root'

teardown() {
	cancel_all_jobs
}

qos_value() {
	sacctmgr -nP show qos "$1" "format=$2"
}

coordinators() {
	mariadb -N slurm_acct_db -e "SELECT user FROM acct_coord_table WHERE acct = '$1' AND NOT deleted ORDER BY user" | paste -sd ,
}

apply_policy() {
	write_policy "$@"
	steward apply
}

@test "AccountCap is on an account before its first job, and on no account without users" {
	site user add -g physics alice bob
	apply_policy "$GROUPS_LINE" "$FACULTY AccountCap=cpu=12" 'AccountName=empty Parent=faculty'
	many alice 2 -c 4
	says 'GrpTRES cpu' steward log --account physics
	many bob 2 -c 4
	holds_at 12 alice,bob regular
	prints cpu=12 db_value '' physics GrpTRES
	prints '' db_value '' faculty GrpTRES
	prints '' db_value '' empty GrpTRES
	refused 'but the total in account physics is 12 (account faculty)' alice -c 13
	apply_policy "$GROUPS_LINE" "$FACULTY AccountCap=cpu=12" 'AccountName=physics GrpTRES=cpu=16'
	eventually 30 prints 16 running_cpus alice,bob
	apply_policy "$GROUPS_LINE" "$FACULTY"
	prints '' db_value '' physics GrpTRES
}

@test "a job with no time limit starts, although MaxWall is above its partition's MaxTime" {
	local id
	apply_policy "$GROUPS_LINE" "$FACULTY" 'ClusterName=c1 MaxWall=2d' 'UserName=bob MaxWall=unlimited' 'AccountName=physics GrpTRESMins=cpu=10000h'
	for id in "$(submit alice -p amd)" "$(submit bob -p amd)" "$(submit root -p amd)"; do
		eventually 30 prints RUNNING job_field "$id" JobState
		prints 01:00:00 job_field "$id" TimeLimit
	done
	prints 2-00:00:00 job_field "$(submit alice)" TimeLimit
	refused 'a time of 3-00:00:00 requested, but the longest for one job on c1 is 2-00:00:00 (cluster c1). Ask for 2-00:00:00 or less' alice -t 3-0
	submit alice -t 3-0 --time-min=1-0
	id=$(submit bob -t 100-0)
	eventually 30 prints RUNNING job_field "$id" JobState
}

@test "a budget that would end a running job is named by plan, and left to apply" {
	local id
	apply_policy "$GROUPS_LINE" "$FACULTY"
	id=$(submit alice -c 4 -t 10:00:00)
	eventually 30 prints RUNNING job_field "$id" JobState
	write_policy "$GROUPS_LINE" "$FACULTY GrpTRESMins=cpu=20h GrpJobs=50" 'AccountName=physics GrpTRESMins=cpu=900h'
	eventually 30 says "would end 1 running job early ($id)" steward status
	prints '50|' db_value '' faculty GrpJobs,GrpTRESMins
	prints cpu=54000 db_value '' physics GrpTRESMins
	says "$POLICY:2: GrpTRESMins cpu=1200 on account faculty would end 1 running job" steward plan
	steward apply
	prints cpu=1200 db_value '' faculty GrpTRESMins
	wait_for_steward
}

every_field() {
	echo 'QOSName=all Description="for every field" Flags=DenyOnLimit,nodecay GraceTime=90 GrpJobs=1 GrpJobsAccrue=2 \
		GrpSubmitJobs=3 GrpTRES=cpu=4,mem=1G GrpTRESMins=cpu=5h GrpTRESRunMins=cpu=6d GrpWall=7d LimitFactor=0.5 \
		MaxJobsAccruePerAccount=8 MaxJobsAccruePerUser=9 MaxJobsPerAccount=10 MaxJobsPerUser=11 MaxSubmitJobsPerAccount=12 \
		MaxSubmitJobsPerUser=13 MaxTRESMinsPerJob=cpu=14 MaxTRESPerAccount=cpu=15 MaxTRESPerJob=cpu=16 MaxTRESPerNode=cpu=17 \
		MaxTRESPerUser=cpu=18 MaxWall=36h MinPrioThreshold=19 MinTRESPerJob=cpu=1 Preempt=low,low2 PreemptExemptTime=20 \
		PreemptMode=requeue Priority=21 UsageFactor=0 UsageThreshold=0.25'
	echo 'QOSName=low'
	echo 'QOSName=low2 Priority=0 UsageFactor=1 PreemptMode=cluster'
}

stored_qos() {
	mariadb -E slurm_acct_db -e "SELECT * FROM qos_table WHERE name = '$1'" | grep -vE '(_time|id|name|preempt):|\*\*\*'
}

@test "a QOSName line gives what sacctmgr gives for every field, and its values go with it" {
	apply_policy "$(every_field)"
	add_qos twin 'Description=for every field' Flags=DenyOnLimit,NoDecay GraceTime=90 GrpJobs=1 GrpJobsAccrue=2 \
		GrpSubmitJobs=3 GrpTRES=cpu=4,mem=1G GrpTRESMins=cpu=300 GrpTRESRunMins=cpu=8640 GrpWall=7-0 LimitFactor=0.5 \
		MaxJobsAccruePerAccount=8 MaxJobsAccruePerUser=9 MaxJobsPerAccount=10 MaxJobsPerUser=11 MaxSubmitJobsPerAccount=12 \
		MaxSubmitJobsPerUser=13 MaxTRESMinsPerJob=cpu=14 MaxTRESPerAccount=cpu=15 MaxTRESPerJob=cpu=16 MaxTRESPerNode=cpu=17 \
		MaxTRESPerUser=cpu=18 MaxWall=1-12 MinPrioThresh=19 MinTRESPerJob=cpu=1 Preempt=low,low2 PreemptExemptTime=20 \
		PreemptMode=requeue Priority=21 UsageFactor=0 UsageThreshold=0.25
	prints "$(stored_qos twin)" stored_qos all
	prints "$(qos_value twin Preempt,GraceTime,PreemptExemptTime)" qos_value all Preempt,GraceTime,PreemptExemptTime
	says 'No changes' steward plan
	wait_for_steward
	apply_policy 'QOSName=low'
	eventually 30 prints "$(sacctmgr -nP show qos low2 | cut -d '|' -f 2-)" sh -c "sacctmgr -nP show qos all | cut -d '|' -f 2-"
	says 'No changes' steward plan
}

@test "a field that this release does not enforce is an error that names the release" {
	write_policy 'QOSName=newer Priority=3 MaxTRESRunMinsPerUser=cpu=100'
	run steward apply
	eventually 30 prints 3 qos_value newer Priority
	if slurm_at_least 24.05; then
		assert_success
	else
		assert_failure
		assert_contains "$POLICY:1: MaxTRESRunMinsPerUser needs Slurm 24.05, and cluster c1 runs $SANDBOX_SLURM"
	fi
}

@test "coordinators are added and removed, also before their first job" {
	site user add -g physics carol
	apply_policy "$GROUPS_LINE" "$FACULTY" 'AccountName=physics Coordinators=alice,carol'
	eventually 30 prints alice,carol coordinators physics
	eventually 30 as alice sacctmgr -i modify user bob where account=physics cluster=c1 set MaxJobs=77
	submit carol
	apply_policy "$GROUPS_LINE" "$FACULTY" 'AccountName=physics Coordinators=carol'
	eventually 30 prints carol coordinators physics
	apply_policy "$GROUPS_LINE" "$FACULTY"
	eventually 30 prints '' coordinators physics
}

@test "two agents agree on a shared value, and with different policies do not take turns" {
	local writes
	apply_policy "$FACULTY Coordinators=alice" 'QOSName=both Priority=1'
	on c2 steward apply
	apply_policy "$FACULTY Coordinators=bob" 'QOSName=both Priority=2'
	eventually 30 prints 2 qos_value both Priority
	eventually 30 prints bob coordinators faculty
	eventually 30 on c2 steward status
	# An empty file is not taken by itself, so each agent keeps what its last apply gave it.
	on c2 site stop slurmctld
	apply_policy "$FACULTY Coordinators=alice" 'QOSName=both Priority=3'
	steward apply --adopt
	site freeze stewardd
	write_policy "$FACULTY Coordinators=carol" 'QOSName=both Priority=4'
	on c2 site start slurmctld
	on c2 steward apply
	: >"$POLICY"
	site thaw stewardd
	writes=$(db_writes)
	holds_for 4 prints "$writes" db_writes
	prints 3 qos_value both Priority
	prints alice coordinators faculty
}

@test "plan --all lists what no line mentions, and adopting can be narrowed" {
	apply_policy "$GROUPS_LINE" "$FACULTY"
	add_account chem parent=faculty MaxWall=10 GrpWall=999
	sacctmgr -i modify user alice,bob set MaxWall=5 MaxJobs=6 >/dev/null
	write_policy "$FACULTY" 'AccountName=chem MaxWall=20' "$GROUPS_LINE" 'UserName=alice MaxWall=30 MaxJobsPerUser=7' 'UserName=bob MaxWall=30 MaxJobsPerUser=7'
	omits GrpWall steward plan
	says 'GrpWall: 16:39:00 on 1 account' steward plan --all
	steward apply --adopt --user alice --key MaxWall
	prints '00:30:00|6' db_value alice physics MaxWall,MaxJobs
	prints '00:05:00|6' db_value bob physics MaxWall,MaxJobs
	steward apply --adopt --account chem
	prints 00:20:00 db_value '' chem MaxWall
	prints '00:05:00|6' db_value bob physics MaxWall,MaxJobs
	run -2 steward apply --adopt --key MaxWal
}
