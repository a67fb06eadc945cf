#!/usr/bin/env bats
# A large `steward apply` beside a running agent, which leaves the rows to it for as long as it is at work.
# sandbox: --one-cluster
# e2e: seconds=90

load helpers
load limits
load crowd
load faults
load counters

setup_file() {
	set_up_crowd
	site user add -g bio newcomer
	cap 8
	settle
}

setup() {
	settle
}

teardown() {
	open_gate
	[[ -z ${APPLY-} ]] || kill -KILL "$APPLY" 2>/dev/null || true
}

cap() {
	write_policy "ClusterName=c1 UserCap=cpu=$1" 'GroupName=DEFAULT Account=%g'
}

# authors VALUE: who wrote it according to the audit log, with the agent as \N.
authors() {
	awk -F '\t' -v "value=$1" '$9 == value { print $11 }' "$STATE_DIR/audit-changes.log" | uniq | paste -sd ' '
}

# close_gate ROW [SECONDS]: the write of that row of the crowd waits for open_gate, and each write takes that long.
close_gate() {
	sql "DO GET_LOCK('gate', 0), SLEEP(300)" &>/dev/null 3>&- &
	eventually 30 not prints NULL sql "SELECT IS_USED_LOCK('gate')"
	# Only for a new cap: on 22.05 a new association renumbers all rows.
	on_update "IF NEW.grp_tres <> OLD.grp_tres THEN DO SLEEP(${2:-0});
		IF NEW.user = '$(crowd | sed -n "$1p")' THEN DO GET_LOCK('gate', 300), RELEASE_LOCK('gate'); END IF; END IF"
}

await_writer_at_gate() {
	eventually 60 prints 1 sql "SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'"
}

open_gate() {
	local holder
	holder=$(sql "SELECT IS_USED_LOCK('gate')")
	[[ $holder == NULL ]] || sql "KILL $holder"
}

# In a group of its own, since the kernel stops no process whose group has no parent outside it.
start_apply() {
	set -m
	steward apply "$@" &>"$BATS_TEST_TMPDIR/applied" 3>&- &
	APPLY=$!
	set +m
}

all_have() {
	at_least "$ROWS" rows_with "GrpTRES=cpu=$1("
}

# during_apply COMMAND...: renews the claim, as an apply with many batches to go would.
during_apply() {
	touch "$STATE_DIR/applying"
	chown --reference="$STATE_DIR" "$STATE_DIR/applying"
	"$@"
}

# bio1 is in the first batch.
six_cpus() {
	as bio1 sbatch --hold --output=/dev/null -c 6 --wrap true
}

@test "the command makes every change, in the admin's name, and leaves the hook with the values" {
	cap 9
	run steward apply
	assert_success
	assert_contains "This command made $ROWS changes."
	prints root authors 9
	status_is .policy.applied
	says 'is 9' not as bio1 sbatch --hold -c 10 --wrap true
}

@test "an agent in the middle of the change hands over the rest, and counts its own part" {
	local before
	before=$(counter values_written)
	close_gate 300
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
	close_gate 300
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

@test "the agent finishes for a command that is killed between two commits of a batch, and owns every row" {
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
	eventually 60 at_least 200 rows_with 'GrpTRES=cpu=14('
	hold_job newcomer 3>&- &
	first_job=$!
	await_writer_at_gate
	prints cpu=14 db_value newcomer bio GrpTRES
	open_gate
	wait "$APPLY"
	wait "$first_job"
}

@test "a cap that the command lowers is read at its end, and refuses jobs from then on" {
	cap 14
	eventually 60 all_have 14
	eventually 60 reads_have_ended
	close_gate 300
	during_apply cap 5
	eventually 30 during_apply grep -q cpu=5 "$STATE_DIR/policy"
	start_apply
	await_writer_at_gate
	holds_for 3 during_apply six_cpus
	open_gate
	wait "$APPLY"
	says 'is 5' not six_cpus
}

@test "a cap that the command raises refuses no job meanwhile, with a new policy or with --adopt" {
	cap 5
	eventually 60 all_have 5
	close_gate 300
	cap 14
	start_apply
	await_writer_at_gate
	eventually 30 during_apply six_cpus
	open_gate
	wait "$APPLY"

	sacctmgr -i modify user where account=bio "cluster=$CLUSTER" set GrpTRES=cpu=4 >/dev/null
	eventually 30 says 'is 4' not six_cpus
	eventually 60 reads_have_ended
	close_gate 300
	start_apply --adopt
	await_writer_at_gate
	eventually 30 during_apply six_cpus
	open_gate
	wait "$APPLY"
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
