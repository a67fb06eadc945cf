#!/usr/bin/env bats
# steward enroll and steward log.
# sandbox: --one-cluster
# e2e: seconds=40

load helpers
load enroll

policy() {
	printf '%s\n' 'ClusterName=c1 UserCap=cpu=8 DenyUsers=mallory' \
		'AccountName=bio Parent=root' 'AccountName=course Parent=root UserCap=cpu=2' \
		'GroupName=bio Account=bio' "$@"
}

setup_file() {
	policy | use_policy
}

# members ACCOUNT
members() {
	sacctmgr -nP show assoc "account=$1" format=User | grep -c .
}

@test "enroll applies the policy, has a dry run, and a second run changes nothing" {
	site user add -g bio ada bob
	before=$(db_writes)
	run steward enroll --dry-run ada bob
	assert_success
	assert_contains 'ada: would be enrolled in bio (default)' '2 to enroll'
	prints "$before" db_writes

	run steward enroll ada,bob
	assert_success
	assert_contains 'bob: enrolled in bio (default)' '2 enrolled, 0 already so, 0 failed.'
	prints cpu=8 ctld_value bob bio GrpTRES
	before=$(db_writes)
	prints '0 enrolled, 2 already so, 0 failed.' steward enroll ada bob
	prints "$before" db_writes
}

@test "--group takes the members, and --account names the account" {
	site user add -g class cy
	site user add -G class dan
	site user add -g bio -G class ada
	says 'primary group of others, name them with --file' steward enroll --group class --account Course --partition amd
	says '0 enrolled, 3 already so' steward enroll --group class --account Course --partition amd
	prints course/amd db_assocs cy
	prints cpu=2 db_value dan course GrpTRES amd
	prints 'bio course/amd' db_assocs ada
	prints bio default_account ada
	says 'c1 has no account typo' steward enroll --account typo cy
	says 'does not know group typo' steward enroll --group typo
}

@test "unknown and refused names are listed with their line, and the others are enrolled" {
	site user add -g bio eli fay mallory
	list=$BATS_TEST_TMPDIR/list
	printf '\xef\xbb\xbfeli\r\n\r\n# new\r\nnosuch\r\nfay # late\r\neli\r\nmallory' >"$list"
	chmod 600 "$list"
	run steward enroll --file "$list"
	assert_status 1
	assert_contains "$list:4: the controller's name service does not know user nosuch" \
		"$list:7: mallory cannot be enrolled" '2 enrolled, 0 already so, 2 failed.'
	prints bio db_assocs eli
	prints bio db_assocs fay
	prints '0 enrolled, 1 already so, 0 failed.' steward enroll --file - <<<eli
	# The pipe is root's, so SlurmUser could not open it anew.
	echo eli | prints '0 enrolled, 1 already so, 0 failed.' as slurm steward enroll --file -
}

@test "a long run shows progress on a terminal only, stops when asked, and goes on later" {
	seq -f 'student%g' 220 >/tmp/students
	sed 's/$/:class/' /tmp/students | site user load
	# The first batch then stops at the audit log, after its commit.
	exec {lock}<"$STATE_DIR/audit.lock"
	flock "$lock"
	steward enroll -A course --file /tmp/students >/tmp/said 2>&1 {lock}<&- &
	eventually 60 at_least 200 members course
	kill -TERM $!
	exec {lock}<&-
	wait $! && fail 'an interrupted run must fail'
	says 'interrupted; 20 to go' cat /tmp/said
	omits '[#' cat /tmp/said

	run script -qec 'steward enroll -A course --file /tmp/students' /dev/null
	assert_success
	assert_contains 'enroll [#' '20 enrolled, 200 already so'
	prints 223 members course
}

@test "an ordinary user can neither enroll nor move" {
	before=$(db_writes)
	run as ada steward enroll -A course bob
	assert_status 1
	assert_contains 'only root and SlurmUser'
	run as ada steward move bio course ada
	assert_status 1
	prints "$before" db_writes
}

@test "wrong usage is status 2, and the help has an example" {
	for words in enroll 'enroll -p amd ada' 'move bio' 'move bio course' 'move bio BIO ada' 'log -n x' \
		'enroll -g bio -g class' 'enroll --file=' 'log --user='; do
		# shellcheck disable=SC2086
		run steward $words
		assert_status 2
	done
	for verb in enroll move log; do
		says "  steward $verb " steward "$verb" --help
		says "  steward $verb " steward help "$verb"
	done
	says '--all takes no value' steward plan --all=1
}

@test "log gives the time, the user, the values, and the line or the admin behind them" {
	policy 'UserName=bob UserCap=cpu=4' | use_policy
	run steward log --user bob
	assert_matches "^[0-9-]{10}T[0-9:]{8} added +bob in bio: association .*=8 \\[$POLICY:4\\] \\[by root\\]"
	assert_matches "changed +bob in bio: .* 8 -> 4 \\[$POLICY:5\\]\$"
	refute_contains ada
	prints '["changed","bob","8","4"]' jq -c '.[] | [.kind, .user, .before, .after]' \
		<(steward log --json --user bob --last 1)
	prints '[]' steward log --json --user nosuch
	# A reader that has had enough, like head, is no fault to report.
	exec {closed}> >(:)
	wait $!
	prints '' eval "steward log 2>&1 >&$closed || true"
}

@test "log --rejected has refusals and advice, and nothing else" {
	fails_saying 'your cap' submit bob -c 5
	fails_saying 'Invalid account' submit bob -A course
	fails_saying 'Invalid account' submit mallory
	eventually 30 prints '["advised","refused"]' kinds_rejected bob
	eventually 30 says DenyUsers steward log --rejected --user mallory --last 1
}

kinds_rejected() {
	steward log --rejected --json --user "$1" | jq -c '[.[].kind] | unique'
}

@test "an ordinary user reads their own log and nobody else's" {
	prints '["bob"]' jq -c '[.[].user] | unique' <(as bob steward log --json)
	says 'association' as bob steward log
	prints '' as bob steward log --account course
	run as bob steward log --user ada
	assert_status 1
	refute_contains association
	site user add BOB
	prints '' as BOB steward log
}

@test "under Mode=shadow neither a first job nor enroll writes" {
	policy Mode=shadow | use_policy
	site user add -g bio sid
	before=$(db_writes)
	fails_saying 'Invalid account' submit sid
	says 'sid: would be enrolled' steward enroll sid
	says 'would be moved' steward move bio course bob
	eventually 30 says 'would enroll' steward log --user sid
	prints "$before" db_writes
}

@test "an emptied policy is not taken for the one in force" {
	echo >"$POLICY"
	before=$(db_writes)
	for words in apply tree doctor 'enroll -A course sid' 'move bio course bob'; do
		# shellcheck disable=SC2086
		run steward $words
		assert_status 1
		assert_contains "$POLICY is empty, so the last good policy stays in force"
	done
	prints "$before" db_writes
}
