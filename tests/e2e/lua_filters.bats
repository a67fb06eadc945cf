#!/usr/bin/env bats
# One small job_submit.lua for each thing that sites' filters do with the account or the QOS.
# bob's default account, art, may not use partition amd. His other one, art-amd, may.
# sandbox: --one-cluster --conf 'PartitionName=amd Nodes=n1 DenyAccounts=art'
# e2e: main seconds=40

load helpers
load choice

POLICY_LINES=('ClusterName=c1 UserCap=cpu=8 CapScope=association' 'GroupName=physics Account=physics')

# use_filter SUBMIT_BODY [MODIFY_BODY]. Slurm reads the file anew when its time is later than ever before.
use_filter() {
	local file=/etc/slurm/job_submit.lua before
	before=$(stat -c %Y "$file" 2>/dev/null || date -d tomorrow +%s)
	cat >"$file" <<-EOF
		function slurm_job_submit(job, partitions, uid)
			$1
			return slurm.SUCCESS
		end
		function slurm_job_modify(job, record, partitions, modify_uid)
			${2-}
			return slurm.SUCCESS
		end
	EOF
	touch -d "@$((before + 1))" "$file"
}

use_order() {
	site conf set "JobSubmitPlugins=$1"
	site restart slurmctld
	wait_for_steward 60
}

finding() {
	steward doctor --json | jq -r --arg check "$1" '.checks[] | select(.check == $check) | [.status] + .findings | join(" ")'
}

counter() {
	steward status --json | jq ".. | .$1? | numbers"
}

accounts_of() {
	squeue --noheader --states=all --sort=i --format=%a "--jobs=$1" | paste -sd ' '
}

BLOCKS_ART_AMD='if (job.account or job.default_account) == "art-amd" then
	slurm.log_user("filter: art-amd is out of money") return slurm.ERROR end'
ROUTES='if job.time_limit == 7 then job.partition = "amd" end'

setup_file() {
	site user add bob
	site user add -g physics new1 new2 new3
	site user add stranger
	sacctmgr -i add qos short
	load_site <<-'EOF'
		Parent - root
		Account - art
		Account - art-amd
		Account - physics
		Parent - art
		User - bob:DefaultAccount=art:QOS=normal,short:DefaultQOS=normal
		Parent - art-amd
		User - bob:DefaultAccount=art:QOS=normal,short:DefaultQOS=normal
	EOF
	use_filter ''
	write_policy "${POLICY_LINES[@]}"
	use_order lua,steward
	gets art-amd bob -p amd
}

@test "without steward_early, a filter may route a job, and the account follows" {
	use_filter "$ROUTES"
	prints art-amd charged bob -t 7
	prints ok finding plugin-order
}

@test "doctor names steward_early for a filter that judges the account" {
	use_filter "$BLOCKS_ART_AMD"
	prints art-amd charged bob -p amd # the filter saw art
	warned doctor 'reads default_account before steward has .* set JobSubmitPlugins=steward_early,lua,steward, and restart'
	use_order steward_early,lua,steward
	prints ok finding plugin-order
	prints ok finding lua-filter
	prints ok finding plugin-release
	prints 1 pgrep -c -x stewardd
}

@test "a budget or a block is checked on the account that is charged" {
	use_filter "$BLOCKS_ART_AMD"
	prints art charged bob
	run ! submit bob -p amd
	assert_contains 'out of money'
	run ! as bob srun -p amd true
	assert_contains 'out of money'
	run ! submit bob -p regular : -p amd
	assert_contains 'out of money'
}

@test "a filter that looks at the default alone is named" {
	use_filter 'if job.default_account == "art-amd" then return slurm.ERROR end'
	warned doctor 'and never account.* Have it test "([^"]*)"'
	use_filter "local job_desc = job; if (${BASH_REMATCH[1]}) == 'art-amd' then return slurm.ERROR end"
	prints ok finding lua-filter
	fails_saying 'submission failed' submit bob -p amd
	prints art charged bob
}

@test "a filter that copies the default into the account leaves account choice on" {
	use_filter 'if job.account == nil then job.account = job.default_account end'
	prints art-amd charged bob -p amd
	prints art charged bob
	says art-amd as bob srun -p amd printenv SLURM_JOB_ACCOUNT
	prints 'art art-amd' accounts_of "$(submit bob --hold -p regular : -p amd)"
}

