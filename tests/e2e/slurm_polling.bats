#!/usr/bin/env bats
# What one long-lived user of tools/slurm notices.
# sandbox: --conf AccountingStorageTRES=license/solver --conf Licenses=solver:7 --conf MaxNodeCount=8
# sandbox: --no-plugin --conf MessageTimeout=5
# e2e: main seconds=40

load helpers
load slurm_probe

setup() {
	start_probe
}

teardown() {
	stop_probe
}

# A transaction as slurmdbd would log it, but with any time: log_at SECONDS_FROM_NOW
log_at() {
	echo "INSERT INTO txn_table (timestamp, action, name, actor, cluster)
		VALUES (UNIX_TIMESTAMP() + $1, 0, 'test', 'test', 'c1');"
}

sql() {
	mariadb slurm_acct_db
}

@test "each change is noticed once, also within one second, and another cluster's is not" {
	add_account bio
	in_cluster c2 add_account bio
	prints changed ask poll
	for jobs in 1 2 3; do
		prints same ask poll
		probe modify :bio max_jobs=$jobs
		prints changed ask poll
		says "max_jobs=$jobs" ask stored
	done
	in_cluster c2 probe modify :bio max_jobs=9
	prints same ask poll
}

@test "a late commit is noticed, whatever its time" {
	prints changed ask poll
	coproc OPEN { mariadb -N --unbuffered slurm_acct_db 3>&-; }
	echo "BEGIN; $(log_at -7200) SELECT 1;" >&"${OPEN[1]}"
	read -r -t 60 -u "${OPEN[0]}"
	log_at 0 | sql
	prints changed ask poll
	prints same ask poll
	echo 'COMMIT; SELECT 1;' >&"${OPEN[1]}"
	read -r -t 60 -u "${OPEN[0]}"
	kill "$OPEN_PID"
	prints changed ask poll
	prints same ask poll
}

@test "neither a jumping clock nor a large rollback hides a change" {
	prints changed ask poll
	for shift in 86400 -86400; do
		log_at $shift | sql
		prints changed ask poll
		prints same ask poll
	done
	{ echo 'BEGIN;' && for _ in {1..300}; do log_at 0; done && echo 'ROLLBACK;'; } | sql
	prints same ask poll
	log_at 86390 | sql
	eventually 60 prints changed ask poll
	prints same ask poll
}

@test "a lost slurmdbd gives a clear error, leaks no descriptor, and is found again" {
	prints changed ask poll
	descriptors=$(find "/proc/$PROBE_PID/fd" -mindepth 1 | wc -l)
	site kill slurmdbd
	for _ in 1 2 3; do
		run ! ask poll
		assert_contains 'slurmdbd is not reachable: '
	done
	site start slurmdbd
	prints changed ask poll
	prints "$descriptors" eval "find /proc/$PROBE_PID/fd -mindepth 1 | wc -l"
}

@test "the layout has sizes and totals, and a drained node changes nothing" {
	prints changed ask poll-layout
	run ask layout
	assert_contains "version ${SANDBOX_SLURM/./} limits=1" 'total cpu=128' 'total node=1' \
		'total license/solver=7' 'partition regular default 1x128'
	eventually 30 prints same ask poll-layout
	scontrol update nodename=n1 state=drain reason=test
	prints same ask poll-layout
	scontrol update nodename=n1 state=resume
}

@test "changed partitions and reservations and a new node are noticed at once" {
	eventually 30 prints same ask poll-layout
	scontrol update partitionname=amd allowaccounts=bio
	prints changed ask poll-layout
	scontrol update partitionname=amd allowaccounts=root nodes=ALL
	prints changed ask poll-layout
	scontrol create reservation=talk accounts=bio nodes=n1 starttime=now+1day duration=5
	prints changed ask poll-layout
	scontrol update reservation=talk accounts=root
	prints changed ask poll-layout
	scontrol create nodename=extra cpus=16 state=future
	prints changed ask poll-layout
	prints same ask poll-layout
	run ask layout
	assert_contains 'partition amd allow=root 1x128 1x16' 'reservation talk accounts=root' 'total cpu=144'
	scontrol delete reservation=talk
	prints changed ask poll-layout
	omits reservation ask layout
}

@test "a reconfigure and a restart are noticed, and a failed poll changes nothing" {
	eventually 30 prints same ask poll-layout
	reconfigure
	eventually 30 prints reconfigured ask poll-layout
	eventually 30 prints same ask poll-layout
	before=$(ask layout)
	site stop slurmctld
	prints unanswered ask poll-layout
	prints "$before" ask layout
	site start slurmctld
	eventually 30 prints reconfigured ask poll-layout
}

@test "a pinned process hears from its own host's controller only" {
	site backup add 300
	eventually 30 prints same probe pin
	prints standby timeout 60 site host run backup "$STEWARD_BUILD/tests/probes/slurm_probe" pin
	site kill slurmctld
	prints unanswered probe pin
}
