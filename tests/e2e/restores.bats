#!/usr/bin/env bats
# The database or the state folder goes back in time.
# sandbox: --one-cluster
# e2e: main seconds=60

load helpers
load restores

# policy CAP [LINE...]
policy() {
	write_policy "ClusterName=c1 UserCap=cpu=$1" 'GroupName=DEFAULT Account=%g' 'LapseAfter=1s' "${@:2}"
}

setup_file() {
	site user add -g lab ada bob cy dave eve fay
	add_account lab
	add_assoc dave lab GrpJobs=7
	add_assoc eve lab GrpTRES=mem=9G
	policy 8 'UserName=dave Blocked=unpaid'
	steward apply
	steward enroll ada cy
	eventually 30 is_settled
}

@test "after a restore of the database the policy holds, and only an admin's removal stands" {
	steward remove cy
	back_up_database night
	policy 4
	steward apply
	eventually 30 accepts bob
	sacctmgr -i modify user ada set GrpTRES=cpu=99
	eventually 30 is_settled

	restore_database night
	eventually 30 prints cpu=4 db_value ada lab GrpTRES
	eventually 30 prints 7 db_value dave lab GrpJobs
	told status 'still has user bob'
	told doctor 'still has user bob.*, unless steward apply repairs it'
	follow_cure
	eventually 30 is_settled
	eventually 30 accepts bob
	accepts dave
	prints cpu=4 db_value bob lab GrpTRES
	prints cpu=4,mem=9G db_value eve lab GrpTRES
	eventually 30 says 'an admin removed' accepts cy
	says 'restored from a backup' steward log
}

@test "a write that is the last before the restore is undone in the record too" {
	gcc -shared -fPIC -D_GNU_SOURCE -o /usr/lib/lost_txn_log.so "$STEWARD_SOURCE/tests/probes/lost_txn_log.c"
	freeze_agent_between_writes
	back_up_database night
	policy 4 'UserName=ada UserCap=cpu=3'
	LD_PRELOAD=/usr/lib/lost_txn_log.so run steward apply
	prints cpu=3 db_value ada lab GrpTRES
	restore_database night
	site thaw stewardd
	eventually 60 prints cpu=3 db_value ada lab GrpTRES
	eventually 60 is_settled
}

@test "an old state folder under a running agent: what equals the policy is steward's again" {
	back_up_state night
	policy 16 'UserName=dave Blocked=unpaid'
	steward apply
	eventually 30 is_settled
	restore_state night
	eventually 30 grep -q 'grptres/1.*ada	16' "$STATE_DIR/owned"
	policy 6
	eventually 30 prints cpu=6 db_value ada lab GrpTRES
	eventually 30 prints 7 db_value dave lab GrpJobs
	eventually 30 is_settled
}

@test "an old state folder and an edit meanwhile: one command mends all, and keeps values set by hand" {
	back_up_state second
	policy 12 'UserName=ada Blocked=unpaid'
	steward apply
	eventually 30 accepts fay
	sacctmgr -i modify user bob set GrpTRES=cpu=50
	site stop slurmctld
	restore_state second
	policy 10
	site start slurmctld
	told status 'seems older than the database.* Run: steward apply --reclaim'
	says 'in doubt: GrpTRES cpu=12 of user ada' steward status
	run -1 steward apply
	prints cpu=12 db_value ada lab GrpTRES

	follow_cure
	eventually 30 is_settled
	accepts ada
	prints cpu=10 db_value ada lab GrpTRES
	prints cpu=10,mem=9G db_value eve lab GrpTRES
	prints cpu=50 db_value bob lab GrpTRES
	site user add -g other fay
	steward apply
	eventually 90 prints 0 db_value fay lab GrpSubmitJobs
}

@test "what an admin sets as SlurmUser is theirs: at once under an agent, and else by their word" {
	as slurm sacctmgr -i modify user ada set GrpTRES=cpu=31
	steward apply
	holds_for 2 is_settled
	site stop slurmctld
	as slurm sacctmgr -i modify user eve set GrpTRES=cpu=32
	site start slurmctld
	eventually 30 says 'wrote 1 value ' steward status
	steward apply --disclaim
	eventually 30 is_settled
	prints cpu=31 db_value ada lab GrpTRES
	prints cpu=32,mem=9G db_value eve lab GrpTRES
}

@test "a purged transaction log is no restore" {
	local restores
	restores=$(steward log | grep -c 'restored from')
	sql 'DELETE FROM slurm_acct_db.txn_table'
	policy 20
	steward apply
	prints cpu=20 db_value dave lab GrpTRES
	assert_equal "$(steward log | grep -c 'restored from')" "$restores"
	eventually 30 is_settled
}

@test "the limit on pages that a kill between two writes leaves is cleared" {
	sacctmgr -i modify user dave set GrpTRES=pages=9223372036854775807
	steward apply
	prints cpu=20 db_value dave lab GrpTRES
}

@test "a lost record: one command also lifts a block that has left the policy" {
	policy 20 'UserName=dave Blocked=unpaid'
	steward apply
	site stop slurmctld
	rm "$STATE_DIR/owned"
	policy 20
	site start slurmctld
	told status 'what steward wrote is incomplete.* run: steward apply --adopt'
	follow_cure
	eventually 30 is_settled
	accepts dave
}

@test "a new database, filled from an old dump: one command brings the policy back" {
	cd "$BATS_TEST_TMPDIR"
	steward dump >/dev/null
	policy 5
	steward apply
	site user add -g lab gil
	eventually 30 accepts gil
	site stop slurmctld
	site stop slurmdbd
	sql 'DROP DATABASE slurm_acct_db'
	site start slurmdbd
	sacctmgr -i load c1-*.cfg >/dev/null
	rm -f "$STATE_SAVE/clustername" # later releases keep the old database's id for the cluster there
	site start slurmctld
	eventually 30 says 'database was replaced' steward status
	follow_cure
	eventually 30 is_settled
	prints cpu=5 db_value dave lab GrpTRES
	eventually 30 accepts gil
}
