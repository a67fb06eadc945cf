#!/usr/bin/env bats
# Equal users get equal accounts, whenever they came and whatever the name service said then.
# sandbox: --one-cluster --conf 'PartitionName=own Nodes=n1'
# e2e: main seconds=40
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load enroll

BASE=('FallbackAccount=guests' 'GroupName=lab Account=lab')

setup_file() {
	sacctmgr -i add qos fast >/dev/null
	site conf set 'PartitionName=fast Nodes=n1 AllowQos=fast'
	site restart slurmctld
	sacctmgr -i add account guests,lab,lab-own,art >/dev/null
	add_account lab-fast qos=fast defaultqos=fast
	use_policy "${BASE[@]}"
}

account_of_job() {
	local id
	id=$(submit "$1" --hold "${@:2}") && job_field "$id" Account
}

@test "a line that is added later gives an old member the account that a new one gets" {
	site user add -g lab old new
	site user add -g art stranger
	add_assoc stranger lab
	prints lab account_of_job old -p own
	write_policy "${BASE[@]}" 'GroupName=lab Account=lab-own Partition=own' 'PartitionName=own DefaultAccount=%a-own'
	steward apply
	prints lab-own account_of_job old -p own
	prints lab-own account_of_job new -p own
	prints lab account_of_job old
	prints lab default_account old

	# Whom no line helps is not held up.
	run --separate-stderr submit stranger --hold -p own
	assert_success
	assert_equal "$stderr" ''
	prints lab job_field "$output" Account
}

@test "so does joining the group later, also for the job that is sent at that moment" {
	site user add -g art -G lab stranger
	id=$(submit stranger --hold -p own)
	eventually 10 prints lab-own job_field "$id" Account
	prints lab-own account_of_job stranger -p own
}

@test "the only account whose QOS the partition allows is added when a job needs it" {
	use_policy "${BASE[@]}" 'GroupName=lab Account=lab-fast'
	prints lab-fast account_of_job old -p fast
	prints lab-fast account_of_job new -q fast
}

@test "a guest whose groups come gets their real account, which becomes their default" {
	use_policy "${BASE[@]}"
	site user add ben bea bo
	first_jobs ben bea bo
	prints guests db_assocs ben
	named=$(submit ben --hold -A guests)

	site user add -G lab ben
	id=$(submit ben --hold)
	eventually 10 prints lab job_field "$id" Account
	prints lab default_account ben
	prints lab account_of_job ben
	prints guests job_field "$named" Account

	# With no job, the agent finds it by itself; and so does the verb.
	site user add -G lab bea
	eventually 60 prints lab default_account bea
	site user add -G lab bo
	steward enroll bo
	prints lab account_of_job bo
}

@test "a guest who stays one is never held up" {
	site user add gus
	submit gus --hold
	retries=$(steward status --json | jq -e .counters.retries)
	for _ in 1 2 3; do
		prints guests account_of_job gus
	done
	holds_for 2 prints "$retries" eval 'steward status --json | jq .counters.retries'
}

@test "a verb returns when the hook has its result" {
	for user in v1 v2 v3 v4 v5; do
		site user add "$user"
		steward enroll --account lab --partition regular "$user"
		steward enroll --account lab-own --partition own "$user"
		run --separate-stderr submit "$user" --hold -p own
		assert_equal "$stderr" ''
		prints lab-own job_field "$output" Account
		cancel_all_jobs
		steward move lab-own art "$user"
		prints art account_of_job "$user" -p own
	done
}

@test "AccountChoice=listed goes no further than the lines and the default" {
	add_assoc old art
	scontrol update partitionname=amd denyaccounts=lab
	use_policy "${BASE[@]}"
	eventually 10 prints art account_of_job old -p amd

	use_policy "${BASE[@]}" AccountChoice=listed
	run submit old -p amd
	assert_contains 'none of your default accounts can run this job on partition amd. You can use: art'
	omits art squeue --noheader --user=old --states=RUNNING --format=%a
	prints art account_of_job old -p amd -A art
	says 'valid with -A only' steward explain old -p amd

	use_policy "${BASE[@]}" AccountChoice=listed 'PartitionName=amd DefaultAccount=lab,art'
	prints art account_of_job old -p amd
}
