#!/usr/bin/env bats
# Which account a job without -A gets, and what its user is told when there is none.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: seconds=35

load helpers
load choice

setup_file() {
	site user add ada bob cyd dee eli
	site user add -u 3000 kim
	site user add -u 3000 kim2
	sacctmgr -i add qos fast >/dev/null
	load_site <<-'EOF'
		Parent - root
		Account - sci
		Account - art
		Account - art-amd
		Account - zoo:QOS=fast:DefaultQOS=fast
		Account - blocked:GrpSubmitJobs=0
		Parent - sci
		Account - bio
		Parent - bio
		User - ada:DefaultAccount=bio
		User - kim:DefaultAccount=bio
		Parent - art
		User - ada:DefaultAccount=bio
		User - bob:DefaultAccount=art:Partition=regular
		User - cyd:DefaultAccount=art
		User - dee:DefaultAccount=blocked
		User - eli:DefaultAccount=art:Partition=regular
		User - kim2:DefaultAccount=art
		Parent - art-amd
		User - bob:DefaultAccount=art:Partition=amd
		User - cyd:DefaultAccount=art
		User - eli:DefaultAccount=art:Partition=amd
		Parent - zoo
		User - cyd:DefaultAccount=art
		User - eli:DefaultAccount=art
		Parent - blocked
		User - dee:DefaultAccount=blocked
	EOF
	scontrol create partitionname=scientists nodes=n1 allowaccounts=sci,art
	scontrol create partitionname=others nodes=n1 denyaccounts=sci
	scontrol create partitionname=quick nodes=n1 allowqos=fast
	scontrol create partitionname=artists nodes=n1 allowaccounts=art
	scontrol create partitionname=biologists nodes=n1 allowaccounts=bio
	gets art-amd bob -p amd
	gets art ada -p artists
}

setup() {
	[[ ! -e $POLICY || $(<"$POLICY") == 'ClusterName=c1 Contact=help@example.org' ]] ||
		use_policy 'ClusterName=c1 Contact=help@example.org'
}

@test "AllowAccounts and DenyAccounts cover child accounts as this Slurm does, and the job starts" {
	local allowed=art denied=bio
	if slurm_at_least 23.02; then allowed=bio denied=art; fi
	prints $allowed job_field "$(starts ada -p scientists)" Account
	prints $denied job_field "$(starts ada -p others)" Account
}

@test "a list of partitions gets an account that is good for all, or the account for each" {
	prints zoo charged eli -p regular,amd
	prints regular,amd job_field "$(submit eli --hold -p regular,amd)" Partition
	refuses 'You can use: -p regular -A art, or -p amd -A art-amd.' bob -p regular,amd
}

@test "a partition of the list that would never run the job is not dropped silently" {
	run submit ada --hold -p artists,biologists
	assert_success
	assert_contains 'steward: account bio cannot use all of partitions artists,biologists' '-p artists -A art'
}

@test "a reservation picks the account that it is open to, on the partition that it implies" {
	scontrol create reservation=course nodes=n1 corecnt=2 starttime=now duration=30 partition=amd accounts=art-amd
	gets art-amd bob --reservation=course
	prints art-amd job_field "$(starts cyd --reservation=course)" Account
	refuses 'account bio cannot use reservation course' ada --reservation=course
}

@test "the QOS that a job names, or that its partition wants, picks the account" {
	prints zoo charged cyd --qos=fast
	prints zoo job_field "$(starts cyd -p quick)" Account
}

@test "a limit on the default account refuses the job, and does not move it" {
	run ! submit dee
	assert_contains AssocGrpSubmitJobsLimit
	prints art charged dee -A art
}

@test "a named account is never changed" {
	refuses 'account art cannot use partition amd. You can use: art-amd.' bob -A art -p amd
	refuses 'you are not in account bio on c1' bob -A bio
	prints art-amd charged cyd -A ART-amd
}

@test "a job may name an association that the hook has not heard of" {
	site freeze stewardd
	run add_assoc bob bio
	run charged bob -A bio
	site thaw stewardd
	assert_success
	assert_equal "${lines[-1]}" bio
	sacctmgr -i remove user bob account=bio cluster=c1 >/dev/null || true
}

@test "the user's line beats the partition's list, which beats the default, which beats the rest" {
	prints art charged cyd -p amd
	prints art-amd charged eli -p amd
	use_policy 'PartitionName=amd DefaultAccount=missing,%a-amd' 'PartitionName=quick DefaultAccount=art'
	prints art-amd charged cyd -p amd
	prints bio charged ada -p amd
	prints zoo charged cyd -p quick
	prints art charged cyd
	use_policy 'PartitionName=amd DefaultAccount=%a-amd' 'UserName=cyd Partition=amd DefaultAccount=zoo'
	prints zoo charged cyd -p amd
	prints art charged cyd
}

@test "AccountChoice=unique lists the accounts where nothing decides between them" {
	use_policy 'ClusterName=c1 AccountChoice=unique'
	refuses 'several of your accounts can use partition amd. Name one with -A: art-amd, zoo.' eli -p amd
	prints zoo charged eli -p amd -A zoo
	prints art charged eli
	prints zoo charged eli -p quick
	eventually 30 says 'several of your accounts' steward log --rejected --user eli
}

@test "a chosen account is silent, in AdminComment too, unless Notify is on" {
	run as bob sbatch --hold -p amd --wrap true
	assert_matches '^Submitted batch job [0-9]+$'
	prints '' job_field "${output##* }" AdminComment
	prints '' job_field "$(submit bob --hold)" AdminComment
	use_policy 'ClusterName=c1 Notify=yes'
	says 'steward: chose account art-amd' submit bob --hold -p amd
	omits steward submit bob --hold
}

@test "two names for one uid have the accounts of both" {
	prints art job_field "$(starts kim -p artists)" Account
	prints bio job_field "$(starts kim -p biologists)" Account
	omits steward submit kim --hold -A art
	omits steward submit kim --hold -A bio
	for name in kim kim2; do
		run steward explain "$name" -p artists
		assert_contains 'is charged to art' 'Account art:'
		says 'Account bio:' steward explain "$name"
	done
}

@test "explain gives the hook's account, and why each of the others lost" {
	use_policy 'ClusterName=c1' 'PartitionName=amd DefaultAccount=%a-amd'
	run steward explain eli -p amd
	assert_success
	assert_contains 'is charged to art-amd'
	assert_matches "art-amd +chosen +the partition's DefaultAccount line names it \($POLICY:2\)"
	assert_matches 'art +invalid +the user has it on other partitions only'
	assert_matches 'zoo +valid +valid with -A'

	local user partition
	for user in ada cyd eli; do
		for partition in amd artists regular,amd; do
			[[ $user/$partition != eli/artists ]] || continue
			run steward explain $user -p $partition --json
			prints "$(jq -r '.partitions[0].account' <<<"$output")" charged $user -p $partition
		done
	done
	says 'AllowQos or DenyQos shuts out' as cyd steward explain -p quick
	run ! steward explain ada -p nowhere
	assert_contains 'no partition "nowhere"'
}
