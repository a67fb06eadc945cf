#!/usr/bin/env bats
# Each test provokes problems, and does what steward prints, taking names and commands from its words.
# Other files have more, wherever a test has the problem anyway: look for told and warned.
# sandbox: --one-cluster
# e2e: seconds=70

load helpers

setup_file() {
	site user add -g lab ada bob
	add_account lab
	add_assoc ada lab
	sacctmgr -i add qos fast
}

teardown() {
	cancel_all_jobs
}

@test "some test follows the cure of each problem that the source can name" {
	prints '' "$STEWARD_SOURCE/tests/e2e/list-problems"
}

@test "a cycle, an investment in an account without shares, and a priority that ignores them" {
	add_account top
	add_account below parent=top
	write_policy 'AccountName=top Parent=below' 'AccountName=lab Fairshare=parent' 'InvestmentName=i Account=lab Amount=9000'
	site conf set PriorityType=priority/basic
	site restart slurmctld
	told status 'makes a cycle.*Give (below) another Parent'
	add_line "AccountName=${BASH_REMATCH[1]} Parent=root"
	told status 'Give the account a Fairshare of its own'
	edit_policy s/Fairshare=parent/Fairshare=2/
	told doctor 'ignores fairshare, so.*In slurm.conf set (PriorityType=[a-z/]+) and (PriorityWeightFairshare=[0-9]+), then restart'
	site conf set "${BASH_REMATCH[@]:1}"
	site restart slurmctld
	assert_cured
}

@test "an untracked TRES, and limits and QOS lists that are not enforced" {
	site conf set AccountingStorageEnforce=associations
	site restart slurmctld
	write_policy 'ClusterName=c1 UserCap=gres/gpu=2' 'UserName=ada QOS+=fast' 'QOSName=slow GrpTRES=gres/fpga=1'
	told status 'this cap holds nobody. Add (AccountingStorageTRES=gres/gpu) to slurm.conf and restart'
	site conf set "${BASH_REMATCH[1]}"
	told status 'this limit holds nobody. Add AccountingStorageTRES=(gres/fpga) .* add to its list'
	sed -i "s|^AccountingStorageTRES=.*|&,${BASH_REMATCH[1]}|" "$SLURM_CONF"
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
	told apply 'would cancel the tighter.*run: (sacctmgr modify qos fast set [A-Za-z+=]+)'
	${BASH_REMATCH[1]} -i
	told status 'Limit each account there with (AccountCap)'
	edit_policy "s/GrpTRES=cpu=64/${BASH_REMATCH[1]}=cpu=64/"
	told status 'steward.conf:([0-9]+): pool far has no partition[^.]*\. Correct its Partition, or add Cluster='
	edit_policy "${BASH_REMATCH[1]}s/\$/ Cluster=c2/"
	told status 'until it names it.*then run scontrol reconfigure: PartitionName=amd (QOS=[a-z0-9-]+)'
	site conf set "PartitionName=amd Nodes=n1 ${BASH_REMATCH[1]}"
	reconfigure
	assert_cured
}

@test "a pool that cannot lift the cluster's cap, and a QOS that overrides the policy" {
	sacctmgr -i modify qos normal set GrpTRES=cpu=100
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'PartitionName=amd UserCap=cpu=unlimited'
	told doctor 'QOS normal sets GrpTRES.*is not meant, run: (sacctmgr modify qos normal set [A-Za-z0-9=-]+)'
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
	told plan 'leave only a comment .* run steward apply'
	told status 'leave a comment in it and run "(steward apply)"'
	write_policy '# no rules'
	${BASH_REMATCH[1]}
	assert_cured
}

@test "a controller that does not know a user" {
	write_policy 'GroupName=DEFAULT Account=%g'
	steward apply
	eventually 30 says 'does not know uid 7777' setpriv --reuid 7777 --regid 7777 --clear-groups sbatch -D /tmp --wrap true
	told doctor 'was refused because.*getent passwd ([0-9]+)'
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
