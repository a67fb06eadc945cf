#!/usr/bin/env bats
# Every way to submit a job gets the account. bob's default is valid on "regular" only.
# sandbox: --one-cluster
# e2e: seconds=25

load helpers
load choice

setup_file() {
	cat >/etc/slurm/job_submit.lua <<-'EOF'
		function slurm_job_submit(job, partitions, uid)
			if job.name == "filtered" then
				job.partition = "amd"
				job.admin_comment = "moved by the filter"
				slurm.log_user("filter: moved to amd")
			end
			return slurm.SUCCESS
		end
		function slurm_job_modify(job, record, partitions, uid)
			return slurm.SUCCESS
		end
	EOF
	site conf set JobSubmitPlugins=lua,steward ScronParameters=enable
	site start slurmrestd # which restarts the cluster
	site user add bob cyd
	load_site <<-'EOF'
		Parent - root
		Account - art
		Account - art-amd
		Parent - art
		User - bob:DefaultAccount=art:Partition=regular
		User - cyd:DefaultAccount=art
		Parent - art-amd
		User - bob:DefaultAccount=art:Partition=amd
	EOF
	use_policy 'ClusterName=c1 Notify=no'
	gets art-amd bob -p amd
}

accounts_of() {
	squeue --noheader --array --states=all --sort=i --format=%a "$@" | paste -sd ' '
}

@test "srun and salloc" {
	run as bob srun -p amd printenv SLURM_JOB_ACCOUNT
	assert_success
	assert_equal "${lines[-1]}" art-amd
	refute_contains steward
	says art-amd as bob salloc -p amd printenv SLURM_JOB_ACCOUNT
}

@test "--test-only" {
	try_job bob -p amd
	as bob srun --test-only -p amd true
	run ! try_job bob -p amd -A art
	assert_contains 'You can use: art-amd.'
}

@test "every task of an array" {
	prints 'art-amd art-amd art-amd' accounts_of "--jobs=$(submit bob -p amd --array=1-3)"
}

@test "each component of a heterogeneous job gets its own" {
	prints 'art art-amd' accounts_of "--jobs=$(submit bob -p regular : -p amd)"
	as bob salloc --job-name=het --begin=now+1hour -p amd : --job-name=het -p regular true &>/dev/null 3>&- &
	eventually 30 prints 'art-amd art' accounts_of --name=het
	scancel --name=het
}

@test "scrontab" {
	command -v scrontab || skip "Debian 12 does not ship scrontab"
	printf '%s\n' '#SCRON -p amd -J nightly' '0 3 1 1 * true' | as bob scrontab -
	prints art-amd accounts_of --name=nightly
}

@test "slurmrestd" {
	run rest_submit bob '{"partition": "amd"}'
	prints art-amd job_field "$(jq -e .job_id <<<"$output")" Account
}

@test "root submitting for another user" {
	run sbatch --parsable --hold --uid=bob --gid=bob --chdir=/tmp -p amd --wrap true
	assert_success
	prints art-amd job_field "${lines[-1]}" Account
}

@test "after a filter that sets the partition, whose comment and message stay" {
	use_policy 'ClusterName=c1 Notify=yes'
	run submit bob --hold --job-name=filtered
	assert_success
	assert_contains 'filter: moved to amd' 'steward: chose account art-amd'
	prints art-amd job_field "${lines[-1]}" Account
	prints 'moved by the filter; steward: chose account art-amd' job_field "${lines[-1]}" AdminComment
}

@test "scontrol update to another partition names the account to add" {
	local id advice="If this job's cannot, add Account=art-amd."
	id=$(submit bob --hold)
	run ! as bob scontrol update "job=$id" partition=amd
	if slurm_at_least 23.02; then assert_contains "$advice"; fi
	eventually 30 logged "$advice"
	as bob scontrol update "job=$id" partition=amd account=art-amd
	prints amd job_field "$id" Partition
}

@test "scontrol update of another's job neither shows their accounts nor writes to their log" {
	local id before
	id=$(submit bob --hold)
	before=$(log_count 'add Account=')
	run ! as cyd scontrol update "job=$id" partition=amd
	assert_contains " for job $id"
	refute_contains art-amd
	# The log is in order, so this line would follow the advice.
	run ! as cyd sbatch -A marker --wrap true
	eventually 30 logged 'you are not in account marker'
	prints "$before" log_count 'add Account='
}

@test "scontrol update says nothing where every account would do" {
	local id
	id=$(submit cyd --hold)
	run as cyd scontrol update "job=$id" partition=amd
	assert_success
	assert_output ''
	as cyd scontrol release "$id"
}
