#!/usr/bin/env bats
# Two clusters share one slurmdbd and one policy, and each holds its users to its own caps.
# sandbox: --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=40

load helpers
load limits

policy=(
	'ClusterName=DEFAULT UserCap=cpu=8'
	'ClusterName=c1 UserCap=cpu=16'
	'AccountName=science Parent=root'
	'AccountName=physics Parent=science'
	'AccountName=bio Parent=root'
	'AccountName=science Cluster=c1 UserCap=cpu=24'
	'GroupName=DEFAULT Account=%g'
)

setup_file() {
	site user add -g physics alice carol
	site user add -g bio bob dave
	write_policy "${policy[@]}"
	for cluster in c1 c2; do
		eventually 60 in_cluster "$cluster" ctld_has '' physics
		eventually 60 in_cluster "$cluster" ctld_has '' bio
		in_cluster "$cluster" add_assoc alice physics
	done
	add_assoc bob bio
}

teardown() {
	cancel_all_jobs
	in_cluster c2 cancel_all_jobs
}

@test "each cluster runs its own cap, inherited through the accounts" {
	eventually 30 prints cpu=24 ctld_value alice physics GrpTRES
	eventually 30 prints cpu=16 ctld_value bob bio GrpTRES
	eventually 30 prints cpu=8 in_cluster c2 ctld_value alice physics GrpTRES
	submit alice -c 8 --array=1-4
	submit bob -c 8 --array=1-4
	in_cluster c2 submit alice -c 8 --array=1-4
	settles_at running_cpus 24 alice
	settles_at running_cpus 16 bob
	in_cluster c2 settles_at running_cpus 8 alice
	prints '' ctld_value root root GrpTRES
}

@test "a user who comes later gets the cap, by enrollment or by sacctmgr" {
	eventually 60 submit carol -c 8 --array=1-4
	add_assoc dave bio
	eventually 30 prints cpu=16 ctld_value dave bio GrpTRES
	submit dave -c 8 --array=1-4
	settles_at running_cpus 24 carol
	settles_at running_cpus 16 dave
}

@test "an edit reaches 200 associations with no restart, on its own cluster only" {
	local pid
	pid=$(site pid slurmctld)
	add_crowd 198 bio
	eventually 60 prints 200 rows_with 'GrpTRES=cpu=16('
	submit bob -c 8 --array=1-5
	settles_at running_cpus 16 bob

	write_policy "${policy[@]/cpu=16/cpu=32}"
	eventually 60 prints 200 rows_with 'GrpTRES=cpu=32('
	settles_at running_cpus 32 bob
	prints "$pid" site pid slurmctld
	prints cpu=8 in_cluster c2 db_value alice physics GrpTRES
}

state_files() {
	stat -c '%n %s %y' "$STATE_DIR"/{owned,policy,audit-changes.log}
}

@test "with nothing changed, nothing is written" {
	says 'No changes' steward apply
	local writes files
	files=$(state_files)
	# A change that is no concern of steward's makes both agents plan again.
	by_hand user alice MaxWall=10
	writes=$(db_writes)
	says 'No changes' steward apply
	holds_for 3 prints "$writes" db_writes
	prints "$files" state_files
}

@test "CapQOS holds a user with three accounts to one cap, and each cluster to its own" {
	add_assoc bob physics
	add_assoc bob science
	apply_policy CapScope=association 'ClusterName=c1 UserCap=cpu=32' 'ClusterName=c2 UserCap=cpu=8'
	run steward plan
	assert_contains 'bob (cpu=96 with a cap of 32)' 'CapScope=user'

	apply_policy 'CapScope=association CapQOS=yes' 'ClusterName=c1 UserCap=cpu=32' 'ClusterName=c2 UserCap=cpu=8'
	says 'PartitionName=regular QOS=steward-c1' cat "$BATS_FILE_TMPDIR/applied"
	site conf set 'PartitionName=regular Nodes=n1 Default=YES QOS=steward-c1' 'PartitionName=amd Nodes=n1 QOS=steward-c1'
	site restart slurmctld
	for account in bio physics science; do
		submit bob -A "$account" -c 8 --array=1-3
	done
	settles_at running_cpus 32 bob QOSMaxCpuPerUser
	run steward plan
	refute_contains 'can exceed' 'To do'
	eventually 30 prints cpu=8 qos_value steward-c2 MaxTRESPerUser
}
