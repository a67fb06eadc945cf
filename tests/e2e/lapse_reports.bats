#!/usr/bin/env bats
# What the verbs say about the end of access; shadow mode, Lapsed=report and --adopt.
# sandbox: --one-cluster
# e2e: seconds=45

load helpers
load access

SOON=$(date -d '5 days' +%F)
BASE=('LapseAfter=2' 'AccountName=bio Parent=root' 'GroupName=DEFAULT Account=%g' 'GroupName=nodes Account=owners Parent=root'
	"GroupName=cs101 Account=cs101 Parent=root Until=$SOON")

setup_file() {
	site user add -g bio -G nodes,staff ada bob old visitor
	site user add -g bio -G cs101 stu mal gone
	site user add lost
	enforce "${BASE[@]}"
	steward enroll ada bob stu mal gone
	add_assoc old owners
	add_assoc lost bio
	site user add -g bio visitor
	add_assoc visitor owners
}

@test "shadow mode logs who would be closed, and closes nobody" {
	enforce "${BASE[@]}" Mode=shadow
	site user add -g bio -G staff ada
	eventually 10 says 'shadowed ada in owners: GrpSubmitJobs unset -> 0 [lapsed: no longer in group nodes]' steward log
	is_open ada owners
	submit ada -A owners --hold
}

@test "Lapsed=report lists and logs, and closes nobody" {
	enforce "${BASE[@]}" Lapsed=report
	says 'lapsed in owners (ada): lapsed: no longer in group nodes' steward plan
	says 'ada in owners: lapsed, and stays open [no longer in group nodes]' steward log
	submit ada -A owners --hold
	enforce "${BASE[@]}"
	is_closed ada owners
}

@test "plan, doctor, tree and explain give each cause" {
	enforce "${BASE[@]}" 'UserName=mal Blocked="mining coins"'
	site user remove gone lost
	eventually 10 is_closed gone bio
	local verb
	for verb in plan doctor tree; do
		run steward "$verb"
		assert_contains '(ada): lapsed: no longer in group nodes' '(gone): lapsed: the login is gone' \
			"(mal): user mal is blocked: mining coins ($POLICY:6)" "group cs101 to account cs101 ends on $SOON"
	done
	says '(lost in bio): the login is gone' steward doctor
	says '(visitor in owners): no group line grants that' steward doctor
	says 'Account owners (closed): lapsed: no longer in group nodes.' as ada steward explain
	says 'user mal is blocked: mining coins' steward explain mal
	omits 'by hand' steward explain mal
	says 'The login is gone' steward explain gone
	says "ends on $SOON" as stu steward explain
	omits 'mining' as stu steward explain
	prints 'closed' eval "steward plan --json | jq -r '.access[] | select(.user == \"ada\") | .state'"
	prints 'ada' eval "steward tree owners --json | jq -r '.accounts[0].access[].user'"
	prints 'blocked' eval "steward explain mal --json | jq -r '.access[0].state'"
}

@test "plan says whom a new line would let in" {
	site group add chem
	add_account chem-gpu
	printf '%s\n' "${BASE[@]}" 'GroupName=staff Account=bio' 'GroupName=DEFAULT Account=%g-gpu' >/tmp/new.conf
	run -0 steward plan -f /tmp/new.conf
	assert_contains 'new.conf:6 would let group staff (ada, bob, old) into account bio' \
		'new.conf:7 would let the primary groups that have an account (chem) into account %g-gpu'
	refute_contains 'would let group nodes'
}

@test "an association from before follows its group only once it is adopted" {
	says '(old in owners): a group line grants that' steward doctor
	site user add -g bio -G staff old bob
	eventually 10 is_closed bob owners
	is_open old owners

	site user add -g bio -G nodes old
	says 'old in owners will follow group nodes' steward apply --adopt
	site user add -g bio -G staff old
	eventually 10 is_closed old owners
	is_open visitor owners
}
