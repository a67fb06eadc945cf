#!/usr/bin/env bats
# What users bring to the help desk: refusals, blocks, and jobs that wait without end. No line enrolls anyone.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf 'PartitionName=fast Nodes=n1'
# e2e: seconds=70

load helpers
load choice

CAP='ClusterName=c1 UserCap=cpu=8'

setup_file() {
	site user add ada di eve stranger
	sacctmgr -i add qos high >/dev/null
	load_site <<-'EOF'
		Parent - root
		Account - lab:GrpTRES=cpu=20
		Account - proj
		Account - closed:GrpSubmitJobs=0
		Parent - lab
		User - ada:DefaultAccount=lab:QOS=normal,high:DefaultQOS=normal
		Parent - proj
		User - di:DefaultAccount=proj:Partition=amd
		Parent - closed
		User - eve:DefaultAccount=closed
	EOF
	scontrol update partitionname=fast allowqos=high
	use_policy "$CAP"
	eventually 30 refuses 'your cap' ada -c 10
}

teardown() {
	cancel_all_jobs
}

# advice_works EXPECTED USER [SBATCH_OPTION...]: the refusal names these options, and Slurm runs a job with them.
advice_works() {
	local options
	run ! submit "${@:2}"
	read -ra options < <(sed -n 's/.*steward: .* Submit with: //p' <<<"$output")
	assert_equal "${options[*]}" "$1"
	starts "$2" "${options[@]}"
}

@test "a refusal names options with which the job runs" {
	advice_works '-p amd -A proj' di
	advice_works '-p amd -A proj' di -A lab
	advice_works '-p amd -A proj -q normal' di -p amd -q high
	eventually 30 says 'Submit with' submit ada -p fast --test-only
	run submit ada -p fast
	assert_contains 'Submit with: -p fast -A lab -q high'
	starts ada -p fast -A lab -q high
}

@test "explain judges a job that names an account or a QOS" {
	says 'a job with -A lab -q high is charged to lab' as ada steward explain -p fast -A lab -q high
	run as di steward explain -p amd -q high
	assert_contains 'gets no account' 'it may not use that QOS' 'Submit with: -p amd -A proj -q normal'
	says 'sbatch would say: you are not in account lab' as di steward explain -p amd -A lab
	run -1 steward explain ada -q nope
	assert_output 'steward: there is no QOS "nope"'
	run -2 steward explain --job 1 -A lab
}

@test "explain shows an account's total and its block" {
	starts ada -c2
	says 'GrpTRES cpu of account lab: 2 in use of 20 (set by hand)' as ada steward explain
	run as eve steward explain
	assert_contains 'GrpSubmitJobs of account closed: 0 in use of 0 (set by hand)' \
		'No job can be submitted in account closed'
}

stranded() {
	steward status --json | jq -r '.stranded_jobs | join(" ")'
}

@test "a job that outlasts its raised cap is reported until it can start" {
	local id small
	use_policy "$CAP" 'UserName=ada UserCap=cpu=16'
	eventually 30 prints cpu=16 ctld_value ada lab GrpTRES
	id=$(submit ada -c12 --begin=now+1hour) && small=$(submit ada -c8 --begin=now+1hour)
	scontrol update job "$id" admincomment='ticket 7'
	use_policy "$CAP" "UserName=ada UserCap=cpu=16 Until=$(date -d yesterday +%F)"
	eventually 60 prints "$id" stranded
	run steward status
	assert_success
	assert_contains "1 pending job can never start: $id."
	says "start: $id." as ada steward status
	omits stranded as di steward status
	says 'steward_stranded_jobs{cluster="c1"} 1' steward status --prometheus
	says "job $id of ada can never start: it needs 12, and GrpTRES cpu of user ada in lab is 8" steward doctor
	says 'ticket 7; steward: this job can never start on c1: it is beyond GrpTRES cpu' job_field "$id" AdminComment
	prints '' job_field "$small" AdminComment
	says 'it can never start' as ada steward explain --job "$id"

	use_policy "$CAP" 'UserName=ada UserCap=cpu=16'
	eventually 60 prints '' stranded
	prints 'ticket 7' job_field "$id" AdminComment
}

@test "under a cap of 0 that ends, explain says when the job can start" {
	local id last
	last=$(date -d tomorrow +%F)
	id=$(submit ada --hold)
	use_policy "$CAP" "UserName=ada UserCap=cpu=0 Until=$last"
	eventually 30 prints cpu=0 ctld_value ada lab GrpTRES
	scontrol release "$id"
	eventually 30 prints AssocGrpCpuLimit job_field "$id" Reason
	run as ada steward explain --job "$id"
	assert_contains "It can start on $(date -d "$last + 1 day" +%F)"
	refute_contains never
	omits 'can never start' steward doctor
	refuses "is 0 (user ada, until $last)" ada
}

@test "log --since leaves out what is older" {
	local since
	since=$(date -d '1 second' +%FT%T)
	eventually 5 at_least "$(date -d "$since" +%s)" date +%s
	use_policy "$CAP" 'UserName=di UserCap=cpu=3'
	run steward log --since "$since" --user di
	assert_matches '^[^ ]+ changed +di in proj on amd: GrpTRES cpu 8 -> 3'
	assert_equal "$(as di steward log --since "$since")" "$output"
	at_least 2 eval 'steward log --since 1h --user di | wc -l'
	prints '' steward log --since 2099-01-01
	run -2 steward log --since soon
	assert_contains '--since takes'
}

# The hook then knows of an association without a uid, and asks the agent about every stranger.
retried_for() {
	submit "$1" || true
	at_least 1 eval 'steward status --json | jq .counters.retries'
}

@test "an association that came before the login is named as the cause" {
	add_assoc late lab
	eventually 30 retried_for stranger
	run ! submit stranger
	assert_contains 'you have no account on c1. Ask'
	freeze_agent_between_writes
	site user add late
	site thaw stewardd
	run submit late
	refute_contains 'you have no account'
	((status == 0)) || assert_contains 'slurmctld has an association for late, but does not know'
	eventually 90 submit late
}
