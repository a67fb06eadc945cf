#!/usr/bin/env bats
# First jobs that wait their turn for longer than EnrollTimeout. A trigger makes slurmdbd as slow as on a large site.
# sandbox: --one-cluster
# e2e: seconds=125

load helpers
load enroll

setup_file() {
	sacctmgr -i add account "$(seq -s , -f 'lab%g' 60)" >/dev/null
	for i in {1..60}; do
		echo "user$i:lab$i"
	done | site user load
	seq -f 'student%g:lab1' 41 | site user load
	site user add -g lab1 ada bob cy di
	policy 16 | use_policy
}

teardown() {
	site thaw mariadb
	sql 'DROP TRIGGER IF EXISTS slow'
}

sql() {
	mariadb -N slurm_acct_db -e "$1"
}

# policy TIMEOUT [LINE...]
policy() {
	printf '%s\n' "ClusterName=c1 EnrollTimeout=$1 UserCap=cpu=8 CapScope=association" \
		'GroupName=DEFAULT Account=%g' "${@:2}"
}

# slow_insert CONDITION SECONDS: for each new association that meets it.
slow_insert() {
	sql "CREATE TRIGGER slow BEFORE INSERT ON c1_assoc_table FOR EACH ROW DO SLEEP(IF($1, $2, 0))"
}

is_inserting() {
	says 'User sleep' sql 'SHOW PROCESSLIST'
}

status_text() {
	steward status || true
}

waiting_jobs() {
	steward status --json | jq .waiting
}

@test "a crowd of first jobs is accepted, however long the batches ahead of the last take" {
	slow_insert "NEW.user != ''" 0.3
	first_jobs user{1..60}
}

@test "the agent does not plan the whole site for a batch that enroll has yet to finish" {
	# The verb stops at the audit log, after its commit and with the writer's lock.
	exec {lock}<"$STATE_DIR/audit.lock"
	flock "$lock"
	steward enroll di >/dev/null {lock}<&- 3>&- &
	eventually 60 ctld_has di lab1
	kill -STOP $! || true
	exec {lock}<&-
	# A plan would wait 10 s for that lock, and then report it.
	run holds_for 13 omits 'limits cannot be written' status_text
	kill -CONT $! || true
	wait $! || true # it may have given up on the audit log
	assert_success
}

@test "a first job is accepted after a batch of apply that outlasts the timeout" {
	policy 10 | use_policy
	slow_insert "NEW.acct = 'one'" 12
	freeze_agent_between_writes
	policy 10 'AccountName=one Parent=root' | write_policy
	steward apply >/dev/null &
	eventually 30 is_inserting
	site thaw stewardd
	submit ada --hold
	wait $!
}

@test "and after such a batch of the agent's, however small, and no request is dropped meanwhile" {
	policy 7 | use_policy
	slow_insert "NEW.acct = 'two'" 18
	policy 7 'AccountName=two Parent=root' | write_policy
	eventually 60 is_inserting
	# One attempt, so no retry would bring the request again.
	as cy sbatch --test-only --wrap true || true
	submit bob --hold
	eventually 30 ctld_has cy lab1
}

@test "all first jobs that wait are enrolled before the agent's next batch" {
	policy 100 | use_policy
	slow_insert "NEW.acct LIKE 'level%'" 6
	policy 100 'AccountName=level1 Parent=root' 'AccountName=level2 Parent=level1' \
		'AccountName=level3 Parent=level2' | write_policy
	eventually 60 is_inserting
	site freeze mariadb
	first_jobs student{1..41} 3>&- &
	eventually 40 prints 41 waiting_jobs
	site thaw mariadb
	wait $!
	eventually 60 policy_is_applied
	prints level3 sql 'SELECT acct FROM c1_assoc_table ORDER BY id_assoc DESC LIMIT 1'
}
