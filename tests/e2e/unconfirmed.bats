#!/usr/bin/env bats
# steward asks slurmctld about a few rows of each batch. They must stand for every commit in it.
# sandbox: --one-cluster
# e2e: seconds=40

load helpers
load limits

# estrange CONDITION: gives rows ids that slurmctld does not know, so that their changes never arrive.
estrange() {
	mariadb slurm_acct_db -e "UPDATE c1_assoc_table SET id_assoc = id_assoc + 100000 WHERE $1"
}

@test "one call over a pair of connections does not vouch for another" {
	stop_agent
	add_account bio
	add_crowd 2100 bio
	# A batch of one call comes first, so these are the second call of the next.
	estrange "user IN ($(seq -f "'bio%g'" 2100 | LC_ALL=C sort | sed -n 401,600p | paste -sd ,))"

	write_policy 'ClusterName=c1' 'AccountName=bio UserCap=cpu=9'
	run steward apply
	assert_status 1
	assert_contains 'slurmctld has not taken it'
}
