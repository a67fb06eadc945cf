# Counts tests over the steps of tests/run and .ci/run.

passed=0 failed=0 skipped=0

# tally NAME PASSED FAILED SKIPPED
tally() {
	((passed += $2, failed += $3, skipped += $4)) || true
	echo "-- $1: $2 passed, $3 failed, $4 skipped, at $SECONDS s"
}

# tally_status NAME STATUS: a step that counts as one test.
tally_status() {
	tally "$1" $(($2 == 0)) $(($2 != 0)) 0
}

# tally_log NAME STATUS FILE: a step whose last line has its counts. If it broke before that, it is one failure.
tally_log() {
	if [[ $(tail -n 1 "$3") =~ ^(e2e: )?([0-9]+)\ passed,\ ([0-9]+)\ failed,\ ([0-9]+)\ skipped$ ]]; then
		tally "$1" "${BASH_REMATCH[2]}" $((BASH_REMATCH[3] ? BASH_REMATCH[3] : $2 != 0)) "${BASH_REMATCH[4]}"
	else
		tally "$1" 0 1 0
	fi
}

conclude() {
	echo "$passed passed, $failed failed, $skipped skipped"
	((failed == 0))
}
