#!/usr/bin/env bats
# The cluster's cap is counted in the partitions' QOS, so a job keeps its own. The tests share one site, in order.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=70

load helpers
load limits
load totals

CAP='ClusterName=c1 UserCap=cpu=8'

setup_file() {
	add_accounts a,b,idle
	add_qos high,std,gold
	give_accounts solo,erin,high a
}

teardown() {
	cancel_all_jobs
}

@test "until slurm.conf names the QOS nobody has an exception, and a site with one association each is healthy" {
	use_policy "$CAP" 'UserName=erin UserCap=cpu=12'
	wait_for_steward
	prints normal qos_given erin
	fill erin '-A a'
	runs_just 12 erin
	prints steward-c1 stewards_qos
}

@test "a second association makes it unhealthy, apply says what the cure will change, and the cure works" {
	give_accounts bob a,b qos=normal,high
	by_hand user high GrpTRES=cpu=20
	told status 'Else put this line above the partitions in slurm.conf, and run scontrol reconfigure'
	prints normal qos_given bob
	run -0 steward apply
	assert_contains QOS=steward-c1 erin 'UserName=high' CapScope=association
	name_partition_qos
	steward status
	await_qos steward-c1.user-erin.normal erin
}

@test "the cap is one total over two accounts and two job QOS, and no list or default is touched" {
	fill bob '-A a' '-A b --qos=high' '-A b -p amd'
	runs_just 8 bob
	prints 8 reach bob
	steward status
	prints 'high,normal|' db_value bob b QOS,DefaultQOS
}

@test "a job, squeue, sacct and scancel all know the job's QOS by the name that its user gave" {
	prints normal as bob srun -A b printenv SLURM_JOB_QOS
	fill bob '-A a' '-A b --qos=high'
	runs_just 8 bob
	prints 8 running_cpus bob --qos=normal
	eventually 30 says RUNNING sacct -nX --user=bob --qos=normal --format=State
	scancel --user=bob --qos=normal
	eventually 30 prints high bash -c 'squeue --noheader --user=bob --format=%q | sort -u'
}

# Sets "waiting" and "later" to two jobs of bob's that must not start, and "times" to their ages and begin times.
queue_behind_the_cap() {
	submit bob -A a -c 8
	waiting=$(submit bob -A b -c 8)
	later=$(submit bob -A b --begin=now+1hour)
	eventually 30 prints QOSMaxCpuPerUserLimit job_field "$waiting" Reason
	times=$(waiting_times)
}

waiting_times() {
	squeue --noheader "--jobs=$waiting,$later" --sort=i --Format=State,QOS,AccrueTime,EligibleTime
}

@test "a portal that keeps replacing his list costs him no job, and no job its age" {
	local list
	queue_behind_the_cap
	for list in normal normal,high normal normal,high; do
		by_hand user bob "qos=$list"
		submit bob -A a --hold
		submit bob -A b --hold
	done
	prints "$times" waiting_times
	prints high,normal db_value bob a QOS
}

@test "nor does it while slurmctld is stopped" {
	queue_behind_the_cap
	site stop slurmctld
	by_hand user bob qos=normal
	site start slurmctld
	wait_for_steward
	as solo sbatch --wait --output=/dev/null --wrap true
	prints "$times" waiting_times
	prints 8 running_cpus bob
}

@test "an account's only QOS can be replaced" {
	add_accounts lab1,lab2 qos=std
	give_accounts lee lab1,lab2
	use_policy "$CAP"
	await_qos std lee -A lab1
	by_hand account lab1 qos=gold
	prints gold db_value lee lab1 QOS
	await_qos gold lee -A lab1
	fill lee '-A lab1' '-A lab2'
	runs_just 8 lee
}

@test "a value that a coordinator sets makes no exception" {
	give_accounts cora a
	sacctmgr -i add coordinator account=a,b names=cora
	if slurm_before 24.05; then
		eventually 30 as cora sacctmgr -i modify user cora where account=a cluster=c1 set GrpTRES=cpu=100
	fi
	eventually 30 as cora sacctmgr -i add user cora account=b cluster=c1 GrpTRES=cpu=100
	eventually 30 prints cpu=100 ctld_value cora b GrpTRES
	use_policy "$CAP"
	fill cora '-A b' '-A a'
	runs_just 8 cora
	omits cora stewards_qos
}

@test "a lower cap needs an exception only for a user with several associations" {
	use_policy "$CAP" 'UserName=solo UserCap=cpu=4' 'UserName=bob UserCap=cpu=4'
	await_qos steward-c1.user-bob.normal bob
	prints normal qos_given solo
	fill bob '-A a' '-A b'
	fill solo '-A a'
	runs_just 4 bob
	runs_just 4 solo
}

@test "an account whose only QOS runs nothing adds nothing to the reach, and no refusal advises it" {
	add_qos nothing MaxJobs=0 Flags=OverPartQOS
	give_accounts ida a
	give_accounts ida idle qos=nothing defaultqos=nothing
	use_policy "$CAP" 'AccountName=idle UserCap=cpu=64'
	prints 8 reach ida
	run ! submit ida -A a -c 16
	assert_contains 'your cap on c1 is 8'
	refute_contains idle
}

@test "where a raise's QOS cannot be copied, the cluster's QOS gives way to it" {
	add_qos pooled GrpJobs=100
	give_accounts pat a qos=pooled defaultqos=pooled
	use_policy "$CAP" 'UserName=pat UserCap=cpu=12'
	prints cpu=12 qos_value steward-c1 MaxTRESPerUser
	fill pat '-A a'
	fill solo '-A a'
	runs_just 12 pat
	runs_just 8 solo
	prints pooled qos_given pat
}

@test "the cluster's QOS cancels neither a job QOS's tighter limit nor a block, and the cure is the flag" {
	add_qos tight MaxTRESPerUser=cpu=4
	give_accounts tim a qos=tight defaultqos=tight
	by_hand user solo MaxJobs=0 MaxSubmitJobs=0
	use_policy "$CAP MaxJobsPerUser=5 MaxSubmitJobsPerUser=50"
	prints '|5|50' qos_value steward-c1 MaxTRESPerUser,MaxJobsPerUser,MaxSubmitJobsPerUser
	fill tim '-A a'
	runs_just 4 tim
	prints tight qos_given tim
	says SubmitJob submit solo
	told status 'leaves this limit out.* Give QOS tight Flags=OverPartQOS'

	change_qos tight Flags=OverPartQOS
	eventually 30 prints cpu=8 qos_value steward-c1 MaxTRESPerUser
	wait_for_steward
	runs_just 4 tim
}

@test "if the cluster's QOS is deleted by hand, the site is not healthy until the cap holds again" {
	use_policy "$CAP"
	submit lee -A lab1 -c 8
	eventually 30 prints 8 running_cpus lee
	sacctmgr -i delete qos steward-c1
	eventually 30 prints cpu=8 qos_value steward-c1 MaxTRESPerUser
	# Slurm 26.05 also takes the name off the partitions, as if slurm.conf lacked it.
	told status '(steward makes it anew.* Run:|in slurm.conf, and run) scontrol reconfigure'
	reconfigure
	wait_for_steward
	fill lee '-A lab2'
	runs_just 8 lee
}
