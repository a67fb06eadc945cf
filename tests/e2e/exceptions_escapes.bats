#!/usr/bin/env bats
# No way of submitting or changing a job gets a user out of an exception that lowers their cap.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
# e2e: main seconds=60

load helpers
load limits
load totals

CAP_QOS=steward-c1.user-ada.normal
LARGER=steward-c1.user-rich.normal

# The components of a heterogeneous job need a node each.
add_second_node() {
	site host add n2
	site conf set 'NodeName=n2 CPUs=64 RealMemory=64000' 'PartitionName=far Nodes=n2'
	site restart cluster
	site host run n2 sh -c "mount -t tmpfs none /var/spool/slurm/$CLUSTER/slurmd &&
		mount -t tmpfs none /run/slurm/$CLUSTER && exec /usr/sbin/slurmd -N n2" &>/dev/null 3>&-
	eventually 60 prints idle sinfo --noheader --nodes=n2 --partition=far --format=%T
}

setup_file() {
	site start slurmrestd
	add_second_node
	add_accounts a,b,free
	add_qos high Priority=10
	give_accounts ada,rich a,b
	give_accounts uma a,free
	give_accounts two a,b,free qos=normal,high
	write_policy 'ClusterName=c1 UserCap=cpu=16' 'UserName=ada UserCap=cpu=8' 'UserName=rich UserCap=cpu=64' \
		'AccountName=free UserCap=cpu=unlimited'
	name_partition_qos
	await_qos "$CAP_QOS" ada
}

# Account a has the whole cap in use, so whatever starts in b has got out.
setup() {
	submit ada -A a -c 8
	eventually 30 prints 8 running_cpus ada
}

teardown() {
	cancel_all_jobs
}

@test "--qos cannot name the original or another user's exception" {
	for qos in normal NORMAL "$CAP_QOS" "$LARGER"; do
		prints "$CAP_QOS" job_field "$(submit ada -A b -c 4 "--qos=$qos")" QOS
	done
	says 'Invalid qos' submit ada -A b --qos=high
	says 'Invalid qos' submit ada -A b --qos=steward-c1.high
	prints "$CAP_QOS" qos_given ada -A b -p "$(printf 'amd,%.0s' {1..70})regular"
	runs_just 8 ada
}

@test "each QOS of a list is replaced" {
	slurm_at_least 24.11 || skip 'a job has one QOS'
	prints steward-c1.acct-free.high,steward-c1.acct-free.normal qos_given two -A free --qos=high,normal
	submit ada -A b -c 4 "--qos=normal,$LARGER,$(printf 'normal,%.0s' {1..200})normal"
	runs_just 8 ada
}

@test "scontrol update cannot either" {
	id=$(submit ada -A b -c 4)
	for change in QOS=normal "QOS=$LARGER" QOS= Partition=amd; do
		as ada scontrol update job "$id" "$change"
		prints "$CAP_QOS" job_field "$id" QOS
	done
	runs_just 8 ada
}

@test "a job that moves between an unlimited account and a capped one changes its QOS" {
	submit uma -A a -c 16
	id=$(submit uma -A free -c 4 --hold)
	prints steward-c1.acct-free.normal job_field "$id" QOS
	as uma scontrol update job "$id" Account=a
	as uma scontrol release "$id"
	runs_just 16 uma
	as uma scontrol update job "$id" Account=free
	eventually 30 prints 20 running_cpus uma
}

@test "where the job's QOS cannot be known, such a move must name it" {
	id=$(submit two -A free --qos=high --hold)
	fails_saying ' for job ' as two scontrol update job "$id" Account=b
	fails_saying ' for job ' as two scontrol update job "$id" QOS=normal
	eventually 30 says 'Name Account=, Partition= and QOS= together' steward log --user two
	prints free job_field "$id" Account
	as two scontrol update job "$id" Account=b QOS=high
	[[ $(job_field "$id" QOS) =~ (^|\.)high$ ]]
	omits acct-free job_field "$id" QOS
}

@test "a requeued job is counted" {
	scancel --user=ada
	id=$(submit ada -A b -c 8 --requeue)
	eventually 30 prints RUNNING job_field "$id" JobState
	as ada scontrol requeuehold "$id"
	submit ada -A a -c 8
	eventually 30 prints 8 running_cpus ada -A a
	eventually 30 prints PENDING job_field "$id" JobState
	as ada scontrol release "$id"
	as ada scontrol update job "$id" StartTime=now
	eventually 30 prints QOSMaxCpuPerUserLimit job_field "$id" Reason
}

@test "arrays and slurmrestd's jobs are counted" {
	submit ada -A b --array=1-5
	id=$(rest_submit ada '{"account": "b", "qos": "normal"}' | jq -e .job_id)
	prints "$CAP_QOS" job_field "$id" QOS
	runs_just 8 ada
}

@test "each component of a heterogeneous job is counted" {
	id=$(as ada sbatch --parsable --output=/dev/null -A b -c 2 : -A b -c 2 -p far --qos=normal --wrap 'sleep 3600')
	prints "$CAP_QOS $CAP_QOS" bash -c "squeue --noheader --jobs=$id --format=%q | xargs"
	holds_for 4 prints 8 running_cpus ada
	scancel --user=ada --account=a
	eventually 60 prints 4 running_cpus ada

	# Slurm 26.05 refuses components that together pass the cap, and earlier releases let them wait.
	scancel "$id"
	eventually 30 is_drained ada
	run as ada sbatch --output=/dev/null -A a -c 6 : -A b -c 6 -p far --wrap 'sleep 3600'
	holds_for 4 at_most 8 running_cpus ada
}
