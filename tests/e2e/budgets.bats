#!/usr/bin/env bats
# Budgets with Slurm's default decay: what is written, refused and shown.
# sandbox: --conf AccountingStorageEnforce=safe,qos --conf SchedulerParameters=sched_interval=1 --conf PriorityWeightAssoc=100000
# e2e: main seconds=120

load helpers
load budgets
load login
load restores

setup_file() {
	add_account labs
	in_cluster c2 add_account labs
}

teardown() {
	cancel_all_jobs
	in_cluster c2 cancel_all_jobs
}

@test "without budgets there is nothing to show, and nothing is stored" {
	budgets
	prints 'There is no budget to show.' steward balance
	[[ ! -e $STATE_DIR/balances && ! -e $STATE_DIR/ledger ]]
}

@test "the balance equals sacct, and the next job starts exactly when it is covered" {
	lab art ada
	ran ada art 10 60 $((2 * 86400))
	budgets 'AccountName=labs AccountBudget=cpu=20h/month'
	prints 600 figure art left
	prints cpu=600 db_value '' art GrpTRESMins

	as ada srun -c 120 -t 1 sleep 3
	eventually 30 at_least 605 by_sacct -A art
	eventually 30 equals_sacct art
	local left job
	left=$(figure art left)
	run submit ada -c 2 -t $((left / 2 + 1))
	assert_contains "this job waits until $(date -d "$(figure art until) + 1 day" +%F)"
	waits_for_budget "${lines[-1]}"
	scancel "${lines[-1]}"
	job=$(submit ada -c 2 -t $((left / 2)))
	starts "$job"
	eventually 30 at_most 1 figure art left
	run as ada steward balance
	assert_matches 'account art +cpu +20 +10\.[0-9]+ +9\.[0-9]+ +0'
	run as ada script -qec 'steward balance' /dev/null
	assert_contains '[##########++++++++++]'
	says 'steward_budget_granted_seconds{cluster="c1",account="art",tres="cpu"} 72000' steward status --prometheus
	steward plan --detailed-exitcode
	steward import >/tmp/imported.conf
	steward plan --detailed-exitcode -f /tmp/imported.conf
}

@test "a job that can never be paid for is refused, with advice that works" {
	lab bio bob
	lab poor bob
	lab rich bob
	budgets 'AccountName=labs AccountBudget=cpu=10h/month' 'AccountName=rich Budget=cpu=100h/month'
	run submit bob -A bio -c 8 -t 2:00:00
	assert_failure
	assert_contains '8 CPUs for 02:00:00 need 16 cpu hours, but the budget of account bio has 10 of 10 cpu hours left'
	assert_contains 'Ask for 01:15:00 or less (-t), or for 5 or fewer. Your account rich has room for it (-A).'
	run submit bob -A bio -c 8
	assert_failure
	refute_contains 'has room'
	starts "$(submit bob -A bio -c 8 -t 1:15:00)"
}

@test "plan names whom a new line would stop; spent jobs wait, and a top-up lets them start" {
	lab chem cy
	budgets
	local running job
	running=$(submit cy -t 600)
	starts "$running"
	ran cy chem 12 60
	echo "AccountName=chem Budget=cpu=10h/month PeriodStart=$(date -d '3 days ago' +%F)" >/tmp/new.conf
	says 'would stop at once: account chem' steward plan -f /tmp/new.conf

	budgets 'AccountName=chem Budget=cpu=10h/month'
	prints cpu=0 db_value '' chem GrpTRESMins
	job=$(submit cy -t 5)
	waits_for_budget "$job"
	says '100% spent: the budget of account chem has 0 of 10 cpu hours left' steward log -A chem
	local words='the budget of account chem has 0 of 10 cpu hours left'
	says "$words" as cy steward explain
	says "$words" as cy steward explain --job "$job"
	says "$words" steward waiting
	steward waiting | grep -E 'Budget cpu +account chem +10h +[0-9.]+h +0.08h '
	says "$words" steward tree

	budgets 'AccountName=chem Budget=cpu=10h/month' "AccountName=chem Budget=cpu=24h/month Until=$(date -d tomorrow +%F)"
	starts "$job"
	prints RUNNING job_field "$running" JobState
}

