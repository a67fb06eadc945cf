#!/usr/bin/env bats
# An exception from its first day to its last. Each test has a user of its own.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf 'PartitionName=medium Nodes=n1'
# e2e: main seconds=90

load helpers
load limits
load totals
load pools

POOL='PoolName=shared Partition=regular,medium UserCap=cpu=16'

setup_file() {
	add_accounts a
	give_accounts ann,bea,cat,dave,erin,fay,gil,hal,ivy a
	write_policy "$POOL"
	name_partition_qos
}

teardown() {
	cancel_all_jobs
}

raise() {
	use_policy "$POOL" "UserName=$1 Pool=shared UserCap=cpu=32"
	await_qos "steward-c1.shared.user-$1.normal" "$1"
}

end_raise() {
	use_policy "$POOL"
	await_qos normal "$1"
}

@test "plan says whose jobs a raise will move and what they can reach, and the jobs keep their time limit" {
	local id
	submit ann -c 16
	eventually 30 prints 16 running_cpus ann
	id=$(submit ann -c 16 -t 10)
	submit ann -c 16 -t 10 --array=1-3
	preview "$POOL" 'UserName=ann Pool=shared UserCap=cpu=32'
	assert_contains "ann's jobs" steward-c1.shared.user-ann.normal 'up to cpu=48'

	raise ann
	runs_just 48 ann
	prints 48 pool_reach ann
	steward status
	prints steward-c1.shared.user-ann.normal job_field "$id" QOS
	prints 10:00 bash -c 'squeue --noheader --user=ann --qos=steward-c1.shared.user-ann.normal --format=%l | sort -u'
}

@test "a raise ends by losing its values: no job is moved, and the pool counts again" {
	local copy=steward-c1.shared.user-bea.normal first
	raise bea
	first=$(submit bea -c 16)
	many bea 3 -c 16
	runs_just 32 bea
	end_raise bea
	prints "$(qos_value normal MaxTRESPerUser,Flags)" qos_value "$copy" MaxTRESPerUser,Flags
	prints 2 pending_jobs bea "--qos=$copy"
	says "$copy" db_value bea a QOS
	scancel "$first"
	many bea 1 -c 16
	runs_just 16 bea
	steward status
}

@test "waiting jobs run though slurmctld is killed just after the raise has ended" {
	local blocker
	raise cat
	blocker=$(submit root -p amd -c 128)
	many cat 3 -c 8 --job-name=waits-in-the-raise
	eventually 30 grep -q waits-in-the-raise "$STATE_SAVE/job_state"
	use_policy "$POOL"
	site kill slurmctld
	site start slurmctld
	wait_for_steward
	scancel "$blocker"
	runs_just 16 cat
	prints 1 pending_jobs cat
}

@test "a failed job that is requeued after the raise is counted, and sacct still names its QOS" {
	local id
	raise erin
	id=$(as erin sbatch --parsable --output=/dev/null --requeue -c 8 --wrap false)
	eventually 30 prints FAILED job_field "$id" JobState
	end_raise erin
	steward apply --prune
	eventually 30 prints steward-c1.shared.user-erin.normal sacct -nPX "--jobs=$id" --format=QOS
	submit erin -c 16
	eventually 30 prints 16 running_cpus erin
	scontrol requeue "$id"
	eventually 30 scontrol update "job=$id" StartTime=now
	eventually 30 prints QOSMaxCpuPerUserLimit job_field "$id" Reason
}

@test "a dump that was taken during a raise loads after it, and does not bring the raise back" {
	raise fay
	sacctmgr -i modify account a where cluster=c1 set Fairshare=7
	sacctmgr dump c1 "file=$BATS_TEST_TMPDIR/dump"
	end_raise fay
	sacctmgr -i modify account a where cluster=c1 set Fairshare=9
	sacctmgr -i load "$BATS_TEST_TMPDIR/dump"
	prints 7 db_value '' a Fairshare
	use_policy "$POOL"
	many fay 3 -c 8 --qos=steward-c1.shared.user-fay.normal
	runs_just 16 fay
}

