#!/usr/bin/env bats
# A federated job is counted by the caps of the cluster that runs it.
# sandbox: --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=40

load helpers
load limits
load totals

setup_file() {
	sacctmgr -i add account a,b >/dev/null
	add_qos flat MaxTRESPerUser=cpu=8
	for cluster in c1 c2; do
		in_cluster "$cluster" give_accounts ada a,b
		in_cluster "$cluster" give_accounts twin a,b qos=flat defaultqos=flat
	done
	apply_policy 'ClusterName=c1 UserCap=cpu=8' 'ClusterName=c2 UserCap=cpu=12' "$TWIN_LINE"
	on c2 steward apply
	sacctmgr -i add federation both clusters=c1,c2 >/dev/null
	eventually 60 prints 2 bash -c 'on c2 scontrol show federation | grep -c "^Self\|Yes/Yes Synced:Yes"'
	on c2 scontrol update partitionname=regular state=down
}

cpus_on_c1() {
	running_cpus "$1" --local
}

@test "jobs that are sent to c2 and run on c1 get c1's cap QOS, with or without --qos" {
	declare -A qos=([ada]=normal [twin]=flat)
	for user in ada twin; do
		for options in "-A a" "-A b --qos=${qos[$user]}"; do
			# Slurm runs an array only where it was submitted.
			for _ in 1 2 3; do
				# shellcheck disable=SC2086 # a list of options
				in_cluster c2 submit "$user" -c 4 $options
			done
		done
		eventually 60 at_least 8 cpus_on_c1 "$user"
		eventually 60 prints QOSMaxCpuPerUserLimit bash -c \
			"squeue --local --noheader --user=$user --states=PENDING --format=%r | sort -u"
		prints 8 cpus_on_c1 "$user"
	done
	prints steward-c1.normal bash -c 'squeue --local --noheader --user=ada --format=%q | sort -u'
}
