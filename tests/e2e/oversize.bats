#!/usr/bin/env bats
# Jobs that could never start under their cap. n1 has 32 CPUs, in cores of two threads.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
# e2e: seconds=35

load helpers
load choice

CAPS=('ClusterName=c1 UserCap=cpu=4,mem=8G,gres/gpu=2,gres/gpu:a100=1,license/sim=1' 'AccountName=big UserCap=cpu=16'
	'UserName=cyd UserCap=cpu=unlimited')

setup_file() {
	site conf set 'NodeName=n1 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=64000' Licenses=sim:4 \
		'NodeName=x[1-2] CPUs=8 RealMemory=8000' 'PartitionName=wide Nodes=n1,x[1-2]'
	site conf gpus a100:2 t4:2
	site conf set AccountingStorageTRES=gres/gpu,gres/gpu:a100,license/sim
	site restart cluster
	site user add ada bob cyd dee
	sacctmgr -i add qos roomy grptres=cpu=30 >/dev/null
	load_site <<-'EOF'
		Parent - root
		Account - lab
		Account - big
		Parent - lab
		User - ada:DefaultAccount=lab
		User - bob:DefaultAccount=lab
		User - cyd:DefaultAccount=lab
		User - dee:DefaultAccount=lab:QOS=normal,roomy:DefaultQOS=normal
		Parent - big
		User - bob:DefaultAccount=lab
	EOF
	use_policy "${CAPS[@]}"
	eventually 30 refuses 'your cap' bob -A big -c 18
}

teardown() {
	cancel_all_jobs
}

@test "a cap of 4 holds however the size is given, and a job with no size runs" {
	refuses '8 CPUs requested, but your cap on c1 is 4 (cluster c1). Ask for 4 or fewer.' ada -c8
	refuses '8 CPUs requested' ada -p wide -N2 --ntasks-per-node=4
	refuses '6 CPUs requested' ada -n3 -c2
	refuses '6 CPUs requested' ada --gpus=2 --cpus-per-gpu=3
	says 'your cap on c1 is 4' as ada srun -c8 true
	starts ada
	starts ada -n8 --overcommit
	eventually 30 says 'steward.conf:1' steward log --rejected --user ada --json
}

@test "whole cores and whole nodes count, and the advice leads to a job that starts" {
	refuses '6 CPUs needed, since jobs get whole cores and all their threads count' ada -c3 --threads-per-core=1
	refuses '32 CPUs requested with --exclusive, but your cap on c1 is 4 (cluster c1). Drop --exclusive' ada -n1 --exclusive
	starts ada -c2 --threads-per-core=1
}

@test "memory, GPUs and licenses" {
	refuses '9G of memory requested, but your cap on c1 is 8G (cluster c1). Ask for 8G or less.' ada --mem=9G
	refuses '12G of memory requested' ada -c4 --mem-per-cpu=3G
	refuses 'requested with --mem=0' ada --mem=0
	refuses '3 GPUs requested, but your cap on c1 is 2' ada --gres=gpu:3
	refuses '3 GPUs requested' ada -n3 --gpus-per-task=1
	refuses '2 of gres/gpu:a100 requested, but your cap on c1 is 1' ada --gpus=a100:2
	refuses '2 of license/sim requested' ada -L sim:2
	starts ada --mem=8G --gres=gpu:a100:1,gpu:t4:1 -L sim
}

@test "what only the node's own settings could tell is a warning" {
	run submit cyd --exclusive --mem=1G
	assert_success
	assert_contains 'this job will probably never start: 4 GPUs requested with --exclusive'
	eventually 30 says AssocGrpGRES job_field "${lines[-1]}" Reason
}

@test "the components of a heterogeneous job add up if they share an association" {
	refuses '8 CPUs requested (4 by the components before this one)' ada -c4 : -c4
	refuses '6 CPUs requested (4 by the components before this one)' ada -c2 : -c2 : -c2
	says 'by the components before' as ada salloc -c4 : -c4 true
	submit ada -c2 : -c2
	submit ada -c2 : -c2
	submit bob -c4 -A lab : -c4 -A big
}

@test "another account with room is named, but not taken" {
	refuses 'Ask for 4 or fewer. Your account big has room for it (-A).' bob -c8
	starts bob -c8 -A big
}

@test "a QOS that overrides the cap lets the job run" {
	refuses '8 CPUs requested' dee -c8
	starts dee -c8 --qos=roomy
}

@test "a pending job cannot be grown past the cap, but by an operator" {
	local id change
	id=$(submit ada --hold)
	for change in NumCPUs=8 NumTasks=8 CPUsPerTask=8 MinMemoryNode=9000 Gres=gpu:3; do
		run ! as ada scontrol update "job=$id" $change
		if slurm_at_least 23.02; then assert_contains 'your cap on c1'; fi
	done
	eventually 30 logged '3 GPUs requested, but your cap on c1 is 2'
	as ada scontrol update "job=$id" NumCPUs=4 Name=grown
	scontrol update "job=$id" NumCPUs=8
	as bob scontrol update "job=$(submit bob --hold -A big)" NumCPUs=16
	as dee scontrol update "job=$(submit dee --hold --qos=roomy)" NumCPUs=16
}

@test "Oversize=pend takes the job, says why it waits, and it starts once the cap is raised" {
	local id
	use_policy "${CAPS[@]}" 'ClusterName=DEFAULT Oversize=pend'
	run submit ada -c8
	assert_success
	assert_contains 'your cap on c1 is 4'
	id=${lines[-1]}
	says 'steward: 8 CPUs requested, but your cap on c1 is 4' job_field "$id" AdminComment
	eventually 30 prints AssocGrpCpuLimit job_field "$id" Reason
	says 'it can never start' steward explain --job "$id"
	use_policy "${CAPS[@]}" 'UserName=ada UserCap=cpu=8'
	eventually 60 prints RUNNING job_field "$id" JobState
}
