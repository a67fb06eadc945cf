# A site for the tests of faults, and a known user who keeps submitting while they run.
# shellcheck disable=SC2154 # bats sets output

FAULTS=/run/faults

good_policy() {
	write_policy "ClusterName=c1 UserCap=cpu=32 $*" 'GroupName=DEFAULT Account=%g'
}

status_is() {
	local report
	report=$(steward status --json) || true
	jq -e "$1" <<<"$report" >/dev/null || fail "not true: $1" "$report"
}

settle() {
	eventually 60 status_is '.healthy and .policy.applied'
}

# Slurm refuses known's jobs on amd unless steward picks the account.
set_up_site() {
	mkdir -p "$FAULTS"
	site user add -g physics known
	add_account physics
	add_account physics-amd
	add_assoc known physics partition=regular
	add_assoc known physics-amd partition=amd
	good_policy "$@"
	name_partition_qos
	settle
	eventually 30 as known sbatch --test-only -p amd --wrap true
}

hold_job() {
	as "$1" sbatch --parsable --hold --output=/dev/null "${@:2}" --wrap true
}

# Notes what sbatch prints, a line for each job that is taken in silence.
submit_for_ever() {
	local partition
	until [[ -e $BATS_TEST_TMPDIR/stop ]]; do
		for partition in "$@"; do
			hold_job known -p "$partition" &>>"$BATS_TEST_TMPDIR/jobs" || echo failed >>"$BATS_TEST_TMPDIR/failures"
			sleep 0.3
		done
	done
}

# keep_submitting [PARTITION...]
keep_submitting() {
	(($#)) || set -- regular amd
	rm -f "$BATS_TEST_TMPDIR/stop"
	touch "$BATS_TEST_TMPDIR/jobs"
	# shellcheck disable=SC2016 # for the inner shell
	bash -c "$(declare -f hold_job submit_for_ever)"'; submit_for_ever "$@"' bash "$@" &>/dev/null 3>&- &
	SUBMITTER=$!
}

jobs_taken() {
	grep -cx '[0-9][0-9]*' "$BATS_TEST_TMPDIR/jobs"
}

# So that the fault that stands just now has met a job on each partition.
await_more_jobs() {
	eventually 60 at_least $(($(jobs_taken) + 3)) jobs_taken
}

stop_submitting() {
	[[ ${SUBMITTER-} ]] || return 0
	touch "$BATS_TEST_TMPDIR/stop"
	wait "$SUBMITTER"
	SUBMITTER=''
}

# assert_no_job_lost [REGEX]: every job was taken without a word, but for lines that match.
assert_no_job_lost() {
	await_more_jobs
	stop_submitting
	! grep -vE "^[0-9]+\$${1:+|$1}" "$BATS_TEST_TMPDIR/jobs" >&2 || fail "sbatch said that to a known user"
	[[ ${1-} || ! -e $BATS_TEST_TMPDIR/failures ]]
}

# What sbatch says of a slurmctld that goes away under it, with or without steward.
# shellcheck disable=SC2034
CONTROLLER_AWAY='Unable to contact|Zero Bytes|Connection re|Socket timed out|standby mode|[Ss]end failure|receive failure|Broken pipe|Transport endpoint|Unexpected missing socket|Missing socket'

# The sign of a full recovery: a new user's first job is taken, and they have their cap.
assert_enrolls() {
	site user add -g physics "$1"
	hold_job "$1"
	prints cpu=32 db_value "$1" physics GrpTRES
}

# assert_unhealthy TEXT...: status fails, and says each TEXT.
assert_unhealthy() {
	eventually 40 says "$1" steward status
	run steward status
	assert_status 1
	assert_contains UNHEALTHY "$@"
	run steward status --prometheus
	assert_contains 'steward_healthy{cluster="c1"} 0'
	promtool check metrics <<<"$output"
}

mark_log() {
	LOG_MARK=$(wc -l <"$CTLD_LOG")
}

# steward's lines since mark_log, without the time.
new_log() {
	tail -n "+$((LOG_MARK + 1))" "$CTLD_LOG" | grep -ao 'steward: .*' || true
}

new_log_count() {
	new_log | grep -cF -- "$1" || true
}

# One line for each change of state. Lines about single jobs may repeat.
assert_no_line_repeats() {
	assert_equal "$(new_log | grep -vE '^steward: (advised|refused|shadow)' | sort | uniq -d)" ''
}

# Zombies too.
agent_count() {
	pgrep -cx stewardd || true
}

# use_agent PROGRAM: it takes stewardd's place. The real one is then in /opt/steward/real.
use_agent() {
	[[ -d /opt/steward/real ]] || install -D -t /opt/steward/real "$STEWARDD"
	install "$1" "$STEWARDD.new"
	mv "$STEWARDD.new" "$STEWARDD"
	site kill stewardd
}

use_real_agent() {
	use_agent /opt/steward/real/stewardd
}

resident_kib() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status"
}

# first_jobs_fail USER COUNT: sbatch COUNT times, srun and salloc, all at once. Each leaves what it said in a file in
# $BATS_TEST_TMPDIR/USER. Fails unless they all do.
first_jobs_fail() {
	local folder=$BATS_TEST_TMPDIR/$1 pids=() pid number
	mkdir "$folder"
	as "$1" srun true &>"$folder/srun" 3>&- &
	pids+=($!)
	as "$1" salloc true &>"$folder/salloc" 3>&- &
	pids+=($!)
	for number in $(seq "$2"); do
		hold_job "$1" &>"$folder/sbatch-$number" 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		not wait "$pid" || return
	done
}

# assert_all_heard USER TEXT: after first_jobs_fail.
assert_all_heard() {
	local file
	for file in "$BATS_TEST_TMPDIR/$1"/*; do
		grep -qF -- "$2" "$file" || fail "${file##*/} did not hear: $2" "$(<"$file")" || return
	done
}

# Slurm's clients sleep 1 s, then 2 s, then 3 s, so their retries measure a wait, however slow the machine is.
retries() {
	steward status --json | jq .counters.retries
}

# slurmdbd exits if MariaDB goes while it stores a job. One that is still running is left alone.
bring_back_mariadb() {
	site start mariadb
	site start slurmdbd
}

# assert_lets_in USER: one who was turned away during the fault.
assert_lets_in() {
	settle
	eventually 30 hold_job "$1"
	prints physics db_assocs "$1"
	prints cpu=32 db_value "$1" physics GrpTRES
	assert_no_job_lost
}
