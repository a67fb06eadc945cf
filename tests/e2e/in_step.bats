#!/usr/bin/env bats
# Where slurmctld differs from slurmdbd or the name service, that is repaired or stays a problem.
# sandbox: --one-cluster
# e2e: main seconds=90

load helpers
load limits
load enroll

sql() {
	mariadb slurm_acct_db -e "$1"
}

doctor_says() {
	steward doctor --json | jq -r --arg check "$1" '.checks[] | select(.check == $check) | [.status] + .findings | join(" ")'
}

setup_file() {
	site user add ada uma
	sacctmgr -i add account alpha,zeta cluster=c1 >/dev/null
	add_assoc ada alpha
	add_assoc uma alpha
	add_assoc uma zeta
	sacctmgr -i modify user uma where cluster=c1 set defaultaccount=zeta >/dev/null
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	name_partition_qos
}

# slurmdbd sends the change to a port where nobody listens.
write_unheard() {
	sql 'UPDATE cluster_table SET control_port = 1 WHERE name = "c1"'
	"$@"
	sql 'UPDATE cluster_table SET control_port = 6817 WHERE name = "c1"'
}

@test "a default account that slurmctld has lost is named in the job, and repaired" {
	uid=$(id -u uma)
	site user remove uma
	site restart slurmctld
	wait_for_steward
	site user add -u "$uid" uma
	reconfigure
	eventually 30 eval 'scontrol show assoc_mgr flags=assoc users=uma | grep -q "uma($uid)"'
	wait_for_steward
	eventually 10 submit uma --test-only
	prints zeta job_field "$(submit uma --hold)" Account
	eventually 30 says DefAccount=zeta scontrol show assoc_mgr flags=users users=uma
	eventually 30 prints ok doctor_says in-force
}

@test "in shadow mode it is only reported" {
	slurm_before 23.11 || skip 'slurmctld reads all anew when it is reconfigured'
	use_policy 'ClusterName=c1 UserCap=cpu=8 Mode=shadow'
	id=$(submit uma --hold)
	uid=$(id -u uma)
	site user remove uma
	site restart slurmctld
	site user add -u "$uid" uma
	reconfigure
	eventually 30 says 'it lacks zeta as the default account of uma' steward status
	says 'problem slurmctld differs from slurmdbd' doctor_says in-force
	says 'slurmctld has lost the default account, zeta' steward explain --job "$id"
	use_policy 'ClusterName=c1 UserCap=cpu=8'
	wait_for_steward
}

@test "a cap that changes while slurmctld is stopped arrives, under CommitDelay too" {
	site conf dbd CommitDelay=5
	site restart slurmdbd
	site restart slurmctld
	wait_for_steward
	site stop slurmctld
	write_policy 'ClusterName=c1 UserCap=cpu=4'
	site start slurmctld
	eventually 90 prints cpu=4 ctld_value ada alpha GrpTRES
	wait_for_steward 60
	says 'cluster c1, ' steward explain ada
	omits 'set by hand' steward explain ada
	site conf dbd CommitDelay=0
	site restart slurmdbd
	site restart slurmctld
	wait_for_steward
}

@test "values that slurmctld missed are named by plan and doctor, and repaired by apply" {
	apply_policy 'ClusterName=c1 UserCap=cpu=8'
	freeze_agent_between_writes
	sql "UPDATE c1_assoc_table SET grp_jobs = 7, shares = 9, max_jobs = 3 WHERE user = 'ada'"
	sql "UPDATE c1_assoc_table SET is_def = (acct = 'alpha') WHERE user = 'uma'"
	says 'problem slurmctld differs from slurmdbd in 4 values' doctor_says in-force
	says 'slurmctld differs from slurmdbd in 4 values' steward plan
	site thaw stewardd
	steward apply
	prints 7 ctld_value ada alpha GrpJobs
	prints 3 ctld_value ada alpha MaxJobs
	prints alpha job_field "$(submit uma --hold)" Account
	prints ok doctor_says in-force
}