@test "a lower line never takes a user past the pool's value, and holds once their older jobs have ended" {
	local older
	older=$(submit dave -c 4 --array=1-4)
	many dave 6 -c 4
	runs_just 16 dave
	preview "$POOL" 'UserName=dave Pool=shared UserCap=cpu=8'
	assert_contains "dave's jobs" 'Until their older jobs have shrunk'
	use_policy "$POOL" 'UserName=dave Pool=shared UserCap=cpu=8'
	await_qos steward-c1.shared.user-dave.normal dave
	holds_for 3 prints 16 running_cpus dave
	prints 16 pool_reach dave

	scancel "${older}_1"
	holds_for 3 at_most 16 running_cpus dave
	scancel "$older"
	eventually 90 says OverPartQOS qos_value steward-c1.shared.user-dave.normal Flags
	scancel --user=dave --state=RUNNING
	many dave 3 -c 4
	runs_just 8 dave
}

@test "root moves an exception's waiting job within its pool, and out of it" {
	local id
	raise gil
	id=$(submit gil --hold)
	scontrol update "job=$id" Partition=medium
	prints 'medium steward-c1.shared.user-gil.normal' squeue --noheader "--jobs=$id" '--format=%P %q'
	scontrol update "job=$id" Partition=amd
	prints 'amd normal' squeue --noheader "--jobs=$id" '--format=%P %q'
}

# Two seconds are the promise. The rest is for a busy machine.
@test "an entry that a portal takes off is soon back, and doctor says so if that keeps happening" {
	raise hal
	many hal 3 -c 16
	eventually 30 prints 32 running_cpus hal
	for _ in 1 2 3 4 5; do
		by_hand user hal qos=normal
		eventually 6 says steward-c1.shared.user-hal.normal db_value hal a QOS
	done
	await_qos steward-c1.shared.user-hal.normal hal
	scancel --user=hal --state=RUNNING
	eventually 60 prints 0 pending_jobs hal
	warned doctor 'QOS list of hal. .* Have that portal or script leave QOS named steward-. alone'
	wait_for_steward
}

@test "the name ends in the whole name of the original, however long the user's is" {
	local user=someone.with.a.very.long.login.name name
	add_qos interactive
	give_accounts "$user" a qos=interactive defaultqos=interactive
	use_policy "$POOL" "UserName=$user Pool=shared UserCap=cpu=32"
	eventually 30 prints_other_than interactive qos_given "$user"
	name=$(qos_given "$user")
	[[ $name == steward-c1.*.interactive ]]
	((${#name} <= 42))
}

@test "entries leave once slurmctld has forgotten their jobs, and only --prune deletes a QOS, after 30 days" {
	local old=steward-c1.shared.user-ann.normal month=$((31 * 24 * 3600))
	use_policy "$POOL" 'UserName=ivy Pool=shared UserCap=cpu=32'
	says "$old" db_value ann a QOS
	site conf set MinJobAge=2
	reconfigure
	eventually 180 prints normal db_value ann a QOS
	eventually 60 prints normal db_value bea a QOS
	steward apply --prune
	says "$old" stewards_qos

	mariadb slurm_acct_db -e "UPDATE c1_job_table SET time_submit = time_submit - $month,
		time_eligible = IF(time_eligible, time_eligible - $month, 0),
		time_start = IF(time_start, time_start - $month, 0), time_end = time_end - $month WHERE id_user = $(id -u ann);
		UPDATE qos_table SET creation_time = creation_time - $month, mod_time = mod_time - $month"
	steward apply
	says "$old" stewards_qos
	says "$old" steward apply --prune
	omits "$old" stewards_qos
	says steward-c1.shared.user-bea.normal stewards_qos
	prints steward-c1.shared.user-ivy.normal qos_given ivy
	steward status
}
