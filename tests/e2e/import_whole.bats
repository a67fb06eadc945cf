#!/usr/bin/env bats
# A site that was built by hand is imported, and built again from that policy alone.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf PreemptType=preempt/qos --conf PreemptMode=CANCEL --conf 'PartitionName=free Nodes=n1'
# e2e: seconds=45

load helpers
load totals
load pools

describe_site() {
	sacctmgr dump c1 "file=$BATS_TEST_TMPDIR/dump" >/dev/null
	grep -v '^#' "$BATS_TEST_TMPDIR/dump" | sort
	sacctmgr -nP show qos | sort
	sacctmgr -nP show qos format=Name,Description | sort
}

empty_the_site() {
	sacctmgr -i delete user alice,bob
	sacctmgr -i delete account physics,chem
	sacctmgr -i delete account science
	sacctmgr -i modify account root set qos=normal defaultqos=-1 maxwall=-1 grpjobs=-1 >/dev/null
	sacctmgr -i delete qos long,low
	mariadb slurm_acct_db -e "DELETE FROM c1_assoc_table WHERE deleted; DELETE FROM acct_table WHERE deleted; DELETE FROM user_table WHERE deleted"
	site stop slurmctld
	site restart slurmdbd
	rm -r "$STATE_DIR"
	site start slurmctld
}

@test "an import plans nothing, and applied to an empty site gives the same dump and the same QOS" {
	local before
	add_qos low UsageFactor=0.5 'Description=cheap and unsure' PreemptMode=cancel
	add_qos long MaxWall=7-0 MaxTRESPerUser=cpu=64,mem=100G Priority=5 Flags=DenyOnLimit Preempt=low
	sacctmgr -i modify account root set qos=normal,low defaultqos=normal maxwall=2-0 grpjobs=900 >/dev/null
	add_account science GrpTRES=cpu=100,mem=1T GrpTRESMins=cpu=500000 'Description=natural sciences' Organization=campus Fairshare=10
	add_account physics parent=science GrpTRESRunMins=cpu=9000 GrpSubmitJobs=70 MaxTRESPerJob=node=2 Priority=3 qos+=long
	add_account chem parent=science MaxTRESMinsPerJob=cpu=600 MaxJobsAccrue=4 GrpWall=100-0 MaxTRESPerNode=cpu=8
	site user add alice bob
	add_assoc alice physics GrpTRES=cpu=16 GrpTRESRunMins=cpu=700 MaxWall=3-0
	add_assoc bob chem MaxJobs=5 Priority=9
	eventually 10 sacctmgr -i add coordinator account=science names=alice
	before=$(describe_site)
	steward import >"$BATS_TEST_TMPDIR/imported"
	omits 'Left out' cat "$BATS_TEST_TMPDIR/imported"
	says 'No changes' steward plan -f "$BATS_TEST_TMPDIR/imported"
	says 'No changes' steward plan --adopt -f "$BATS_TEST_TMPDIR/imported"

	empty_the_site
	write_policy <"$BATS_TEST_TMPDIR/imported"
	steward apply
	steward enroll --account physics alice
	steward enroll --account chem bob
	diff <(echo "$before") <(describe_site)
}

@test "a partition QOS becomes a pool, plan says what a swap loses, and running jobs count after it" {
	write_policy 'GroupName=DEFAULT Account=%g Parent=root'
	steward apply
	site user add -g lab cy
	add_qos part MaxTRESPerUser=cpu=8 MaxTRESPerAccount=cpu=20 MaxJobsPerAccount=9 Flags=DenyOnLimit
	site conf set 'PartitionName=regular Nodes=n1 Default=YES QOS=part' 'PartitionName=amd Nodes=n1 QOS=part'
	site restart cluster
	wait_for_steward
	many cy 3 -c 4
	holds_at 8 cy regular
	steward import | write_policy
	says 'PoolName=part Cluster=c1 Partition=regular,amd MaxJobsPerAccount=9 UserCap=cpu=8 AccountCap=cpu=20' cat "$POLICY"
	says 'with QOS steward-c1-part in place of part, partition amd loses Flags=DenyOnLimit.' steward plan
	name_partition_qos
	says QoS=steward-c1-part scontrol show partition amd
	many cy 2 -c 4 -p amd
	holds_at 8 cy regular,amd
	prints 8 explained cy '.pools[0].limits[] | select(.name == "cpu").in_use'
	steward import >"$BATS_TEST_TMPDIR/again"
	says 'No changes' steward plan -f "$BATS_TEST_TMPDIR/again"
}

@test "an import of a site with blocks and lapses closes nobody else, opens nobody, and takes no 0 for a limit" {
	cancel_all_jobs
	site user add -g art di
	site user add -g law ed
	write_policy 'GroupName=lab Account=lab' 'GroupName=art Account=art Parent=root' 'GroupName=law Account=law Parent=root'
	steward apply
	steward enroll di ed
	write_policy 'GroupName=lab Account=lab' 'GroupName=art Account=art Parent=root' 'AccountName=art Blocked=unpaid MaxWall=5' 'Contact=desk'
	steward apply
	prints 0 db_value ed law MaxSubmitJobs
	steward import >"$BATS_TEST_TMPDIR/closed"
	says 'AccountName=art Blocked=unpaid' cat "$BATS_TEST_TMPDIR/closed"
	says Contact=desk cat "$BATS_TEST_TMPDIR/closed"
	omits Jobs=0 cat "$BATS_TEST_TMPDIR/closed"
	says 'No changes' steward plan -f "$BATS_TEST_TMPDIR/closed"
}
