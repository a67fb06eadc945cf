# Runs tests/probes/slurm_probe: once, or as one process that keeps its connection.

probe() {
	"$STEWARD_BUILD/tests/probes/slurm_probe" "$@"
}

# row stored|enforced USER:ACCOUNT:PARTITION: what follows the row's name, without the uid.
row() {
	local rows
	rows=$(probe "$1" '*') || fail "$rows" || return
	WANTED="$2" awk 'index($0 " ", ENVIRON["WANTED"] " ") == 1 {
		sub(/ uid=[0-9]+/, ""); print substr($0, length(ENVIRON["WANTED"]) + 2); found = 1 }
		END { exit !found }' <<<"$rows"
}

start_probe() {
	mkfifo "$BATS_TEST_TMPDIR/questions" "$BATS_TEST_TMPDIR/answers"
	"$STEWARD_BUILD/tests/probes/slurm_probe" <"$BATS_TEST_TMPDIR/questions" \
		>"$BATS_TEST_TMPDIR/answers" 3>&- &
	PROBE_PID=$!
	exec {QUESTIONS}>"$BATS_TEST_TMPDIR/questions" {ANSWERS}<"$BATS_TEST_TMPDIR/answers"
}

# A daemon that was started meanwhile holds the pipe open, so closing it would not end the probe.
stop_probe() {
	[[ -z ${PROBE_PID-} ]] || kill "$PROBE_PID"
}

ask() {
	local line
	echo "$*" >&"$QUESTIONS"
	while IFS= read -r -t 120 -u "$ANSWERS" line; do
		[[ $line != "done" ]] || return 0
		[[ $line != failed ]] || return 1
		printf '%s\n' "$line"
	done
	fail "the probe did not answer: $*"
}
