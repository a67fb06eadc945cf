#!/usr/bin/env bats
# A queue that never runs dry spends its budget, and no more. Usage halves in 10 minutes on c1, and never on c2.
# sandbox: --conf AccountingStorageEnforce=safe,qos --conf SchedulerParameters=sched_interval=1 --conf PriorityCalcPeriod=1 --conf c1:PriorityDecayHalfLife=10 --conf c2:PriorityDecayHalfLife=0 --conf c2:PriorityUsageResetPeriod=NONE
# e2e: seconds=420 test-timeout=600

load helpers
load budgets
load restores

LINE='AccountName=labs AccountBudget=cpu=200min/week'

setup_file() {
	add_account labs
	in_cluster c2 add_account labs
	lab decays ada
	in_cluster c2 lab stays ada
	budgets "$LINE"
	in_cluster c2 eventually 60 is_settled
}

# Each books 8 CPU-minutes, and spends 6.
fill_queue() {
	as ada sbatch --output=/dev/null -c 8 -t 1 --array=1-100 --wrap 'exec sleep 45'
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

@test "with decay and without, the budget is used and not passed" {
	fill_queue
	in_cluster c2 fill_queue
	in_cluster c2 has_spent_all stays
	has_spent_all decays
	holds_for 65 at_most 208 by_sacct -A decays
	prints '' sacct -a -X -n -L -s TO,CA,F -S 2020-01-01 -E now
	# One write does without decay, but a busy host's count can lag and be corrected.
	in_cluster c2 at_most 20 sh -c 'steward log -A stays | grep -c GrpTRESMins'
	says '90% spent' steward log -A decays
}

@test "when the period ends, the jobs that waited spend the next one's" {
	local start
	start=$(date -d '70 seconds' +%FT%R)
	budgets "$LINE PeriodStart=$start"
	at_least 190 figure decays spent
	eventually 100 prints "$start" figure decays from
	in_cluster c2 has_spent_all stays -T -S "$start"
	has_spent_all decays -T -S "$start"
}
