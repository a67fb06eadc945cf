#!/usr/bin/env bats
# The README's first command.
# sandbox: none
# e2e: seconds=30

load helpers

@test "the demo shows stock Slurm, then the four things that steward does" {
	run "$BATS_TEST_DIRNAME/../../contrib/demo"
	assert_success
	local with_steward=${output#*With JobSubmitPlugins=steward}

	output=${output%%With JobSubmitPlugins=steward*}
	assert_contains 'Invalid account' 'bob runs 64 CPUs on c1' 'bob runs 64 CPUs on c2' 'alice runs 64 CPUs on c1'
	refute_contains 'steward:'

	output=$with_steward
	assert_matches 'c1 +physics +carol +cpu=32'
	assert_contains $'\n    physics\n' $'\n    group1-amd\n' 'You can use: group1-amd.' 'PartitionName=DEFAULT QOS=steward-c1' \
		'bob runs 32 CPUs on c1' 'bob runs 24 CPUs on c2' 'bob runs 40 CPUs on c1' 'alice runs 32 CPUs on c1' \
		'48 CPUs requested, but your cap on c1 is 32' 'steward: refused a job of bob'
}
