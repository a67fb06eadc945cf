# What the tests of pools share: `load pools`, after helpers and totals.

# many USER COUNT [SBATCH_OPTION...]
many() {
	submit "$1" "--array=1-$2" "${@:3}" >/dev/null
}

# holds_at NUMBER USER PARTITIONS [COUNTER]: as runs_just, on those partitions.
holds_at() {
	eventually 60 all_waiting_are_judged "$2"
	eventually 30 at_least "$1" "${4:-running_cpus}" "$2" "--partition=$3"
	prints "$1" "${4:-running_cpus}" "$2" "--partition=$3"
}

# refused TEXT USER [SBATCH_OPTION...]
refused() {
	run submit "${@:2}"
	assert_failure
	assert_contains "$1"
}

# pool_reach USER: the most CPUs that explain says they can have in the pool "shared".
pool_reach() {
	explained "$1" '.pools[] | select(.name == "shared").limits[] | select(.name == "cpu").reach'
}
