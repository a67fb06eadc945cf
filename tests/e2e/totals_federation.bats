#!/usr/bin/env bats
# A federated job is counted by the caps of the cluster that runs it, and no agent changes it.
# sandbox: --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=40

load helpers
load limits
load totals

CAPS=('ClusterName=c1 UserCap=cpu=8' 'ClusterName=c2 UserCap=cpu=12')

setup_file() {
	sacctmgr -i add account a,b >/dev/null
	write_policy "${CAPS[@]}"
	in_cluster c2 eventually 60 says 'No changes' steward plan
	for cluster in c1 c2; do
		in_cluster "$cluster" give_accounts bob a,b
		in_cluster "$cluster" name_partition_qos
	done
	sacctmgr -i add federation both clusters=c1,c2 >/dev/null
	eventually 60 prints 2 bash -c 'on c2 scontrol show federation | grep -c "^Self\|Yes/Yes Synced:Yes"'
	on c2 scontrol update partitionname=regular state=down
}

cpus_on_c1() {
	running_cpus "$1" --local
}

# local_values FORMAT [SQUEUE_OPTION...]
local_values() {
	squeue --local --noheader "--format=$1" "${@:2}" | sort -u
}

@test "jobs that are sent to c2 and run on c1 keep their QOS, and have c1's cap" {
	# Slurm runs an array only where it was submitted.
	for _ in 1 2 3; do
		in_cluster c2 submit bob -c 4 -A a
		in_cluster c2 submit bob -c 4 -A b --qos=normal
	done
	eventually 60 at_least 8 cpus_on_c1 bob
	eventually 60 prints QOSMaxCpuPerUserLimit local_values %r --states=PENDING
	prints 8 cpus_on_c1 bob
	prints normal local_values %q
}

@test "waiting jobs are not moved when an exception begins" {
	use_policy "${CAPS[@]}" 'UserName=bob UserCap=cpu=16'
	on c2 steward apply
	eventually 30 says steward-c1.user-bob.normal db_value bob a QOS
	holds_for 3 prints normal local_values %q
	prints normal in_cluster c2 local_values %q
	prints 8 cpus_on_c1 bob
}
