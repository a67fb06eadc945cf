#!/usr/bin/env bats
# A line that does nothing is named, and one that cannot hold stops only what depends on it.
# e2e: seconds=50

load helpers
load limits
load enroll

setup_file() {
	site user add -g jones smith soon
	add_account science
	add_account jones parent=science
	add_assoc smith jones
	sacctmgr -i add account far cluster=c2 >/dev/null
	sacctmgr -i add user faraway account=far cluster=c2 >/dev/null
	on c2 site conf set 'PartitionName=bigmem Nodes=n1'
	on c2 site restart slurmctld
}

@test "plan and doctor name a subject that no cluster has, with the nearest name" {
	write_policy 'UserName=smiht UserCap=cpu=4' 'AccountName=jnoes UserCap=cpu=4' 'ClusterName=c11 UserCap=cpu=4' \
		'PartitionName=amdd DefaultAccount=sceince' 'GroupName=jonse Account=jones Partition=bigmen' \
		'UserName=smith Cluster=c3 UserCap=cpu=2' 'FallbackAccount=nowhere'
	for verb in plan doctor; do
		run steward "$verb"
		for expected in '1: .* user smiht.* smith' '2: .* account jnoes.* jones' '3: .* cluster c11.* c1' \
			'4: .* partition amdd.* amd' '4: .* account sceince.* science' '5: .* group jonse.* jones' \
			'5: .* partition bigmen.* bigmem' '6: .* cluster c3.* c1'; do
			grep -E "steward.conf:$expected\\?" <<<"$output"
		done
		assert_contains 'account nowhere, so that name has no effect.'
	done
}

@test "what another cluster has, the name service knows or the policy creates is not named" {
	preview 'UserName=faraway UserCap=cpu=4' 'UserName=soon UserCap=cpu=4' 'AccountName=far UserCap=cpu=4' \
		'PartitionName=bigmem DefaultAccount=far,%a-big' 'ClusterName=DEFAULT UserCap=cpu=64' \
		'ClusterName=c1 UserCap=cpu=32' 'GroupName=DEFAULT Account=%g-lab Parent=science' \
		'AccountName=jones-lab UserCap=cpu=8' 'AccountName=new Parent=root' 'FallbackAccount=new'
	assert_success
	assert_contains 'Plan: '
	refute_contains 'no effect'
}

@test "a value that another line beats, a line that has ended and a Partition that narrows nothing are named" {
	preview 'ClusterName=c1 UserCap=cpu=100' 'ClusterName=DEFAULT UserCap=cpu=64' \
		'UserName=smith UserCap=cpu=2 Until=2020-01-31' 'UserName=smith Partition=amd DefaultAccount=jones MaxJobsPerUser=2'
	assert_contains 'new.conf:2: UserCap=cpu=64 has no effect on cluster c1, where' 'new.conf:1 sets cpu=100' \
		'new.conf:3: this line ended on 2020-01-31' 'new.conf:4: MaxJobsPerUser holds on every partition'
}

@test "an unknown QOS and a missing parent leave their values as they are, and the rest goes on" {
	sacctmgr -i add qos fast
	good=('ClusterName=c1 UserCap=cpu=32' 'AccountName=science UserCap=cpu=8')
	apply_policy "${good[@]}" 'AccountName=jones Parent=science QOS+=fast'
	write_policy "${good[@]}" 'AccountName=jones Parent=sceince QOS+=fsat MaxJobsPerUser=5' \
		'AccountName=below Parent=nowhere' 'AccountName=fine Parent=root'
	eventually 30 says 'unknown QOS fsat' steward status
	add_assoc soon jones
	eventually 30 prints cpu=8 ctld_value soon jones GrpTRES
	prints 'cpu=8|5|fast,normal' db_value smith jones GrpTRES,MaxJobs,QOS
	prints science db_value '' jones ParentName
	prints root db_value '' fine ParentName
	run -1 steward apply
	assert_contains 'unknown QOS fsat' 'the parent sceince' 'the parent nowhere'

	# They are still steward's.
	apply_policy "${good[@]}"
	prints normal db_value smith jones QOS
}

@test "an investment in an account with Fairshare=parent is an error that names both" {
	write_policy 'AccountName=jones Fairshare=parent' 'InvestmentName=gpus Account=jones Amount=30K'
	run -1 steward apply
	assert_contains 'steward.conf:2: investment gpus' 'Fairshare=parent (/etc/slurm/steward.conf:1)'
	prints parent db_value '' jones Fairshare
}

@test "status is unhealthy until a partition names the QOS that carries its job count" {
	apply_policy 'PartitionName=amd Cluster=c1 GrpJobs=3'
	eventually 30 says 'PartitionName=amd QOS=steward-c1-amd' steward status
	site conf set 'PartitionName=amd Nodes=n1 QOS=steward-c1-amd'
	site restart slurmctld
	wait_for_steward
}

@test "a partition's QOS keeps its name beside a cluster of that name, until both want it" {
	sacctmgr -i add cluster c1-amd
	apply_policy 'PartitionName=amd Cluster=c1 GrpJobs=3'
	prints '' qos_value steward--c1--amd Name

	apply_policy 'PartitionName=amd Cluster=c1 GrpJobs=3' 'ClusterName=c1-amd UserCap=cpu=4 CapQOS=yes'
	says 'PartitionName=amd QOS=steward--c1--amd' steward plan
	prints 3 qos_value steward--c1--amd GrpJobs
	prints '' qos_value steward-c1-amd GrpJobs

	on c2 site stop cluster
	on c2 site conf set ClusterName=c1-amd
	on c2 bash -c 'rm -rf "${STATE_SAVE:?}"/*'
	on c2 site start slurmctld
	eventually 60 prints cpu=4 qos_value steward-c1-amd MaxTRESPU
	prints '3|' qos_value steward--c1--amd GrpJobs,MaxTRESPU
}
