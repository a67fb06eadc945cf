#!/usr/bin/env bats
# No fault refills a budget for longer than it lasts, and none costs a job. Slurm's usage does not decay here.
# sandbox: --one-cluster --conf AccountingStorageEnforce=safe,qos --conf SchedulerParameters=sched_interval=1
# sandbox: --conf PriorityDecayHalfLife=0 --conf PriorityUsageResetPeriod=NONE
# e2e: seconds=120

load helpers
load budgets
load restores

setup_file() {
	add_account labs
	lab art ada
	ran ada art 5 60 $((2 * 86400))
	budgets 'AccountName=art Budget=cpu=10h/month'
}

teardown() {
	cancel_all_jobs
}

# Whether slurmctld's limit, less its counter, is so many minutes, but for rounding.
has_room_for() {
	[[ $(scontrol -o show assoc_mgr flags=assoc accounts=art | grep 'UserName= ') =~ GrpTRESMins=cpu=([0-9]+)\(([0-9]+)\) ]] &&
		at_most 1 echo $(((BASH_REMATCH[1] - BASH_REMATCH[2] - $1) ** 2))
}

# The highest limit that steward has written since its log had so many lines, or 0.
highest_limit_since() {
	steward log -A art | tail -n "+$(($1 + 1))" | { grep -oP 'GrpTRESMins cpu \S+ -> \K\d+' || echo 0; } | sort -n | tail -n 1
}

# Slurm starts a job that takes all that is left, and none that takes 2 minutes more.
has_left() {
	local job
	eventually 60 prints "$1" figure art left
	wait_for_steward 60
	eventually 60 has_room_for "$1"
	job=$(submit ada -c 2 -t $(($1 / 2 + 2)))
	waits_for_budget "$job"
	starts "$(submit ada -c 2 -t $(($1 / 2 - 1)))"
	prints PENDING job_field "$job" JobState
	cancel_all_jobs
}

all_agree() {
	equals_sacct art && has_room_for "$(figure art left)"
}

# sacct alone is no judge: after an outage it counts a job as running for a while, whose start has come before its end.
has_left_by_sacct() {
	eventually 60 all_agree
	has_left "$(figure art left)"
}

spend() {
	as ada srun -c 120 -t 1 sleep 3
}

@test "without decay, jobs cost no write" {
	local writes
	writes=$(db_writes)
	spend
	spend
	eventually 30 at_least 312 by_sacct -A art
	has_left_by_sacct
	prints "$writes" db_writes
}

@test "RawUsage=0 refills nothing" {
	sacctmgr -i modify account art set RawUsage=0
	eventually 30 prints_other_than cpu=300 db_value '' art GrpTRESMins
	has_left_by_sacct
}

@test "jobs that ran while slurmdbd or the agent was down are counted, and refill nothing" {
	local limit logged
	limit=$(limit_on '' art) logged=$(steward log -A art | wc -l)
	site stop slurmdbd
	spend
	says 'account art' as ada steward balance
	site start slurmdbd
	site freeze stewardd
	spend
	site thaw stewardd
	eventually 60 at_least 324 by_sacct -A art
	has_left_by_sacct
	at_most $((limit + 2)) highest_limit_since "$logged"
}

@test "a lost state folder is read anew" {
	site stop slurmctld
	rm -r "$STATE_DIR"
	site start slurmctld
	eventually 60 equals_sacct art
	ran ada art 1 60
	eventually 60 at_most 240 limit_on '' art
	steward apply --adopt
	has_left_by_sacct
}

@test "a restored database, and a purge of all jobs, do not change the past" {
	local left
	back_up_database night
	ran ada art 1 60
	left=$((600 - $(by_sacct -A art)))
	eventually 30 at_most "$left" figure art left
	eventually 30 at_most $((left + 30)) limit_on '' art
	restore_database night
	mariadb slurm_acct_db -e 'DELETE FROM c1_job_table'
	site restart slurmctld
	wait_for_steward 60
	left=$(figure art left)
	((left < 180))
	has_left "$left"
}
