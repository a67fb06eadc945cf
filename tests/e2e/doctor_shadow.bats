#!/usr/bin/env bats
# A site on which no check of doctor may say "ok", though in shadow mode nothing has been written.
# sandbox: --one-cluster --conf AccountingStorageEnforce=associations,limits,wckeys --conf TrackWCKey=yes
# sandbox: --conf dbd:TrackWCKey=yes --conf 'PartitionName=amd Nodes=n1 AllowAccounts=bio'
# e2e: seconds=30

load helpers
load enroll

statuses() {
	steward doctor --json | jq -r '.checks[] | "\(.check)=\(.status)"'
}

@test "where Slurm requires a wckey, the refusal of a first job says what is needed" {
	add_account bio
	add_account guests
	use_policy 'FallbackAccount=guests'
	site user add wally
	run submit wally --hold
	assert_failure
	assert_contains 'c1 takes only jobs with a wckey' 'sacctmgr add user wally wckey=KEY cluster=c1'
	told doctor 'takes only jobs with a wckey.* "sacctmgr add user USER wckey=KEY"'
	sacctmgr -i add user wally wckey=ours cluster=c1
	eventually 30 prints '' eval 'submit wally --hold 2>&1 >/dev/null'
}

@test "every check finds its fault, in shadow mode and in enforce mode" {
	site user add ada
	add_assoc ada bio Fairshare=2
	add_assoc ada guests
	add_assoc ghost bio
	sacctmgr -i add qos wide GrpTRES=cpu=100
	sacctmgr -i add user ada wckey=ours cluster=c1
	eventually 30 submit ada -A bio -c 4 --begin=now+1hour
	sacctmgr -i modify user ada set MaxTRESPerJob=cpu=2
	scontrol update partitionname=regular allowaccounts=bio
	site conf set JobSubmitPlugins=steward,lua
	echo 'required /nowhere/spank_steward.so' >"$PLUGSTACK"
	for mode in shadow enforce; do
		use_policy "Mode=$mode FallbackAccount=guests" 'ClusterName=c1 UserCap=cpu=8,gres/gpu=1 UserFairshare=9 CapQOS=yes' \
			'AccountName=bio QOS+=wide' 'UserName=aad UserCap=cpu=1' 'UserName=ghost Blocked=unpaid' \
			"InvestmentName=old Account=bio Amount=5000 Until=$(date -d '+20 days' +%F)"
		site freeze stewardd
		mariadb slurm_acct_db -e "UPDATE c1_assoc_table SET grp_jobs = $RANDOM WHERE user = 'ghost'"
		run statuses
		site thaw stewardd
		# The policy can be read, and slurmdbd answers: doctor.bats has their faults, and client_ids.bats the name
		# service's. slurmctld is of the build's release. The checks of pauses and exceptions need QOS that shadow mode lacks.
		prints 'database=ok' eval 'grep "=ok$\|=skipped$" <<<"$output" | grep -v "^policy=\|^running-release=\|^name-service=\|^pauses=\|^exception-entries=" || true'
		[[ $mode == enforce ]] || assert_contains policy=warning
	done
}

@test "without wckeys, a first job works" {
	use_policy 'FallbackAccount=guests'
	: >"$PLUGSTACK"
	site conf set JobSubmitPlugins=steward
	told doctor 'or take (wckeys) out of (AccountingStorageEnforce)'
	sed -i "/^${BASH_REMATCH[2]}=/s/,${BASH_REMATCH[1]}//" "$SLURM_CONF"
	site restart slurmctld
	assert_cured
	site user add una
	eventually 30 submit una --hold
}
