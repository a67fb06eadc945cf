#!/usr/bin/env bats
# Writes that the database refuses, or takes and does not keep.
# sandbox: --one-cluster
# e2e: seconds=60

load helpers
load faults

policy() {
	write_policy 'ClusterName=c1 UserCap=cpu=32' 'GroupName=DEFAULT Account=%g' "$@"
}

setup_file() {
	set_up_site
	add_account bio
	site user add -g physics ann bea cy di
	steward enroll ann bea cy di
}

# on_write INSERT|UPDATE CONDITION STATEMENT: a trigger on this cluster's associations.
on_write() {
	mariadb --delimiter=// slurm_acct_db -e "CREATE TRIGGER fault BEFORE $1 ON c1_assoc_table FOR EACH ROW IF $2 THEN $3; END IF"
}

REFUSE="SIGNAL SQLSTATE '45000'"

mend() {
	mariadb slurm_acct_db -e 'DROP TRIGGER IF EXISTS fault; DROP TRIGGER IF EXISTS stay'
}

teardown() {
	mend
}

@test "a limit that is refused holds up no other, is named, and is written once it can be" {
	on_write UPDATE "NEW.user = 'ann' AND NEW.grp_tres <> OLD.grp_tres" "$REFUSE"
	policy 'UserName=ann UserCap=cpu=4' 'UserName=bea UserCap=cpu=5'
	run steward apply
	assert_status 1
	assert_contains 'slurmdbd'
	prints cpu=32 db_value ann physics GrpTRES
	prints cpu=5 db_value bea physics GrpTRES
	assert_unhealthy slurmdbd
	omits 'cpu=4' steward log --user ann

	mend
	steward apply
	prints cpu=4 ctld_value ann physics GrpTRES
	settle
}

@test "a limit that is taken but not kept is an error, and stays steward's" {
	on_write UPDATE "NEW.user = 'cy'" 'SET NEW.grp_tres = OLD.grp_tres'
	policy 'UserName=cy UserCap=cpu=6'
	run steward apply
	assert_status 1
	assert_contains 'slurmdbd did not store' cy steward.conf:3

	mend
	steward apply
	prints cpu=6 db_value cy physics GrpTRES
	settle
}

@test "a user whose new association is refused stays where they are, and the others move" {
	on_write INSERT "NEW.user = 'cy'" "$REFUSE"
	run steward move physics bio cy di
	assert_status 1
	assert_contains 'cy stays in physics' 'di: moved from physics to bio'
	prints physics db_assocs cy
	prints bio db_assocs di
	hold_job cy
	says 'cy stays in physics' steward log --user cy --rejected
}

@test "an account that is refused turns its first user away with the cause, until it can be made" {
	write_policy 'ClusterName=c1 UserCap=cpu=32' 'GroupName=DEFAULT Account=%g Parent=bio'
	settle
	site user add -g newts ed
	on_write INSERT "NEW.acct = 'newts'" "$REFUSE"
	run hold_job ed
	assert_failure
	assert_contains 'steward: slurmdbd did not add ed'
	prints '' db_assocs ed

	mend
	eventually 30 hold_job ed
	prints cpu=32 db_value ed newts GrpTRES
}

@test "enroll makes the missing accounts above a user's, from the top down" {
	freeze_agent_between_writes
	write_policy 'AccountName=science Parent=root' 'AccountName=life Parent=science' 'GroupName=frogs Account=%g Parent=life'
	site user add -g frogs flo
	run steward enroll flo
	site thaw stewardd
	assert_success
	prints frogs db_assocs flo
	prints life db_value '' frogs ParentName
	prints science db_value '' life ParentName
}

@test "a pending job keeps its account if the new one lacks its reservation or its QOS" {
	sacctmgr -i add qos special
	add_account old qos=normal,special
	site user add gus
	add_assoc gus old
	scontrol create reservation ReservationName=course Accounts=old StartTime=now+1day Duration=60 Nodes=n1
	reserved=$(hold_job gus --reservation=course)
	special=$(hold_job gus --qos=special)
	run steward move old bio gus
	assert_contains "job $reserved stays under old: bio cannot use reservation course" \
		"job $special stays under old: bio cannot use QOS special"
	holds_for 3 prints old job_field "$reserved" Account
	prints old job_field "$special" Account
}

@test "an old association that cannot be removed leaves the move to the agent, which finishes it" {
	on_write UPDATE "NEW.user = 'bea' AND NEW.deleted = 1 AND NEW.acct = 'physics'" "$REFUSE"
	mariadb --delimiter=// slurm_acct_db -e "CREATE TRIGGER stay BEFORE DELETE ON c1_assoc_table FOR EACH ROW $REFUSE"
	run steward move physics bio bea
	assert_status 1
	assert_contains 'slurmdbd failed to remove the association' 'The agent finishes the move'
	prints 'bio physics' db_assocs bea
	omits removed steward log --user bea

	mend
	eventually 60 prints bio db_assocs bea
	eventually 30 says removed steward log --user bea
}
