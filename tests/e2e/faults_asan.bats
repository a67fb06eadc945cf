#!/usr/bin/env bats
# sandbox: --one-cluster --asan
# e2e: seconds=25

load helpers
load faults

REPORTS=/var/log/slurm/leaks

setup_file() {
	set_up_site
}

# Every way through the hook, and an agent that dies.
exercise() {
	settle
	assert_enrolls "$1"
	job=$(hold_job known -p amd)
	not hold_job known -c 64
	not hold_job known -A 'no%nsuch'
	as known scontrol update job "$job" Partition=regular || true
	not as known scontrol update job "$job" NumCPUs=100
	site kill stewardd
	settle
}

# Slurm leaks by itself, so only the reports that pass through steward count. Code that was unloaded has no name.
leaks_of_steward() {
	cat "$REPORTS".* | awk -v RS= '/^(Direct|Indirect) leak/ && /job_submit_steward|plugins\/job_submit\/[a-z_]*\.c|unknown module/'
}

@test "inside slurmctld the plugin touches no bad memory, and leaks none over loading and unloading" {
	site restart slurmctld -D -- env "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=1:fast_unwind_on_malloc=0:log_path=$REPORTS"
	for round in 1 2; do
		exercise "user-$round"
		site conf unset JobSubmitPlugins
		eventually 60 scontrol reconfigure
		eventually 30 not steward status
		site conf set JobSubmitPlugins=steward
		eventually 60 scontrol reconfigure
	done
	exercise last
	site stop slurmctld
	# Slurm's own leaks show that the check ran.
	grep -q 'LeakSanitizer: detected memory leaks' "$REPORTS".*
	not grep -E 'ERROR: AddressSanitizer|runtime error' "$REPORTS".*
	prints '' leaks_of_steward
}
