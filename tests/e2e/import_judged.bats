#!/usr/bin/env bats
# On seeded random databases, importing and adopting changes no value. E2E_IMPORT_SEEDS gives others.
# sandbox: --one-cluster --conf AccountingStorageTRES=gres/gpu
# e2e: main seconds=60 timeout=3000 test-timeout=3000

load helpers

# pick WORD...: sets $picked.
pick() {
	local words=("$@")
	picked=${words[RANDOM % $#]}
}

# settings KIND: a random few, as a dump has them.
settings() {
	local choices text=''
	for choices in 'MaxJobs=0 MaxJobs=3 MaxJobs=50 MaxJobs=2147483647' 'MaxSubmitJobs=5 MaxSubmitJobs=100' \
		'GrpTRES=cpu=8 GrpTRES=cpu=8 GrpTRES=cpu=32,gres/gpu=2 GrpTRES=mem=4096' 'GrpJobs=9 GrpSubmitJobs=20' \
		'Fairshare=2 Fairshare=100 Fairshare=parent' 'MaxWallDurationPerJob=60 MaxTRESPerJob=cpu=4' \
		'QOS=normal,fast QOS=+slow QOS=normal,slow:DefaultQOS=slow QOS=+fast:DefaultQOS=fast'; do
		# shellcheck disable=SC2086 # a list of words
		pick $choices
		((RANDOM % 3)) || text+=" ${picked//:/ }"
	done
	picked=$text
}

# shellcheck disable=SC2086 # lists of settings
build_site() {
	local accounts=(root) account user
	RANDOM=$1
	for account in "s$1"{a,b,c,d}; do
		pick "${accounts[@]}"
		sacctmgr -i add account "$account" cluster=c1 "parent=$picked" >/dev/null
		accounts+=("$account")
		settings
		# Slurm refuses some mixes of lists and defaults.
		[[ ! $picked ]] || sacctmgr -i modify account "$account" where cluster=c1 set $picked &>/dev/null || true
	done
	pick MaxJobs=-1 MaxJobs=-1 MaxJobs=500
	sacctmgr -i modify account root where cluster=c1 set "$picked" &>/dev/null || true
	for user in "u$1"{a,b,c,d,e}; do
		for account in "${accounts[@]:1}"; do
			((RANDOM % 2)) || continue
			pick '' '' partition=amd
			eventually 10 sacctmgr -i add user "$user" "account=$account" cluster=c1 $picked
			settings
			[[ ! $picked ]] ||
				sacctmgr -i modify user "$user" where "account=$account" cluster=c1 set $picked &>/dev/null || true
		done
	done
}

# Partition QOS above and below the job QOS, pauses, and a QOS that nobody holds.
build_qos() {
	local qos field partition
	for qos in fast slow part unheld; do
		for field in MaxTRESPerUser=cpu MaxJobsPerUser GrpTRES=cpu MaxWall; do
			pick -1 -1 -1 -1 0 2 8 64
			sacctmgr -i modify qos "$qos" set "$field=$picked" &>/dev/null || true
		done
	done
	for partition in 'regular Default=YES' amd; do
		pick '' QOS=part QOS=part QOS=slow
		site conf set "PartitionName=$partition Nodes=n1 $picked"
	done
	reconfigure
}

values() {
	local columns=acct,user,\`partition\`,parent_acct,is_def,shares,max_jobs,max_submit_jobs,grp_jobs,grp_submit_jobs
	mariadb -N slurm_acct_db -e "SELECT $columns,grp_tres,def_qos_id,qos,delta_qos,max_wall_pj,max_tres_pj
		FROM c1_assoc_table WHERE NOT deleted ORDER BY id_assoc;
		SELECT name,max_tres_pu,max_jobs_per_user,grp_tres,max_wall_duration_per_job,flags FROM qos_table
		WHERE NOT deleted AND name NOT LIKE 'steward-c1-%'"
}

imports_and_adopts_unchanged() {
	local before
	before=$(values)
	steward import | write_policy
	steward apply --adopt >"$BATS_TEST_TMPDIR/applied" 2>&1 || fail "$(cat "$POLICY" "$BATS_TEST_TMPDIR/applied")"
	diff <(echo "$before") <(values) || fail "$(cat "$POLICY" "$BATS_TEST_TMPDIR/applied")"
}

forget_steward() {
	site stop slurmctld
	rm -rf "$POLICY" "$STATE_DIR" "$STATE_SAVE/steward.marker"
	site start slurmctld
}

@test "a count that differs between a user's associations stays" {
	sacctmgr -i add qos fast,slow,part,unheld
	add_account lab MaxJobs=50
	add_account art
	add_assoc al lab MaxJobs=3
	add_assoc al art
	imports_and_adopts_unchanged
	prints 3 db_value al lab MaxJobs
}

@test "a partition's QOS that allows more than a job QOS stays, and the site is healthy" {
	sacctmgr -i modify qos part set MaxTRESPerUser=cpu=64
	sacctmgr -i modify qos normal set MaxTRESPerUser=cpu=4
	site conf set 'PartitionName=amd Nodes=n1 QOS=part'
	reconfigure
	imports_and_adopts_unchanged
	says 'Left out: a pool for the partitions of QOS part' cat "$POLICY"
	wait_for_steward
}

@test "every value of a random database stays, also at a second import" {
	for seed in ${E2E_IMPORT_SEEDS:-1 2 3}; do
		forget_steward
		build_site "$seed"
		build_qos
		imports_and_adopts_unchanged
		imports_and_adopts_unchanged
	done
	at_least 20 eval 'values | wc -l'
}
