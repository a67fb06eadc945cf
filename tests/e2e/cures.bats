#!/usr/bin/env bats
# Each test provokes problems, and does what steward prints, taking names and commands from its words.
# The cures for restores are in restores.bats, and those for a daemon or a disk that fails in faults_*.bats.
# sandbox: --one-cluster
# e2e: seconds=90

load helpers

setup_file() {
	site user add -g lab ada bob
	add_account lab
	add_assoc ada lab
}

teardown() {
	cancel_all_jobs
}

# told VERB REGEX: the verb fails with these words, whose groups are then in BASH_REMATCH.
told() {
	eventually 30 is_told "$@"
	is_told "$@"
}

is_told() {
	run steward "$1"
	assert_failure
	assert_matches "$2"
}

add_line() {
	write_policy "$(cat "$POLICY")" "$1"
}

edit_policy() {
	write_policy "$(sed "$1" "$POLICY")"
}

assert_cured() {
	steward apply
	wait_for_steward
	steward doctor
	says 'No changes' steward plan
	holds_for 1 steward status
}

@test "a missing parent, an unknown QOS, a default outside the list, and a missing fallback" {
	write_policy 'AccountName=lab Parent=sci' 'UserName=ada QOS+=fast' 'AccountName=lab DefaultQOS=slow' \
		'QOSName=slow' 'FallbackAccount=guests'
	told status 'Add the line (AccountName=sci Parent=root)'
	add_line "${BASH_REMATCH[1]}"
	told plan 'add the line (QOSName=fast)'
	add_line "${BASH_REMATCH[1]}"
	told apply 'steward.conf:([0-9]+): DefaultQOS[^.]*\. Add (QOS\+=slow)'
	edit_policy "${BASH_REMATCH[1]}s/\$/ ${BASH_REMATCH[2]}/"
	told doctor 'Add (AccountName=guests Parent=root) to the policy'
	add_line "${BASH_REMATCH[1]}"
	assert_cured
}

@test "a cycle, an investment in an account without shares, and a priority that ignores them" {
	add_account top
	add_account below parent=top
	write_policy 'AccountName=top Parent=below' 'AccountName=lab Fairshare=parent' 'InvestmentName=i Account=lab Amount=9000'
	site conf set PriorityType=priority/basic
	site restart slurmctld
	told status 'Give (below) another Parent'
	add_line "AccountName=${BASH_REMATCH[1]} Parent=root"
	told status 'Give the account a Fairshare of its own'
	edit_policy s/Fairshare=parent/Fairshare=2/
	told doctor 'In slurm.conf set (PriorityType=[a-z/]+) and (PriorityWeightFairshare=[0-9]+), then restart'
	site conf set "${BASH_REMATCH[@]:1}"
	site restart slurmctld
	assert_cured
}

@test "an untracked TRES, and limits and QOS lists that are not enforced" {
	site conf set AccountingStorageEnforce=associations
	site restart slurmctld
	write_policy 'ClusterName=c1 UserCap=gres/gpu=2' 'UserName=ada QOS+=fast'
	told status 'Add (AccountingStorageTRES=gres/gpu) to slurm.conf and restart'
	site conf set "${BASH_REMATCH[1]}"
	told status 'Add (AccountingStorageEnforce=limits) to slurm.conf, and restart'
	site conf set "${BASH_REMATCH[1]}"
	site restart slurmctld
	told status 'Add (qos) to AccountingStorageEnforce in slurm.conf, and restart'
	site conf set "AccountingStorageEnforce=limits,${BASH_REMATCH[1]}"
	site restart slurmctld
	assert_cured
}

