#!/usr/bin/env bats
# A mistake loosens nothing, and nothing depends on who runs the command.
# sandbox: --one-cluster
# e2e: seconds=45

load helpers

POOL='PoolName=shared Partition=regular UserCap=cpu=16'

pool_cap() {
	sacctmgr -nP show qos steward-c1-shared format=MaxTRESPU
}

setup_file() {
	site user add -g lab ada vic
	add_account lab
	add_assoc ada lab
	add_assoc vic lab
	write_policy "$POOL" 'UserName=vic Pool=shared UserCap=cpu=4'
	name_partition_qos
	wait_for_steward
}

assert_caps_hold() {
	prints cpu=16 pool_cap
	says 'is 16' as ada sbatch --test-only -c 17 --wrap true
	says 'is 4' as vic sbatch --test-only -c 5 --wrap true
}

@test "a misspelt name is refused by the agent and by apply" {
	write_policy "${POOL/regular/regualr}" 'UserName=vic Pool=shared UserCap=cpu=4'
	eventually 30 says 'puts partition regualr, which is unknown here, in place of regular' steward status
	write_policy "$POOL" 'UserName=vci Pool=shared UserCap=cpu=4'
	run -1 steward apply
	assert_contains 'steward.conf:2: the edit puts user vci'
	holds_for 2 assert_caps_hold
	write_policy "$POOL" 'UserName=vic Pool=shared UserCap=cpu=4'
	wait_for_steward
}

@test "a partition that is renamed in slurm.conf keeps its pool's limits" {
	sed -i 's/^PartitionName=regular /PartitionName=batch /' "$SLURM_CONF"
	site restart cluster
	told status 'lacks a partition of this line.* Put batch on the line'
	run -1 steward apply
	eventually 30 assert_caps_hold
	write_policy "${POOL/regular/batch}" 'UserName=vic Pool=shared UserCap=cpu=4'
	wait_for_steward
	assert_caps_hold
}

@test "an edit that lifts one value for over 100 users waits for apply" {
	seq -f 'u%g:lab' 101 | site user load
	steward enroll -A lab $(seq -f 'u%g' 101) >/dev/null
	write_policy 'Contact=help'
	told status 'would lift a limit for 103 users.* then run "steward apply"'
	prints cpu=16 pool_cap
	steward apply
	prints '' pool_cap
	wait_for_steward
}

@test "dates go by slurmctld's time zone, and state files keep their mode, whatever the caller has" {
	site restart slurmctld -- env TZ=Etc/GMT+6
	wait_for_steward
	write_policy "UserName=ada MaxJobsPerUser=3 Until=$(TZ=Etc/GMT+6 date -d '+2 hours' +%FT%R)"
	eventually 30 prints 3 db_value ada lab MaxJobs
	says 'No changes' env TZ=Etc/GMT-12 steward apply
	says 'No changes' steward apply

	rm "$STATE_DIR"/*.lock
	(umask 777 && steward apply)
	prints '' find "$STATE_DIR" -type f ! -perm 600
}

@test "a locale with decimal commas and a dotless i changes nothing" {
	local locale=(env "LOCPATH=$BATS_TEST_TMPDIR" LC_ALL=tr_TR.UTF-8) verb
	[[ -e /usr/share/i18n/locales/tr_TR ]] || skip 'needs the package locales'
	localedef -i tr_TR -f UTF-8 "$BATS_TEST_TMPDIR/tr_TR.UTF-8"
	prints , "${locale[@]}" locale decimal_point
	freeze_agent_between_writes
	write_policy 'USERNAME=ada MAXSUBMITJOBSPERUSER=7 USERCAP=mem=1.5G' 'QOSNAME=fine USAGEFACTOR=0.5 PRIORITY=3'
	"${locale[@]}" steward apply
	site thaw stewardd
	prints 7 db_value ada lab MaxSubmit
	prints mem=1.50G db_value ada lab GrpTRES
	prints '0.500000|3' sacctmgr -nP show qos fine format=UsageFactor,Priority
	for verb in plan tree import; do
		prints "$(LC_ALL=C.UTF-8 steward "$verb")" "${locale[@]}" steward "$verb"
	done
}
