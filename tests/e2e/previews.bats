#!/usr/bin/env bats
# plan and check for configuration management, and what a plan says about waiting jobs.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: seconds=30

load helpers
load choice
load pools

LINES_IN_FORCE=('ClusterName=c1 UserCap=cpu=25%' 'PoolName=shared Partition=amd UserCap=cpu=4'
	'AccountName=lab GrpTRES=cpu=40 Coordinators=ada' 'QOSName=long MaxJobsPerUser=1' 'UserName=bob QOS+=long'
	'UserName=cy Pool=shared UserCap=cpu=2')

setup_file() {
	site user add ada bob cy
	load_site <<-'EOF'
		Parent - root
		Account - lab
		Parent - lab
		User - ada:DefaultAccount=lab
		User - bob:DefaultAccount=lab:GrpTRES=cpu=7
		User - cy:DefaultAccount=lab
	EOF
	use_policy "${LINES_IN_FORCE[@]}"
	name_partition_qos
}

setup() {
	mkdir -m 777 "/run/work$BATS_TEST_NUMBER" && cd "/run/work$BATS_TEST_NUMBER" || return
}

teardown() {
	cancel_all_jobs
}

@test "explain --job names a pool, an account or a QOS, with the cap, its use and its policy line" {
	local first
	first=$(starts ada -p amd -c4)
	run as ada steward explain --job "$(waits QOSMaxCpuPerUserLimit ada -p amd -c2)"
	assert_contains 'Slurm applies MaxTRESPerUser cpu of pool shared.' \
		"The cap on cpu is 4 (pool shared, $POLICY:2), and it needs 2. In use: 4, by jobs $first (4)."
	first=$(starts cy -p amd -c2)
	run as cy steward explain --job "$(waits QOSMaxCpuPerUserLimit cy -p amd -c2)"
	assert_contains 'in pool shared.' "The cap on cpu is 2 (user cy, $POLICY:6), and it needs 2. In use: 2, by jobs $first (2)."
	says 'Pool shared: 2 jobs of 2 users held' steward waiting
	starts bob -q long -c2
	says "The cap on running jobs is 1 (QOS long, $POLICY:4)" steward explain --job "$(waits QOSMaxJobsPerUserLimit bob -q long)"
	starts ada -c28
	says "The cap on cpu is 40 (account lab, $POLICY:3), and it needs 8. In use: 36" \
		steward explain --job "$(waits AssocGrpCpuLimit cy -c8)"
}

# released POLICY: the number of tasks that its plan would release, by user.
released() {
	steward plan -f "$1" --json | jq -r '[.released_jobs[] | "\(.user)=\(.tasks)"] | sort | join(" ")'
}

@test "plan names the waiting jobs that higher caps release, and just those start" {
	local id
	submit ada -p amd -c2 --array=1-8 && submit cy -p amd -c2 --array=1-8
	eventually 30 prints 2 running_jobs ada
	eventually 30 prints 1 running_jobs cy
	eventually 30 prints 13 eval "steward waiting --json | jq '[.held[].jobs] | add'"
	sed 's/MaxJobsPerUser=1/MaxJobsPerUser=2/' "$POLICY" >other.conf
	prints '' released other.conf
	sed 's/UserCap=cpu=4/UserCap=cpu=11/; s/UserCap=cpu=2$/UserCap=cpu=4/' "$POLICY" >new.conf
	prints 'ada=3 cy=1' released new.conf
	id=$(squeue -h -u ada -t PD -o %A)
	says "3 tasks of job $id of user ada in lab, held by MaxTRESPerUser cpu of pool shared" steward plan -f new.conf
	{ cat "$POLICY" && echo 'UserName=ada Pool=shared UserCap=cpu=6'; } >exception.conf
	at_least 1 eval "released exception.conf | sed 's/^ada=//'"

	write_policy <new.conf
	eventually 60 prints 5 running_jobs ada
	eventually 60 prints 2 running_jobs cy
	holds_for 2 prints 5 running_jobs ada
	use_policy "${LINES_IN_FORCE[@]}"
}

@test "plan --detailed-exitcode is 3 with changes, 0 without, and 1 with an error" {
	eventually 30 steward plan --detailed-exitcode
	sed s/25%/50%/ "$POLICY" >new.conf
	run -3 steward plan --detailed-exitcode -f new.conf
	run -3 steward plan --detailed-exitcode -f new.conf --json
	run -0 steward plan -f new.conf
	echo 'UserName=ada QOS+=none' >>new.conf
	run -1 steward plan --detailed-exitcode -f new.conf
}

# On a host with no Slurm.
elsewhere() {
	as nobody env SLURM_CONF=/nowhere steward "$@"
}

@test "a plan against a dump is the plan on the controller, for anyone and with no Slurm" {
	local options
	steward dump --dry-run >saved
	printf '%s\n' "${LINES_IN_FORCE[@]:2}" 'ClusterName=c1 UserCap=cpu=50% MaxJobsPerUser=2/core' 'AccountName=new Parent=lab' \
		'PoolName=shared Partition=amd,regular UserCap=cpu=10%' 'UserName=ada Pool=shared UserCap=cpu=20' >new.conf
	for options in --all --json --adopt; do
		prints "$(steward plan -f new.conf "$options")" elsewhere plan -f new.conf --against saved "$options"
	done
	run -3 elsewhere plan -f new.conf --against saved --detailed-exitcode
	assert_contains 'GrpTRES cpu: 32 -> 64' 'Set by hand'
	sed -i 's/$/\r/' saved
	run -0 elsewhere plan -f "$POLICY" --against saved --detailed-exitcode

	head -n -2 saved >short
	run -1 elsewhere plan -f new.conf --against short
	assert_contains 'short is cut short'
	says 'does not describe a site' elsewhere plan -f new.conf --against new.conf
	run -2 elsewhere plan --against saved
}

@test "check judges a draft in another folder as it will be once installed" {
	mkdir -p etc/parts drafts
	echo 'Include parts/labs.conf' >etc/steward.conf
	echo 'PoolName=gpu Partition=gpu UserCap=cpu=8' >>etc/steward.conf
	echo 'AccountName=lab UserCap=cpu=4' >etc/parts/labs.conf
	cp etc/steward.conf drafts/source
	run -1 elsewhere check -f drafts/source
	says 'etc/steward.conf is valid: 2 lines in 2 files' elsewhere check -f drafts/source --as etc/steward.conf

	echo 'UserName=ada Pool=gpu UserCap=cpu=16' >drafts/source
	says 'is valid: 2 lines in 2 files' elsewhere check -f drafts/source --as "$PWD/etc/parts/labs.conf"
	echo 'PoolName=gpu UserCap=cpu=9' >drafts/source
	run -1 elsewhere check -f drafts/source --as etc/parts/labs.conf
	assert_contains etc/steward.conf:2 etc/parts/labs.conf:1
	echo 'AccountName=art UserCap=cpu=lots' >drafts/source
	run -1 elsewhere check -f drafts/source --as etc/parts/new.conf
	assert_contains etc/parts/new.conf:1
	run -2 elsewhere check --as etc/steward.conf
}
