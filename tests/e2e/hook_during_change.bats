#!/usr/bin/env bats
# What the hook refuses while a large change is being written, and after it.
# sandbox: --one-cluster
# e2e: seconds=130

load helpers
load limits
load crowd
load faults
load gate
load counters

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

# first_batch_by_hand CAP: in one call, so that it looks like a batch of steward's own.
first_batch_by_hand() {
	by_hand user "$(crowd | sed -n 1,500p | paste -sd ,)" "GrpTRES=cpu=$1"
}

# raise_amid CAP HIGHER: while CAP is written slowly, since sacctmgr would wait for a writer at the gate.
raise_amid() {
	eventually 60 at_least 500 rows_with "GrpTRES=cpu=$1("
	eventually 30 first_batch_by_hand "$2"
	eventually 10 submit bio1 --hold -n "$2"
	open_gate
}

@test "a cap that the command lowers refuses jobs as soon as it is on their association" {
	cap 14
	eventually 60 all_have 14
	eventually 60 reads_have_ended
	close_gate 700
	during_apply cap 5
	eventually 30 during_apply grep -q cpu=5 "$STATE_DIR/policy"
	start_apply
	await_writer_at_gate
	eventually 30 during_apply says 'is 5' not six_cpus
	open_gate
	wait "$APPLY"
}

@test "a cap that the command raises refuses no job meanwhile, with a new policy or with --adopt" {
	cap 5
	eventually 60 all_have 5
	close_gate 700
	cap 14
	start_apply
	await_writer_at_gate
	eventually 30 during_apply six_cpus
	open_gate
	wait "$APPLY"

	sacctmgr -i modify user where account=bio "cluster=$CLUSTER" set GrpTRES=cpu=4 >/dev/null
	eventually 30 says 'is 4' not six_cpus
	eventually 60 reads_have_ended
	close_gate 700
	start_apply --adopt
	await_writer_at_gate
	eventually 30 during_apply six_cpus
	open_gate
	wait "$APPLY"
}

@test "a cap that is raised by hand during the command's change refuses no job within it" {
	eventually 60 reads_have_ended
	close_gate "$ROWS" 0.008
	cap 7
	start_apply
	raise_amid 7 40
	wait "$APPLY"
	says 'is 40' not submit bio1 --hold -n 41
	steward apply --adopt
}

@test "nor does one that is raised during a long change by the agent" {
	eventually 60 reads_have_ended
	close_gate "$ROWS" 0.008
	cap 6
	raise_amid 6 50
	eventually 60 says 'is 50' not submit bio1 --hold -n 51
	steward apply --adopt
}
