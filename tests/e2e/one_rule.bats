#!/usr/bin/env bats
# The hook, explain and doctor give Slurm's own answer about which limit holds a job.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf AccountingStorageEnforce=associations,limits,qos,safe --conf 'PartitionName=amd Nodes=n1 MaxTime=1-0'
# e2e: seconds=30

load helpers
load choice

setup_file() {
	site user add ada bob cyd
	sacctmgr -i add qos short maxwall=4:00:00 maxtresperjob=cpu=16 maxjobsperuser=3 >/dev/null
	sacctmgr -i add qos booked flags=RequiresReservation >/dev/null
	load_site <<-'EOF'
		Parent - root
		Account - lab
		Account - p1
		Parent - lab
		User - ada:DefaultAccount=lab:QOS=normal,booked:DefaultQOS=normal
		User - bob:DefaultAccount=lab
		User - cyd:DefaultAccount=lab:QOS=short:DefaultQOS=short
		Parent - p1
		User - bob:DefaultAccount=lab
	EOF
}

teardown() {
	cancel_all_jobs
}

@test "a job without -t gets a time that MaxTRESMinsPerJob allows, and starts" {
	use_policy 'UserName=ada MaxTRESMinsPerJob=cpu=120'
	prints 00:30:00 job_field "$(starts ada -p amd -c 4)" TimeLimit
	prints 01:00:00 job_field "$(starts ada -c 2)" TimeLimit
	refuses '4 CPUs for a time of 01:00:00 requested, but the most for one job on c1 is 120 CPU-minutes' ada -c 4 -t 60
}

@test "where a budget is too small for MaxTime, the refusal asks for a -t that works" {
	use_policy 'AccountName=lab GrpTRESMins=cpu=600'
	refuses '4 CPUs for a time of 1-00:00:00 given to a job without -t, but the budget in account lab is 600 CPU-minutes (account lab). Ask for 02:30:00 or less (-t).' \
		ada -p amd -c 4
	starts ada -p amd -c 4 -t 60
}

@test "a job below MinTRESPerJob or above MaxTRESPerNode is refused, and takes no submit slot" {
	use_policy 'QOSName=normal MinTRESPerJob=cpu=4 MaxSubmitJobsPerUser=1' 'UserName=ada MaxTRESPerNode=cpu=8'
	refuses '2 CPUs requested, but the least for one job in QOS normal is 4' ada -c 2
	refuses '9 CPUs on one node requested, but the most per node on c1 is 8 (user ada). Ask for 8 or fewer.' ada -c 9
	starts ada -c 4
}

advice_to() {
	try_job "$@" 2>&1 | grep -c 'has room' || true
}

@test "a refusal advises no account that cannot pay" {
	use_policy 'AccountName=lab UserCap=cpu=4' CapScope=association
	refuses 'Your account p1 has room' bob -c 8
	sacctmgr -i modify account p1 set GrpTRESMins=cpu=0 >/dev/null
	eventually 30 prints 0 advice_to bob -c 8
	waits AssocGrpCPUMinutesLimit bob -c 8 -A p1 -t 1
	sacctmgr -i modify account p1 set GrpTRESMins=cpu=-1 >/dev/null
}

@test "a QOS that needs a reservation says so" {
	use_policy 'UserName=ada UserCap=cpu=8'
	refuses 'account lab can use QOS booked only in a reservation (--reservation)' ada -A lab -q booked
	says 'only in a reservation' steward explain ada -q booked
}

@test "a line that the user's only QOS replaces is named, with the QOS" {
	use_policy 'UserName=cyd MaxWall=1h MaxTRESPerJob=cpu=2' 'UserName=ada MaxWall=1h'
	starts cyd -c 4 -t 2:00:00
	run steward doctor
	assert_contains "$POLICY:1: MaxWall of user cyd has no effect, since Slurm tests that of QOS short" \
		"$POLICY:1: MaxTRESPerJob cpu of user cyd has no effect"
	refute_contains "$POLICY:2"
	says 'MaxWall of user cyd has no effect' steward plan
}

@test "explain lists a user's QOS with their limits and use" {
	use_policy 'UserName=ada MaxWall=1h'
	starts cyd
	run -0 as cyd steward explain
	assert_matches $'QOS short:\n.*MaxJobsPerUser +1 in use of 3 \\(set by hand\\)'
	assert_matches 'MaxWall +04:00:00'
	refute_contains 'no limits' booked
	run -0 steward explain ada
	assert_contains 'QOS booked, only in a reservation' "MaxWall of user ada in lab: 01:00:00 (user ada, $POLICY:1)"
	omits booked steward explain --job "$(submit ada --hold)"
	omits 'Account p1' steward explain --job "$(submit bob --hold -A lab)"
}

@test "with two LimitFactors the first counts, for Slurm, the hook and explain alike" {
	sacctmgr -i add qos half limitfactor=0.5 >/dev/null
	sacctmgr -i modify qos normal set limitfactor=2 >/dev/null
	scontrol update partitionname=amd qos=half
	use_policy 'UserName=ada UserCap=cpu=8' CapScope=association
	eventually 30 refuses 'your cap on c1 is 4 (user ada; 8 times the LimitFactor of a QOS)' ada -p amd -c 5
	refuses 'your cap on c1 is 16' ada -c 17
	says '0 in use of 4' steward explain ada -p amd -q normal
	says '0 in use of 16' steward explain ada -p regular -q normal
	starts ada -p amd -c 4
	says 'The cap on cpu is 4' steward explain --job "$(waits AssocGrpCpuLimit ada -p amd -c 1)"
	starts ada -c 12
}
