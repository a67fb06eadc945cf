# For the tests that run the commands of a guide.

# follow GUIDE HEADING: the sh blocks under that heading.
follow() {
	local script
	script=$(awk -v heading="## $2" '/^## / { wanted = $0 == heading } /^```$/ { inside = 0 }
		wanted && inside; /^```sh$/ { inside = 1 }' "$STEWARD_SOURCE/docs/$1.md")
	[[ $script ]] || fail "no commands under '$2' in $1.md"
	cd "$BATS_TEST_TMPDIR" || return
	run bash -eux -o pipefail -c "$script"
	assert_success
}
