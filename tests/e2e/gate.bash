# A crowd under a cap, and a gate at which the writer of a new one waits: `load gate`, after crowd and faults.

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

# close_gate ROW [SECONDS]: the write of that row of the crowd waits for open_gate. Until then, each takes that long.
close_gate() {
	sql "DO GET_LOCK('gate', 0), SLEEP(300)" &>/dev/null 3>&- &
	eventually 30 prints_other_than NULL sql "SELECT IS_USED_LOCK('gate')"
	# Only for a new cap: on 22.05 a new association renumbers all rows.
	on_update "IF NEW.grp_tres <> OLD.grp_tres AND IS_USED_LOCK('gate') THEN DO SLEEP(${2:-0});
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
