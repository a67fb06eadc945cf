#!/usr/bin/env bats
# What "steward explain" says about caps, and about jobs that wait. n1's cores have two threads.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf 'NodeName=n1 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2 RealMemory=64000'
# e2e: seconds=35

load helpers
load choice

CAPS=('ClusterName=c1 UserCap=cpu=8' 'UserName=eli MaxJobsPerUser=1')

setup_file() {
	site user add ada bob dee eli
	sacctmgr -i add qos roomy grptres=cpu=12 >/dev/null
	sacctmgr -i add qos many maxjobsperuser=2 >/dev/null
	load_site <<-'EOF'
		Parent - root
		Account - lab
		Account - art
		Parent - lab
		User - ada:DefaultAccount=lab
		User - bob:DefaultAccount=lab
		User - dee:DefaultAccount=lab:QOS=normal,roomy:DefaultQOS=normal
		User - eli:DefaultAccount=lab:QOS=normal,many:DefaultQOS=normal
		Parent - art
		User - bob:DefaultAccount=lab
	EOF
	use_policy "${CAPS[@]}"
	eventually 30 refuses 'your cap' bob -A art -c 10
}

teardown() {
	cancel_all_jobs
}

@test "a job that waits for the cap: its line, what is in use, and by which jobs" {
	local first second id
	first=$(starts ada -c4) && second=$(starts ada -c2) && id=$(waits AssocGrpCpuLimit ada -c4)
	run as ada steward explain --job "$id"
	assert_success
	assert_contains "The cap on cpu is 8 (cluster c1, $POLICY:1), and it needs 4. In use: 6, by jobs" "$first (4)" "$second (2)"
	run steward explain --job "$id" --json
	prints 'pending AssocGrpCpuLimit 1' jq -r '.job | "\(.state) \(.reason) \(.causes | length)"' <<<"$output"
	says 'is running' steward explain --job "$first"
	run ! as bob steward explain --job "$id"
	assert_contains "you have no job $id"
}

@test "the cap counts allocated threads, and explain says so" {
	local id
	id=$(submit ada -n1 --array=1-6)
	eventually 60 prints 4 running_jobs ada
	eventually 60 says AssocGrpCpuLimit job_field "${id}_6" Reason
	prints 8 running_cpus ada
	run steward explain ada
	assert_matches 'cpu +8 in use of 8'
	assert_contains 'counts the CPUs that were allocated' 'a core here has 2 CPUs'
	says 'In use: 8, by jobs' steward explain --job "${id}_6"
}

@test "a job that waits for a job count, or that is held" {
	local first
	first=$(starts eli)
	says "The cap on running jobs is 1 (user eli, $POLICY:2), and it needs 1. In use: 1, by jobs $first." \
		steward explain --job "$(waits AssocMaxJobsLimit eli)"
	says 'It is held' steward explain --job "$(submit ada --hold)"
}

@test "a QOS that overrides the policy is named, for the user and for the job" {
	run steward explain dee
	assert_contains roomy GrpTRES
	run steward explain eli
	assert_contains many MaxJobsPerUser
	run steward explain ada
	refute_contains roomy MaxJobsPerUser

	starts dee -c10 --qos=roomy
	says 'QOS roomy sets GrpTRES, which overrides' steward explain --job "$(waits QOSGrpCpuLimit dee -c4 --qos=roomy)"
	starts eli --qos=many && starts eli --qos=many
	run steward explain --job "$(waits QOSMaxJobsPerUserLimit eli --qos=many)"
	assert_contains 'QOS many sets MaxJobsPerUser, which overrides' 'Slurm applies MaxJobsPerUser of QOS many.' 'is 2 (set by hand)'
}

@test "who can pass their cap through several accounts is told so, until the cure is in place" {
	use_policy "${CAPS[@]}" CapScope=association
	says 'bob can reach cpu=16, past the cap of 8. Under CapScope=association' steward explain bob
	run steward explain ada
	assert_success
	refute_contains 'can reach'

	use_policy "${CAPS[@]}" 'CapScope=association CapQOS=yes'
	eventually 30 scontrol update partitionname=regular qos=steward-c1
	scontrol update partitionname=amd qos=steward-c1
	run steward explain bob
	assert_success
	refute_contains 'can reach'
	starts bob -c8 -A lab
	says "is 8 (cluster c1, $POLICY:1), and it needs 2. In use: 8" \
		steward explain --job "$(waits QOSMaxCpuPerUserLimit bob -c2 -A art)"
}
