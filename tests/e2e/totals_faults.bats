#!/usr/bin/env bats
# The cluster's cap, and ada's lower one, hold while steward's agent or slurmdbd is away, and across a restart and a failover.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=70

load helpers
load limits
load totals

CAP='ClusterName=c1 UserCap=cpu=12'
LOWER='UserName=ada UserCap=cpu=8'

setup_file() {
	site backup add 5
	add_accounts a,b
	give_accounts ada,bob a,b
	write_policy "$CAP" "$LOWER"
	name_partition_qos
	await_qos steward-c1.user-ada.normal ada
}

end_agent() {
	mv "$STEWARDD" "$STEWARDD.away"
	site kill stewardd
}

teardown() {
	[[ ! -e $STEWARDD.away ]] || mv "$STEWARDD.away" "$STEWARDD"
	cancel_all_jobs
}

@test "with the agent dead, across a restart too, and apply takes no QOS from under the hook" {
	end_agent
	eventually 30 says 'may be out of date' submit ada -A none
	fill ada '-A a' '-A b'
	runs_just 8 ada
	site restart slurmctld
	fill ada '-A b'
	fill bob '-A a' '-A b'
	runs_just 8 ada
	runs_just 12 bob
	cancel_all_jobs

	apply_policy "$CAP"
	submit ada -A b
	apply_policy "$CAP" "$LOWER"
}

@test "with slurmdbd down, everyone starts their cap and no more" {
	wait_for_steward 90
	site stop slurmdbd
	told status 'slurmdbd is not reachable'
	fill ada '-A b' '-A a'
	fill bob '-A b' '-A a'
	runs_just 8 ada
	runs_just 12 bob
	site start slurmdbd
	wait_for_steward 90
	runs_just 8 ada
}

@test "across a failover" {
	submit ada -A a -c 8
	eventually 30 prints 8 running_cpus ada
	site stop slurmctld
	fill ada '-A b'
	fill bob '-A a' '-A b'
	runs_just 8 ada
	runs_just 12 bob
	says 'is UP' bash -c 'scontrol ping | grep backup'
}
