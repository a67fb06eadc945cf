#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: seconds=60

load helpers
load faults

setup_file() {
	set_up_site
}

teardown() {
	stop_submitting
}

entries() {
	find "/proc/$(site pid slurmctld)/$1" -mindepth 1 -maxdepth 1 | wc -l
}

steward_threads() {
	cat "/proc/$(site pid slurmctld)"/task/*/comm 2>/dev/null | grep -cx steward || true
}

# With no plugin too, slurmctld 25.05 crashes if a job arrives while a reconfigure unloads its accounting.
submit_during_reconfigures() {
	[[ $SANDBOX_SLURM == 25.05 ]] || keep_submitting "$@"
}

assert_jobs_are_taken() {
	[[ ${SUBMITTER-} ]] || keep_submitting
	assert_no_job_lost "$CONTROLLER_AWAY"
}

assert_nothing_grows() {
	settle
	reconfigure
	settle
	local threads descriptors memory
	threads=$(entries task) descriptors=$(entries fd) memory=$(resident_kib "$(site pid slurmctld)")
	submit_during_reconfigures regular amd
	for _ in $(seq 50); do
		reconfigure
	done
	settle
	assert_enrolls "$1"
	assert_jobs_are_taken
	eventually 30 prints 1 agent_count
	prints 1 steward_threads
	# Slurm's own come and go with its connections.
	eventually 30 at_most $((threads + 2)) entries task
	eventually 30 at_most $((descriptors + 2)) entries fd
	at_most $((memory + 16384)) resident_kib "$(site pid slurmctld)"
}

@test "SlurmUser is not root, and neither is the agent" {
	prints slurm ps -o user= -p "$(site pid stewardd)"
	prints '' find "$STATE_DIR" ! -user slurm
}

@test "slurmctld is restarted, and killed: the old agent ends, and a new one works" {
	keep_submitting
	for end in stop kill; do
		site "$end" slurmctld
		eventually 30 prints 0 agent_count
		assert_unhealthy 'the agent is not running'
		site start slurmctld
		settle
		assert_enrolls "after-$end"
		prints 1 agent_count
	done
	assert_no_job_lost "$CONTROLLER_AWAY"
}

@test "before a new agent has said a word, accounts are chosen and nothing is refused or put off" {
	site user add -g physics early
	mv "$STEWARDD" "$STEWARDD.away"
	site restart slurmctld
	prints physics-amd job_field "$(hold_job known -p amd -c 64)" Account
	run hold_job early
	mv "$STEWARDD.away" "$STEWARDD"
	assert_contains 'agent is starting or away' 'Invalid account'
	refute_contains 'takes a moment' 'not ready'
}

@test "50 reconfigures of a daemon" {
	assert_nothing_grows ann
}

@test "50 reconfigures with -D" {
	site restart slurmctld -D
	assert_nothing_grows bea
}

@test "steward is taken off the list and put back" {
	site restart slurmctld
	submit_during_reconfigures regular
	for round in 1 2 3; do
		site conf unset JobSubmitPlugins
		reconfigure
		eventually 30 prints 0 agent_count
		eventually 30 prints 0 steward_threads
		assert_unhealthy 'JobSubmitPlugins'
		site conf set JobSubmitPlugins=steward
		reconfigure
		settle
		prints 1 agent_count
	done
	assert_enrolls "round-$round"
	assert_jobs_are_taken
}
