#!/usr/bin/env bats
# The account for the partition, and the job that is larger than its cap.
# sandbox: --one-cluster
# e2e: main seconds=25

load helpers

setup_file() {
	site user add -g group1 alice
	add_account group1
	add_account group1-amd
	add_assoc alice group1 partition=regular
	add_assoc alice group1-amd partition=amd
	write_policy 'ClusterName=c1 UserCap=cpu=16' 'AccountName=group1 UserCap=cpu=32'
	eventually 60 says 'is charged to group1-amd' steward explain alice -p amd
	eventually 60 says 'your cap on c1 is 32 (account group1)' as alice sbatch --test-only -c 64 --wrap true
}

teardown() {
	cancel_all_jobs
}

@test "a job without -A runs under the account that is valid on its partition" {
	local amd regular
	amd=$(submit alice -p amd)
	regular=$(submit alice)
	eventually 60 prints 2 running_jobs alice
	prints group1-amd job_field "$amd" Account
	prints group1 job_field "$regular" Account
}

@test "an account that is not valid there is refused, with the one that would work" {
	run as alice sbatch -p amd -A group1 --wrap true
	assert_failure
	assert_contains 'steward: account group1 cannot use partition amd. You can use: group1-amd.'
	prints '' squeue --noheader
	eventually 30 logged 'account group1 cannot use partition amd'
}

@test "a job larger than the cap is refused with the request, the cap, its source and the next step" {
	local command refusal='33 CPUs requested, but your cap on c1 is 32 (account group1). Ask for 32 or fewer.'
	for command in 'sbatch -c 33 --wrap true' 'srun -n 33 true' 'salloc -n 11 -c 3 true'; do
		# shellcheck disable=SC2086 # a command and its options
		run as alice timeout 60 $command
		assert_failure
		assert_contains "steward: $refusal"
		refute_contains retrying
	done
	prints '' squeue --noheader
	eventually 30 prints 3 log_count "refused a job of alice (uid $(id -u alice)): $refusal [$POLICY:2]"
}

@test "a job as large as the cap runs, and each association has its own" {
	submit alice -c 32
	eventually 60 prints 32 running_cpus alice
	run submit alice -p amd -c 17
	assert_failure
	assert_contains 'your cap on c1 is 16 (cluster c1)'
}

@test "explain gives the cap, its use and its line, and the same as JSON" {
	submit alice -c 8
	eventually 60 says "8 in use of 32 (account group1, $POLICY:2)" as alice steward explain
	run steward explain alice --json
	assert_success
	prints '[32,8,2]' jq -c '.associations[0].limits[0] | [.limit, .in_use, .policy_line]' <<<"$output"
}

@test "explain tells a user about nobody else" {
	site user add bob
	run as bob steward explain alice
	assert_status 1
	assert_output 'steward: you may ask about yourself only'
	local job
	job=$(submit alice)
	run as bob steward explain --job "$job"
	assert_status 1
	assert_output "steward: you have no job $job"
}
