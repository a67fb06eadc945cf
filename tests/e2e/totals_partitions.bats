#!/usr/bin/env bats
# Totals where partitions have a QOS: steward's under CapQOS=yes, or the site's own.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=70

load helpers
load limits
load totals

CAP='ClusterName=c1 UserCap=cpu=8'

setup_file() {
	add_accounts a,b
	add_qos high Priority=10
	give_accounts two a,b qos=normal,high
	give_accounts ada a,b
	give_accounts solo a
}

teardown() {
	cancel_all_jobs
}

# name_qos REGULAR AMD
name_qos() {
	site conf set "PartitionName=regular Nodes=n1 Default=YES QOS=$1" "PartitionName=amd Nodes=n1 QOS=$2"
	site restart slurmctld
	eventually 30 bash -c 'steward status --json | jq -e .policy.applied'
	steward apply >/dev/null
}

@test "a user with two job QOS is reported, and the cure that is named makes the cap exact" {
	apply_policy "$CAP"
	run steward status
	assert_failure
	assert_contains '1 user can exceed their cap: two (cpu=16 with a cap of 8)' 'each of their QOS' 'Set CapQOS=yes'
	refute_contains PartitionName

	apply_policy "$CAP CapQOS=yes"
	says 'PartitionName=regular QOS=steward-c1' steward status
	name_qos steward-c1 steward-c1
	wait_for_steward
	fill two '-A a' '-A b --qos=high' '-A b -p amd'
	runs_just 8 two
	prints steward-c1 stewards_qos
}

@test "the partitions keep the cluster's value, and exceptions get a cap QOS" {
	give_accounts free a
	apply_policy "$CAP CapQOS=yes" 'UserName=solo UserCap=cpu=12' 'UserName=ada UserCap=cpu=4' \
		'UserName=free UserCap=cpu=unlimited'
	prints cpu=8 qos_value steward-c1 MaxTRESPerUser
	fill solo '-A a'
	fill ada '-A a' '-A b'
	submit free -c 64
	runs_just 12 solo
	runs_just 4 ada
	eventually 30 prints 64 running_cpus free
	steward status
}

@test "they get the largest cap where a user above them cannot have a cap QOS" {
	add_qos pooled GrpJobs=100
	give_accounts pat a qos=pooled defaultqos=pooled
	apply_policy "$CAP CapQOS=yes" 'UserName=pat UserCap=cpu=12'
	prints cpu=12 qos_value steward-c1 MaxTRESPerUser
	fill pat '-A a'
	fill ada '-A a' '-A b'
	runs_just 12 pat
	runs_just 8 ada
}

@test "steward's partition QOS cancels neither a job QOS's lower limit nor a block" {
	add_qos tight MaxTRESPerUser=cpu=4
	give_accounts tim a qos=tight defaultqos=tight
	by_hand user solo MaxJobs=0 MaxSubmitJobs=0
	apply_policy "$CAP CapQOS=yes MaxJobsPerUser=5 MaxSubmitJobsPerUser=50"
	prints 'cpu=8|5|50' qos_value steward-c1 MaxTRESPerUser,MaxJobsPerUser,MaxSubmitJobsPerUser
	fill tim '-A a'
	runs_just 4 tim
	says SubmitJob submit solo
	submit two -A a --array=1-4
	submit two -A b --qos=high --array=1-4
	runs_just 5 two running_jobs
	cancel_all_jobs

	# With no cap QOS to keep the lower limit, the partitions' gives way.
	apply_policy "$CAP CapQOS=yes CapScope=association"
	says 'would cancel a lower limit that tim has' cat "$BATS_FILE_TMPDIR/applied"
	fill tim '-A a'
	runs_just 4 tim
	by_hand user solo MaxJobs=-1 MaxSubmitJobs=-1
}

@test "a looser limit of the site's partition QOS gives way to the total, and a tighter one holds" {
	add_qos loose MaxTRESPerUser=cpu=100
	add_qos debug MaxTRESPerUser=cpu=4
	apply_policy "$CAP"
	name_qos loose loose
	fill ada '-A a' '-A b -p amd'
	runs_just 8 ada
	prints 8 reach ada
	cancel_all_jobs

	name_qos high debug
	fill ada '-A a -p amd' '-A b -p amd'
	runs_just 4 ada
	prints 12 reach ada
	says 'On partition amd, Slurm applies MaxTRESPerUser of QOS debug' steward status
}
