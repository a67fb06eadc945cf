# What every end-to-end test may use: `load helpers`. docs/sandbox.md lists it.
# Functions, unlike programs, cannot follow `as` or `on c2`; they follow `in_cluster c2`.
# shellcheck disable=SC2154 # bats sets output and status

bats_require_minimum_version 1.5.0

# Test users must be able to read what a test writes in its temporary folders.
chmod a+rx "$BATS_RUN_TMPDIR"

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# in_cluster CLUSTER COMMAND...: like `on`, for functions too.
in_cluster() (
	# shellcheck source=contrib/sandbox/lib/site.bash
	. /opt/sandbox/lib/site.bash
	use_cluster "$1"
	"${@:2}"
)

## Time

now_ms() {
	echo $((${EPOCHREALTIME/./} / 1000))
}

# try_once COMMAND...: sets said and try_status. bash ignores `set -e` in anything whose status is tested, so the
# status is passed as text: a helper with several assertions then fails at the first that does not hold.
try_once() {
	said=$(
		set +e
		trap - ERR
		(
			set -e
			"$@"
		) 2>&1
		echo " $?"
	)
	try_status=${said##* } said=${said% *}
}

# eventually SECONDS COMMAND...: until COMMAND succeeds. It runs in a subshell.
eventually() {
	local deadline=$(($(now_ms) + $1 * 1000)) said try_status last_try
	while :; do
		# One try always starts after the deadline, so that a stalled machine is not a failure.
		last_try=$(($(now_ms) >= deadline))
		try_once "${@:2}"
		((try_status != 0)) || return 0
		((last_try == 0)) || break
		sleep 0.2
	done
	fail "still failing after $1 s: ${*:2}" "$said"
}

# holds_for SECONDS COMMAND...: COMMAND succeeds at every look for that long.
holds_for() {
	local start said try_status
	start=$(now_ms)
	while :; do
		try_once "${@:2}"
		((try_status == 0)) || break
		(($(now_ms) - start < $1 * 1000)) || return 0
		sleep 0.2
	done
	fail "stopped holding after $(($(now_ms) - start)) ms: ${*:2}" "$said"
}

## Conditions, for use alone or after eventually and holds_for

# prints EXPECTED COMMAND...: COMMAND succeeds and its standard output is exactly EXPECTED.
prints() {
	local actual
	actual=$("${@:2}") || fail "failed: ${*:2}" "$actual" || return
	[[ $actual == "$1" ]] || fail "${*:2}" "expected: $1" "actual:   $actual"
}

# says TEXT COMMAND...: TEXT is somewhere in COMMAND's output or errors, whatever its status.
says() {
	local actual
	actual=$("${@:2}" 2>&1) || true
	[[ $actual == *"$1"* ]] || fail "${*:2}" "expected to say: $1" "said: $actual"
}

# omits TEXT COMMAND...: COMMAND succeeds, and TEXT is nowhere in its output or errors.
omits() {
	local actual
	actual=$("${@:2}" 2>&1) || fail "failed: ${*:2}" "$actual" || return
	[[ $actual != *"$1"* ]] || fail "${*:2}" "expected not to say: $1" "said: $actual"
}

# prints_other_than TEXT COMMAND...: COMMAND succeeds, and prints something else.
prints_other_than() {
	local actual
	actual=$("${@:2}") || fail "failed: ${*:2}" "$actual" || return
	[[ $actual && $actual != "$1" ]] || fail "${*:2}" "expected anything but: $1" "actual: $actual"
}

# at_most LIMIT COMMAND..., at_least LIMIT COMMAND...: about the number that COMMAND prints.
at_most() {
	local actual
	actual=$("${@:2}") && [[ $actual =~ ^[0-9]+$ ]] && ((actual <= $1)) && return
	fail "${*:2}" "expected: at most $1" "actual:   $actual"
}

at_least() {
	local actual
	actual=$("${@:2}") && [[ $actual =~ ^[0-9]+$ ]] && ((actual >= $1)) && return
	fail "${*:2}" "expected: at least $1" "actual:   $actual"
}

next_second() {
	eventually 5 at_least "$((EPOCHSECONDS + 1))" date +%s
}

# not COMMAND...: a bare `!` does not fail a bats test.
not() {
	local status=0
	"$@" || status=$?
	((status != 0)) || fail "succeeded, but should not have: $*" || return
	((status != 127)) || fail "no such command: $*"
}

# fails_saying TEXT COMMAND...: COMMAND fails, and for the cause that TEXT names.
fails_saying() {
	local actual
	! actual=$("${@:2}" 2>&1) || fail "succeeded, but should not have: ${*:2}" "$actual" || return
	[[ $actual == *"$1"* ]] || fail "${*:2}" "expected to say: $1" "said: $actual"
}

# logged TEXT: TEXT is in slurmctld's log.
logged() {
	grep -qF -- "$1" "$CTLD_LOG" || fail "not in $CTLD_LOG: $1"
}

# log_count TEXT: how many lines of slurmctld's log have TEXT.
log_count() {
	grep -cF -- "$1" "$CTLD_LOG" || true
}

## After `run`

assert_status() {
	((status == $1)) || fail "expected status $1, got $status" "output: $output" ${stderr:+"stderr: $stderr"}
}

assert_success() {
	assert_status 0
}

assert_failure() {
	((status != 0)) || fail "expected a failure, got status 0" "output: $output"
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ $1 == "$2" ]] || fail "expected: $2" "actual:   $1"
}

