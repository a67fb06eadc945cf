#!/usr/bin/env bats
# The condo cluster of contrib/examples/condo.conf, judged by the jobs that run. The tests share one site, in order.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf PreemptType=preempt/partition_prio --conf PreemptMode=CANCEL
# sandbox: --conf 'NodeName=n1 Sockets=2 CoresPerSocket=256 ThreadsPerCore=1 RealMemory=512000'
# e2e: main seconds=110

load helpers
load totals
load pools

setup_file() {
	sed -i '/^PartitionName/d' "$SLURM_CONF"
	site conf set 'PartitionName=general Nodes=n1 Default=YES PriorityTier=2 PreemptMode=OFF' \
		'PartitionName=long Nodes=n1 PriorityTier=2 PreemptMode=OFF' 'PartitionName=gpu Nodes=n1 PriorityTier=2 PreemptMode=OFF' \
		'PartitionName=debug Nodes=n1 PriorityTier=2 PreemptMode=OFF' 'PartitionName=scavenger Nodes=n1 PriorityTier=1' \
		'PartitionName=own_lab Nodes=n1 PriorityTier=2 PreemptMode=OFF AllowAccounts=lab'
	site conf gpus 16
	echo "optional spank_steward.so" >"$PLUGSTACK"
	site restart cluster
	site user add -g lab alice bob cy dee ed
	site user add -g guests vic
	{
		cat "$STEWARD_SOURCE/contrib/examples/condo.conf"
		printf '%s\n' 'AccountName=lab Parent=root' 'AccountName=other Parent=root' 'AccountName=guests Parent=visitors'
	} | write_policy
}

teardown() {
	cancel_all_jobs
}

@test "until slurm.conf names the QOS, the pool is said not to be enforced" {
	run steward apply
	assert_success
	assert_contains 'PartitionName=general QOS=steward-c1-shared' 'PartitionName=long QOS=steward-c1-shared' \
		'PartitionName=gpu QOS=steward-c1-gpu' 'PartitionName=debug QOS=steward-c1-debug'
	refute_contains 'PartitionName=scavenger'
	told status 'pool shared is not enforced'
	name_partition_qos
	steward enroll alice bob cy dee ed vic
	steward enroll --account other bob
	steward apply
	says 'No changes' steward plan
	wait_for_steward
}

@test "a user gets 64 cores over general and long in any accounts, and any amount where nothing is counted" {
	many bob 3 -c 16 -p general -A lab
	many bob 3 -c 16 -p long -A other
	submit bob -c 100 -p own_lab -A lab
	submit bob -c 100 -p scavenger
	holds_at 64 bob general,long
	holds_at 200 bob own_lab,scavenger
	prints normal qos_given bob
	prints '64 64 64' explained bob '.pools[] | select(.name == "shared").limits[0] | "\(.in_use) \(.limit) \(.reach)"'
	says "64 in use of 64 (pool shared, $POLICY:5)" as bob sbatch --steward-limits
	says 'shared' steward tree
}

@test "a lab gets 256 cores there" {
	local user
	for user in alice bob cy dee; do submit "$user" -c 64 -A lab; done
	eventually 30 prints 256 running_cpus alice,bob,cy,dee
	local id
	id=$(submit ed -c 1 -p long)
	eventually 30 prints MaxCpuPerAccount job_field "$id" Reason
}

@test "4 GPUs a user and 8 for alice, one job on debug, and 16 cores below visitors" {
	many bob 6 -p gpu --gres=gpu:1
	many alice 10 -p gpu --gres=gpu:1
	many cy 2 -p debug
	many vic 3 -c 4 -p general
	many vic 3 -c 4 -p long
	submit vic -c 40 -p scavenger
	holds_at 4 bob gpu running_jobs
	holds_at 8 alice gpu running_jobs
	holds_at 1 cy debug running_jobs
	holds_at 16 vic general,long
	holds_at 40 vic scavenger
	prints normal qos_given alice -p general
	prints steward-c1.gpu.user-alice.normal qos_given alice -p gpu
	says "8 in use of 8 (user alice, $POLICY:11, until 2099-01-31)" steward explain alice
}

@test "a job that lists general and scavenger spills over, and is preempted there" {
	many bob 4 -c 64 -p general,scavenger
	eventually 30 prints 64 running_cpus bob --partition=general
	eventually 30 prints 192 running_cpus bob --partition=scavenger
	submit cy -c 400 -p own_lab
	eventually 60 prints 400 running_cpus cy
	prints 64 running_cpus bob --partition=general
	at_most 64 running_cpus bob --partition=scavenger
}

@test "a job that fits in none of its partitions is refused, with the pool and a partition that has room" {
	refused '65 CPUs requested, but your cap in pool shared is 64 (pool shared).' bob -c 65 -p general,long
	assert_matches 'Partition (gpu|debug|scavenger|own_lab) has room for it'
	refused 'your cap in pool shared is 16 (account visitors)' vic -c 17
	refused '5 GPUs requested, but your cap in pool gpu is 4 (partition gpu)' bob -p gpu --gres=gpu:5
	submit alice -p gpu --gres=gpu:8
	submit bob -c 65 -p general,scavenger
	eventually 30 prints 65 running_cpus bob --partition=scavenger
}

@test "a user cannot take a waiting job out of their exception, or into one for another pool" {
	local id
	id=$(submit vic -c 4 -p scavenger --hold)
	as vic scontrol update "job=$id" partition=general
	prints steward-c1.shared.acct-visitors.normal job_field "$id" QOS
	fails_saying ' for job ' as vic scontrol update "job=$id" qos=normal
	prints steward-c1.shared.acct-visitors.normal job_field "$id" QOS
	as vic scontrol update "job=$id" partition=scavenger
	prints normal job_field "$id" QOS
	prints normal qos_given alice -p general --qos=steward-c1.gpu.user-alice.normal
}

@test "a pool that leaves the policy keeps its QOS, so slurmctld starts" {
	write_policy 'GroupName=DEFAULT Account=%g'
	steward apply
	site restart cluster
	says steward-c1-shared stewards_qos
	submit bob -c 100
	eventually 30 prints 100 running_cpus bob
}
