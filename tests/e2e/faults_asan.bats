#!/usr/bin/env bats
# sandbox: --one-cluster --asan
# e2e: seconds=30

load helpers
load faults

REPORTS=/var/log/slurm/leaks

setup_file() {
	set_up_site
}

# Every way through the hook, and an agent that dies.
exercise() {
	settle
	awk '/job_submit_steward/ { print $1 }' "/proc/$(site pid slurmctld)/maps" >>"$BATS_TEST_TMPDIR/places"
	assert_enrolls "$1"
	job=$(hold_job known -p amd)
	fails_saying 'your cap' hold_job known -c 64
	fails_saying 'Invalid account' hold_job known -A 'no%nsuch'
	as known scontrol update job "$job" Partition=regular || true
	fails_saying ' for job ' as known scontrol update job "$job" NumCPUs=100
	site kill stewardd
	settle
}

# Slurm leaks by itself, so only some reports count: those that name steward and, since code that was unloaded has no
# name, those whose memory was asked for from an address that steward once had.
leaks_of_steward() {
	cat "$REPORTS".* | awk -v RS= -v places="$(<"$BATS_TEST_TMPDIR/places")" '
		function is_ours(address,    count, ends, i) {
			count = split(places, ends, /[-\n]/)
			for (i = 1; i < count; i += 2)
				if (address >= "0x" ends[i] && address < "0x" ends[i + 1]) return 1
		}
		/^(Direct|Indirect) leak/ {
			for (at = 1; at < NF && $at != "#1"; at++);
			if (/job_submit_steward|plugins\/job_submit\// || is_ours($(at + 1) "")) print
		}'
}

@test "inside slurmctld the plugin touches no bad memory, and leaks none over loading and unloading" {
	site restart slurmctld -D -- env LSAN_OPTIONS=log_threads=1 \
		"ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=1:fast_unwind_on_malloc=0:log_path=$REPORTS"
	for round in 1 2; do
		exercise "user-$round"
		site conf unset JobSubmitPlugins
		reconfigure
		eventually 30 fails_saying UNHEALTHY steward status
		site conf set JobSubmitPlugins=steward
		reconfigure
	done
	exercise last
	site stop slurmctld
	# The check for leaks has run.
	grep -qE 'Processing thread|detected memory leaks' "$REPORTS".*
	run -1 grep -E 'ERROR: AddressSanitizer|runtime error' "$REPORTS".*
	prints '' leaks_of_steward
}
