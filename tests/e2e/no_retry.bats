#!/usr/bin/env bats
# Callers of the hook that never retry: --test-only, -M with several clusters, slurmrestd, a federation's sibling.
# sandbox: --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: main seconds=70
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load enroll

setup_file() {
	sacctmgr -i add account lab >/dev/null
	sacctmgr -i add account only1 cluster=c1 >/dev/null
	use_policy 'GroupName=lab Account=lab' 'GroupName=only1 Account=only1' \
		'ClusterName=c1 UserCap=cpu=8' 'ClusterName=c2 UserCap=cpu=16'
	in_cluster c2 eventually 60 policy_is_applied
}

# first_time USER SBATCH_OPTION...: accepted where the client can be made to wait; else told to submit again.
first_time() {
	site user add -g lab "$1"
	run submit "$@"
	if slurm_at_least 23.02; then
		assert_success
	else
		assert_contains 'setting up your account' 'submit again'
		eventually 10 submit "$@"
	fi
}

@test "--test-only" {
	first_time tess --test-only
}

@test "-M with several clusters" {
	first_time max --hold -M c1,c2
	eventually 10 prints lab in_cluster c2 db_assocs max
}

@test "slurmrestd" {
	site start slurmrestd
	eventually 60 policy_is_applied
	site user add -g lab rest
	run rest_submit rest
	if slurm_before 23.02; then
		assert_contains 'temporarily unavailable'
		eventually 10 eval 'rest_submit rest | jq -e ".job_id > 0"'
	else
		jq -e '.job_id > 0' <<<"$output"
	fi
	cancel_all_jobs
}

runs_on_c2() {
	on c2 squeue --local --noheader --states=RUNNING --format=%A | grep -x "$1"
}

@test "a new user's federated job runs on the sibling that alone may take it" {
	sacctmgr -i modify cluster c2 set features=second
	sacctmgr -i add federation both clusters=c1,c2
	eventually 60 prints 2 bash -c 'on c2 scontrol show federation | grep -c "^Self\|Yes/Yes Synced:Yes"'
	eventually 60 prints 2 bash -c 'scontrol show federation | grep -c "^Self\|Yes/Yes Synced:Yes"'
	site user add -g lab fed
	one=$(submit fed --cluster-constraint=second)
	two=$(submit fed --cluster-constraint=second)
	eventually 60 runs_on_c2 "$one"
	eventually 60 runs_on_c2 "$two"
	prints cpu=16 in_cluster c2 db_value fed lab GrpTRES
}

@test "Slurm cannot send an interactive one again, so its user is told to" {
	site user add -g lab ivy
	timeout 60 as ivy srun --cluster-constraint=second true &>"$BATS_TEST_TMPDIR/said" 3>&- &
	eventually 30 says 'steward on c2: your account here is ready now, but too late for this job. Submit it again.' \
		cat "$BATS_TEST_TMPDIR/said"
	kill $!
	prints c2 timeout 60 as ivy srun --quiet --cluster-constraint=second printenv SLURM_CLUSTER_NAME
}

@test "a sibling that will not enroll the user says so in the job" {
	site user add -g only1 olga
	id=$(submit olga --cluster-constraint=second)
	eventually 30 says 'steward on c2: olga cannot be enrolled on c2' scontrol --all --sibling show job "$id"
	scancel "$id"
}

@test "each cluster judges a job by its own caps" {
	site user add -g lab big
	run --separate-stderr submit big -c 12
	assert_success
	assert_equal "${stderr##*. }" 'Only another cluster of the federation could start it.'
	eventually 60 runs_on_c2 "$output"

	# These cannot leave the cluster.
	fails_saying 'your cap on c1 is 8' submit big -c 12 -M c1
	run submit big -c 12 --array=1-2
	assert_failure
	assert_contains 'your cap on c1 is 8'
}
