#!/usr/bin/env bats
# Each way out of cap QOS strands no job and leaves nothing behind.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=50

load helpers
load limits
load totals

CAP='ClusterName=c1 UserCap=cpu=8'

setup_file() {
	add_accounts a,b,c
	give_accounts ada a,b
	stored_lists >"$BATS_FILE_TMPDIR/lists"
}

setup() {
	apply_policy "$CAP"
	await_qos steward-c1.normal ada
	running=$(submit ada -A a -c 8)
	waiting=$(submit ada -A b -c 8)
	runs_just 8 ada
}

teardown() {
	cancel_all_jobs
}

# The waiting job starts, the running one goes on, and with its end the cap QOS goes.
assert_way_out() {
	eventually 30 prints RUNNING job_field "$waiting" JobState
	prints normal job_field "$waiting" QOS
	prints RUNNING job_field "$running" JobState
	await_qos normal ada
	says 'goes once they have ended' steward apply
	prints steward-c1.normal stewards_qos
	cancel_all_jobs
	steward apply
	prints "$(<"$BATS_FILE_TMPDIR/lists")" stored_lists
	prints normal qos_given ada -A b
}

@test "import does not mention a cap QOS" {
	run -0 steward import
	assert_contains 'UserCap=cpu=8'
	refute_contains steward-c1 QOS
}

@test "the lines are removed" {
	apply_policy '# nothing'
	assert_way_out
}

@test "CapScope=association" {
	write_policy "$CAP CapScope=association"
	assert_way_out
	steward status
	says 'ada (cpu=16 with a cap of 8). Under CapScope=association' steward plan
}

@test "a move takes waiting jobs along, and they stay counted" {
	steward move b c ada
	prints c job_field "$waiting" Account
	eventually 30 prints 'a c' db_assocs ada
	prints steward-c1.normal job_field "$waiting" QOS
	runs_just 8 ada
	steward move c b ada
	eventually 30 prints 'a b' db_assocs ada
}

@test "a copy takes no job once the QOS that it copies is gone" {
	add_qos brief
	by_hand user ada qos+=brief
	await_qos steward-c1.brief ada --qos=brief
	sacctmgr -i delete qos brief
	eventually 30 says 'Invalid qos' submit ada --qos=steward-c1.brief
}

@test "steward is removed" {
	stop_agent
	scancel "$running"
	eventually 30 prints RUNNING job_field "$waiting" JobState
	running=$waiting
	waiting=$(submit ada -A a -c 8 --qos=steward-c1.normal)
	steward apply
	assert_way_out
}
