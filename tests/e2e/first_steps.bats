#!/usr/bin/env bats
# The command where something is not there yet: a policy, a slurm.conf, a daemon.
# sandbox: --one-cluster --no-plugin
# e2e: seconds=20

load helpers

setup_file() {
	site user add -g bio ann
	add_account bio
	add_assoc ann bio
}

teardown() {
	rm -f "$POLICY"
}

# fails STATUS TEXT COMMAND...
fails() {
	run "${@:3}"
	assert_status "$1"
	assert_contains "$2"
}

@test "before there is a policy, each verb says so" {
	says 'There is no /etc/slurm/steward.conf, so nothing is written' steward plan
	says '"steward import" prints one to start from' steward doctor
	fails 1 'write one, or give --account' steward enroll ann
}

@test "a broken policy stops each verb that needs one, with its line" {
	local verb writes
	writes=$(db_writes)
	write_policy 'ClusterName=c1 UserCap=cpu=lots'
	for verb in plan apply 'explain ann' 'enroll ann' 'move bio root ann'; do
		# shellcheck disable=SC2086 # a verb and its operands
		fails 1 steward.conf:1 steward $verb
	done
	prints "$writes" db_writes
}

@test "under Mode=off nobody is enrolled or moved" {
	write_policy Mode=off 'GroupName=DEFAULT Account=%g'
	fails 1 Mode=off steward enroll ann
	fails 1 Mode=off steward move bio root ann
	says 'steward changes no job and no limit' steward explain ann
}

@test "a slurm.conf that is not there is named at once" {
	local verb
	for verb in check plan apply status log explain doctor dump import tree; do
		fails 1 'cannot read /nowhere/slurm.conf' env SLURM_CONF=/nowhere/slurm.conf timeout 30 steward $verb
	done
}

@test "the agent does not run by hand, and output that cannot be written is an error" {
	fails 2 'add steward to JobSubmitPlugins' "$STEWARDD"
	fails 2 'explain' steward
	run steward --version
	assert_matches "^steward [0-9.]+ for Slurm $SANDBOX_SLURM\$"
	fails 1 'could not be written' bash -c 'steward import >/dev/full'
}

@test "explain names the UserName line that chooses an account" {
	add_account chem
	add_assoc ann chem
	write_policy 'UserName=ann DefaultAccount=bio' 'UserName=ann Partition=amd DefaultAccount=chem'
	run steward explain ann
	assert_matches "bio +chosen +the user's DefaultAccount line names it .$POLICY:1"
	assert_matches "chem +chosen +the user's DefaultAccount line names it .$POLICY:2"
}

@test "with slurmdbd or slurmctld down, each verb names the one that is away" {
	local verb
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
	site user add -g bio bob
	site conf set MessageTimeout=1
	site stop slurmdbd
	for verb in plan apply dump import 'enroll bob' 'move bio chem ann'; do
		# shellcheck disable=SC2086 # a verb and its operands
		fails 1 slurmdbd steward $verb
	done
	site stop slurmctld
	for verb in plan 'explain ann' 'enroll bob'; do
		# shellcheck disable=SC2086
		fails 1 slurmctld steward $verb
	done
}
