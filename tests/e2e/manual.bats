#!/usr/bin/env bats
# The manual pages and the shell completion, held against the command's own tables.
# sandbox: --one-cluster
# e2e: seconds=5

load helpers

PAGES=$BATS_TEST_DIRNAME/../../docs/man

verbs() {
	steward --help | sed -nE 's/^  ([a-z]+) .*/\1/p'
}

options_of() {
	steward "$1" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' | grep -vx -- --help | sort
}

# complete_line WORD...: the last is the one being typed.
complete_line() {
	# shellcheck source=contrib/completion/steward
	. /opt/steward/share/bash-completion/completions/steward
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_steward "$1" "${*: -1}" "${*: -2:1}"
	echo "${COMPREPLY[*]}"
}

@test "steward(1) lists the verbs that the command has" {
	prints "$(verbs)" sed -nE '/^# VERBS/,/^# WHO/s/^\*([a-z]+)\*$/\1/p' "$PAGES/steward.1.scd"
}

@test "each verb has an installed page with exactly its options, and help with an example" {
	local verb
	says status verbs
	for verb in $(verbs); do
		[[ -f /opt/steward/share/man/man1/steward-$verb.1 ]] || fail "no page for $verb"
		assert_equal "$verb: $(sed -n '/^# OPTIONS/,/^# [^O]/p' "$PAGES/steward-$verb.1.scd" | grep '^\*-' |
			grep -oE -- '--[a-z-]+' | grep -vx -- --help | sort -u | xargs)" "$verb: $(options_of "$verb" | xargs)"
		run steward "$verb" --help
		assert_success
		assert_matches $'Example:\n  .*steward '"$verb"
	done
}

@test "wrong usage exits with 2 and names the fault" {
	run steward frobnicate
	assert_status 2
	assert_contains 'unknown verb "frobnicate"'
	run steward status --frob
	assert_status 2
	assert_contains 'unknown option --frob'
	run steward explain -p
	assert_status 2
	assert_contains '-p needs a value'
	run steward explain a $'b\e[2J'
	assert_status 2
	assert_contains 'unexpected argument "b?[2J"'
}

@test "bash completes verbs, options and Slurm's names" {
	add_account physics
	prints 'explain enroll' complete_line steward e
	prints --prometheus complete_line steward status --prom
	prints amd complete_line steward explain -p a
	prints physics complete_line steward move ph
}

# anchors_of FILE: its headings, as a forge spells them in links.
anchors_of() {
	sed -nE 's/^#+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

@test "every link in the docs leads to a file, and to a heading in it" {
	local file link target
	cd "$STEWARD_SOURCE"
	for file in *.md docs/*.md; do
		while read -r link; do
			target=$(dirname "$file")/${link%#*}
			[[ $link != \#* ]] || target=$file
			[[ -e $target ]] || fail "$file links to $link"
			[[ $link != *#* ]] || grep -qxF -- "${link#*#}" <(anchors_of "$target") || fail "$file links to $link"
		done < <(grep -oE '\]\([^):]+\)' "$file" | sed -E 's/^..(.*).$/\1/')
	done
}

@test "every page and section that the manual refers to is installed" {
	local text section page number
	text=$(cat "$PAGES"/*.scd | tr -d \\ | tr -s '\n\t' '  ')
	while read -r page number; do
		[[ -f /opt/steward/share/man/man$number/$page.$number ]] || fail "no page $page($number)"
	done < <(grep -oE '\*[a-z_]*steward[a-z.-]*\*\([0-9]\)' <<<"$text" | tr '*()' ' ' | sort -u)
	says EXCEPTIONS grep -oE '[Ss]ee [A-Z ]+ in \*steward' <<<"$text"
	while IFS=: read -r section page; do
		grep -qx "# $section" "$PAGES/$page.scd" || fail "no section $section in $page"
	done < <(grep -oE '[Ss]ee [A-Z ]+ in \*steward[^)]+' <<<"$text" | sed -E 's/^... (.*) in \*(.*)\*\(/\1:\2./')
}

guide_words() {
	sed -nE '/^\| For admins/,/^$/s/^\| \[.*\]\((docs[^)]+)\).*/\1/p' README.md | xargs cat | wc -w
}

@test "the guides that the README lists for admins have under 9,000 words together" {
	cd "$STEWARD_SOURCE"
	at_least 5000 guide_words
	at_most 8999 guide_words
}

@test "each file that the architecture page names is in the folder that it says, or last named" {
	local name folder=. count=0
	cd "$STEWARD_SOURCE"
	# shellcheck disable=SC2016
	for name in $(grep -oE '`[a-z_/]+\.(c|h|def)`' docs/architecture.md | tr -d '`'); do
		[[ $name != */* ]] || folder=${name%/*}
		[[ -f $folder/${name##*/} ]] || fail "no $folder/${name##*/}"
		count=$((count + 1))
	done
	at_least 40 echo "$count"
}
