#!/usr/bin/env bats
# The cap holds while steward's agent or slurmdbd is away, and across a restart and a failover.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=70

load helpers
load limits
load totals

setup_file() {
	site backup add 5
	add_accounts a,b
	give_accounts ada,bob a,b
	add_twin cpu=8 a,b
	apply_policy 'ClusterName=c1 UserCap=cpu=8' "$TWIN_LINE"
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
	runs_just 8 bob
	cancel_all_jobs

	apply_policy 'ClusterName=c1 UserCap=cpu=8 CapScope=association' "$TWIN_LINE"
	says 'A cap QOS stays for now' cat "$BATS_FILE_TMPDIR/applied"
	submit ada -A b
	apply_policy 'ClusterName=c1 UserCap=cpu=8' "$TWIN_LINE"
}

@test "with slurmdbd down, everyone starts their cap and no more" {
	wait_for_steward 90
	site stop slurmdbd
	eventually 30 not steward status
	for user in ada bob twin; do
		fill "$user" '-A b' '-A a'
		runs_just 8 "$user"
	done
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
	runs_just 8 bob
	says 'is UP' bash -c 'scontrol ping | grep backup'
}
