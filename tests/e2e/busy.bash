# Each test runs while the known user of faults.bash keeps submitting.

setup() {
	mark_log
	keep_submitting
}

teardown() {
	stop_submitting
}
