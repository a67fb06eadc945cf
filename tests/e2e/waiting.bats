#!/usr/bin/env bats
# "steward waiting", and who may learn what from it, from explain and from log.
# cora coordinates science, which has lab below it. olga is an operator. bob is in lab and in art.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: seconds=25

load helpers
load choice
load login

setup_file() {
	set_up_login
	site user add ada bob cora eve olga
	sacctmgr -i add qos owners maxjobsperuser=1 >/dev/null
	load_site <<-'EOF'
		Parent - root
		Account - science:GrpTRES=cpu=10
		Account - art
		Parent - science
		Account - lab
		Parent - lab
		User - ada:DefaultAccount=lab
		User - bob:DefaultAccount=lab
		Parent - art
		User - bob:DefaultAccount=lab
		User - cora:DefaultAccount=art
		User - eve:DefaultAccount=art
		User - olga:DefaultAccount=art:AdminLevel=Operator
	EOF
	sacctmgr -i add coordinator account=science names=cora >/dev/null
	site conf set 'PartitionName=amd Nodes=n1 QOS=owners'
	site restart slurmctld
	use_policy "ClusterName=c1 UserCap=cpu=8 Port=$PORT CapScope=association"
	eventually 30 refuses 'your cap' eve -c 10
	ADA_RUNS=$(starts ada -c8) && BOB_RUNS=$(starts bob -c2) && starts eve -p amd -c2
	ADA_WAITS=$(waits AssocGrpCpuLimit ada -c4 --array=1-3)
	BOB_WAITS=$(waits AssocGrpCpuLimit bob -c2)
	EVE_WAITS=$(waits QOSMaxJobsPerUserLimit eve -p amd -c2)
	submit ada --hold
	export ADA_RUNS BOB_RUNS ADA_WAITS BOB_WAITS EVE_WAITS
}

# rows [COMMAND...]: what "waiting" lists when COMMAND runs it.
rows() {
	"$@" steward waiting --json |
		jq -r '.held[] | "\(.pool) \(.user): \(.name) of \(.holder), \(.in_use)/\(.limit), \(.jobs) for \(.queued)"'
}

ADA_ROW='c1 ada: GrpTRES cpu of user ada in lab, 8/8, 3 for 12'
BOB_ROW='c1 bob: GrpTRES cpu of account science, 10/10, 1 for 2'
EVE_ROW='owners eve: MaxJobsPerUser of QOS owners, 1/1, 1 for 1'

@test "waiting lists who is held by which cap, for how long, and what is idle" {
	prints "$ADA_ROW"$'\n'"$BOB_ROW"$'\n'"$EVE_ROW" rows
	run steward waiting
	assert_contains "Pool c1: 4 jobs of 2 users held, for 14 CPUs. Idle: $(sinfo -h -p regular -o %C | cut -d/ -f2) of 128 cpu."
	assert_matches "ada +GrpTRES cpu +user ada in lab +8 +8 +12 +3 +12 +00:00:[0-9]{2} +$ADA_WAITS"
	eventually 10 at_least 1 eval 'steward waiting --json | jq .held[0].longest_wait'
	omits eve steward waiting -A science
	omits ada steward waiting -u bob
	prints 'No job is held by a limit on c1.' steward waiting -u olga
}

@test "one user's waiting jobs are listed without reading the whole queue" {
	local before
	lists_by_user() {
		sdiag | awk '$1 == "REQUEST_JOB_USER_INFO" { sub(/.*count:/, ""); count = $1 } END { print count + 0 }'
	}
	before=$(lists_by_user)
	says 'account science' steward waiting -u bob
	eventually 30 at_least $((before + 1)) lists_by_user
}

@test "Prometheus gets the counts by pool, and no user's name" {
	run steward status --prometheus
	promtool check metrics <<<"$output"
	assert_contains 'steward_held_jobs{cluster="c1",pool="c1"} 4' 'steward_held_users{cluster="c1",pool="owners"} 1' \
		'steward_pool_idle{cluster="c1",pool="c1",tres="cpu"} 116'
	refute_contains ada bob '"eve' lab
	scontrol update nodename=n1 state=drain reason=test
	run steward status --prometheus
	scontrol update nodename=n1 state=resume
	assert_contains 'steward_pool_idle{cluster="c1",pool="c1",tres="cpu"} 0'
	eventually 30 prints mixed sinfo -h -p regular -o %T
	eventually 30 prints "$ADA_ROW"$'\n'"$BOB_ROW"$'\n'"$EVE_ROW" rows
}

@test "operators see all, coordinators their accounts and others themselves, from a login node too" {
	local way
	for way in as at_login; do
		prints "$(rows)" rows "$way" olga
		prints "$ADA_ROW"$'\n'"$BOB_ROW" rows "$way" cora
		prints "$BOB_ROW" rows "$way" bob
		says 'eve on c1' "$way" olga steward explain eve
		says 'Account art' "$way" cora steward explain bob
		says "by jobs $ADA_RUNS (8), $BOB_RUNS (2)." "$way" cora steward explain --job "$BOB_WAITS"
		says "In use: 10, by jobs $BOB_RUNS (2), and by other users' jobs." "$way" bob steward explain --job "$BOB_WAITS"
		says "you have no job $EVE_WAITS" "$way" cora steward explain --job "$EVE_WAITS"
		assert_equal "$("$way" cora steward explain eve 2>&1)" "$("$way" cora steward explain nobody-at-all 2>&1)"
		says 'yourself only' "$way" bob steward explain ada
		says 'eve in art' "$way" olga steward log --user eve
		says 'bob in lab' "$way" cora steward log --user bob
		omits 'in art' "$way" cora steward log --user bob
	done
}

@test "nobody learns what PrivateData hides" {
	site conf set PrivateData=jobs,usage,nodes
	site restart slurmctld
	wait_for_steward
	eventually 30 prints 'c1 bob: GrpTRES cpu of account science, null/10, 1 for 2' rows as bob
	omits Idle as bob steward waiting
	omits steward_held as bob steward status --prometheus
	says steward_held as olga steward status --prometheus
	run as bob steward explain --job "$BOB_WAITS"
	assert_contains 'GrpTRES cpu of account science: 10 (set by hand)' "PrivateData hides, by jobs $BOB_RUNS (2)."
	refute_contains other '10 in use'
	omits '10 in use' as bob steward explain
	run as cora steward explain bob
	assert_contains 'Account lab' 'science: 10 in use of 10'
	refute_contains 'Account art' ' art'

	site conf set PrivateData=jobs,usage,users
	site restart slurmctld
	wait_for_steward
	eventually 30 says 'PrivateData hides that cap' as bob steward explain --job "$BOB_WAITS"
	omits ' 10' as bob steward explain --job "$BOB_WAITS" --json
}
