#!/usr/bin/env bats
# The commands in docs/budgets.md, and the kinds of budget that sites publish.
# sandbox: --one-cluster --conf AccountingStorageEnforce=safe,qos --conf SchedulerParameters=sched_interval=1 --conf PriorityWeightAssoc=100000 --conf 'PartitionName=billed Nodes=n1 TRESBillingWeights=CPU=10' --conf 'PartitionName=windfall Nodes=n1'
# e2e: seconds=70

load helpers
load budgets
load restores
load guides

setup_file() {
	site conf gpus 4
	site restart cluster
	add_account labs
}

teardown() {
	cancel_all_jobs
}

@test "the guide" {
	lab physics phil
	budgets
	follow budgets 'Give every lab its hours'
	assert_contains 'the budget of account physics has 100000 of 100000 cpu hours left'
	follow budgets 'Top one up'
	eventually 30 prints 9000000 figure physics left
}

@test "billing units by the month, by a year from July, or once" {
	lab monthly mo
	lab yearly mo
	lab once mo
	budgets 'AccountName=monthly Budget=billing=10h/month' 'AccountName=yearly Budget=billing=100h/year PeriodStart=2020-07-01' \
		"AccountName=once Budget=billing=10h From=$(date +%F)"
	says -07-01 figure yearly from billing
	run ! submit mo -A monthly -p billed -c 2 -t 31
	assert_contains '20 billing units for 00:31:00 need 10.33 billing hours'
	assert_contains 'Your account yearly has room'
	starts "$(submit mo -A once -p billed -c 2 -t 30)"
	eventually 30 prints 0 figure once left billing
	waits_for_budget "$(submit mo -A once -t 2)"
}

@test "hours for each group, and a free partition once they are spent" {
	lab desert dee
	ran dee desert 11 60
	budgets 'AccountName=labs AccountBudget=cpu=10h/month' 'QOSName=windfall UsageFactor=0 Flags=UsageFactorSafe' \
		'AccountName=labs QOS+=windfall DefaultQOS=normal'
	waits_for_budget "$(submit dee -t 5)"
	run submit dee -p windfall -q windfall -c 100 -t 600
	refute_contains steward
	starts "$output"
	holds_for 7 prints -60 figure desert left
}

@test "a QOS that costs double" {
	lab dear dora
	local policy=('AccountName=dear Budget=cpu=10h/month QOS+=premium DefaultQOS=normal' 'QOSName=premium UsageFactor=2')
	budgets "${policy[@]}"
	says 'jobs in QOS premium cost 2 times as much' steward plan
	budgets "${policy[@]}" 'QOSName=premium Flags=UsageFactorSafe'
	starts "$(submit dora -q premium -t 200)"
	eventually 30 prints 200 figure dear left
	run submit dora -q premium -t 110
	waits_for_budget "${lines[-1]}"
	starts "$(submit dora -t 110)"
}

@test "CPU and GPU hours for each user, and more on request" {
	lab state stu
	local line='ClusterName=DEFAULT UserBudget=cpu=100h/year,gres/gpu=2h/year' job
	budgets "$line"
	starts "$(submit stu --gres=gpu:2 -t 60)"
	eventually 30 prints 0 figure stu left gres/gpu
	job=$(submit stu --gres=gpu:1 -t 60)
	waits_for_budget "$job"
	starts "$(submit stu -t 60)"
	budgets "$line" "UserName=stu UserBudget=gres/gpu=4h/year Until=$(date -d tomorrow +%F)"
	starts "$job"
	prints 6000 figure stu granted
}

@test "a project's year, after whose hours its jobs go on at a lower priority" {
	lab project pru
	ran pru project 2 60
	budgets 'ClusterName=DEFAULT Priority=100 WhenSpent=demote' \
		"AccountName=project Budget=cpu=1h From=$(date -d yesterday +%F) Until=$(date -d '1 year' +%F)"
	prints 0 db_value '' project Priority
	starts "$(submit pru -t 600)"
}

@test "core-hours a quarter for each user, with nothing carried over" {
	lab north nia
	ran nia north 1 60 $((10 * 86400))
	ran nia north 2 60
	budgets 'ClusterName=DEFAULT UserBudget=cpu=10h/quarter'
	prints 480 figure nia left
	prints 480 limit_on nia north
}

@test "hours that are deposited, with no period" {
	lab dublin dan
	ran dan dublin 9 60
	local since job
	since=$(date -d yesterday +%F)
	budgets "AccountName=dublin Budget=cpu=10h From=$since"
	run ! submit dan -t 61
	assert_contains 'the allocation of account dublin has 1 of 10 cpu hours left. Ask for 01:00:00 or less'
	budgets "AccountName=dublin Budget=cpu=20h From=$since"
	job=$(submit dan -t 660)
	starts "$job"
}
