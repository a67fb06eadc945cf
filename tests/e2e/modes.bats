#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: main seconds=25

load helpers
load faults

setup_file() {
	set_up_site
}

use_mode() {
	write_policy "ClusterName=c1 Mode=$1 UserCap=cpu=32 MaxJobsPerUser=5 Notify=yes" 'GroupName=DEFAULT Account=%g' \
		'AccountName=new Parent=root'
	settle
	status_is ".mode == \"$1\""
	mark_log
}

# Each of these steward would enroll, charge elsewhere or refuse.
assert_jobs_are_left_alone() {
	site user add -g physics "$1"
	run hold_job "$1"
	assert_output 'sbatch: error: Batch job submission failed: Invalid account or account/partition combination specified'
	run hold_job known -p amd
	assert_output 'sbatch: error: Batch job submission failed: Invalid account or account/partition combination specified'
	run hold_job known -c 64
	assert_matches '^[0-9]+$'
	prints '' job_field "$output" AdminComment
	as known scontrol update job "$output" NumCPUs=100
}

@test "Mode=shadow changes no job, writes nothing, and logs what it would have done" {
	writes=$(db_writes)
	use_mode shadow
	assert_jobs_are_left_alone ann
	for line in 'would enroll in account physics' 'would choose account physics-amd' 'would refuse: 64 CPUs'; do
		eventually 30 says "$line" new_log
		eventually 30 says "$line" steward log
	done
	run steward log
	assert_contains MaxJobs new
	prints "$writes" db_writes
}

@test "Mode=off leaves every job alone, and says nothing" {
	writes=$(db_writes)
	use_mode off
	assert_jobs_are_left_alone bea
	holds_for 1 prints '' new_log
	prints "$writes" db_writes
}

@test "Mode=enforce then does what shadow said" {
	use_mode enforce
	hold_job ann
	prints 5 ctld_value ann physics MaxJobs
	prints physics-amd job_field "$(hold_job known -p amd)" Account
	fails_saying 'your cap' hold_job known -c 64
}

@test "promtool accepts the metrics, and the alert rules, which use only metrics that exist" {
	rules=$STEWARD_SOURCE/contrib/prometheus
	run steward status --prometheus
	assert_success
	promtool check metrics <<<"$output"
	promtool check rules "$rules/steward-alerts.yml"
	promtool test rules "$rules/steward-alerts.test.yml"
	grep -q steward_healthy "$rules/steward-alerts.yml"
	while read -r metric; do
		assert_contains "$metric{cluster=\"c1\"} "
	done < <(grep -o 'steward_[a-z_]*' "$rules/steward-alerts.yml")
}

# assert_plain TEXT: no control character but the newline, and no line of the user's making.
assert_plain() {
	! LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f\x7f]|^forged' <<<"$1" || fail "raw bytes, or a forged line"
}

@test "hostile account, partition and job names stay text" {
	mark_log
	hostile=$'%n%s%s"\'\\\e[31m\nforged'
	run hold_job known -A "$hostile"
	assert_contains "%n%s%s\"'\\?[31m?forged"
	assert_plain "$(grep -a steward <<<"$output")"
	fails_saying 'nvalid partition' hold_job known -p "$hostile"
	site user add -g physics mallory
	run hold_job mallory -A "$hostile" -J "$hostile"
	assert_plain "$(grep -a steward <<<"$output")"
	job=$(hold_job known -p amd -J "$hostile")

	eventually 30 says '%n%s%s' steward log --rejected --user known
	says '%n%s%s' new_log
	assert_plain "$(new_log)"
	for question in 'log --rejected' "explain --job $job"; do
		read -ra words <<<"$question"
		assert_plain "$(steward "${words[@]}" 2>&1)"
		run steward "${words[@]}" --json
		assert_plain "$output"
		jq -e . <<<"$output"
	done
	run steward explain known -p "$hostile"
	assert_contains '%n%s%s'
	assert_plain "$output"
	steward status
}

@test "status fails while the snapshot is stale" {
	site freeze slurmctld
	assert_unhealthy 'the snapshot is stale' 'scontrol ping'
	site thaw slurmctld
	settle
}

@test "status fails while Slurm is not enforcing limits" {
	site conf set AccountingStorageEnforce=associations
	site restart slurmctld
	assert_unhealthy 'Slurm is not enforcing limits' 'AccountingStorageEnforce=limits'
}
