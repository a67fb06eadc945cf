#!/usr/bin/env bats
# Every kind of limit holds running jobs back, and plan says beforehand what it will do.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: seconds=60

load helpers
load limits

setup_file() {
	site user add -g lab ada bob cy dee
	site conf set 'NodeName=n1 Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=512000'
	site conf gpus a100:4 t4:4
	site restart cluster
	add_account lab
	sacctmgr -i add user ada,bob,cy,dee account=lab cluster=c1 >/dev/null
	eventually 30 ctld_has dee lab
}

teardown() {
	cancel_all_jobs
}

@test "caps on memory, GPUs, a type of GPU and billing hold" {
	apply_policy 'UserName=ada UserCap=mem=3G' 'UserName=bob UserCap=gres/gpu=25%' \
		'UserName=cy UserCap=gres/gpu:a100=1' 'UserName=dee UserCap=billing=4,node=100%'
	prints node=1,billing=4 ctld_value dee lab GrpTRES
	submit ada --mem=1G --array=1-4
	submit bob --gres=gpu:t4:1 --array=1-4
	submit cy --gres=gpu:a100:1 --array=1-4
	submit dee -c 2 --array=1-4
	settles_at running_jobs 3 ada
	settles_at running_jobs 2 bob
	settles_at running_jobs 1 cy
	settles_at running_jobs 2 dee
}

@test "with two threads a core, the cap counts what was allocated" {
	apply_policy 'ClusterName=c1 UserCap=cpu=4' 'UserName=bob UserCap=core=3' 'UserName=cy UserCap=cpu=unlimited'
	prints cpu=6 ctld_value bob lab GrpTRES
	for user in ada bob cy; do
		submit "$user" -n 1 --array=1-6
	done
	settles_at running_jobs 2 ada
	prints 4 running_cpus ada
	settles_at running_jobs 3 bob
	eventually 60 prints 6 running_jobs cy
}

@test "plan names the pending jobs that a lower cap would strand, and changes nothing" {
	apply_policy 'ClusterName=c1 UserCap=cpu=16'
	local large small writes
	large=$(submit ada -c 12 --hold)
	small=$(submit ada -c 4 --hold)
	writes=$(db_writes)
	preview '# lower' 'ClusterName=c1 UserCap=cpu=8' 'UserName=dee UserCap=cpu=unlimited,mem=1G'
	assert_success
	assert_contains 'new.conf:2 (cluster c1)' '~ GrpTRES cpu: 16 -> 8 on 3 associations' \
		'+ GrpTRES mem: unset -> 1G on 1 association' "job $large of user ada" \
		'Plan: 1 to add, 4 to change, 1 to remove.'
	refute_contains "job $small "

	run steward plan --json -f "$BATS_TEST_TMPDIR/new.conf"
	prints "[\"cpu\",16,8,[\"ada\",\"bob\",\"cy\"],$large]" \
		jq -c '[(.changes[1] | .tres, .before, .after, [.targets[].user]), .stranded_jobs[].job]' <<<"$output"
	prints "$writes" db_writes
}

@test "job counts are written once, and every user inherits them" {
	apply_policy 'ClusterName=c1 MaxJobsPerUser=2 MaxSubmitJobsPerUser=4' \
		'UserName=bob MaxJobsPerUser=unlimited' 'UserName=cy MaxJobsPerUser=1'
	prints '' own_value ada lab MaxJobs
	for user in ada bob cy root; do
		submit "$user" --array=1-4
	done
	settles_at running_jobs 2 ada
	settles_at running_jobs 1 cy
	eventually 60 prints 4 running_jobs bob
	eventually 60 prints 4 running_jobs root
	says AssocMaxSubmitJobLimit submit ada
}

@test "a partition's totals replace the cluster's once it names its QOS" {
	apply_policy 'ClusterName=c1 GrpJobs=3 GrpSubmitJobs=5/node' 'PartitionName=amd GrpJobs=1 GrpSubmitJobs=8'
	says 'PartitionName=amd QOS=steward-c1-amd' cat "$BATS_FILE_TMPDIR/applied"
	site conf set 'PartitionName=amd Nodes=n1 QOS=steward-c1-amd'
	site restart slurmctld
	submit ada --array=1-5
	settles_at running_jobs 3 ada
	says AssocGrpSubmitJobsLimit submit bob
	submit bob -p amd --array=1-8
	settles_at running_jobs 1 bob QOSGrpJobs
	fails_saying 'QOSGrpSubmitJobsLimit' submit cy -p amd
}

