#!/usr/bin/env bats
# With default settings, a cap is one total over all of a user's associations.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=50

load helpers
load limits
load totals

setup_file() {
	site conf gpus 8
	site restart cluster
	add_accounts a,b,c,big,small
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	name_partition_qos
}

teardown() {
	cancel_all_jobs
}

running_gpus() {
	squeue --noheader --array --states=RUNNING "--user=$1" --Format=tres-alloc:99 | grep -c gres/gpu=1
}

@test "a user with three accounts runs the cap, nothing is written, and explain says what holds them" {
	give_accounts ada a,b,c
	eventually 30 prints cpu=8 ctld_value ada c GrpTRES
	steward apply
	writes=$(db_writes)
	fill ada '-A a' '-A b' '-A c'
	runs_just 8 ada
	prints "$writes" db_writes

	run steward explain ada
	assert_contains 'Over all accounts:' '8 in use of 8 (cluster c1, '
	says 'Slurm applies MaxTRESPerUser cpu of QOS steward-c1.' \
		steward explain --job "$(squeue --noheader --user=ada --account=c --format=%A | head -n 1)"
	says '9 CPUs requested, but your cap on c1 is 8 (cluster c1)' submit ada -A b -c 9
}

@test "a new user's very first jobs are counted together, in associations that are bound to partitions" {
	site user add -g lab bea
	use_policy 'ClusterName=c1 UserCap=cpu=8' 'UserName=bea UserCap=cpu=12' \
		'GroupName=lab Account=a Partition=regular' 'GroupName=lab Account=b Partition=amd'
	fill bea '-p regular' '-p amd'
	runs_just 12 bea
	prints steward-c1.user-bea.normal bash -c 'squeue --noheader --user=bea --format=%q | sort -u'
}

@test "the job that adds a second account is counted, and so is the next in the first account" {
	site user add -g lab2 cy
	add_assoc cy a
	use_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=lab2 Account=c'
	fill cy '-A c' '-A a'
	runs_just 8 cy
}

@test "inherited and dated caps are totals, higher or lower, and no association exceeds its own" {
	give_accounts high big,a
	give_accounts low small,c
	give_accounts dated a,b
	policy=('ClusterName=c1 UserCap=cpu=8' 'AccountName=big UserCap=cpu=20' 'AccountName=small UserCap=cpu=4'
		'AccountName=c UserCap=cpu=4')
	use_policy "${policy[@]}" "UserName=dated UserCap=cpu=12 Until=$(date -d tomorrow +%F)"
	fill high '-A a'
	runs_just 8 high
	fill high '-A big'
	runs_just 20 high
	fill low '-A small' '-A c'
	runs_just 4 low
	fill dated '-A a' '-A b'
	runs_just 12 dated

	# A new value is one write, and the count carries on.
	use_policy "${policy[@]/cpu=20/cpu=24}" "UserName=dated UserCap=cpu=12 Until=$(date -d tomorrow +%F)"
	runs_just 24 high
	prints steward-c1.acct-big.normal qos_given high
}

@test "any TRES is a total, and so are the job counts" {
	give_accounts gus,jo a,b
	use_policy 'ClusterName=c1 UserCap=cpu=64,gres/gpu=3' 'UserName=jo MaxJobsPerUser=3 MaxSubmitJobsPerUser=6'
	submit gus -A a --gres=gpu:1 --array=1-3
	submit gus -A b --gres=gpu:1 --array=1-3
	runs_just 3 gus running_gpus
	submit jo -A a --array=1-3
	submit jo -A b --array=1-3
	runs_just 3 jo running_jobs
	says QOSMaxSubmitJobPerUserLimit submit jo -A b
}

@test "an unlimited association stands outside the total, and does not lift it for the others" {
	give_accounts uma a,b,c
	use_policy 'ClusterName=c1 UserCap=cpu=8' 'AccountName=c UserCap=cpu=unlimited'
	submit uma -A c -c 32
	fill uma '-A a' '-A b'
	runs_just 40 uma
	prints 32 running_cpus uma -A c
	prints '8 8' explained uma '.totals[0] | "\(.in_use) \(.reach)"'
}

@test "an association whose default QOS is not in its list keeps no other user from their exception" {
	local user
	slurm_at_least 23.11 || skip 'slurmdbd lets its list be changed'
	use_policy 'ClusterName=c1 UserCap=cpu=8'
	add_qos other
	add_accounts strict defaultqos=other qos=normal,other
	add_accounts loose
	give_accounts ned,nia,noa loose
	give_accounts ned,nia,noa strict qos=normal defaultqos=normal
	# As an older Slurm could leave it.
	mariadb slurm_acct_db -e "UPDATE c1_assoc_table SET def_qos_id = NULL WHERE user = 'nia'"
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'UserName='{ned,nia,noa}' UserCap=cpu=12'
	run steward apply
	assert_failure
	assert_contains 'would not have access to their default qos' 'U = nia'
	for user in ned noa; do
		await_qos "steward-c1.user-$user.normal" "$user" -A loose
		await_qos "steward-c1.user-$user.normal" "$user" -A strict
	done
	told status 'cannot be written.*default qos'

	sacctmgr -i modify user nia where account=strict set defaultqos=normal >/dev/null
	await_qos steward-c1.user-nia.normal nia -A strict
	prints 12 reach nia
}

@test "a partition with a QOS of the site's own counts apart, and explain gives the sum" {
	add_qos debug MaxTRESPerUser=cpu=4
	site conf set 'PartitionName=amd Nodes=n1 QOS=debug'
	reconfigure
	use_policy 'ClusterName=c1 UserCap=cpu=8'
	fill ada '-A a -p amd' '-A b -p amd'
	runs_just 4 ada
	fill ada '-A a' '-A b' '-A c'
	runs_just 12 ada
	eventually 30 prints 12 reach ada
}