@test "an allocation lets nothing start outside its dates" {
	lab early eve
	lab late eve
	budgets "AccountName=early Budget=billing=10h From=$(date -d '+5 days' +%F)" \
		"AccountName=late Budget=billing=10h From=$(date -d '9 days ago' +%F) Until=$(date -d '2 days ago' +%F)"
	run submit eve -A early -t 5
	assert_contains "this job waits until $(date -d '+5 days' +%F)"
	waits_for_budget "${lines[-1]}"
	run submit eve -A late -t 5
	assert_failure
	assert_contains 'the allocation of account late ended on'
	prints billing=0 db_value '' late GrpTRESMins
	omits 'can be removed' steward plan
}

@test "under WhenSpent=demote jobs go on behind all others" {
	lab over oli
	lab under uma
	budgets 'ClusterName=DEFAULT Priority=100' 'AccountName=over Budget=cpu=1h/month WhenSpent=demote'
	ran oli over 2 60
	eventually 30 prints 0 db_value '' over Priority
	local blocker first second
	blocker=$(submit uma -c 128 -t 5)
	starts "$blocker"
	first=$(submit oli -c 128 -t 5)
	second=$(submit uma -c 128 -t 5)
	scancel "$blocker"
	starts "$second"
	scancel "$second"
	starts "$first"
	budgets 'ClusterName=DEFAULT Priority=100' 'AccountName=over Budget=cpu=100h/month WhenSpent=demote'
	scancel "$first"
	first=$(submit oli -t 5 --begin=now+1hour)
	at_least 100000 job_field "$first" Priority
}

@test "a user's budget is one amount over two accounts and two clusters, from their first job" {
	lab one
	lab two
	in_cluster c2 add_account one parent=labs
	site user add -g one -G two una
	budgets 'UserName=una UserBudget=cpu=10h/week' 'GroupName=one Account=one' 'GroupName=two Account=two'
	local job
	eventually 30 submit una -A one -c 4 -t 60
	prints cpu=600 db_value una one GrpTRESMins
	in_cluster c2 eventually 30 submit una -c 4 -t 60
	eventually 30 at_most 120 figure una left
	eventually 30 at_most 130 limit_on una two
	job=$(submit una -A two -c 4 -t 60)
	waits_for_budget "$job"
	in_cluster c2 cancel_all_jobs
	starts "$job"
}

@test "a login node gets the same balance" {
	lab far fay
	ran fay far 3 60
	site host add login
	copy_conf_to_login
	budgets "ClusterName=c1 Port=$PORT" 'AccountName=far Budget=cpu=10h/month'
	eventually 30 says 'account far' at_login fay steward balance --port "$PORT"
	run at_login fay steward balance --port "$PORT"
	assert_matches 'account far +cpu +10 +3 +0 +7 '
	fails_saying 'you may ask about yourself' at_login fay steward balance --port "$PORT" ada
}

@test "an account gets its inherited budget with its first user" {
	lab new
	site user add -g new ned
	budgets 'AccountName=labs AccountBudget=cpu=10h/month' 'GroupName=new Account=new'
	omits 'account new' steward balance
	eventually 30 submit ned -c 2 -t 60
	prints cpu=600 db_value '' new GrpTRESMins
	eventually 60 prints 480 figure new left
}

@test "coordinators see who spent what, and PrivateData hides the rest" {
	lab geo gil gus
	sacctmgr -i add coordinator account=geo names=gil
	ran gus geo 3 60
	budgets 'AccountName=geo Budget=cpu=10h/month'
	run as gil steward balance
	assert_matches 'gus +3'
	omits gus as gus steward balance
	fails_saying 'you may ask about yourself' as gus steward balance gil
	site conf set PrivateData=usage
	site restart slurmctld
	wait_for_steward
	prints null sh -c 'as gus steward balance --json | jq .budgets[0].spent'
	prints 180 sh -c 'as gil steward balance --json | jq .budgets[0].spent'
	eventually 30 fails_saying 'PrivateData hides what is left' submit gus -c 100 -t 100
	run ! submit gus -c 100 -t 100
	refute_contains 'has 7 of'
}

@test "a line that slurm.conf cannot enforce names the setting, and its limit goes" {
	budgets 'AccountName=geo Budget=cpu=10h/month'
	site conf set AccountingStorageEnforce=limits,qos
	site restart slurmctld
	eventually 30 prints '' db_value '' geo GrpTRESMins
	run steward plan
	assert_failure
	assert_contains 'steward.conf:2: this budget cannot hold: Slurm would end running jobs. Add safe'
}
