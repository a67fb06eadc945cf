#!/usr/bin/env bats
# Heterogeneous jobs under a divided cap. Their components need a node each.
# sandbox: --one-cluster --conf SchedulerParameters=bf_interval=1
# e2e: main seconds=45

load helpers
load split

add_second_node() {
	site host add n2
	site conf set 'NodeName=n2 CPUs=64 RealMemory=64000' 'PartitionName=far Nodes=n2'
	site restart cluster
	site host run n2 sh -c "mount -t tmpfs none /var/spool/slurm/$CLUSTER/slurmd &&
		mount -t tmpfs none /run/slurm/$CLUSTER && exec /usr/sbin/slurmd -N n2" &>/dev/null 3>&-
	eventually 60 prints idle sinfo --noheader --nodes=n2 --partition=far --format=%T
}

setup_file() {
	add_second_node
	sacctmgr -i add account a,b "cluster=$CLUSTER" >/dev/null
	sacctmgr -i add qos strict flags=DenyOnLimit >/dev/null
	give_accounts alice,bob,carol a,b
	sacctmgr -i modify user carol set qos=strict defaultqos=strict >/dev/null
	divide_caps cpu=32
}

teardown() {
	cancel_all_jobs
}

# pair USER ACCOUNT CPUS ACCOUNT CPUS
pair() {
	as "$1" sbatch --parsable --output=/dev/null -A "$2" -c "$3" : \
		-A "$4" -c "$5" -p far --wrap 'exec sleep 3600'
}

@test "one that is larger than its account's share is accepted, and runs in its turn" {
	local first
	first=$(quietly bob 3600 -A a -c 32)
	eventually 60 prints 32 running_cpus bob
	pair bob b 8 b 8
	eventually 30 prints cpu=0 ctld_value bob b GrpTRES
	prints 32 running_cpus bob
	scancel "$first"
	eventually 60 prints 16 running_cpus bob
}

@test "DenyOnLimit takes one whose components fit the share only one by one" {
	quietly carol 3600 -A a -c 20
	quietly carol 3600 -A b -c 12
	eventually 60 prints 32 running_cpus carol
	eventually 30 prints cpu=12 ctld_value carol b GrpTRES
	pair carol b 8 b 8
}

@test "one that spans two accounts keeps room in both while it waits for nodes" {
	local blocker
	blocker=$(submit root -p far -c 64)
	eventually 60 prints 64 running_cpus root
	pair alice a 16 b 16
	eventually 60 prints 'cpu=16 cpu=16' shares alice
	holds_for 17 prints 'cpu=16 cpu=16' shares alice
	scancel "$blocker"
	eventually 60 prints 32 running_cpus alice
}
