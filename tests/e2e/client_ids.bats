#!/usr/bin/env bats
# use_client_ids, where only the login node and the compute node know the users.
# sandbox: --one-cluster
# e2e: main seconds=15

load helpers
load choice

# A wrapper under which the passwd file is as it was before any user came.
BARE=(unshare --mount sh -c 'mount --bind /run/bare-passwd /etc/passwd && exec "$@"' sh)

admin() {
	"${BARE[@]}" steward "$@"
}

setup_file() {
	slurm_at_least 23.11 || return 0
	add_account lab
	add_account art
	add_assoc ada lab
	add_assoc ada art partition=amd
	write_policy 'ClusterName=c1 UserCap=cpu=8 CapScope=association' 'GroupName=DEFAULT Account=%g' 'PartitionName=amd DefaultAccount=art'
	site stop cluster
	site stop slurmdbd
	cp /etc/passwd /run/bare-passwd
	site user add -g lab ada bob newcomer local remote
	head -c 1024 /dev/urandom | install -o slurm -m 600 /dev/stdin /etc/slurm/slurm.key
	install -d -o slurm /run/slurm{ctld,dbd}
	chown root /run/slurm
	site conf set AuthType=auth/slurm CredType=cred/slurm AuthInfo=use_client_ids
	site conf dbd AuthType=auth/slurm
	site conf dbd AuthInfo=use_client_ids
	site start slurmdbd
	site start slurmctld -- "${BARE[@]}"
	# Commands get their credentials from slurmd, which knows the users.
	site start slurmd
	wait_for_steward
}

setup() {
	slurm_at_least 23.11 || skip 'this Slurm has no use_client_ids'
}

retries() {
	steward status --json | jq .counters.retries
}

# goes_through USER [SBATCH_OPTION...]: with no word, and no retry.
goes_through() {
	run submit "$@"
	assert_success
	assert_matches '^[0-9]+$'
	prints 0 retries
}

@test "a known user notices nothing, after a restart too" {
	goes_through ada --hold
	eventually 10 refuses 'your cap on c1 is 8' ada -c 9
	says 'ada on c1' as ada steward explain
	site stop slurmctld
	site start slurmctld -- "${BARE[@]}"
	wait_for_steward
	says 'ada on c1: default account lab' admin explain ada
	goes_through ada --hold -p amd
	prints art job_field "$output" Account
	says 'It is held' as ada steward explain --job "$output"
}

@test "enroll --account takes a name that the controller cannot look up" {
	run -1 admin enroll bob
	assert_contains 'Give --account'
	says 'bob: enrolled in lab (default)' admin enroll --account lab bob
	prints cpu=8 db_value bob lab GrpTRES
	goes_through bob --hold
	eventually 10 refuses 'your cap on c1 is 8' bob -c 9
	# Some releases give a known user's new association its uid only after a reconfigure.
	run admin enroll --account art bob
	if ((status != 0)); then
		assert_contains 'scontrol reconfigure'
		fails_saying 'Invalid account' submit bob -A art --hold
		prints lab charged bob -p amd
		reconfigure
	fi
	gets art bob -p amd
	says '1 already so' admin enroll --account art bob
	run -1 admin enroll --account lab "no one's"
}

@test "doctor says that group lines cannot work, and nothing of missing uids" {
	fails_saying 'Invalid account' submit newcomer
	run admin doctor
	assert_contains 'GroupName lines and FallbackAccount enroll nobody' 'steward enroll --account'
	assert_matches 'ok +uids'
}

@test "where the controller knows some users, they are enrolled, and the others still get through" {
	grep ^local: /etc/passwd >>/run/bare-passwd
	admin enroll --account lab remote
	eventually 30 submit local --hold
	prints lab db_assocs local
	eventually 10 says 'does not know uid' submit newcomer
	run submit remote --hold -c 9
	assert_contains 'your cap on c1 is 8'
	refute_contains 'does not know'
	run admin doctor
	assert_matches 'ok +name-service'
}
