#!/usr/bin/env bats
# As in cures.bats, for budgets, for uids, and for what else a site may lack.
# sandbox: --one-cluster --conf PriorityType=priority/basic
# e2e: seconds=70

load helpers

setup_file() {
	site user add -g lab ada bob cy
	add_account lab
	add_account art
	add_assoc ada lab
	add_assoc bob art
	add_assoc cy art
}

@test "no policy, and a first one that is broken" {
	warned doctor 'only chooses accounts. "(steward import)" prints one to start from'
	${BASH_REMATCH[1]} >"$BATS_TEST_TMPDIR/imported"
	write_policy 'ClusterName=c1 UserCap=cpu=lots'
	told status 'does nothing until the policy is mended'
	write_policy <"$BATS_TEST_TMPDIR/imported"
	assert_cured
}

@test "budgets that slurm.conf cannot enforce" {
	write_policy 'AccountName=lab Budget=gres/gpu=10h/month' 'AccountName=art Budget=cpu=10h/month WhenSpent=demote'
	told status 'does not track gres/gpu. Add (AccountingStorageTRES=gres/gpu) in slurm.conf, and restart slurmctld'
	site conf set "${BASH_REMATCH[1]}"
	told status 'counts no usage. Add (PriorityType=[a-z/]+) in slurm.conf, and restart slurmctld'
	site conf set "${BASH_REMATCH[1]}"
	site restart slurmctld
	told status 'would end running jobs. Add (safe) to (AccountingStorageEnforce) in slurm.conf, and restart slurmctld'
	sed -i "s/^${BASH_REMATCH[2]}=.*/&,${BASH_REMATCH[1]}/" "$SLURM_CONF"
	told status 'would change no job.s priority. Add (PriorityWeightAssoc=[0-9]+), .* and restart slurmctld'
	site conf set "${BASH_REMATCH[1]}"
	site restart slurmctld
	told status 'lowers a Priority to 0, and there is none. Add the line: (.*)'
	add_line "${BASH_REMATCH[1]}"
	assert_cured
}

@test "budgets beside other limits on minutes, and a free QOS" {
	sacctmgr -i modify account art set GrpTRESMins=cpu=500
	sacctmgr -i add qos free UsageFactor=0
	write_policy 'AccountName='{lab,art}' Budget=cpu=10h/month' 'AccountName=lab GrpTRESMins=cpu=100'
	told status 'which a line gives (GrpTRESMins) in cpu. Remove one of the two'
	edit_policy "/${BASH_REMATCH[1]}/d"
	told status 'where someone else has set .* or run: (steward apply --adopt)'
	${BASH_REMATCH[1]}
	warned plan 'QOS (free) is free, .* Give it the flag ([A-Za-z]+)'
	sacctmgr -i modify qos "${BASH_REMATCH[1]}" set "Flags+=${BASH_REMATCH[2]}"
	assert_cured
}

# The cure for a slurmctld that must read slurmdbd anew goes by the release.
reload_as_told() {
	if [[ $1 == 'Restart slurmctld' ]]; then site restart slurmctld; else reconfigure; fi
}

@test "a uid that slurmctld lacks, on a site without the plugin" {
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	add_assoc tardy lab
	site conf unset JobSubmitPlugins
	site restart slurmctld
	site user add tardy
	told doctor 'that tardy is uid [0-9]+, and refuses their jobs. (Restart slurmctld|Run: scontrol reconfigure)'
	reload_as_told "${BASH_REMATCH[1]}"
	eventually 30 submit tardy --hold
	site conf set JobSubmitPlugins=steward
	site restart slurmctld
	assert_cured
}

@test "uids that slurmctld lacks or has wrong, and a login that was renamed" {
	local uid
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	add_assoc late lab
	site restart slurmctld
	wait_for_steward
	freeze_agent_between_writes # or it would repair this itself
	site user add late
	told doctor 'does not know that late is uid [0-9]+, and refuses their jobs. Run: scontrol reconfigure'
	reconfigure
	eventually 30 omits 'does not know' steward doctor
	site thaw stewardd || true # from 23.11 it has been replaced

	site user remove bob
	site user add -u 7001 bob
	told doctor 'but they are uid 7001 now. (Restart slurmctld|Run: scontrol reconfigure)'
	reload_as_told "${BASH_REMATCH[1]}"
	eventually 30 submit bob --hold

	uid=$(id -u cy)
	site user remove cy
	site user add -u "$uid" cyd
	told doctor 'If that is one person, rename them instead: (sacctmgr modify user cy set NewName=cyd)'
	${BASH_REMATCH[1]} -i
	assert_cured
	prints art job_field "$(submit cyd --hold)" Account
}

@test "associations that have lapsed, or that no group accounts for" {
	site user add -g lab gone stray old
	site user add -g other stray
	write_policy 'GroupName=lab Account=lab' LapseAfter=1s
	steward enroll gone
	add_assoc stray lab
	add_assoc old lab
	add_assoc ghost art
	site user remove gone
	warned doctor 'To delete what has lapsed, run: (steward remove --lapsed)'
	${BASH_REMATCH[1]}
	warned doctor '\((ghost) in art\): the login is gone. If they have left, run: (steward remove) USER'
	${BASH_REMATCH[2]} "${BASH_REMATCH[1]}"
	warned doctor 'earlier release .*(stray) in (lab).* If it is not meant, run: (steward remove --account) ACCOUNT USER'
	${BASH_REMATCH[3]} "${BASH_REMATCH[2]}" "${BASH_REMATCH[1]}"
	${BASH_REMATCH[3]} "${BASH_REMATCH[2]}" late
	warned doctor 'To have it follow the group, run: (steward apply --adopt)'
	${BASH_REMATCH[1]}
	assert_cured
}

@test "a job that can never start" {
	submit ada -c 12 --begin=now+1hour
	add_line 'ClusterName=c1 UserCap=cpu=8'
	warned doctor 'job ([0-9]+) of ada can never start.* or have the job cancelled'
	scancel "${BASH_REMATCH[1]}"
	assert_cured
}

@test "a cluster that was deleted from the database" {
	cancel_all_jobs
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'AccountName=lab Parent=root' 'GroupName=lab Account=lab'
	eventually 30 sacctmgr -i delete cluster c1
	told status 'If it was deleted, .* run "(sacctmgr add cluster c1)", and restart slurmctld'
	${BASH_REMATCH[1]} -i
	site restart slurmctld
	assert_cured
}
