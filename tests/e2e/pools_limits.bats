#!/usr/bin/env bats
# Pools beside the other limits, on two clusters, and their errors.
# sandbox: --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0 --conf 'PartitionName=free Nodes=n1'
# sandbox: --conf PriorityWeightQOS=1000 --tsan
# e2e: seconds=70

load helpers
load totals
load pools

LINES=('GroupName=DEFAULT Account=%g Parent=root' 'AccountName=lab Parent=root' 'AccountName=other Parent=root')

# use LINE...: with the pool "work" on regular, and "small" on amd.
use() {
	write_policy "${LINES[@]}" "$@"
	steward apply
}

setup_file() {
	site user add -g lab alice bob cy
	write_policy "${LINES[@]}" 'PoolName=work Cluster=c1 Partition=regular UserCap=cpu=8' 'PoolName=small Cluster=c1 Partition=amd UserCap=cpu=4' \
		'PoolName=both Cluster=c2 Partition=regular,amd UserCap=cpu=12.5%' 'UserName=bob Pool=both UserCap=cpu=20'
	name_partition_qos
	in_cluster c2 name_partition_qos
	steward enroll alice bob cy
	steward enroll --account other cy
}

teardown() {
	cancel_all_jobs
}

WORK='PoolName=work Cluster=c1 Partition=regular'
SMALL='PoolName=small Cluster=c1 Partition=amd UserCap=cpu=4'

@test "two clusters have different pools from one file, and a percentage counts a node once" {
	local user
	for user in alice bob; do
		fill "$user" '-p regular' '-p amd'
		in_cluster c2 fill "$user" '-p regular' '-p amd'
		holds_at 8 "$user" regular
		holds_at 4 "$user" amd
	done
	in_cluster c2 holds_at 16 alice regular,amd
	in_cluster c2 holds_at 20 bob regular,amd
	in_cluster c2 cancel_all_jobs
}

@test "a cap on the cluster, a lower wall time and a block by hand all hold in a pool" {
	use 'ClusterName=c1 UserCap=cpu=6' "$WORK UserCap=cpu=8 MaxWall=2d MaxJobsPerUser=9" "$SMALL" 'UserName=bob MaxWall=1h'
	many alice 5 -c 2
	holds_at 6 alice regular
	refused 'is 01:00:00 (user bob)' bob -t 2:00:00
	submit alice -t 2-0
	site freeze stewardd
	local id
	eventually 30 submit bob -t 2:00:00
	id=$(submit bob -t 2:00:00)
	eventually 30 says MaxWall job_field "$id" Reason
	site thaw stewardd
	sacctmgr -i modify user bob where cluster=c1 set MaxJobs=0 >/dev/null
	eventually 30 prints 0 ctld_value bob lab GrpJobs
	id=$(submit bob)
	eventually 30 says AssocGrpJobs job_field "$id" Reason
	sacctmgr -i modify user bob where cluster=c1 set MaxJobs=-1 >/dev/null
}

@test "a pool's total does not lift a user's cap, and an account has totals of its own there" {
	use 'ClusterName=c1 UserCap=cpu=6' "$WORK GrpTRES=cpu=100 GrpJobs=5" "$SMALL" 'AccountName=lab Pool=work GrpJobs=4'
	many alice 5 -c 2
	holds_at 6 alice regular
	many bob 3
	holds_at 1 bob regular
	many cy 3 -A other
	holds_at 1 cy regular
}

@test "in a pool a user has the largest of their values, but for 0" {
	use "$WORK UserCap=cpu=8" "$SMALL" 'AccountName=other Pool=work UserCap=cpu=12' 'AccountName=other Pool=small UserCap=cpu=0'
	fill cy '-A lab' '-A other' '-A lab -p amd'
	holds_at 12 cy regular
	holds_at 4 cy amd
	refused 'your cap in pool small is 0 (account other)' cy -A other -p amd
	wait_for_steward
}

@test "Priority in a pool raises the priority of its jobs" {
	use "$WORK UserCap=cpu=8" "$SMALL Priority=50"
	submit alice -p amd --begin=now+1000
	submit alice -p regular --begin=now+1000
	at_least 1000 squeue --noheader --partition=amd --format=%Q
	at_most 999 squeue --noheader --partition=regular --format=%Q
}

@test "explain gives a pool's limit from the QOS that Slurm tests" {
	local limit='.pools[] | select(.name == "work").limits[] | select(.name == "cpu") | "\(.in_use) of \(.limit)"'
	local -a lines=("$WORK UserCap=cpu=8" "$SMALL" 'QOSName=over MaxTRESPerUser=cpu=12 Flags=OverPartQOS')
	use "${lines[@]}" 'UserName=alice QOS+=over DefaultQOS=over'
	await_qos over alice
	fill alice '-p regular'
	holds_at 12 alice regular
	prints '12 of 12' explained alice "$limit"
	says 'Slurm takes the value of QOS over' steward explain alice
	cancel_all_jobs

	use "${lines[@]}" 'UserName=alice QOS+=over DefaultQOS=normal'
	await_qos normal alice
	fill alice '-p regular'
	holds_at 8 alice regular
	prints '8 of 8' explained alice "$limit"
	cancel_all_jobs

	use "${lines[@]}" 'UserName=alice QOS+=over DefaultQOS=normal' 'PartitionName=regular DefaultQOS=over'
	await_qos over alice
	fill alice '-p regular'
	holds_at 12 alice regular
	prints '12 of 12' explained alice "$limit"
}

# fails_with TEXT LINE...
fails_with() {
	printf '%s\n' "${@:2}" >"$BATS_TEST_TMPDIR/draft"
	run -1 steward plan -f "$BATS_TEST_TMPDIR/draft"
	assert_contains "$1"
}

@test "each fault in a pool is an error that names its line" {
	fails_with 'draft:2: partition amd is in pool a already' 'PoolName=a Partition=regular,amd UserCap=cpu=4' 'PoolName=b Partition=amd UserCap=cpu=4'
	fails_with 'draft:1: unknown pool wrok (did you mean work?)' 'UserName=bob Pool=wrok UserCap=cpu=4' "$WORK UserCap=cpu=4"
	fails_with 'draft:1: pool far has no partition on cluster c1' 'PoolName=far Partition=nowhere UserCap=cpu=4'
	fails_with 'draft:1: in pool work, MaxTRESPerUser cpu=8 would cancel the tighter 2 of QOS tight' \
		"$WORK UserCap=cpu=8" 'QOSName=tight MaxTRESPerUser=cpu=2' 'AccountName=lab QOS+=tight'
	fails_with "draft:2: unlimited frees nobody: the cluster's UserCap" 'ClusterName=c1 UserCap=cpu=8' 'PartitionName=free UserCap=cpu=unlimited'
	fails_with 'Slurm would test GrpTRES cpu=100 in place of the 10 of account lab' "$WORK GrpTRES=cpu=100" 'AccountName=lab GrpTRES=cpu=10'
}
