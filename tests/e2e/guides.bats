#!/usr/bin/env bats
# The commands in the guides, run as they stand there. Each guide gets a cluster that has never had a policy.
# sandbox: --no-plugin --conf PriorityType=priority/multifactor --conf PriorityWeightFairshare=1000
# e2e: seconds=65

load helpers
load guides

# Before any job: with no plugin too, slurmctld 25.05 can crash when it starts with new TRES and old jobs.
setup_file() {
	site conf gpus 16
	site restart cluster
}

load_steward() {
	site conf set JobSubmitPlugins=steward
	site restart slurmctld
	wait_for_steward 60
}

@test "adopting steward: nothing changes in shadow mode, and values set by hand wait for --adopt" {
	# shellcheck source=contrib/sandbox/lib/site.bash
	. /opt/sandbox/lib/site.bash
	use_cluster c2
	site user add -g bio old1 old2 fresh
	add_account bio
	add_assoc old1 bio GrpTRES=cpu=100
	add_assoc old2 bio GrpTRES=cpu=100

	follow adopting 'See what your users run'
	assert_contains 'UserCap cpu (/var/tmp/next.conf:1)'
	follow adopting '1. Start from what you have'
	load_steward
	local writes
	writes=$(db_writes)
	follow adopting '2. Watch it in shadow mode'
	eventually 60 says 'would enroll in account bio' bash -c 'as fresh sbatch --wrap true; steward log'
	follow adopting '3. Read the plan'
	assert_contains 'cpu' 64
	refute_contains 'no effect'
	prints "$writes" db_writes

	sacctmgr -i modify user old2 where cluster=c2 set GrpTRES=cpu=5
	follow adopting '4. Enforce'
	assert_contains 'by hand'
	prints cpu=64 ctld_value old1 bio GrpTRES
	prints cpu=64 ctld_value old2 bio GrpTRES
	eventually 60 submit fresh
	prints cpu=64 ctld_value fresh bio GrpTRES

	site stop slurmctld
	rm "$POLICY"
}

@test "a university cluster" {
	site user add -g chem cleo
	site user add ada ben
	load_steward

	follow university 'The tree'
	prints physics db_value '' plasma ParentName

	follow university 'New users'
	prints chemistry db_assocs cleo
	prints newcomers db_assocs ben
	eventually 30 prints plasma db_assocs ada
	eventually 30 prints cpu=64 ctld_value ada plasma GrpTRES

	follow university 'An investment'
	assert_matches 'physics +30 '
	assert_matches 'science +31 '

	follow university 'What changed, and a backup'
	assert_contains newcomers plasma

	follow university "Where Slurm's own command is the tool"
	prints plasma job_field "$(submit ada --reservation=deadline --time=10)" Account

	site conf set "$(grep ^SchedulerParameters= "$STEWARD_SOURCE/docs/university.md")"
	reconfigure
	eventually 30 says sched_max_job_start=200 scontrol show config
}

@test "a condo cluster" {
	local partition
	site stop slurmctld
	rm -rf "$POLICY" "$STATE_DIR"*
	for partition in general long gpu debug scavenger; do site conf set "PartitionName=$partition Nodes=n1"; done
	site conf set JobSubmitPlugins=steward
	site start slurmctld
	site restart cluster
	site user add -g lab alice

	follow condo 'State the pools'
	assert_contains 'PartitionName=long QOS=steward-c1-shared'
	follow condo 'Name them in slurm.conf'
	assert_contains 'Pool shared (general,long)' '16 (account visitors'
	wait_for_steward
	submit alice -p gpu --gres=gpu:8
	says 'your cap in pool shared is 64' submit alice -p long -c 65
	submit alice -p scavenger -c 100
}

@test "one cap for each user" {
	cancel_all_jobs
	scontrol delete reservation=deadline
	scontrol delete reservation=upgrade
	site stop slurmctld
	rm -rf "$POLICY" "$STATE_DIR"*
	sed -i -E 's/ QOS=steward[^ ]+//' "$SLURM_CONF"
	site start slurmctld
	site restart cluster
	site user add ada dan
	add_account one
	add_account two
	add_assoc ada one
	add_assoc dan one
	add_assoc dan two

	follow caps 'Set it up'
	assert_contains "ada's jobs in QOS normal will run in steward-c1.user-ada.normal"
	wait_for_steward
	submit dan -A one -c 32
	eventually 30 prints 32 running_cpus dan --qos=normal
	eventually 60 prints QOSMaxCpuPerUserLimit job_field "$(submit dan -A two -p amd)" Reason
	submit ada -c 64
	eventually 30 prints 64 running_cpus ada
}

@test "removing steward takes its limits away, and those whom it enrolled go on working" {
	cancel_all_jobs
	site user add -g one eve
	write_policy "$(cat "$POLICY")" 'GroupName=one Account=one'
	steward apply --adopt # the tests above have deleted the record of what steward wrote
	steward enroll eve
	prints cpu=32 ctld_value eve one GrpTRES

	write_policy '# steward is leaving' 'GroupName=one Account=one'
	steward apply
	site conf unset JobSubmitPlugins
	site restart slurmctld
	steward apply --prune
	prints '' ctld_value eve one GrpTRES
	submit eve -c 64
	eventually 60 prints 64 running_cpus eve
}
