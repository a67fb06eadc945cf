#!/usr/bin/env bats
# A large `steward apply` beside a running agent, which leaves the writing to it for as long as it is at work.
# sandbox: --one-cluster --tsan
# e2e: seconds=45

load helpers
load limits
load crowd
load faults
load gate
load counters

# authors VALUE: who wrote it according to the audit log, with the agent as \N.
authors() {
	awk -F '\t' -v "value=$1" '$9 == value { print $11 }' "$STATE_DIR/audit-changes.log" | uniq | paste -sd ' '
}

@test "the command makes every change, in the admin's name, and leaves the hook with the values" {
	cap 9
	run steward apply
	assert_success
	assert_contains "This command made $((ROWS + 1)) changes." # with the cluster's QOS
	prints root authors 9
	status_is .policy.applied
	says 'is 9' not as bio1 sbatch --hold -c 10 --wrap true
}

@test "an agent in the middle of the change hands over the rest, and counts its own part" {
	local before
	before=$(counter values_written)
	close_gate 700
	cap 10
	await_writer_at_gate
	start_apply
	eventually 30 test -e "$STATE_DIR/applying"
	open_gate
	wait "$APPLY"
	all_have 10
	prints '\N root' authors 10
	prints $((before + $(grep -cP '\t10\t[^\t]*\t\\N\t' "$STATE_DIR/audit-changes.log"))) counter values_written
}

@test "the agent finishes for a command that is suspended" {
	close_gate 700
	cap 11
	start_apply
	await_writer_at_gate
	kill -TSTP "$APPLY"
	open_gate
	eventually 60 all_have 11
	prints T ps -o state= -p "$APPLY"
	prints 'root \N' authors 11
	kill -CONT "$APPLY"
	wait "$APPLY"
}

@test "the agent finishes for a command that is killed between two commits of a batch, and owns every association" {
	close_gate 1300
	cap 12
	start_apply
	await_writer_at_gate
	kill -KILL "$APPLY"
	open_gate
	eventually 60 all_have 12
	settle
	cap 13
	eventually 60 all_have 13
}

@test "a first job does not wait for the command's end" {
	local first_job
	close_gate "$ROWS" 0.003
	cap 14
	start_apply
	eventually 60 at_least 500 rows_with 'GrpTRES=cpu=14('
	hold_job newcomer 3>&- &
	first_job=$!
	await_writer_at_gate
	prints cpu=14 db_value newcomer bio GrpTRES
	open_gate
	wait "$APPLY"
	wait "$first_job"
}

@test "a plan that waited for a pager is made anew" {
	local pager
	stop_agent
	on_update
	cap 15
	mkfifo "$BATS_TEST_TMPDIR/applied"
	exec {pager}<>"$BATS_TEST_TMPDIR/applied"
	head -c 65536 /dev/zero >&"$pager" # all that a pipe holds
	start_apply
	eventually 30 grep -q pipe_write "/proc/$APPLY/wchan"
	add_account late
	add_crowd 1 late
	holds_for 2 grep -q pipe_write "/proc/$APPLY/wchan"
	head -c 65536 <&"$pager" >/dev/null
	wait "$APPLY"
	prints cpu=15 db_value late1 late GrpTRES
}
