#!/usr/bin/env bats
# The plugin as a guest in slurmctld: what it exports, what it imports, and what the hook asks of the kernel.
# sandbox: --one-cluster
# e2e: main seconds=20

load helpers

PLUGINS=/opt/steward/lib/slurm

# symbols OPTION FILE
symbols() {
	nm --dynamic --format=posix "$1" "$PLUGINS/$2" | sed 's/[@ ].*//' | sort
}

@test "the plugin exports its entry points only" {
	assert_equal "$(symbols --defined-only job_submit_steward.so | paste -sd ' ')" \
		'fini init job_modify job_submit plugin_name plugin_type plugin_version'
	assert_equal "$(symbols --defined-only job_submit_steward_early.so)" "$(symbols --defined-only job_submit_steward.so)"
	assert_equal "$(symbols --defined-only job_submit_steward_impl.so | paste -sd ' ')" \
		'fini init init_early job_modify job_submit job_submit_early plugin_version'
}

@test "the plugin cannot exit, abort, fork, lock or ask the name service, and needs only libc" {
	[[ $SANDBOX_FLAVOR != coverage ]] || skip "gcov's runtime is linked in"
	output=$(for file in job_submit_steward{,_early,_impl}.so; do symbols --undefined-only "$file"; done)
	assert_contains posix_spawn dlopen
	run grep -Ex '_?exit|abort|__assert_fail|v?fork|system|popen|pthread_(mutex|rwlock|spin)_.*|get(pw|gr).*|slurm(db)?_(load|connection).*' <<<"$output"
	assert_output ''
	for file in job_submit_steward{,_early,_impl}.so spank_steward.so; do
		run readelf --dynamic "$PLUGINS/$file"
		assert_contains BIND_NOW
		assert_equal "$(sed -nE '/ld-linux/d; s/.*NEEDED.*\[(.*)\]/\1/p' <<<"$output")" libc.so.6
	done
}

@test "the loaders need no symbol of Slurm's" {
	omits 'undefined symbol' ldd -r "$PLUGINS/job_submit_steward.so" "$PLUGINS/spank_steward.so"
}

# calls_in_hook COMMAND...: a line for each visit to the hook, with the names of its system calls.
calls_in_hook() {
	local folder tracer
	folder=$(mktemp -d "$BATS_TEST_TMPDIR/trace.XXXXXX")
	strace -ff -o "$folder/thread" -p "$(site pid slurmctld)" 2>"$folder/log" 3>&- &
	tracer=$!
	eventually 30 grep -q attached "$folder/log"
	"$@" >&2 || true
	kill "$tracer"
	wait "$tracer" || true
	awk -F '(' '/"\/after"/ { print "hook:" calls; inside = 0 }
		inside { calls = calls " " $1 }
		/"\/before"/ { inside = 1; calls = "" }' "$folder"/thread.*
}

ordinary_jobs() {
	for _ in {1..10}; do
		submit alice --hold && submit alice --hold -A physics -p regular -c 4 || return
	done
}

@test "a known user's job costs no system call in the hook" {
	local name
	for name in before after; do
		gcc -shared -fPIC "-DMARKER_NAME=\"$name\"" -o "$PLUGINS/job_submit_$name.so" \
			"$STEWARD_SOURCE/tests/probes/marker_plugin.c"
	done
	site user add -g physics alice bob
	add_account physics
	add_assoc alice physics
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
	site conf set JobSubmitPlugins=before,steward,after
	site restart slurmctld
	eventually 60 says 'your cap on c1 is 8' as alice sbatch --test-only -c 9 --wrap true

	run --separate-stderr calls_in_hook ordinary_jobs
	assert_equal "$(sort <<<"$output" | uniq -c | xargs)" '20 hook:'

	# The method does see a call: a new user's job wakes the plugin's thread. Under Mode=shadow it goes on
	# down the chain, to the second marker.
	write_policy Mode=shadow 'GroupName=DEFAULT Account=%g'
	eventually 60 says '["shadow",true]' bash -c "steward status --json | jq -c '[.mode, .policy.applied]'"
	run --separate-stderr calls_in_hook submit bob --hold
	assert_output 'hook: write'
}

jobs_in_one_account() {
	for _ in {1..10}; do
		submit carol --hold -A physics || return
	done
}

@test "nor does one that goes into an exception QOS" {
	site user add carol
	add_account chemistry
	add_assoc carol physics
	add_assoc carol chemistry
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'UserName=carol UserCap=cpu=12'
	name_partition_qos
	eventually 60 says '["enforce",true]' bash -c "steward status --json | jq -c '[.mode, .policy.applied]'"

	run --separate-stderr calls_in_hook jobs_in_one_account
	assert_equal "$(sort <<<"$output" | uniq -c | xargs)" '10 hook:'
	prints steward-c1.user-carol.normal bash -c 'squeue --noheader --user=carol --format=%q | sort -u'
}
