#!/usr/bin/env bats
# From 24.11, backfill keeps a pointer to each waiting job's QOS while it yields its locks, and writes it back
# afterwards. If the job was moved and its old QOS deleted meanwhile, slurmctld crashes.
# sandbox: --one-cluster
# sandbox: --conf SchedulerParameters=bf_continue,bf_interval=1,bf_yield_interval=1,bf_yield_sleep=100000
# e2e: main seconds=40

load helpers
load totals
load pools

POOL='PoolName=shared Partition=regular UserCap=cpu=16'

@test "slurmctld outlives the end of a raise while backfill looks at its jobs" {
	local pid blocker job
	add_accounts a
	give_accounts erin a
	write_policy "$POOL" 'UserName=erin Pool=shared UserCap=cpu=32'
	name_partition_qos
	await_qos steward-c1.shared.user-erin.normal erin
	blocker=$(submit root -p amd -c 128 -t 60)
	for ((job = 0; job < 100; job++)); do submit erin -c 8 -t 10 >/dev/null; done
	# The first cycle after a start has all the jobs. Freed memory is overwritten, so that its use shows.
	site restart slurmctld -- env MALLOC_PERTURB_=165
	wait_for_steward
	eventually 60 says 'Backfilling stats (WARNING: data obtained in the middle' sdiag
	pid=$(site pid slurmctld)

	write_policy "$POOL"
	await_qos normal erin
	steward apply
	holds_for 15 prints "$pid" site pid slurmctld
	says steward-c1.shared.user-erin.normal stewards_qos
	scancel "$blocker"
	eventually 60 prints 16 running_cpus erin
	prints 98 pending_jobs erin
}
