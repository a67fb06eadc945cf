#!/usr/bin/env bats
# steward move.
# sandbox: --conf 'PartitionName=closed Nodes=n1 DenyAccounts=bio'
# e2e: seconds=55

load helpers
load enroll

setup_file() {
	use_policy 'ClusterName=DEFAULT UserCap=cpu=8' 'AccountName=guests Parent=root' \
		'AccountName=bio Parent=root UserCap=cpu=16' 'AccountName=chem Parent=root UserCap=cpu=2' \
		'GroupName=visitors Account=guests' 'GroupName=bound Account=guests Partition=regular,amd'
	in_cluster c2 eventually 60 policy_is_applied
	site user add -g visitors ada cy dan eli fay gus hal ivy
	site user add -g bound bob
	steward enroll ada bob cy dan eli fay gus hal ivy
}

# start USER: a running job's id.
start() {
	local id
	id=$(submit "$1") && eventually 60 prints RUNNING job_field "$id" JobState && echo "$id"
}

@test "a user leaves their default account on one cluster, and the other is untouched" {
	on c2 steward enroll ada
	before=$(db_writes)
	prints 'ada: would be moved from guests to bio' steward move --dry-run guests bio ada
	prints "$before" db_writes

	prints 'ada: moved from guests to bio' steward move guests BIO ada
	prints bio db_assocs ada
	prints bio default_account ada
	prints cpu=16 db_value ada bio GrpTRES
	prints bio job_field "$(submit ada --hold)" Account
	prints guests in_cluster c2 db_assocs ada
	prints guests in_cluster c2 default_account ada
	prints 'ada: already in bio' steward move guests bio ada

	run steward log --user ada
	assert_contains 'DefaultAccount guests -> bio [by root]'
	assert_matches 'removed +ada in guests: association'
}

@test "a group line does not bring the user back" {
	eventually 30 says 'an admin removed them' submit ada -A guests
	prints bio db_assocs ada
}

@test "partition bindings and values set by hand go along" {
	sacctmgr -i modify user bob where account=guests partition=amd cluster=c1 \
		set GrpTRES=cpu=5,mem=1G MaxWall=1:00:00 MaxTRES=node=2 Priority=7 Fairshare=9 MaxJobs=0
	steward move guests bio bob
	prints 'bio/amd bio/regular' db_assocs bob
	prints 'cpu=5,mem=1G|01:00:00|node=2|7|9|0' \
		db_value bob bio GrpTRES,MaxWall,MaxTRES,Priority,Fairshare,MaxJobs amd
	prints 'cpu=16||' db_value bob bio GrpTRES,MaxWall,MaxJobs regular
}

@test "a default elsewhere stays, and one that is left goes to an association that was there" {
	add_assoc dan chem
	steward move chem bio dan
	prints guests default_account dan
	says 'keeps its own limits' steward move guests bio dan
	prints bio db_assocs dan
	prints bio default_account dan
}

@test "a running job ends under the old account, pending ones change, and the old association then goes" {
	running=$(submit cy --array=1-3%1)
	eventually 60 prints 1 running_jobs cy
	held=$(submit cy --hold)
	run steward move guests bio cy
	assert_success
	assert_contains 'goes when its 1 job has ended'
	prints 1 running_jobs cy --account=guests
	prints 3 pending_jobs cy --account=bio
	prints 'bio guests' db_assocs cy

	restart_agent
	eventually 30 at_least 1 sacct -nPX -j "${running}_1" -o ElapsedRaw
	scancel "${running}_1"
	eventually 60 prints bio db_assocs cy
	scontrol release "$held"
	eventually 90 prints RUNNING job_field "$held" JobState
	prints guests sacct -nPX -j "${running}_1" -o Account
}

@test "sreport still shows past usage under the old account" {
	# Usage is summed by whole hours, so the job is put back by some. The report ends before the jobs that
	# now run under bio, whose first hour may just have closed.
	mariadb slurm_acct_db -e "UPDATE c1_job_table SET time_eligible = time_eligible - 10800,
		time_start = time_start - 10800, time_end = time_end - 7200 WHERE account = 'guests' AND time_end > 0;
		UPDATE c1_event_table SET time_start = time_start - 18000"
	sacctmgr -i rollup now-5hours
	prints 'guests|cy' grep -F '|cy' <(sreport -nP cluster AccountUtilizationByUser \
		cluster=c1 start=now-5hours end=now-1hour format=Account,Login)
}

@test "a pending job that could not run under the new account keeps the old one" {
	closed=$(submit eli --hold -p closed)
	large=$(submit fay --hold -c 4)
	says "job $closed stays under guests: bio cannot use partition closed" steward move guests bio eli
	says "job $large stays under guests: it is larger than the cap" steward move guests chem fay
	says 'already on the way' steward move guests bio fay
	prints guests job_field "$closed" Account
	scancel "$closed"
	eventually 60 prints bio db_assocs eli
}

@test "a move can be turned back, or sent on, while jobs still run" {
	steward move chem guests fay
	prints guests db_assocs fay
	prints guests default_account fay

	job=$(start gus)
	steward move guests bio gus
	steward move bio chem gus
	prints 'chem guests' db_assocs gus
	scancel "$job"
	eventually 60 prints chem db_assocs gus
	prints guests db_assocs fay
}

@test "a move that is killed halfway is finished after a restart" {
	job=$(submit hal --hold)
	freeze_agent_between_writes
	# The move stops at the audit log, which is the step after its new rows.
	exec {lock}<"$STATE_DIR/audit.lock"
	flock "$lock"
	steward move guests bio hal {lock}<&- &
	eventually 30 ctld_has hal bio
	kill -KILL $!
	exec {lock}<&-
	prints 'bio guests' db_assocs hal
	site kill stewardd
	site restart slurmctld
	eventually 90 prints bio db_assocs hal
	prints bio job_field "$job" Account
}

@test "with no agent, the others are moved and the one who cannot be is named" {
	site conf unset JobSubmitPlugins
	site restart slurmctld
	run steward move guests bio nosuch ivy
	assert_status 1
	assert_contains 'nosuch is not in account guests' 'ivy: moved'
	prints bio db_assocs ivy
	says 'c1 has no account typo' steward move bio typo ivy
}
