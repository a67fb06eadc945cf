#!/usr/bin/env bats
# steward asks slurmctld about a few rows of each batch. They must stand for every commit in it.
# sandbox: --one-cluster
# e2e: seconds=90

load helpers
load limits
load split

# estrange CONDITION: gives rows ids that slurmctld does not know, so that their changes never arrive.
estrange() {
	mariadb slurm_acct_db -e "UPDATE c1_assoc_table SET id_assoc = id_assoc + 100000 WHERE $1"
}

teardown() {
	cancel_all_jobs
}

@test "a row whose cap is divided does not vouch for the others" {
	sacctmgr -i add account a,b "cluster=$CLUSTER" >/dev/null
	give_accounts alice a,b
	give_accounts zoe a
	divide_caps cpu=32
	quietly alice 3600 -A a -c 8
	quietly alice 3600 -A b -c 8
	eventually 60 prints 16 running_cpus alice
	not is_whole alice cpu=32
	estrange "user = 'zoe'"

	write_policy 'ClusterName=c1 UserCap=cpu=40 CapScope=user'
	run steward apply
	assert_status 1
	assert_contains zoe 'slurmctld has not taken it'
}

@test "one call over a pair of connections does not vouch for another" {
	stop_agent
	# A site with a record of divided caps keeps to one connection.
	rm -r "$STATE_DIR" "$STATE_DIR.marker"
	add_account bio
	add_crowd 2100 bio
	# A batch of one call comes first, so these are the second call of the next.
	estrange "user IN ($(seq -f "'bio%g'" 2100 | LC_ALL=C sort | sed -n 401,600p | paste -sd ,))"

	write_policy 'ClusterName=c1' 'AccountName=bio UserCap=cpu=9'
	run steward apply
	assert_status 1
	assert_contains 'slurmctld has not taken it'
}
