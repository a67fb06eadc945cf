#!/usr/bin/env bats
# The sandbox's own promises, on stock Slurm.
# sandbox: --stock --conf 'c2:PartitionName=extra Nodes=n1' --conf MaxArraySize=77
# e2e: seconds=70

load helpers

setup_file() {
	site user add -g physics alice
	add_account physics
	add_assoc alice physics GrpTRES=cpu=8
}

teardown() {
	cancel_all_jobs
}

@test "sbatch, srun and salloc run jobs as the user" {
	prints alice as alice srun id -un
	says 'Granted job allocation' as alice salloc true
	as alice sbatch --output=first.out --wrap 'id -gn'
	eventually 30 prints physics cat /home/alice/first.out
}

@test "slurmctld is the version that was asked for, and does not run as root" {
	says " $SANDBOX_SLURM." slurmctld -V
	prints slurm stat -c %U "/proc/$(site pid slurmctld)/task"
}

@test "two clusters share one database, and each has its own associations and configuration" {
	prints $'c1\nc2' sacctmgr -nP show cluster format=Cluster
	prints physics db_assocs alice
	prints '' in_cluster c2 db_assocs alice
	says 'Invalid account' on c2 as alice srun true
	prints head on c2 srun hostname
	prints $'regular*\namd' sinfo -ho %P
	prints $'regular*\namd\nextra' on c2 sinfo -ho %P
	run on c2 scontrol show config
	assert_matches 'MaxArraySize += 77'
}

@test "limits are enforced, and the helpers read them" {
	prints cpu=8 db_value alice physics GrpTRES
	prints cpu=8 ctld_value alice physics GrpTRES
	prints '' ctld_value alice physics GrpJobs
	not db_value alice physics GrpTRES amd
	not ctld_has bob physics
	id=$(submit alice -c 4 --array=1-3 --comment='two words')
	eventually 30 prints 8 running_cpus alice
	holds_for 1 prints 2 running_jobs alice
	prints 1 pending_jobs alice
	prints physics job_field "${id}_1" Account
	prints 'two words' job_field "${id}_1" Comment
}

fails_then_succeeds() {
	false
	true
}

@test "a helper that is polled fails at its first assertion that does not hold" {
	try_once fails_then_succeeds
	# shellcheck disable=SC2154 # try_once sets it
	assert_equal "$try_status" 1
}

@test "the helpers fail when they should" {
	not omits a false
	not omits a echo a
	not prints_other_than a false
	not prints_other_than a true
	run ! not no-such-command
	not eventually 1 false
	not holds_for 1 false
	not prints a echo b
	not prints '' false
	not says a echo b
	not at_most 1 echo 2
	not at_most 1 true
	not at_least 3 echo 2
	run ! not true
	run echo abc
	not assert_failure
	not assert_contains x a
	not refute_contains a x
}

@test "users can have any name, and a change of groups shows at once" {
	site user add -g 'domain users' -G bio,chem "o'neil" 'LAB\kim' Eve.Ng
	prints "o'neil" as "o'neil" id -un
	prints 'domain users bio chem' as 'LAB\kim' id -Gn
	uid=$(id -u Eve.Ng)
	site user add -G bio Eve.Ng
	prints 'domain users bio' id -Gn Eve.Ng
	prints "$uid" id -u Eve.Ng
	site user remove Eve.Ng
	not id Eve.Ng
}

@test "thousands of users are added at once" {
	seq -f 'user%g:crowd:everyone' 3000 | site user load
	prints 'crowd everyone' as user3000 id -Gn
}

@test "each daemon can be frozen, killed and started again" {
	for daemon in munged mariadb slurmdbd slurmctld slurmd; do
		pid=$(site pid "$daemon")
		site freeze "$daemon"
		eventually 10 says T ps -o state= "$pid"
		site thaw "$daemon"
		site kill "$daemon"
		not site pid "$daemon"
		site start "$daemon"
		prints_other_than "$pid" site pid "$daemon"
	done
	prints physics db_assocs alice
	# A killed slurmctld may remember jobs that have ended.
	cancel_all_jobs
	prints alice as alice srun id -un
}

@test "slurmctld is found after a reconfigure, as a daemon and with -D" {
	for option in -D ''; do
		site restart slurmctld $option
		reconfigure
		eventually 30 prints "/usr/sbin/slurmctld -i${option:+ $option}" bash -c 'ps -o args= "$(site pid slurmctld)"'
	done
}

@test "nodes can get GPUs, threads and neighbors that have no slurmd" {
	on c2 site conf set 'NodeName=n1 Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=1000' \
		'NodeName=x[1-20] CPUs=16' 'PartitionName=extra Nodes=x[1-20]'
	on c2 site conf gpus a100:2 t4:1
	on c2 site restart cluster
	prints 2 on c2 srun --gres=gpu:a100:2 printenv SLURM_GPUS_ON_NODE
	prints 2 on c2 srun printenv SLURM_CPUS_ON_NODE
	prints 20 on c2 sinfo -h -p extra -o %D
	says 'gres|gpu:t4' sacctmgr -nP show tres
}

@test "a Lua submit filter runs" {
	cat >/etc/slurm/job_submit.lua <<-'EOF'
		function slurm_job_submit(job) job.comment = "from lua" return slurm.SUCCESS end
		function slurm_job_modify() return slurm.SUCCESS end
	EOF
	site conf set JobSubmitPlugins=lua
	site restart slurmctld
	prints 'from lua' job_field "$(submit alice --hold)" Comment
}

@test "a job can be sent through slurmrestd" {
	site start slurmrestd
	run -0 rest_submit alice '{"partition": "amd"}'
	prints amd job_field "$(jq .job_id <<<"$output")" Partition
}

@test "another host has its own name, and can submit" {
	site host add login
	prints login site host run login hostname
	prints head site host run login as alice srun hostname
}

@test "a backup controller takes over and hands back" {
	site backup add 5
	eventually 30 says 'at backup is UP' scontrol ping
	site kill slurmctld
	eventually 60 grep -q 'Running as primary' "$BACKUP_LOG"
	eventually 60 submit alice --hold
	site start slurmctld
	site stop backup
	prints alice as alice srun id -un
}
