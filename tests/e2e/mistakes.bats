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