assert_output() {
	assert_equal "$output" "$1"
}

# assert_contains TEXT...: the output has each TEXT.
assert_contains() {
	local text
	for text in "$@"; do
		[[ $output == *"$text"* ]] || fail "expected in the output: $text" "output: $output" || return
	done
}

# refute_contains TEXT...: the output has no TEXT.
refute_contains() {
	local text
	for text in "$@"; do
		[[ $output != *"$text"* ]] || fail "not expected in the output: $text" "output: $output" || return
	done
}

assert_matches() {
	[[ $output =~ $1 ]] || fail "expected to match: $1" "output: $output"
}

## Slurm's version

slurm_at_least() {
	((10#${SANDBOX_SLURM/./} >= 10#${1/./}))
}

slurm_before() {
	! slurm_at_least "$1"
}

## The policy

# write_policy [LINE...]: replaces the policy in one step, with the lines or else with standard input.
write_policy() {
	if (($#)); then printf '%s\n' "$@"; else cat; fi >"$POLICY.new"
	chmod 644 "$POLICY.new"
	mv "$POLICY.new" "$POLICY"
}

# Until steward is healthy, which means that the plugin has a snapshot.
wait_for_steward() {
	eventually "${1:-30}" steward status
}

# On 24.11, anybody's commit at that moment can leave slurmdbd and the new slurmctld waiting for each other.
try_reconfigure() {
	local said
	said=$(scontrol reconfigure 2>&1) && return
	if [[ $said == *'timed out'* && $(grep -v ' steward: ' "$CTLD_LOG" | tail -n 1) == *'Registering slurmctld'* ]]; then
		site kill slurmdbd
		site start slurmdbd
	fi
	fail "$said"
}

# From 23.11, scontrol can meet the old slurmctld as it ends.
reconfigure() {
	eventually 60 try_reconfigure
}

# Does what `steward apply` says under "To do": puts each QOS= on its partition's line, and reconfigures.
name_partition_qos() {
	local said partition qos
	said=$(steward apply) || fail "$said" || return
	while read -r partition qos; do
		if [[ $partition == *=DEFAULT ]] && ! grep -q "^$partition " "$SLURM_CONF"; then
			sed -i "0,/^PartitionName=/s//$partition $qos\n&/" "$SLURM_CONF"
		else
			sed -i -E "/^$partition /{s/ QOS=[^ ]+//;s/\$/ $qos/}" "$SLURM_CONF"
		fi
	done < <(grep -oE 'PartitionName=\S+ QOS=\S+$' <<<"$said")
	reconfigure
	wait_for_steward
	steward apply >/dev/null
}

## Cures. list-problems finds each problem of the source in a call of told or warned.

# add_line LINE, edit_policy SED_SCRIPT
add_line() {
	write_policy "$(cat "$POLICY")" "$1"
}

edit_policy() {
	write_policy "$(sed "$1" "$POLICY")"
}

# keep_matching_line STATUS_REGEX VERB REGEX
keep_matching_line() {
	local status=0 output
	output=$(steward "$2" 2>&1) || status=$?
	[[ $status =~ $1 ]] || fail "steward $2 exits with $status" "$output" || return
	grep -m 1 -E -- "$3" <<<"$output" >"$BATS_TEST_TMPDIR/told" || fail "expected to match: $3" "output: $output"
}

await_line() {
	eventually 90 keep_matching_line "$@" || return
	printf '%s\n' "$3" >>"$BATS_TEST_TMPDIR/to-cure"
	[[ $(<"$BATS_TEST_TMPDIR/told") =~ $3 ]]
}

# told VERB REGEX: the verb fails with such a line, whose groups are then in BASH_REMATCH.
told() {
	await_line '^1$' "$@"
}

# warned VERB REGEX: likewise, but the verb need not fail.
warned() {
	await_line '^[01]$' "$@"
}

is_healthy() {
	steward status --json | jq -e '.healthy and .policy.applied' >/dev/null || fail "$(steward status)"
}

has_nothing_to_cure() {
	local said
	is_healthy
	said=$(steward doctor 2>&1 && steward plan 2>&1) || fail "$said"
	[[ $said == *'No changes'* ]] || fail "$said"
	! grep -E -f "$BATS_TEST_TMPDIR/to-cure" <<<"$said" || fail 'that is still said'
}

# With no further step, status, doctor and plan find no problem, and say nothing of what was told. That lasts, through
# an apply too.
assert_cured() {
	eventually 120 has_nothing_to_cure
	says 'No changes' steward apply
	holds_for 1 steward status
	rm "$BATS_TEST_TMPDIR/to-cure"
}

## Associations. An empty USER means the account's own, and no PARTITION the one bound to none.

# db_value USER ACCOUNT FIELD [PARTITION]: in sacctmgr's words. Fails if there is no such association.
db_value() {
	sacctmgr -nP show assoc "cluster=$CLUSTER" "account=$2" "format=User,Partition,$3" |
		WANTED="$1|${4-}|" awk 'index($0, ENVIRON["WANTED"]) == 1 { print substr($0, length(ENVIRON["WANTED"]) + 1); found = 1 }
			END { exit !found }'
}

# db_assocs USER: the user's associations in the database, as sorted ACCOUNT or ACCOUNT/PARTITION on one line.
db_assocs() {
	local rows
	rows=$(sacctmgr -nP show assoc "cluster=$CLUSTER" format=User,Account,Partition) || return
	WANTED=$1 awk -F '|' '$1 == ENVIRON["WANTED"] { print $2 ($3 == "" ? "" : "/" $3) }' <<<"$rows" | sort | paste -sd ' '
}

# ctld_value USER ACCOUNT FIELD [PARTITION]: what slurmctld holds, without use and unset TRES, so that GrpTRES
# reads "cpu=32" and an unset limit is empty. FIELD is spelled as in `scontrol show assoc_mgr`.
ctld_value() {
	scontrol -o show assoc_mgr flags=assoc "accounts=$2" |
		WANTED_USER=$1 awk -v account="$2" -v field="$3" -v partition="${4-}" '
			{
				split("", value)
				for (i = 1; i <= NF; i++) {
					at = index($i, "=")
					text = substr($i, at + 1)
					gsub(/\([^)]*\)/, "", text)
					value[substr($i, 1, at - 1)] = text
				}
			}
			value["Account"] == account && value["UserName"] == ENVIRON["WANTED_USER"] &&
			value["Partition"] == partition && field in value {
				count = split(value[field], parts, ",")
				for (i = 1; i <= count; i++)
					if (parts[i] !~ /(^|=)N$/) result = result "," parts[i]
				print substr(result, 2)
				found = 1
			}
			END { exit !found }'
}

# ctld_has USER ACCOUNT [PARTITION]
ctld_has() {
	ctld_value "$1" "$2" ID "${3-}" >/dev/null || fail "slurmctld has no association for: $*"
}

# db_lacks USER ACCOUNT, ctld_lacks USER ACCOUNT: the daemon answers, and has no such association.
db_lacks() {
	db_value '' root ID >/dev/null && not db_value "$1" "$2" ID
}

ctld_lacks() {
	ctld_has '' root && not ctld_has "$1" "$2"
}

# add_account ACCOUNT [SACCTMGR_SETTING...]: by hand, on this cluster only; waits for slurmctld.
add_account() {
	sacctmgr -i add account "$1" "cluster=$CLUSTER" "${@:2}" >/dev/null && eventually 30 ctld_has '' "$1"
}

# add_assoc USER ACCOUNT [partition=NAME] [SACCTMGR_SETTING...]: likewise.
# slurmdbd tells slurmctld of a new account before its own cache, which sacctmgr's call goes by.
add_assoc() {
	local partition=''
	[[ " ${*:3}" =~ \ [Pp]artition=([^ ,]+) ]] && partition=${BASH_REMATCH[1]}
	eventually 10 sacctmgr -i add user "$1" "account=$2" "cluster=$CLUSTER" "${@:3}" >/dev/null &&
		eventually 30 ctld_has "$1" "$2" "$partition"
}

# How many changes the database has recorded: equal before and after means that nothing was written.
db_writes() {
	mariadb -N slurm_acct_db -e 'SELECT COUNT(*) FROM txn_table'
}

## Jobs

# submit USER [SBATCH_OPTION...]: a job that runs until it is cancelled. Prints its id.
submit() {
	local id
	id=$(as "$1" sbatch --parsable --output=/dev/null "${@:2}" --wrap 'exec sleep 3600') && echo "${id%%;*}"
}

# rest_submit USER [JSON]: a job through slurmrestd, with JSON's fields added to it. Prints the reply.
rest_submit() {
	local api=v0.0.38 token job
	local shape='{script: $script, job: ({environment: {PATH: "/usr/bin"}} + $job)}'
	if slurm_at_least 24.05; then
		api=v0.0.41 shape='{job: ({script: $script, environment: ["PATH=/usr/bin"]} + $job)}'
	fi
	slurm_before 24.11 || api=v0.0.42
	slurm_before 26.11 || api=v0.0.44
	token=$(scontrol token "username=$1") || return
	job=$(jq '{current_working_directory: "/tmp", standard_output: "/dev/null"} + .' <<<"${2:-"{}"}") || return
	jq -n --arg script $'#!/bin/sh\nexec sleep 3600' --argjson job "$job" "$shape" |
		curl -sS -H "X-SLURM-USER-NAME: $1" -H "X-SLURM-USER-TOKEN: ${token#*=}" -H 'Content-Type: application/json' \
			--data-binary @- "$REST_URL/slurm/$api/job/submit"
}

# job_field ID FIELD: FIELD is spelled as in `scontrol show job`. Empty if the job does not show it.
job_field() {
	local shown
	shown=$(scontrol show job "$1") || return
	case $2 in
	*Comment) sed -nE "s/^ +$2=(.*[^ ]) *\$/\\1/p" <<<"$shown" ;;
	*) tr ' ' '\n' <<<"$shown" | sed -n "s|^$2=||p" | sed -n 1p ;;
	esac
}

# sum_jobs STATE FORMAT USER [SQUEUE_OPTION...]
sum_jobs() {
	local rows
	rows=$(squeue --noheader --array "--states=$1" "--format=$2" "--user=$3" "${@:4}") || return
	awk '{ sum += $1 } END { print sum + 0 }' <<<"$rows"
}

# Each takes USER [SQUEUE_OPTION...], and counts the tasks of an array one by one.
running_cpus() {
	sum_jobs RUNNING %C "$@"
}

running_jobs() {
	sum_jobs RUNNING '1 %i' "$@"
}

pending_jobs() {
	sum_jobs PENDING '1 %i' "$@"
}

cancel_what_is_queued() {
	local ids
	ids=$(squeue --noheader --format=%F) || return
	[[ $ids ]] || return 0
	# Pending ones first, or they would start in the room that the others leave.
	scancel --quiet --state=PENDING
	sort -u <<<"$ids" | xargs scancel --quiet
	fail "still queued: $ids"
}

# Cancels every job of this cluster, and waits until they have left the queue.
cancel_all_jobs() {
	eventually 90 cancel_what_is_queued
}

# At a moment when it holds no lock, for which a verb that writes would wait.
freeze_agent_between_writes() {
	(umask 077 && as slurm touch "$STATE_DIR"/{writer,store,audit}.lock) # or flock would make them root's
	(cd "$STATE_DIR" && flock writer.lock flock store.lock flock audit.lock site freeze stewardd)
}
