#!/usr/bin/env bats
# A change to thousands of rows, which goes over two connections at once.
# sandbox: --one-cluster
# e2e: main seconds=35

load helpers
load limits
load crowd

setup_file() {
	stop_agent
	set_up_crowd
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

@test "a refusal on each connection costs only the rows of those two calls" {
	# The third batch begins at row 601. Its first two calls are refused, and its last two must not be.
	on_update "IF NEW.user IN ('$(crowd | sed -n 601p)', '$(crowd | sed -n 801p)') THEN SIGNAL SQLSTATE '45000'; END IF"
	write_policy 'ClusterName=c1 UserCap=cpu=13'
	run steward apply
	assert_status 1
	assert_contains slurmdbd
	# In order, so they were not left to a later round.
	prints "$(crowd | sed 601,1000d)" audited 13

	on_update
	apply_policy 'ClusterName=c1 UserCap=cpu=12'
}

@test "a change of QOS keeps to one connection" {
	on_update
	apply_policy 'ClusterName=c1 UserCap=cpu=12' "$(seq -f 'UserName=bio%g DefaultQOS=normal' "$ROWS")"
	at_least "$ROWS" sql 'SELECT COUNT(*) FROM writes'
	prints 1 connections
}