@test "a pool that would cancel a tighter limit, that is elsewhere, and that no partition names" {
	sacctmgr -i modify qos fast set MaxJobsPerUser=1
	write_policy 'UserName=ada QOS+=fast' 'AccountName=lab GrpTRES=cpu=8' \
		'PartitionName=amd MaxJobsPerUser=3 GrpTRES=cpu=64' 'PoolName=far Partition=elsewhere UserCap=cpu=4'
	told apply 'run: (sacctmgr modify qos fast set [A-Za-z+=]+)'
	${BASH_REMATCH[1]} -i
	told status 'Limit each account there with (AccountCap)'
	edit_policy "s/GrpTRES=cpu=64/${BASH_REMATCH[1]}=cpu=64/"
	told status 'steward.conf:([0-9]+): pool far has no partition[^.]*\. Correct its Partition, or add Cluster='
	edit_policy "${BASH_REMATCH[1]}s/\$/ Cluster=c2/"
	told status 'then run scontrol reconfigure: PartitionName=amd (QOS=[a-z0-9-]+)'
	site conf set "PartitionName=amd Nodes=n1 ${BASH_REMATCH[1]}"
	reconfigure
	assert_cured
}

@test "a pool that cannot lift the cluster's cap, and a QOS that overrides the policy" {
	sacctmgr -i modify qos normal set GrpTRES=cpu=100
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'PartitionName=amd UserCap=cpu=unlimited'
	told doctor 'QOS normal sets GrpTRES.*(sacctmgr modify qos normal set [A-Za-z0-9=-]+)'
	${BASH_REMATCH[1]} -i
	told status 'Move that to a pool of the partitions that it should count'
	write_policy 'PartitionName=regular UserCap=cpu=8' 'PartitionName=amd UserCap=cpu=unlimited'
	name_partition_qos
	assert_cured
}

@test "an emptied file, and a budget that would end a running job" {
	eventually 30 submit ada -c 2
	eventually 30 prints 1 running_jobs ada
	add_line 'AccountName=lab GrpTRESMins=cpu=1000'
	told status 'leaves that to: (steward apply)'
	${BASH_REMATCH[1]}
	assert_cured
	: | write_policy
	told status 'leave a comment in it and run "(steward apply)"'
	write_policy '# no rules'
	${BASH_REMATCH[1]}
	assert_cured
}

@test "a controller that does not know a user" {
	write_policy 'GroupName=DEFAULT Account=%g'
	steward apply
	eventually 30 says 'does not know uid 7777' setpriv --reuid 7777 --regid 7777 --clear-groups sbatch -D /tmp --wrap true
	told doctor 'getent passwd ([0-9]+)'
	site user add -g lab -u "${BASH_REMATCH[1]}" cy
	assert_cured
	eventually 30 submit cy --hold

	cp /etc/passwd "$BATS_TEST_TMPDIR"
	site user remove ada cy
	told doctor "knows none of Slurm's users"
	cat "$BATS_TEST_TMPDIR/passwd" >/etc/passwd
	assert_cured
}

@test "a full queue is refused in the words that the manual gives, and explain shows the limit" {
	write_policy 'UserName=ada MaxSubmitJobsPerUser=1' CapQOS=no
	steward apply
	submit ada --hold
	fails_saying AssocMaxSubmitJobLimit submit ada --hold
	fails_saying 'Job violates accounting/QOS policy' submit ada --hold
	run steward explain ada
	assert_matches 'MaxSubmitJobs[A-Za-z]*[ =]+1'
}

@test "plan, doctor and explain say what a GrpTRESMins does under this slurm.conf" {
	local job
	site conf set PriorityType=priority/basic
	site restart slurmctld
	write_policy 'AccountName=lab GrpTRESMins=cpu=100 Until=2099-01-01'
	says 'steward.conf:1: GrpTRESMins never fills' steward plan
	says "GrpTRESMins goes with its line's Until" steward doctor
	site conf set PriorityType=priority/multifactor AccountingStorageEnforce=safe,qos
	site restart slurmctld
	says 'GrpTRESMins refills as use decays' steward doctor
	steward apply
	submit ada -t 60
	job=$(submit ada -t 60)
	eventually 60 says 'until enough of that use has decayed' steward explain --job "$job"
	site conf set PriorityDecayHalfLife=0 PriorityUsageResetPeriod=NONE
	site restart slurmctld
	eventually 60 says 'neither decays nor is reset' steward explain --job "$job"
	omits refills steward plan
}
