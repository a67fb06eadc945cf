#!/usr/bin/env bats
# A site with steward and its twin, stock Slurm with the same limits set by hand, are given the same seeded sequences of
# commands: see twin/sequences.py. E2E_FIRST_SEED and E2E_SEQUENCES set the run, which takes fresh sites for each batch.
# sandbox: none
# e2e: main seconds=120 timeout=7200 test-timeout=7200

load helpers

BATCH=50

# play stock|steward FIRST_SEED COUNT SANDBOX_OPTION
play() {
	"$SANDBOX/sandbox" "${SAME_SLURM[@]}" "$4" --one-cluster --share "$BATS_TEST_TMPDIR" \
		python3 -B "$BATS_TEST_DIRNAME/twin/play.py" "$2" "$3" "$BATS_TEST_TMPDIR/$1.json"
}

@test "users without an exception cannot tell the twins apart, and those with one lose no job and pass no bound" {
	local first=${E2E_FIRST_SEED:-0} end count stock failed=0
	# shellcheck source=contrib/sandbox/lib/host.bash
	. "$BATS_TEST_DIRNAME/../../contrib/sandbox/lib/host.bash"
	choose_slurm "${SANDBOX_PREFIX:-$SANDBOX_SLURM}"
	"$SANDBOX/build" "${SAME_SLURM[@]}" stage
	for ((end = first + ${E2E_SEQUENCES:-8}; first < end; first += count)); do
		count=$((BATCH - first % BATCH))
		((first + count <= end)) || count=$((end - first))
		play stock "$first" "$count" --stock &
		stock=$!
		play steward "$first" "$count" --no-build
		wait "$stock"
		run python3 -B "$BATS_TEST_DIRNAME/twin/compare.py" "$BATS_TEST_TMPDIR"/{stock,steward}.json
		printf '# %s\n' "${lines[@]}" >&3
		((status == 0)) || failed=1
	done
	((!failed))
}
