#!/usr/bin/env bats
# The port under floods, and with munged, slurmdbd, the name service or a controller away.
# sandbox: --one-cluster
# e2e: seconds=55

load helpers
load login
load counters

setup_file() {
	set_up_login
}

setup() {
	patient_plugstack
}

teardown() {
	[[ ! -e /run/flood.pid ]] || kill "$(cat /run/flood.pid)"
	rm -f /run/flood.pid
	site thaw munged
	site thaw slurmdbd
	site thaw stewardd || true
}

# agent_figure FIELD: from /proc/PID/status.
agent_figure() {
	awk -v field="$1:" '$1 == field { print $2 }' "/proc/$(site pid stewardd)/status"
}

agent_descriptors() {
	find "/proc/$(site pid stewardd)/fd" -mindepth 1 | wc -l
}

@test "under a flood from their own login node, users are still enrolled and the policy is followed" {
	local agent resident
	agent=$(site pid stewardd) resident=$(agent_figure VmHWM)
	site user add -g physics ahead through_hook
	at_login alice sh -c 'echo $$ >/tmp/flood.pid && exec "$@"' sh /run/port_client.py "$PORT" flood /tmp/flooding 3>&- &
	eventually 60 test -e /tmp/flooding
	mv /tmp/flood.pid /run
	eventually 30 at_least 500 agent_descriptors

	sbatch_is_silent ahead
	prints 0 counter retries
	says 'ahead on c1' at_login ahead steward explain
	plugstack
	submit through_hook --hold
	login_policy "Port=$PORT MaxJobsPerUser=7"
	prints 7 ctld_value alice physics MaxJobs
	status_has '.healthy and .snapshot.age_ms < 5000'

	kill -0 "$(cat /run/flood.pid)"
	at_most 600 agent_descriptors
	at_most 24 agent_figure Threads
	# 512 requests of 64 KiB, and as much again. A sanitizer keeps what is freed.
	grep -q libasan "/proc/$agent/maps" || at_most $((resident + 65536)) agent_figure VmHWM
	prints "$agent" site pid stewardd
}

@test "one user's many questions are all answered, and leave room for another's" {
	local pids=() pid
	site user add -g physics patient
	for _ in {1..24}; do
		port_client alice ask verb=explain >/dev/null &
		pids+=($!)
	done
	says 'patient on c1' port_client patient ask verb=explain
	for pid in "${pids[@]}"; do wait "$pid"; done
}

@test "a hung munged holds up neither the agent nor the client" {
	local agent credential asker
	agent=$(site pid stewardd)
	credential=$(port_client alice message verb=status | as alice munge)
	site freeze munged
	port_client alice send 34 <<<"$credential" &>/dev/null 3>&- &
	asker=$!
	takes 2900 7000 says 'did not answer in 3 s' at_login alice steward status --port "$PORT"
	says 'agent     active' steward status
	site thaw munged
	wait "$asker" || true
	eventually 30 at_login alice steward status
	prints "$agent" site pid stewardd
}

@test "a hung name service does not hold up the client" {
	mkfifo -m 644 /run/hung-hosts
	takes 2900 7000 says "head port $PORT: the agent did not answer in 3 s" \
		at_login root sh -c 'mount --bind /run/hung-hosts /etc/hosts && exec steward status'
}

@test "a first job outwaits the timeout while the agent is at work, but not once it freezes" {
	local job
	plugstack enroll "port=$PORT" timeout=3
	site user add -g physics slow stranded
	site freeze slurmdbd
	sbatch_is_silent slow &
	job=$!
	eventually 30 status_has '.waiting == 1'
	holds_for 3 kill -0 "$job"
	site thaw slurmdbd
	wait "$job"

	plugstack enroll "port=$PORT" timeout=1.5
	site freeze slurmdbd
	at_login stranded timeout 60 sbatch -vv --test-only --wrap true &>/tmp/stranded &
	job=$!
	eventually 30 status_has '.waiting == 1'
	site freeze stewardd
	eventually 10 grep 'steward: .*did not answer in 1.5 s' /tmp/stranded
	site thaw stewardd
	site thaw slurmdbd
	wait "$job" || true
}

@test "the client tries each SlurmctldHost in turn, and only the active controller listens" {
	site backup add
	patient_plugstack
	eventually 60 says 'agent     standby' site host run backup steward status
	eventually 60 listens "$PORT"
	prints '' site host run backup ss -Hltn "sport = :$PORT"
	says 'alice on c1' site host run backup as alice srun --steward-limits

	scontrol takeover
	eventually 90 listens "$PORT" backup
	site user add -g physics late
	sbatch_is_silent late
	prints 0 jq .counters.retries <(at_login late steward status --json)

	# A first controller that is silent costs its share of the time, and no more.
	as slurm /run/port_client.py "$PORT" pose keepalives >/dev/null 3>&- &
	eventually 30 listens "$PORT"
	says 'agent     active' at_login late steward status
}
