#!/usr/bin/env bats
# A change to thousands of associations.
# sandbox: --one-cluster
# e2e: main seconds=35

load helpers
load limits
load crowd

setup_file() {
	stop_agent
	set_up_crowd
}

@test "each association is written once, logged once, and in force when apply returns" {
	on_update
	apply_policy 'ClusterName=c1 UserCap=cpu=11'
	prints "$ROWS" rows_with 'GrpTRES=cpu=11('
	prints "$ROWS" sql 'SELECT COUNT(*) FROM writes'
	prints "$(crowd)" audited 11
	omits eadlock cat "$DBD_LOG"
}

@test "a refusal costs only the associations of its call" {
	on_update "IF NEW.user = '$(crowd | sed -n 601p)' THEN SIGNAL SQLSTATE '45000'; END IF"
	write_policy 'ClusterName=c1 UserCap=cpu=13'
	run steward apply
	assert_status 1
	assert_contains slurmdbd
	# In order, so they were not left to a later round.
	prints "$(crowd | sed 501,1000d)" audited 13
}