@test "a new user is enrolled before a filter that refuses strangers" {
	use_filter 'if job.default_account == nil then slurm.log_user("filter: who are you?") return slurm.ERROR end'
	prints physics charged new1
	says physics as new2 srun printenv SLURM_JOB_ACCOUNT
	prints 'physics physics' accounts_of "$(submit new3 --hold : -c 1)"
	run ! submit stranger
	assert_contains 'who are you?'
}

@test "whom the policy does not enroll is told why, once, beside the filter's message" {
	use_filter 'slurm.log_user("filter: hello")'
	local before
	before=$(grep -c 'steward: .*stranger' "$CTLD_LOG" || true)
	run ! submit stranger
	assert_contains 'filter: hello' 'steward: '
	prints 1 grep -c 'steward: .*Ask' <<<"$output"
	eventually 10 prints $((before + 1)) grep -c 'steward: .*stranger' "$CTLD_LOG"
}

@test "an account that the filter has judged is not changed, though it moves the job" {
	use_filter "$ROUTES"
	run submit bob --hold -t 7
	assert_contains 'steward: account art cannot use partition amd' '-A art-amd'
	prints 1 eval "squeue --noheader --format='%a %l' | grep -c 'art-amd 7:00'" # the first test's
	warned doctor 'sets partition after steward_early has chosen.* set JobSubmitPlugins=(lua,steward), and restart'
	use_order "${BASH_REMATCH[1]}"
	prints ok finding plugin-order
	prints art-amd charged bob -t 7
	use_order steward_early,lua,steward
}

@test "a filter sees the QOS that the user asked for, and may set one" {
	use_filter 'job.comment = job.qos or "none"; if job.qos == nil and job.time_limit < 10 then job.qos = "short" end'
	local id
	id=$(submit bob --hold -p amd -t 5)
	prints short job_field "$id" QOS
	prints none job_field "$id" Comment
	prints art-amd job_field "$id" Account
	says short as bob srun -t 5 printenv SLURM_JOB_QOS
}

@test "a filter keeps the AdminComment to itself, unless Notify is on" {
	use_filter 'job.admin_comment = "key"; slurm.log_user("filter: hello")'
	prints key job_field "$(submit bob --hold -p amd 2>/dev/null)" AdminComment
	use_policy "${POLICY_LINES[@]}" 'ClusterName=c1 Notify=yes'
	run -0 submit bob --hold -p amd
	assert_contains 'filter: hello' 'steward: chose account art-amd'
	prints 'key; steward: chose account art-amd' job_field "${lines[-1]}" AdminComment
	omits steward: submit bob --hold -p amd -A art-amd
	use_policy "${POLICY_LINES[@]}"
}

@test "each job is counted once, and a refusal logged once" {
	use_filter ''
	site restart slurmctld
	wait_for_steward 60
	prints art-amd charged bob -p amd
	refuses '9 CPUs requested' bob -c 9
	refuses '10 CPUs requested' bob -c 5 : -c 5
	submit bob --hold -c 4 : -c 4
	eventually 10 prints 6 counter submissions
	prints 1 counter accounts_chosen
	prints 2 counter refused
	eventually 10 prints 1 log_count '9 CPUs requested'
}

@test "doctor says when a filter refuses the agent's updates, and its cure works" {
	local id refusal='if record.job_state ~= 1 then return slurm.ERROR end'
	id=$(submit bob --hold)
	use_filter '' "$refusal"
	fails_saying " for job $id" as slurm scontrol update job "$id" Account=art-amd
	warned doctor 'slurm_job_modify .* Begin it with: (.*)'
	use_filter '' "${BASH_REMATCH[1]} $refusal"
	prints ok finding lua-filter
	as slurm scontrol update job "$id" Account=art-amd
	fails_saying " for job $id" as bob scontrol update job "$id" Account=art
}

@test "with the agent away, steward_early still chooses and delays nothing" {
	use_filter ''
	site user add -g physics new4
	mv "$STEWARDD" "$STEWARDD.away"
	site kill stewardd
	eventually 30 logged 'cannot start'
	prints art-amd charged bob -p amd
	run ! timeout 20 as new4 sbatch --wrap true
	assert_contains 'Invalid account'
	refute_contains 'takes a moment'
	mv "$STEWARDD.away" "$STEWARDD"
}

@test "behind steward, steward_early does nothing, and doctor says where it belongs" {
	use_order steward,steward_early
	prints art-amd charged bob -p amd
	eventually 10 prints 1 counter submissions
	says 'set JobSubmitPlugins=steward_early,steward,' finding plugin-order
}