@test "a new cap that slurmctld did not hear of reaches it, on associations and on the cluster's QOS" {
	site stop slurmdbd
	sql "UPDATE c1_assoc_table SET grp_tres = '1=6' WHERE grp_tres LIKE '%1=8%'"
	sql "UPDATE qos_table SET max_tres_pu = '1=6' WHERE name = 'steward-c1'"
	write_policy 'ClusterName=c1 UserCap=cpu=6'
	site start slurmdbd
	eventually 90 prints cpu=6 ctld_value ada alpha GrpTRES
	eventually 30 says 'MaxTRESPU=cpu=6' scontrol show assoc_mgr flags=qos qos=steward-c1
	wait_for_steward
	use_policy 'ClusterName=c1 UserCap=cpu=8'
	steward apply --adopt
}

@test "a change by hand that slurmctld did not hear of is repaired unasked" {
	slurm_before 24.11 || skip 'slurmdbd sends changes over an open connection, whatever the port'
	write_unheard by_hand user ada GrpTRES=cpu=2
	eventually 60 prints cpu=2 ctld_value ada alpha GrpTRES
}

@test "a QOS list that slurmctld missed, and that steward did not write, is sent only by apply" {
	sacctmgr -i add qos other
	sql "UPDATE c1_assoc_table SET qos = (SELECT CONCAT(',', id, ',') FROM qos_table WHERE name = 'other')
		WHERE acct = 'alpha' AND user = ''; UPDATE c1_assoc_table SET grp_jobs = 6 WHERE user = 'ada'"
	sacctmgr -i modify account zeta set Fairshare=2 # after which the agent compares the daemons
	eventually 60 prints 6 ctld_value ada alpha GrpJobs
	wait_for_steward
	submit ada --test-only -q normal
	says 'QOS of account alpha is normal, not other' doctor_says in-force
	steward apply
	fails_saying 'Invalid qos' submit ada --test-only -q normal
	sacctmgr -i modify account alpha set QOS=normal
}

lock_waits() {
	mariadb -N -e "SELECT VARIABLE_VALUE FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'INNODB_ROW_LOCK_CURRENT_WAITS'"
}

@test "a repair does not undo what an admin confirms while it waits for the row" {
	local admin said=$BATS_TEST_TMPDIR/said
	freeze_agent_between_writes
	sql "UPDATE c1_assoc_table SET grp_jobs = 11 WHERE user = 'ada'"
	# sacctmgr must get an answer: at the end of its input it keeps asking, with the row locked.
	if eventually 25 at_least 1 lock_waits >/dev/null; then echo y; else echo n; fi |
		stdbuf -o0 sacctmgr modify user ada where cluster=c1 set GrpJobs=12 >"$said" 3>&- &
	admin=$!
	eventually 10 says 'Would you like to commit' cat "$said"
	site thaw stewardd
	steward apply
	wait "$admin"
	wait_for_steward
	prints 12 db_value ada alpha GrpJobs
	eventually 30 prints 12 ctld_value ada alpha GrpJobs
}

@test "what cannot be repaired stays a problem until it is gone, and first jobs do not wait for it" {
	use_policy 'ClusterName=c1 UserCap=cpu=8 FallbackAccount=alpha'
	sql "UPDATE c1_assoc_table SET id_assoc = id_assoc + 1000 WHERE user = 'uma' AND acct = 'zeta'"
	write_policy 'ClusterName=c1 UserCap=cpu=9 FallbackAccount=alpha' 'UserName=uma UserCap=cpu=5'
	eventually 30 prints cpu=5 db_value uma zeta GrpTRES
	site user add new
	timeout 10 as new sbatch --hold --wrap true
	eventually 90 says 'GrpTRES cpu of user uma in zeta is 8, not 5' steward status
	writes=$(db_writes)
	holds_for 8 fails_saying UNHEALTHY steward status
	prints "$writes" db_writes
	site restart slurmctld
	wait_for_steward 60
}

@test "a departed user's uid that goes to a newcomer is reported with its cure" {
	cancel_all_jobs
	uid=$(id -u ada)
	site user remove ada
	site user add -u "$uid" heir
	says "problem uid $uid is heir now, but slurmctld takes it for ada" doctor_says uids
	told status 'Run: sacctmgr delete user ada'
	eventually 30 sacctmgr -i delete user ada
	wait_for_steward 60
}

@test "a login that comes after its association gets its uid unasked" {
	add_assoc late zeta
	site restart slurmctld
	site user add late
	eventually 90 submit late --hold
	prints zeta eval 'squeue --noheader --user=late --format=%a | sort -u'
}
