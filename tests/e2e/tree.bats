#!/usr/bin/env bats
# sandbox: --one-cluster --no-plugin
# e2e: main seconds=15

load helpers

setup_file() {
	site user add ada bob
	write_policy <<-EOF
		ClusterName=c1 UserCap=cpu=25%
		AccountName=science Parent=root
		AccountName=physics Parent=science UserCap=cpu=48,mem=64G
		AccountName=a-project-with-a-very-long-name-of-its-own Parent=physics Fairshare=parent
		AccountName=arts Parent=root
		InvestmentName=gpus Account=physics Amount=30000 Until=2099-02-28
		InvestmentName=racks Account=physics Amount=5000
		InvestmentName=scrapped Account=arts Amount=9000 Until=2001-01-01
	EOF
	steward apply
	add_assoc ada physics
	add_assoc ada physics partition=amd
	add_assoc bob physics
	submit ada -c 4 --mem=1G
	eventually 60 prints 4 running_cpus ada
}

# in_terminal COLUMNS ARGUMENT...
in_terminal() {
	script -qec "stty cols $1 rows 50; steward tree ${*:2}" /dev/null </dev/null | tr -d '\r'
}

@test "accounts stand below their parents, with shares, investments, caps and use" {
	run -0 env LC_ALL=C steward tree
	assert_matches $'\n`-science +35 +cpu=32 +cpu=4 +0'
	assert_matches $'\n  `-physics +35 +cpu=48 +cpu=4 +gpus 30000 +2099-02-28 +2'
	assert_matches 'mem=64G +mem=1G +racks 5000 +no end'
	assert_matches '`-a-project-with-a-very-long-name-of-its-own +parent'
	refute_contains scrapped $'\e'
}

@test "an account gives its own branch, in any letter case" {
	run -0 steward tree PHYSICS
	assert_contains physics a-project
	refute_contains science arts
	run -1 steward tree nowhere
	assert_contains 'no account nowhere'
	says Example steward tree --help
}

@test "the tree fits the terminal" {
	for columns in 132 80 60 40; do
		run -0 in_terminal $columns
		assert_contains physics 35
		at_most $columns wc -L <<<"$output"
	done
	assert_contains 'A wider window'
	run -0 in_terminal 80
	assert_contains 2099-02-28 'a-project-with-a-' '~'
	refute_contains 'A wider window'
}

@test "--json has the same figures" {
	run -0 steward tree --json science
	prints '["science",35,2,{"cpu":48,"mem":65536},4,1,["2099-02-28",null]]' jq -c \
		'.accounts[1] | [.parent, .shares, .users, .user_cap, .in_use.cpu, .running_jobs, [.investments[].until]]' <<<"$output"
}
