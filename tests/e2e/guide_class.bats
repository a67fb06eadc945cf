#!/usr/bin/env bats
# The commands in docs/class.md, run as they stand there.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1
# e2e: main seconds=30

load helpers
load access
load guides

@test "a class, from its first day to its removal" {
	site user add -G cs101 sam sue
	site user add -g bio tess
	enforce 'Contact=help@example.org' 'ClusterName=DEFAULT UserCap=cpu=64' 'GroupName=DEFAULT Account=%g Parent=root'
	steward enroll tess

	follow class 'Before the first day'
	assert_contains 'would let group cs101 (sam, sue) into account cs101'
	local job
	submit sue -c 2 --array=1-4
	job=$(submit sam)
	eventually 20 prints 4 running_cpus sue
	says 'Account cs101' as tess steward explain sue
	as tess scancel "$job"

	follow class 'During the term'
	assert_contains 'user sam is blocked until 2099-03-02T09:00: see your instructor'
	submit sam

	follow class 'The last day'
	refused 'access for group cs101 ended' sam
	holds_for 2 prints 4 running_cpus sue
	prints 2 pending_jobs sue
	omits tess sacctmgr -nP show account cs101 withcoord format=Coordinators

	follow class 'Removing it'
	eventually 30 prints '' db_assocs sue
	eventually 30 prints '' db_assocs sam
	prints CANCELLED eval "sacct -nPX --user=sam --accounts=cs101 -j $job --format=State | cut -d ' ' -f 1"
	wait_for_steward

	site user add -g bio sue
	prints bio job_field "$(submit sue)" Account
}
