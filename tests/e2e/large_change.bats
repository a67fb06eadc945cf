#!/usr/bin/env bats
# A change to thousands of rows, which goes over two connections at once.
# sandbox: --one-cluster
# e2e: main seconds=25

load helpers
load limits

ROWS=2100

setup_file() {
	stop_agent
	add_account bio
	add_crowd "$ROWS" bio
	sql 'CREATE TABLE writes (connection BIGINT)'
}

sql() {
	mariadb -N --delimiter=// slurm_acct_db -e "$1"
}

# on_update [STATEMENT]: runs it for each row that changes, and notes the connection.
on_update() {
	sql 'DELETE FROM writes'
	sql "CREATE OR REPLACE TRIGGER watch BEFORE UPDATE ON c1_assoc_table FOR EACH ROW
		BEGIN ${1:-DO 0}; INSERT INTO writes VALUES (CONNECTION_ID()); END"
}

connections() {
	sql 'SELECT COUNT(DISTINCT connection) FROM writes'
}

# audited VALUE: the users who got it, in the order of the audit log.
audited() {
	awk -F '\t' -v "value=$1" '$9 == value { print $4 }' "$STATE_DIR/audit-changes.log"
}

crowd() {
	seq -f 'bio%g' "$ROWS" | LC_ALL=C sort
}

@test "each row is written once, logged once, and in force when apply returns" {
	on_update
	apply_policy 'ClusterName=c1 UserCap=cpu=11'
	prints "$ROWS" rows_with 'GrpTRES=cpu=11('
	at_least 2 connections
	prints "$ROWS" sql 'SELECT COUNT(*) FROM writes'
	prints "$(crowd)" audited 11
	not grep -i deadlock "$DBD_LOG"
}

@test "what the second connection cannot write goes over the first" {
	on_update "IF CONNECTION_ID() <> (SELECT MIN(connection) FROM writes) THEN SIGNAL SQLSTATE '45000'; END IF"
	apply_policy 'ClusterName=c1 UserCap=cpu=12'
	prints "$ROWS" rows_with 'GrpTRES=cpu=12('
	prints 1 connections
	grep -q 'mysql_query failed' "$DBD_LOG"
	# In order, so they were not left to a later round.
	prints "$(crowd)" audited 12
}

@test "a change of QOS keeps to one connection" {
	on_update
	apply_policy 'ClusterName=c1 UserCap=cpu=12' "$(seq -f 'UserName=bio%g DefaultQOS=normal' "$ROWS")"
	at_least "$ROWS" sql 'SELECT COUNT(*) FROM writes'
	prints 1 connections
}
