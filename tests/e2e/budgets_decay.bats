#!/usr/bin/env bats
# A queue that never runs dry spends its budget, and no more. Usage halves in 10 minutes on c1, and never on c2.
# sandbox: --conf AccountingStorageEnforce=safe,qos --conf SchedulerParameters=sched_interval=1 --conf PriorityCalcPeriod=1 --conf c1:PriorityDecayHalfLife=10 --conf c2:PriorityDecayHalfLife=0 --conf c2:PriorityUsageResetPeriod=NONE
# sandbox: --conf 'NodeName=n1 Sockets=2 CoresPerSocket=80 ThreadsPerCore=1 RealMemory=512000'
# e2e: seconds=480 timeout=1200 test-timeout=600

load helpers
load budgets
load restores

LINE='AccountName=labs AccountBudget=cpu=200min/week'
# One budget over two accounts on each cluster, in each of which bob can run two jobs.
SHARED_LINE='UserName=bob UserBudget=cpu=200min/week'

add_bob() {
	add_account one
	add_account two
	add_assoc bob one
	add_assoc bob two
	sacctmgr -i modify user bob cluster="$CLUSTER" set MaxJobs=2
}

setup_file() {
	add_account labs
	in_cluster c2 add_account labs
	lab decays ada
	in_cluster c2 lab stays ada
	site user add bob
	add_bob
	in_cluster c2 add_bob
	budgets "$LINE" "$SHARED_LINE"
	in_cluster c2 eventually 60 is_settled
}

# Each books 8 CPU-minutes, and spends 6.
fill_queue() {
	local job=(sbatch --output=/dev/null -c 8 -t 1 --wrap 'exec sleep 45')
	as ada "${job[@]}" --array=1-100
	as bob "${job[@]}" --array=1-40 -A one
	as bob "${job[@]}" --array=1-40 -A two
}

stands_still() {
	prints 0 running_jobs ada && at_least 190 by_sacct -A "$1" "${@:2}"
}

# has_spent_all ACCOUNT [SACCT_OPTION...]: at least 95%, and at most one job more than all.
has_spent_all() {
	eventually 300 stands_still "$@"
	eventually 120 equals_sacct "$@" # a last job may have fitted
	at_most 208 by_sacct -A "$@"
	echo "# $1 spent $(figure "$1" spent) of 200" >&3
}

shared_equals_sacct() {
	prints 0 figure bob booked && prints "$(by_sacct -u bob "$@")" figure bob spent
}

# Between two looks, each of bob's four associations can book the same remainder for two jobs.
has_spent_shared() {
	eventually 300 at_least 190 by_sacct -u bob "$@"
	eventually 120 shared_equals_sacct "$@"
	at_most $((200 + 4 * 2 * 8)) by_sacct -u bob "$@"
	echo "# bob spent $(figure bob spent) of 200" >&3
}

raw_usage() {
	sshare -n -P -A "$1" -o RawUsage | head -n 1
}

# writes_until_spent ACCOUNT: of its limit, before any 0. That comes only if the last jobs take all the time they booked.
writes_until_spent() {
	steward log -A "$1" | grep GrpTRESMins | tee /dev/stderr | awk '/ 0( |$)/ { exit } { count++ } END { print count }'
}

@test "with decay, without, and over two clusters, the budget is used and not passed" {
	fill_queue
	in_cluster c2 fill_queue
	in_cluster c2 has_spent_all stays
	has_spent_all decays
	holds_for 65 at_most 208 by_sacct -A decays
	has_spent_shared
	prints '' sacct -a -X -n -L -s TO,CA,F -S 2020-01-01 -E now
	in_cluster c2 prints 1 writes_until_spent stays
	says '90% spent' steward log -A decays
	# Fairshare has decayed, and no job has another QOS.
	at_most $(($(by_sacct -A decays) * 60 * 95 / 100)) raw_usage decays
	prints normal eval 'sacct -a -X -n -P -L -o QOS | sort -u'
}

@test "when the period ends, the jobs that waited spend the next one's" {
	local start
	start=$(date -d '70 seconds' +%FT%R)
	budgets "$LINE PeriodStart=$start" "$SHARED_LINE PeriodStart=$start"
	steward balance -A decays --json | jq -e --arg start "$start" '.budgets[0] | .spent >= 190 or .from == $start'
	eventually 100 prints "$start" figure decays from
	in_cluster c2 has_spent_all stays -T -S "$start"
	has_spent_all decays -T -S "$start"
	has_spent_shared -T -S "$start"
	# Nothing was reset: Slurm has the usage of both periods.
	in_cluster c2 at_least $((2 * 190 * 60)) raw_usage stays
}
