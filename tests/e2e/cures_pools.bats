#!/usr/bin/env bats
# As in cures.bats, for pools and for users who can pass their cap.
# sandbox: --one-cluster --conf 'NodeName=x1 Sockets=1 CoresPerSocket=8 ThreadsPerCore=2'
# e2e: seconds=60

load helpers

CAP='ClusterName=c1 UserCap=cpu=8'

setup_file() {
	site user add ada bob cy
	add_account lab
	add_account art
	add_assoc ada lab
	add_assoc ada art
	add_assoc bob lab
}

@test "a policy in shadow mode, whose QOS do not exist yet" {
	write_policy Mode=shadow "$CAP" 'PartitionName=amd UserCap=cpu=4' 'UserName=bob Pool=amd UserCap=cpu=2'
	warned doctor 'Put the lines that "steward apply" prints into slurm.conf'
	told doctor 'does not exist yet. "steward apply" makes it, and prints the line for slurm.conf'
	warned doctor 'the database differs from the policy .* then run "steward apply"'
	warned doctor 'steward changes nothing. Set (Mode=enforce)'
	edit_policy "s/Mode=shadow/${BASH_REMATCH[1]}/"
	name_partition_qos
	assert_cured
}

@test "a user's own value in a pool, without the plugin, and an association that lacks its values" {
	site conf unset JobSubmitPlugins
	site restart slurmctld
	add_assoc cy lab
	told doctor "does not have the policy's values yet. If that lasts, run: (steward apply)"
	${BASH_REMATCH[1]}
	told doctor 'a value of their own in a pool. It needs Mode=enforce, and in slurm.conf (JobSubmitPlugins=steward)'
	site conf set "${BASH_REMATCH[1]}"
	site restart slurmctld
	assert_cured
}

@test "a user whose only QOS cannot be copied, and a pause that a pool would cancel" {
	sacctmgr -i add qos pooled GrpJobs=100
	sacctmgr -i add qos pause MaxJobs=0
	sacctmgr -i modify user cy set qos=pooled defaultqos=pooled
	add_line 'UserName=cy Pool=amd UserCap=cpu=6'
	add_line 'PartitionName=amd MaxJobsPerUser=3'
	told status 'cannot be copied.* Give them a QOS that can be'
	sacctmgr -i modify user cy set qos=normal defaultqos=normal
	warned doctor 'QOS pause has a limit of 0.* run: (sacctmgr modify qos pause set [A-Za-z+=]+)'
	${BASH_REMATCH[1]} -i
	assert_cured
}

@test "a partition that has left its pool, and pools whose names cannot be" {
	write_policy 'PoolName=amd Partition=regular UserCap=cpu=4' 'PartitionName=amd UserCap=cpu=2'
	told apply 'and [^ ]+:([0-9]+) has that name. Put them there, or rename that pool'
	edit_policy "${BASH_REMATCH[1]}s/PoolName=amd/PoolName=$(printf 'long%.0s' {1..10})/"
	told status 'conf:([0-9]+): slurmdbd cannot keep a name as long .* shorter one, with (PoolName)'
	edit_policy "${BASH_REMATCH[1]}s/${BASH_REMATCH[2]}=[a-z]*/PoolName=main/"
	name_partition_qos
	assert_cured

	write_policy 'PoolName=main Partition=regular,amd UserCap=cpu=4'
	name_partition_qos
	edit_policy s/,amd//
	told status 'partition (amd) is not in pool main, .* take that from its line, then run scontrol reconfigure'
	site conf set "PartitionName=${BASH_REMATCH[1]} Nodes=n1"
	reconfigure
	assert_cured
}

@test "amounts that a pool cannot have" {
	add_line 'ClusterName=c1 UserCap=core=8 CapScope=association MaxWall=1h'
	add_line 'PoolName=main MaxWall=2h'
	told status 'has no single meaning .* Give the cap as (cpu=)'
	edit_policy "s/core=/${BASH_REMATCH[1]}/"
	warned plan "a pool loosens no limit, .* the cluster's lower (MaxWall) .*conf:([0-9]+)\). Move that to the pools"
	edit_policy "${BASH_REMATCH[2]}s/${BASH_REMATCH[1]}/\nPartitionName=amd &/"
	if slurm_before 24.05; then
		add_line 'PoolName=main MaxTRESRunMinsPerUser=cpu=100 MaxJobsPerUser=50'
		add_line 'QOSName=newer MaxTRESRunMinsPerUser=cpu=100 Priority=3'
		told status 'conf:([0-9]+): in a pool, ([A-Za-z]+) needs Slurm .* Take it out of the pool until an upgrade'
		edit_policy "${BASH_REMATCH[1]}s/${BASH_REMATCH[2]}=[^ ]*//"
		told status 'conf:([0-9]+): ([A-Za-z]+) needs Slurm .* Until an upgrade, take it off the line'
		edit_policy "${BASH_REMATCH[1]}s/${BASH_REMATCH[2]}=[^ ]*//"
	fi
	name_partition_qos
	assert_cured
}

@test "CapQOS=no beside a user with two accounts, and a QOS line that overrides the cap" {
	site conf set 'PartitionName=regular Nodes=n1 Default=YES' 'PartitionName=amd Nodes=n1'
	sed -i '/^PartitionName=DEFAULT/d' "$SLURM_CONF"
	site restart slurmctld
	write_policy "$CAP" CapQOS=no 'QOSName=normal GrpTRES=cpu=100'
	told doctor 'QOS normal sets GrpTRES.* take it from [^ ]+:([0-9]+)'
	edit_policy "${BASH_REMATCH[1]}s/GrpTRES=.*//"
	told status 'Under (CapQOS=no) nothing counts .* Take that from the policy and put the lines'
	edit_policy "/${BASH_REMATCH[1]}/d"
	name_partition_qos
	assert_cured
}

@test "a cap that some users lack" {
	write_policy 'AccountName=art UserCap=cpu=8' 'CapQOS=yes CapScope=association'
	warned plan 'has no cap on it. Give everyone a cap, however large'
	add_line 'ClusterName=c1 UserCap=cpu=1000'
	assert_cured
}