@test "a TRES that is not tracked, and a QOS that overrides the policy, are named" {
	sacctmgr -i add qos wide GrpTRES=cpu=120 MaxJobsPerUser=50 >/dev/null
	preview 'ClusterName=c1 UserCap=cpu=4 MaxJobsPerUser=2' 'AccountName=lab QOS+=wide'
	assert_contains 'QOS wide sets GrpTRES=cpu' 'QOS wide sets MaxJobsPerUser'

	write_policy 'ClusterName=c1 UserCap=cpu=6,gres/fpga=1'
	eventually 30 says AccountingStorageTRES=gres/fpga steward status
	fails_saying UNHEALTHY steward status
	eventually 30 prints cpu=6 ctld_value ada lab GrpTRES
}

# zone_at SECONDS: a time zone in which that many seconds of the UTC day $today have passed.
zone_at() {
	local ahead=$(($1 + $(date -ud "$today" +%s) - EPOCHSECONDS)) sign=-
	((ahead >= 0)) || sign=+ ahead=$((-ahead))
	printf 'LOC%s%d:%02d:%02d' "$sign" $((ahead / 3600)) $((ahead / 60 % 60)) $((ahead % 60))
}

@test "dated lines and investments start and end at midnight by themselves" {
	local today tomorrow
	today=$(date -ud '12 hours ago' +%F)
	tomorrow=$(date -ud "$today + 1 day" +%F)
	site restart slurmctld -- env "TZ=$(zone_at $((22 * 3600)))"
	write_policy 'ClusterName=c1 UserCap=cpu=4' "UserName=ada UserCap=cpu=8 Until=$today" \
		"UserName=bob UserCap=cpu=12 From=$tomorrow" 'AccountName=lab Fairshare=2' \
		"InvestmentName=gpus Account=lab Amount=30000 From=$today Until=$today"
	eventually 30 prints cpu=8 ctld_value ada lab GrpTRES
	eventually 30 prints cpu=4 ctld_value bob lab GrpTRES
	eventually 30 prints 30 db_value '' lab Fairshare

	site restart slurmctld -- env "TZ=$(zone_at $((24 * 3600 - 6)))"
	eventually 60 prints cpu=4 ctld_value ada lab GrpTRES
	eventually 30 prints cpu=12 ctld_value bob lab GrpTRES
	eventually 30 prints 2 db_value '' lab Fairshare
}

@test "rules of thumb are one line each, and follow the nodes" {
	apply_policy 'ClusterName=c1 GrpSubmitJobs=2/core' 'ClusterName=c1 MaxJobsPerUser=10000' \
		'ClusterName=c1 GrpJobs=1024/node' 'PartitionName=big GrpSubmitJobs=1024/node'
	prints 128 ctld_value '' root GrpSubmitJobs
	prints 10000 ctld_value ada lab MaxJobs

	site conf set 'NodeName=x[1-119] Sockets=1 CoresPerSocket=32 ThreadsPerCore=2' 'PartitionName=big Nodes=x[1-53]'
	site restart slurmctld
	eventually 60 prints 122880 ctld_value '' root GrpJobs
	eventually 30 prints $((2 * (64 + 119 * 32))) ctld_value '' root GrpSubmitJobs
	eventually 30 prints 54272 qos_value steward-c1-big GrpSubmitJobs
	run steward plan
	assert_contains MaxJobCount=122880 MaxArraySize=10001
}

@test "core= on unlike nodes is an error, and limits that nothing enforces are a fault" {
	site conf set 'NodeName=y1 CPUs=8' AccountingStorageEnforce=associations
	site restart slurmctld
	says AccountingStorageEnforce= steward plan
	eventually 30 says AccountingStorageEnforce= steward status
	fails_saying UNHEALTHY steward status
	preview 'ClusterName=c1 UserCap=core=4'
	assert_status 1
	assert_contains 'new.conf:1: core=' 'from 1 to 2 CPUs per core'
}
