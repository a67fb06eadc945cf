#!/usr/bin/env bats
# What a change in slurmdbd makes the agent do, and what it does not.
# sandbox: --one-cluster
# e2e: main seconds=50

load helpers
load counters

status_value() {
	steward status --json | jq "$1"
}

setup_file() {
	site user add -g physics alice bob carol
	add_account physics
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
	eventually 60 prints true status_value .policy.applied
	eventually 60 reads_have_ended
}

@test "a first job and a user's association that is changed by hand cost no full read" {
	local reloads
	reloads=$(counter reloads)
	eventually 30 submit alice --hold
	sacctmgr -i modify user alice set GrpTRES=cpu=4
	eventually 30 says 'is 4' not as alice sbatch --hold -c 6 --wrap true
	sacctmgr -i add user bob cluster=c1 account=physics GrpTRES=cpu=2
	eventually 30 prints 3 status_value .snapshot.users
	sacctmgr -i add user carol cluster=c2 account=root
	holds_for 3 prints "$reloads" counter reloads
}

@test "a value that was changed by hand is no longer steward's, even once it is changed back" {
	sacctmgr -i modify user alice set GrpTRES=cpu=8
	write_policy 'ClusterName=c1 UserCap=cpu=16' 'GroupName=DEFAULT Account=%g'
	sacctmgr -i add user carol cluster=c1 account=physics
	eventually 30 prints cpu=16 db_value carol physics GrpTRES
	prints cpu=8 db_value alice physics GrpTRES
}

@test "a cap that is cleared by hand comes back" {
	sacctmgr -i modify user bob set GrpTRES=cpu=-1
	eventually 30 prints cpu=16 db_value bob physics GrpTRES
}

@test "more users than one question holds arrive whole, with no full read" {
	local reloads users crowd=(student{1..60})
	site user add -g physics "${crowd[@]}"
	eventually 60 reads_have_ended
	reloads=$(counter reloads)
	users=$(status_value .snapshot.users)
	sacctmgr -i add user "${crowd[@]}" cluster=c1 account=physics GrpTRES=cpu=2
	eventually 30 prints $((users + 60)) status_value .snapshot.users
	prints "$reloads" counter reloads
}

@test "one change to several users' associations costs no full read" {
	local reloads
	reloads=$(counter reloads)
	sacctmgr -i modify user student1 student2 set GrpTRES=cpu=3
	eventually 30 says 'is 3' not as student2 sbatch --hold -c 6 --wrap true
	prints "$reloads" counter reloads
}

# costs_a_read_each COUNT CMD...: a read that has another cause spoils a try.
costs_a_read_each() {
	local reloads try
	reloads=$(counter reloads)
	for ((try = 0; try < $1; try++)); do
		"${@:2}"
	done
	prints $((reloads + $1)) counter reloads
}

@test "a verb's wait for the hook costs one full read" {
	eventually 60 costs_a_read_each 10 steward apply
}
