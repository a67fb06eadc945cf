#!/usr/bin/env bats
# First jobs that wait their turn for longer than EnrollTimeout. A trigger makes slurmdbd as slow as on a large site.
# sandbox: --one-cluster
# e2e: seconds=70

load helpers
load enroll

BASE=('ClusterName=c1 EnrollTimeout=10' 'GroupName=DEFAULT Account=%g')

setup_file() {
	sacctmgr -i add account "$(seq -s , -f 'lab%g' 40)" >/dev/null
	for i in {1..40}; do
		echo "user$i:lab$i"
	done | site user load
	site user add -g lab1 ada bob
	use_policy "${BASE[@]}"
}

# slow_insert CONDITION SECONDS: for each new association that meets it.
slow_insert() {
	mariadb slurm_acct_db -e "CREATE OR REPLACE TRIGGER slow BEFORE INSERT ON c1_assoc_table FOR EACH ROW
		DO SLEEP(IF($1, $2, 0))"
}

is_inserting() {
	says 'User sleep' mariadb -e 'SHOW PROCESSLIST'
}

@test "a crowd of first jobs is accepted, however long the batches ahead of the last take" {
	slow_insert "NEW.user != ''" 0.35
	first_jobs user{1..40}
}

@test "a first job is accepted after a batch of apply that outlasts the timeout" {
	slow_insert "NEW.acct = 'one'" 15
	freeze_agent_between_writes
	write_policy "${BASE[@]}" 'AccountName=one Parent=root'
	steward apply >/dev/null &
	eventually 30 is_inserting
	site thaw stewardd
	submit ada --hold
	wait $!
}

@test "and after such a batch of the agent's" {
	slow_insert "NEW.acct = 'new1'" 15
	mapfile -t lines < <(seq -f 'AccountName=new%g Parent=root' 500)
	write_policy "${BASE[@]}" "${lines[@]}"
	eventually 60 is_inserting
	submit bob --hold
}
