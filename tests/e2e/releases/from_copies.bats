#!/usr/bin/env bats
# Run by upgrade_copies.bats. RELEASED is the stage of the older build, and STEP is "with" or "without" the upgrade step.

load ../helpers
load ../limits
load ../totals

CAP='ClusterName=c1 UserCap=cpu=8'
RAISE='UserName=erin UserCap=cpu=12'

# switch_to PREFIX
switch_to() {
	site stop slurmctld
	rm -r /opt/steward
	cp -r "$1" /opt/steward
	site conf set JobSubmitPlugins=steward
	site start slurmctld
}

queue() {
	squeue --noheader --array --sort=i --Format=JobArrayID,UserName,Account,State,TimeLimit,EligibleTime
}

@test "the release has jobs running and waiting in copies" {
	cp -r /opt/steward /opt/steward.new
	add_qos std
	add_accounts a,b
	add_accounts lab1,lab2 qos=std
	give_accounts bob,erin a,b
	give_accounts lee lab1,lab2
	switch_to "$RELEASED/opt/steward"
	apply_policy "$CAP" "$RAISE"
	await_qos steward-c1.normal bob
	await_qos steward-c1.user-erin.normal erin
	await_qos steward-c1.std lee
	prints std db_value lee lab1 DefaultQOS
	fill bob '-A a -t 30' '-A b'
	fill erin '-A a' '-A b'
	fill lee '-A lab1' '-A lab2'
	runs_just 8 bob
	runs_just 12 erin
	runs_just 8 lee
	submit bob -A b --begin=now+1hour --job-name=later
	if [[ $STEP == with ]]; then
		write_policy "$CAP CapQOS=yes" "$RAISE"
		name_partition_qos
	fi
}

@test "the upgrade changes no job, and keeps the audit log and the record of what steward wrote" {
	local jobs log
	jobs=$(queue)
	log=$(steward log --json | jq -c '.. | objects | select(.time)')
	[[ $log ]]
	switch_to /opt/steward.new
	eventually 60 prints true eval 'steward status --json | jq .policy.applied'
	steward apply
	await_qos normal bob
	await_qos std lee
	prints "$jobs" queue
	prints '' comm -23 <(sort <<<"$log") <(steward log --json | jq -c '.. | objects | select(.time)' | sort)
	omits 'by hand' steward plan
	prints cpu=8 qos_value steward-c1.normal MaxTRESPerUser
	prints normal qos_given bob --qos=steward-c1.normal
}

@test "without the step the site is unhealthy until it is taken" {
	if [[ $STEP == without ]]; then
		run ! steward status
		assert_contains QOS=steward-c1
		name_partition_qos
	fi
	wait_for_steward
	await_qos steward-c1.user-erin.normal erin
}

@test "every job that waited runs in its turn, within the cap" {
	fill bob '-A a'
	for _ in 1 2 3; do
		scancel --user=bob --state=RUNNING
		eventually 60 prints 8 running_cpus bob
		scancel --user=lee --state=RUNNING
		eventually 60 prints 8 running_cpus lee
	done
	for _ in 12 8; do
		scancel --user=erin --state=RUNNING
		eventually 60 at_least 8 running_cpus erin
	done
	prints 0 pending_jobs lee,erin
	prints 8 running_cpus bob
	prints BeginTime squeue --noheader --name=later --format=%r
}

@test "once their jobs have gone the copies leave the lists, with steward's DefaultQOS, and sacct still names them" {
	cancel_all_jobs
	site conf set MinJobAge=2
	reconfigure
	eventually 180 prints 'normal|' db_value bob b QOS,DefaultQOS
	eventually 60 prints 'std|' db_value lee lab1 QOS,DefaultQOS
	await_qos std lee
	says steward-c1.normal sacct -nPX --user=bob --format=QOS
	apply_policy 'ClusterName=c1 UserCap=cpu=6'
	prints cpu=6 db_value lee lab1 GrpTRES
}
