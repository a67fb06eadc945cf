#!/usr/bin/env bats
# Exceptions and pools beside lists of partitions, and beside the limits of a job's own QOS.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf 'NodeName=n1 CPUs=128 RealMemory=512000 Features=fast' --conf 'NodeName=x1 CPUs=32'
# sandbox: --conf 'PartitionName=medium Nodes=n1 MaxTime=7-0' --conf 'PartitionName=long Nodes=n1'
# sandbox: --conf 'PartitionName=closed Nodes=n1 AllowGroups=slurm' --conf 'PartitionName=slow Nodes=x1'
# e2e: seconds=70

load helpers
load limits
load totals
load pools

POOL='PoolName=shared Partition=regular,medium,closed,slow UserCap=cpu=16'
SMALL='PartitionName=amd UserCap=cpu=4'
RAISE='UserName=erin Pool=shared UserCap=cpu=20'
LOWER='UserName=dave Pool=shared UserCap=cpu=8'

long_names() {
	seq -s , -f 'a-partition-whose-name-is-longer-than-anybody-would-type-%g' 5
}

setup_file() {
	local name
	for name in $(long_names | tr , ' '); do site conf set "PartitionName=$name Nodes=n1"; done
	add_accounts a,visitors,paused
	give_accounts ada,bob,dave,erin a
	give_accounts vic visitors
	give_accounts pam paused
	write_policy "$POOL" "$SMALL"
	name_partition_qos
}

teardown() {
	cancel_all_jobs
}

use() {
	use_policy "$POOL" "$SMALL" "$@"
}

runs_on() {
	eventually 30 prints "RUNNING $2" squeue --noheader "--jobs=$1" '--format=%T %P'
}

listed_partitions() {
	job_field "$1" Partition | tr , '\n' | sort | paste -sd ,
}

@test "a raise does not keep a job from the only listed partition on which it can run" {
	use "$RAISE"
	await_qos steward-c1.shared.user-erin.normal erin
	runs_on "$(submit erin -p medium,long -t 14-0)" long
	runs_on "$(submit erin -p long,closed)" long
	runs_on "$(submit erin -p slow,long --constraint=fast)" long
}

@test "with a raise, jobs that also list a free partition run as they would without it" {
	use "$RAISE"
	many erin 10 -c 4 -p regular,long
	eventually 30 prints 40 running_cpus erin
	prints 40 running_cpus erin --qos=normal
}

@test "under a lower line such a job counts on all its partitions, and sbatch says so" {
	use "$LOWER"
	await_qos steward-c1.shared.user-dave.normal dave
	run -0 many dave 4 -c 4 -p regular,long
	assert_contains 'counts against them on all of its partitions'
	runs_just 8 dave
	prints long,regular listed_partitions "$(submit dave -p regular,long --hold)"
}

@test "where that would cancel another pool's limit, it is refused with the lists that would work" {
	use "$LOWER"
	run ! submit dave -p regular,amd,medium
	assert_contains regular,medium amd
	submit dave -p regular,medium
	submit dave -p amd
}

@test "a list of more than 254 bytes stays whole" {
	local user
	use "$RAISE" "$LOWER"
	for user in erin dave; do
		prints "$(long_names),regular" listed_partitions "$(submit "$user" -p "$(long_names),regular" --hold)"
	done
}

@test "a new wall time in the pool does not strand a waiting job that also lists a free partition" {
	local blocker id
	blocker=$(submit root -p long -c 128)
	id=$(submit ada -p slow,long -t 2-0)
	use 'UserName=ada Pool=shared MaxWall=1h'
	scancel "$blocker"
	runs_on "$id" long
}

@test "a limit of the job's QOS that the pool does not have spoils no exception" {
	change_qos normal MaxSubmitJobsPerUser=5000
	use 'UserName=erin Pool=shared UserCap=cpu=64' 'AccountName=visitors Pool=shared UserCap=cpu=4'
	await_qos steward-c1.shared.user-erin.normal erin
	await_qos steward-c1.shared.acct-visitors.normal vic
	many erin 5 -c 16
	many vic 3 -c 2
	runs_just 64 erin
	runs_just 4 vic
	change_qos normal MaxSubmitJobsPerUser=-1
}

@test "in a pool, a line cannot hold for a QOS that cannot be copied, and that is said" {
	add_qos pooled GrpJobs=100
	give_accounts pat a qos=pooled defaultqos=pooled
	use 'UserName=pat Pool=shared UserCap=cpu=32'
	run steward doctor
	assert_contains pat 'pooled'
	many pat 3 -c 8
	runs_just 16 pat
	prints pooled qos_given pat
}

@test "a job QOS with a tighter count than the pool's has one cure, after which the site is healthy" {
	add_qos single MaxJobsPerUser=1
	give_accounts sid a qos=single defaultqos=single
	write_policy "$POOL MaxJobsPerUser=3" "$SMALL"
	run ! steward apply
	assert_contains single OverPartQOS
	change_qos single Flags=OverPartQOS
	use_policy "$POOL MaxJobsPerUser=3" "$SMALL"
	wait_for_steward
	many sid 3
	many bob 4
	runs_just 1 sid running_jobs
	runs_just 3 bob running_jobs
	steward status
}

@test "a pause holds in a pool with job counts, and doctor asks for the flag before anyone has that QOS" {
	use_policy "$POOL MaxJobsPerUser=3" "$SMALL"
	add_qos pause MaxJobs=0
	run steward doctor
	assert_contains pause OverPartQOS
	by_hand account paused qos=pause defaultqos=pause
	eventually 30 prints pause db_value pam paused QOS
	eventually 30 says 'steward: ' as pam sbatch --test-only --wrap true
	run ! submit pam
	assert_contains pause
	change_qos pause Flags=OverPartQOS
	eventually 30 submit pam
	runs_just 0 pam
}

@test "the README's policy is healthy where Slurm does not enforce QOS lists, and --qos is no way round it" {
	local qos
	sacctmgr -i delete qos single,pause,pooled || true
	sed -i '/^PartitionName=/s/ QOS=[^ ]*//' "$SLURM_CONF"
	site conf set AccountingStorageEnforce=limits
	site restart slurmctld
	awk '/^```/ { inside = !inside; next } inside && /^(Group|Pool|User|Account|Cluster|Partition)Name=/ && !/ QOS=/' \
		"$STEWARD_SOURCE/README.md" | sed -E 's/Until=\S+/Until=2099-01-31/' | write_policy
	name_partition_qos
	steward status
	for qos in normal $(stewards_qos); do
		submit bob -c 16 --array=1-3 "--qos=$qos" || true
	done
	runs_just 32 bob
}
