#!/usr/bin/env bats
# sandbox: --one-cluster --no-start
# e2e: seconds=25
# shellcheck disable=SC2154 # bats sets stderr

load helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# capped MIB SECONDS ARGUMENT...: steward check under a cap on memory, and on CPU time, which a busy machine leaves alone.
capped() {
	[[ ! $SANDBOX_FLAVOR ]] || exec steward check "${@:3}" # sanitizers and counters cost both
	prlimit "--data=$(($1 << 20))" "--cpu=$2" steward check "${@:3}"
}

refused_cheaply() {
	run capped 100 1 -f "$1"
	assert_status 1
	assert_contains "$2"
}

@test "a named file is checked with no slurm.conf" {
	printf '\xef\xbb\xbfclustername = C1\tusercap = CPU = 32, mem = 64g\r\nInclude part\r\n' >main
	printf 'mode=Shadow' >part
	SLURM_CONF=/nonexistent run steward check -f main
	assert_success
	assert_output 'main is valid: 2 lines in 2 files.'
	run steward check -f main --print
	assert_output $'ClusterName=c1 UserCap=cpu=32,mem=64G\nMode=shadow'
	prints Mode=off steward check --print -f <(echo mode=OFF)
}

@test "without a file it checks the installed policy, for any user" {
	rm -f "$POLICY"
	run steward check
	assert_status 1
	assert_contains "$POLICY: No such file"
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	site user add alice
	cd /
	prints "$POLICY is valid: 1 line in 1 file." as alice steward check
}

@test "all errors go to stderr, and stay text" {
	printf 'ClusterName=c1 UserCap=cpu=%%n\nUserName=a UsrCap=cpu=1\nContact=\033[2J\n' >$'bad\033'
	run --separate-stderr steward check -f $'bad\033' --print
	assert_status 1
	assert_output ''
	output=$stderr
	assert_contains 'bad?:1: UserCap=cpu=%n: expected' 'bad?:2: unknown key "UsrCap" (did you mean UserCap?)' \
		'bad?:3: the line has a control character'
	refute_contains $'\033'
}

@test "a file in UTF-16 is named as such" {
	local encoding
	for encoding in UTF-16 UTF-16LE UTF-16BE; do
		echo Mode=off | iconv -t "$encoding" >wide
		says 'UTF-16' steward check -f wide
	done
}

@test "JSON has the verdict, the errors and the normalized lines" {
	printf 'contact=the desk\nport=1\n' >good
	run steward check -f good --json --print
	assert_success
	prints '[true,2,[],["Contact=\"the desk\"","Port=1"]]' jq -c '[.valid, .lines, .errors, .policy]' <<<"$output"
	echo Port=x >bad
	run steward check -f bad --json
	assert_status 1
	prints '[false,["bad:1: Port=x: expected a number"]]' jq -c '[.valid, .errors]' <<<"$output"
}

@test "a file that sets nothing is valid, but needs apply" {
	echo '# nothing yet' >empty
	run steward check -f empty
	assert_success
	assert_contains 'is valid' 'does not take such a file by itself' 'steward apply'
}

@test "wrong usage gives status 2" {
	run steward check -f
	assert_status 2
	run steward check some.conf
	assert_status 2
}

@test "input past a size limit is refused in a second and 100 MiB" {
	truncate -s 1G sparse
	refused_cheaply sparse 'limit of 16 MiB'
	refused_cheaply /dev/zero 'limit of 16 MiB'
	head -c 15000000 /dev/zero | tr '\0' x >long
	refused_cheaply long 'long:1: the line is longer than the limit of 64 KiB'
	seq -f 'UserName=u%.0f UserCap=cpu=4' 300000 >half
	printf 'Include half\nInclude half\n' >twice
	refused_cheaply twice 'twice:2: the policy is larger than the limit of 16 MiB'
	seq -f 'x%.0f=1' 1000000 >junk
	refused_cheaply junk 'more than 100 errors'
}

@test "Include without end is refused in a second and 100 MiB" {
	local level
	echo 'Include ./loop' >loop
	refused_cheaply loop 'loop:1: Include cycle'
	for level in {0..8}; do
		printf "Include level$((level + 1))\\n%.0s" {1..20} >"level$level"
	done
	touch level9
	refused_cheaply level0 'deeper than the limit of 8'
	refused_cheaply level1 'more Include lines than the limit of 10000'
}

@test "policies of nearly 16 MiB are checked without comparing each pair of lines" {
	[[ $SANDBOX_FLAVOR != coverage ]] || skip 'counting makes it take minutes'
	local file
	seq -f 'UserName=u%.0f UserCap=cpu=4' 520000 >users
	seq -f 'UserName=u Cluster=c%.0f UserCap=cpu=4' 390000 >clusters
	awk 'BEGIN { for (i = 0; i < 450000; i++) print "AccountName=a" i " Parent=a" i + 1 }' >chain
	awk 'BEGIN { for (i = 0; i < 290000; i++) {
		day = sprintf("%d-%02d-%02d", 2000 + int(i / 336), 1 + int(i / 28) % 12, 1 + i % 28)
		print "MinUid=" i " From=" day " Until=" day } }' >days
	for file in users clusters chain days; do
		run capped 500 30 -f "$file"
		assert_success
	done
}
