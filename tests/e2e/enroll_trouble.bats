#!/usr/bin/env bats
# Enrollment beside another cluster, and while something is wrong.
# sandbox: --tsan
# e2e: seconds=60

load helpers
load enroll

policy() {
	printf '%s\n' "ClusterName=DEFAULT UserCap=cpu=${CAP:-8} Contact=help@lab.example" \
		'AccountName=bio Parent=root' 'AccountName=chem Parent=root' \
		'GroupName=DEFAULT Account=%g' 'GroupName=amd-only Account=bio Partition=amd' \
		'DenyUsers=mallory' "$@"
}

setup_file() {
	policy | use_policy
	in_cluster c2 eventually 60 policy_is_applied
	site user add -g bio known
	submit known --hold
}

teardown() {
	site thaw slurmdbd
}

@test "an operator from another cluster keeps the admin level, and that cluster's default" {
	site user add -g bio opal
	in_cluster c2 add_assoc opal chem adminlevel=operator MaxJobs=3
	prints bio job_field "$(submit opal --hold)" Account
	prints Operator sacctmgr -nP show user opal format=AdminLevel
	prints bio default_account opal
	prints chem in_cluster c2 default_account opal
	prints chem in_cluster c2 db_assocs opal
	prints 3 in_cluster c2 db_value opal chem MaxJobs
}

@test "two clusters enroll the same users at the same moment" {
	users=(twin{1..5})
	site user add -g bio "${users[@]}"
	in_cluster c2 first_jobs "${users[@]}" &
	first_jobs "${users[@]}"
	wait $!
	for user in "${users[@]}"; do
		prints cpu=8 db_value "$user" bio GrpTRES
		prints cpu=8 in_cluster c2 db_value "$user" bio GrpTRES
	done
}

@test "a name with capitals needs PreserveCaseUser, and two people are never merged" {
	site user add -g bio Eve.Ng eve.ng
	run submit Eve.Ng --hold
	assert_failure
	assert_contains PreserveCaseUser help@lab.example
	prints '' sacctmgr -nP show user eve.ng

	site conf dbd Parameters=PreserveCaseUser
	site restart slurmdbd
	eventually 60 submit Eve.Ng --hold
	for cluster in c1 c2; do
		run in_cluster "$cluster" submit eve.ng --hold
		assert_failure
		assert_contains 'cannot tell eve.ng from Eve.Ng'
	done
	prints 'Eve.Ng|c1' sacctmgr -nP show assoc user=eve.ng format=User,Cluster
}

@test "an association for which slurmctld has no uid never makes a job wait for ever" {
	add_assoc ghost bio
	site user add -g bio ghost
	run submit ghost --hold
	((status == 0)) || assert_contains 'scontrol reconfigure' help@lab.example
	reconfigure
	eventually 60 submit ghost --hold
	eventually 60 policy_is_applied
}

@test "a user whom the controller cannot resolve is told of the name service" {
	before=$(db_writes)
	cat /etc/passwd - <<<'stranger:x:7777:100::/tmp:/bin/sh' >/tmp/login-passwd
	run unshare --mount sh -c 'mount --bind /tmp/login-passwd /etc/passwd &&
		as stranger sbatch --output=/dev/null --wrap true'
	assert_failure
	assert_contains 'name service' help@lab.example
	prints "$before" db_writes
}

@test "an agent killed after its commit leaves exactly the association, with steward's cap" {
	site user add -g amd-only dee
	# The agent stops at the audit log, which is the step after the commit.
	exec {lock}<"$STATE_DIR/audit.lock"
	flock "$lock"
	submit dee --hold -p amd {lock}<&- &
	eventually 30 ctld_has dee bio amd
	prints cpu=8 ctld_value dee bio GrpTRES amd
	site kill stewardd
	exec {lock}<&-
	wait $! || true
	CAP=9 policy | use_policy
	submit dee --hold -p amd
	prints bio/amd db_assocs dee
	eventually 30 prints cpu=9 ctld_value dee bio GrpTRES amd
}

@test "a user whom slurmdbd refuses holds up nobody else" {
	mariadb slurm_acct_db -e "ALTER TABLE c1_assoc_table ADD CONSTRAINT no_bad CHECK (user <> 'bad')"
	site user add -g bio bad good{1..3}
	submit bad --hold >"$BATS_TEST_TMPDIR/bad" 2>&1 &
	bad=$!
	first_jobs good{1..3}
	wait "$bad" || true
	says 'slurmdbd did not add bad' cat "$BATS_TEST_TMPDIR/bad"
	mariadb slurm_acct_db -e 'ALTER TABLE c1_assoc_table DROP CONSTRAINT no_bad'
	submit bad --hold
}

@test "a state folder that cannot be written stops no first job" {
	site user add -g bio sam
	chmod -R a-w "$STATE_DIR"
	run submit sam --hold
	chmod -R u+w "$STATE_DIR"
	assert_success
	prints cpu=9 db_value sam bio GrpTRES
	CAP=10 policy | use_policy
	eventually 30 prints cpu=10 db_value sam bio GrpTRES
}

@test "with slurmdbd frozen, a new user gets the cause, and gets in after the thaw" {
	policy EnrollTimeout=5 | use_policy
	site user add -g bio fred mallory
	site freeze slurmdbd
	run submit fred --hold
	assert_failure
	assert_contains slurmdbd
	submit known --hold

	# A refusal by the policy asks slurmdbd nothing.
	says DenyUsers submit mallory
	says DenyUsers submit mallory
	site thaw slurmdbd
	eventually 60 submit fred --hold
}
