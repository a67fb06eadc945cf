#!/usr/bin/env bats
# sandbox: --one-cluster --no-plugin --conf AccountingStorageTRES=gres/gpu
# e2e: main seconds=20

load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# imports_without_changes: leaves the policy in draft.conf.
imports_without_changes() {
	steward import >draft.conf || return
	prints '[]' eval 'steward plan --json -f draft.conf | jq -c .changes' || fail "$(cat draft.conf)"
}

@test "a new cluster gives a policy that changes nothing" {
	imports_without_changes
}

@test "a site that was set up by hand gives a short policy" {
	sacctmgr -i add qos fast
	sacctmgr -i modify account root where cluster=c1 set grpjobs=500
	add_account sci fairshare=30 maxjobs=100
	add_account bio parent=sci qos+=fast defaultqos=fast
	add_account art
	sacctmgr -i add user a1,a2,a3 account=art,sci cluster=c1 grptres=cpu=32 fairshare=100
	sacctmgr -i add user b1,b2 account=bio cluster=c1 grptres=cpu=48,gres/gpu=2 fairshare=100
	add_assoc star art grptres=cpu=128,mem=64G fairshare=100 maxsubmitjobs=5
	sacctmgr -i modify user a1 where account=art set maxjobs=3
	imports_without_changes
	diff - <(tail -n +2 draft.conf | grep -v '^# CapScope=association keeps') <<-EOF
		ClusterName=c1 GrpJobs=500 UserFairshare=100 CapScope=association UserCap=cpu=32
		QOSName=fast
		AccountName=art Cluster=c1 Parent=root
		AccountName=sci Cluster=c1 Parent=root Fairshare=30 MaxJobsPerUser=100
		AccountName=bio Cluster=c1 Parent=sci QOS+=fast DefaultQOS=fast UserCap=cpu=48,gres/gpu=2
		UserName=a1 Cluster=c1 Adopt=no
		UserName=star Cluster=c1 MaxSubmitJobsPerUser=5 UserCap=cpu=128,mem=64G
		# Left out: user a1 in art: MaxJobs is 3, which stays as set by hand.
	EOF
	prints '7 1' eval "steward import --json | jq -j '(.lines | length), \" \", (.left_out | length)'"
	says Example steward import --help
}

@test "a site that steward keeps gives a policy that keeps it so" {
	sacctmgr -i modify user a1 where account=art set maxjobs=-1
	write_policy 'ClusterName=c1 UserCap=cpu=25% MaxJobsPerUser=50 CapQOS=yes' \
		'AccountName=new Parent=sci UserCap=cpu=8' 'UserName=b1 MaxJobsPerUser=unlimited' \
		'PartitionName=amd GrpJobs=2/core' 'InvestmentName=i Account=art Amount=9000'
	steward apply --adopt
	imports_without_changes
	says 'PartitionName=amd GrpJobs=2/core' cat draft.conf
}

@test "with one cluster in the database, no line names it" {
	sacctmgr -i delete cluster c2
	imports_without_changes
	omits Cluster= cat draft.conf
}
