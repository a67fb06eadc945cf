#!/usr/bin/env bats
# Real builds for one Slurm under another: that of this run, and the host's.
# sandbox: none
# e2e: main seconds=30 test-timeout=900

load helpers

setup() {
	# shellcheck source=contrib/sandbox/lib/host.bash
	. "$BATS_TEST_DIRNAME/../../contrib/sandbox/lib/host.bash"
	THIS=${SANDBOX_PREFIX:-$SANDBOX_SLURM} HOST=$(host_slurm)
	RUN_FILE=(BATS_TEST_TIMEOUT=300 "$BATS_TEST_DIRNAME/run-file" 400)
	[[ $HOST && $THIS != "$HOST" ]] || skip "needs a Slurm other than the host's"
}

# assert_build_fits BUILT_FOR RUN_UNDER: each is a version or a prefix.
assert_build_fits() {
	local stage release
	choose_slurm "$1"
	"$SANDBOX/build" "${SAME_SLURM[@]}" stage
	stage=$(build_dir)/stage release=$SLURM
	choose_slurm "$2"
	"$SANDBOX/build" "${SAME_SLURM[@]}" stage
	run "$SANDBOX/sandbox" "${SAME_SLURM[@]}" --no-build --one-cluster \
		env "STAGE=$stage" "BUILT_FOR=$release" "${RUN_FILE[@]}" "$BATS_TEST_DIRNAME/releases/other_build.bats"
	assert_success
}

@test "the host's build under this Slurm works if the major release is the same, and else stands aside" {
	assert_build_fits "$HOST" "$THIS"
}

@test "so does this build under the host's Slurm" {
	assert_build_fits "$THIS" "$HOST"
}

@test "steward goes on when slurmdbd is upgraded ahead of slurmctld" {
	[[ $THIS == 24.11 && -x $CACHE/root-26.05/usr/sbin/slurmdbd ]] || skip 'takes Slurm 24.11, and the slurmdbd of 26.05'
	run "$SANDBOX/sandbox" --slurm 24.11 --one-cluster --share "$CACHE/root-26.05" \
		env "ROOT=$CACHE/root-26.05" "${RUN_FILE[@]}" "$BATS_TEST_DIRNAME/releases/newer_slurmdbd.bats"
	assert_success
}

@test "doctor names a slurmctld of a later release than the prefix that steward was built in" {
	[[ $THIS == 26.05 && -x $CACHE/root-24.11/usr/sbin/slurmctld ]] || skip 'takes Slurm 26.05, and the libslurm of 24.11'
	choose_slurm 24.11
	"$SANDBOX/build" "${SAME_SLURM[@]}" stage
	run "$SANDBOX/sandbox" --slurm 26.05 --one-cluster --share "$CACHE/root-24.11" env "STAGE=$(build_dir)/stage" \
		"ROOT=$CACHE/root-24.11" "${RUN_FILE[@]}" "$BATS_TEST_DIRNAME/releases/old_prefix.bats"
	assert_success
}
