#!/usr/bin/env bats
# Values set by hand survive edits, kills and the loss of the state folder.
# sandbox: --one-cluster
# e2e: seconds=70

load helpers
load limits

setup_file() {
	site user add -g lab ada bob cy
	add_account lab
	sacctmgr -i add qos high >/dev/null
	sacctmgr -i add user ada,bob,cy account=lab cluster=c1 >/dev/null
	by_hand user ada GrpTRES=cpu=5 MaxJobs=3
	by_hand user bob GrpTRES=mem=1G
}

@test "a value set by hand stays, TRES by TRES, and no limits means the database as it was" {
	local before
	before=$(dump_database)
	apply_policy 'ClusterName=c1 UserCap=cpu=5,node=1 MaxJobsPerUser=9 GrpJobs=50 UserFairshare=7' \
		'AccountName=lab Fairshare=3 QOS+=high DefaultQOS=high MaxSubmitJobsPerUser=20' 'UserName=cy QOS=high'
	prints cpu=5,mem=1024,node=1 ctld_value bob lab GrpTRES
	apply_policy 'ClusterName=c1 UserCap=cpu=8 MaxJobsPerUser=9'
	prints cpu=5 ctld_value ada lab GrpTRES
	prints cpu=8,mem=1024 ctld_value bob lab GrpTRES
	run steward plan
	assert_contains 'Set by hand' 'GrpTRES cpu: 5 (policy: 8)' 'MaxJobs: 3' 'user ada in lab' 'No changes'
	says "GrpTRES cpu 5 -> 8 [$POLICY:1]" steward log --user bob

	apply_policy '# no limits'
	prints "$before" dump_database
	prints '' ctld_value cy lab MaxJobs
}

@test "a value changed by hand stays until it is adopted" {
	apply_policy 'ClusterName=c1 UserCap=cpu=8'
	by_hand user cy GrpTRES=cpu=2
	apply_policy 'ClusterName=c1 UserCap=cpu=12'
	prints cpu=2 ctld_value cy lab GrpTRES
	says 'cpu: 2 -> 12' steward apply --adopt --dry-run
	prints cpu=2 db_value cy lab GrpTRES

	run steward apply --adopt --json
	assert_success
	prints '[true,2]' jq -c '[.applied, .written]' <<<"$output"
	prints cpu=12 ctld_value cy lab GrpTRES
	write_policy 'ClusterName=c1 UserCap=cpu=14'
	eventually 30 prints cpu=14 ctld_value ada lab GrpTRES
}

@test "after the state folder is lost, what differs from the policy is listed and left" {
	apply_policy 'ClusterName=c1 UserCap=cpu=14'
	by_hand user ada GrpTRES=cpu=5
	mv "$STATE_DIR" "$BATS_TEST_TMPDIR/lost"
	told status 'user ada in lab has GrpTRES cpu=5, which differs from'

	write_policy 'ClusterName=c1 UserCap=cpu=16'
	eventually 30 prints cpu=16 ctld_value cy lab GrpTRES
	prints cpu=5 db_value ada lab GrpTRES
	steward apply --adopt
	prints cpu=16 ctld_value ada lab GrpTRES
	wait_for_steward
}

shadowed_caps() {
	steward log | grep -c 'shadowed.*GrpTRES cpu 16 -> 20'
}

@test "Mode=shadow logs a plan once and writes nothing" {
	local writes
	write_policy 'ClusterName=c1 UserCap=cpu=20 Mode=shadow'
	eventually 30 prints 3 shadowed_caps
	by_hand user cy MaxWall=10
	writes=$(db_writes)
	says 'Mode=shadow, so nothing is written' steward apply
	holds_for 2 prints 3 shadowed_caps
	write_policy 'ClusterName=c1 UserCap=cpu=20 Mode=off'
	says 'Mode=off, so nothing is written' steward apply
	prints "$writes" db_writes
}

@test "an edit that removes over 100 limits waits for apply, which refuses an empty or missing file" {
	add_account crowd
	add_crowd 110 crowd
	apply_policy 'ClusterName=c1 UserCap=cpu=20'
	write_policy 'ClusterName=c1 MaxJobsPerUser=50'
	told status 'would remove [0-9]+ limits, so it waits.* then run "steward apply"'
	prints 113 rows_with 'GrpTRES=cpu=20('

	: >"$POLICY"
	run -1 steward apply
	assert_contains 'is empty'
	rm "$POLICY"
	run -1 steward apply
	assert_contains 'is missing'
	prints 113 rows_with 'GrpTRES=cpu=20('

	apply_policy 'ClusterName=c1 MaxJobsPerUser=50'
	holds_for 2 prints 0 rows_with 'GrpTRES=cpu=20('
	wait_for_steward
}

record_size() {
	stat -c %s "$STATE_DIR/owned"
}

@test "an agent that is killed as it starts to write loses nothing" {
	by_hand user ada GrpTRES=cpu=5
	steward apply
	local size agent deadline=$((SECONDS + 60))
	size=$(record_size)
	agent=$(site pid stewardd)
	write_policy 'ClusterName=c1 UserCap=cpu=5 MaxJobsPerUser=50'
	while [[ $(record_size) == "$size" ]]; do
		((SECONDS < deadline))
	done
	kill -KILL "$agent"
	write_policy 'ClusterName=c1 UserCap=cpu=6 MaxJobsPerUser=50'
	eventually 60 prints 112 rows_with 'GrpTRES=cpu=6('
	prints cpu=5 ctld_value ada lab GrpTRES
}

# apply_killed_at CALL N: dies just before its Nth such system call on the record.
apply_killed_at() {
	run -137 strace -f -o /dev/null -P "$STATE_DIR/owned" -e "inject=$1:signal=KILL:when=$2" steward apply
}

@test "apply needs no agent, and a kill at any step loses nothing" {
	stop_agent
	local cap=30
	apply_policy 'ClusterName=c1 UserCap=cpu=6 CapQOS=no'
	# The first two writes are the intent and its settling. A sync follows each.
	for point in 'write 1' 'fsync,fdatasync 1' 'write 2' 'fsync,fdatasync 2'; do
		write_policy 'ClusterName=c1 UserCap=cpu=6 CapQOS=no' "AccountName=lab UserCap=cpu=$((++cap))"
		apply_killed_at "${point% *}" "${point#* }"
		[[ $point == *1 ]] || prints "cpu=$cap" db_value cy lab GrpTRES
		by_hand user bob GrpTRES=cpu=$((cap + 50))
		apply_policy 'ClusterName=c1 UserCap=cpu=6 CapQOS=no' 'AccountName=lab UserCap=cpu=unlimited'
		prints '' ctld_value cy lab GrpTRES
		prints "cpu=$((cap + 50)),mem=1024" ctld_value bob lab GrpTRES
		prints cpu=5 ctld_value ada lab GrpTRES
		by_hand user bob GrpTRES=cpu=-1
	done
}

@test "apply draws progress on a terminal only, and is for admins only" {
	write_policy 'ClusterName=c1 UserCap=cpu=7'
	says 'Applying [' script -qec 'steward apply' /dev/null
	write_policy 'ClusterName=c1 UserCap=cpu=9'
	run -1 as ada steward apply
	run -0 steward apply
	refute_contains 'Applying [' $'\e' 'user crowd110 in crowd'
	write_policy 'ClusterName=c1 UserCap=cpu=10'
	says 'user crowd110 in crowd' steward plan --all
}
