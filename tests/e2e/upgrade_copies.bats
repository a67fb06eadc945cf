#!/usr/bin/env bats
# An upgrade from the release that ran the jobs of every user with two accounts in a copy of their QOS.
# That release is built from this repository's history, once for each Slurm. releases/from_copies.bats has the steps.
# sandbox: none
# e2e: main seconds=120 test-timeout=900 timeout=1800

load helpers

RELEASE=8d0be73

setup() {
	# shellcheck source=contrib/sandbox/lib/host.bash
	. "$BATS_TEST_DIRNAME/../../contrib/sandbox/lib/host.bash"
	git "--git-dir=$SOURCE/.git" cat-file -e "$RELEASE" || skip "needs the history of the repository"
	choose_slurm "${SANDBOX_PREFIX:-$SANDBOX_SLURM}"
	local tree=$CACHE/release-$RELEASE
	mkdir -p "$CACHE"
	{
		flock 9
		if [[ ! -d $tree ]]; then
			git "--git-dir=$SOURCE/.git" archive "--prefix=${tree##*/}.new/" "$RELEASE" | tar -C "$CACHE" -x
			mv "$tree.new" "$tree"
		fi
	} 9>"$tree.lock"
	STEWARD_CONFIGURE=CFLAGS=-O0 "$tree/contrib/sandbox/build" "${SAME_SLURM[@]}" stage
	"$SANDBOX/build" "${SAME_SLURM[@]}" stage
	RELEASED=$(SOURCE=$tree build_dir)/stage
}

# upgrade with|without
upgrade() {
	run "$SANDBOX/sandbox" "${SAME_SLURM[@]}" --no-build --no-plugin --one-cluster --share "$RELEASED" \
		--conf SchedulerParameters=sched_interval=1,batch_sched_delay=0 \
		env "RELEASED=$RELEASED" "STEP=$1" BATS_TEST_TIMEOUT=300 \
		"$BATS_TEST_DIRNAME/run-file" 600 "$BATS_TEST_DIRNAME/releases/from_copies.bats"
	assert_success
}

@test "a site with jobs in copies loses no job and no record, if it first names the cluster's QOS" {
	upgrade with
}

@test "nor if it leaves out that step" {
	upgrade without
}
