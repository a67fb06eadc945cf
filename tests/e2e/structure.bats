#!/usr/bin/env bats
# Rules for the code that no compiler checks, read from the sources and from the objects of the build.
# sandbox: --no-start
# e2e: seconds=10

load helpers

# Each of these folders of common/ may use only those before it.
LAYERS='base site limits policy caps access budget plan snapshot'

setup() {
	cd "$STEWARD_BUILD" || return
}

# objects FOLDER...: leaves out those whose source is gone.
objects() {
	find "$@" -name '*.o' | while read -r object; do
		source=${object/\/.libs/}
		[[ ! -f $STEWARD_SOURCE/${source%.o}.c ]] || echo "$object"
	done
}

# "CALLER CALLEE", for each pair of files.
calls() {
	objects common plugins tools | xargs nm --print-file-name --portability | sed 's|/\.libs||; s|\.o:|.c|' | awk '
		$3 == "U" { used[$1 " " $2] }
		$3 ~ /^[TDRB]$/ { home[$2] = $1 }
		END { for (use in used) { split(use, part, " "); if (part[2] in home) print part[1], home[part[2]] } }'
}

# "FILE HEADER", for each #include.
includes() {
	(cd "$STEWARD_SOURCE" && grep -r --include='*.[ch]' '^#include "' common plugins tools) | awk -F '[:"]' '{ print $1, $3 }'
}

# Of pairs of files, those in which a folder of LAYERS uses what it may not. All may keep records in the state
# folder, and a snapshot is read back with the plugin's own functions.
upward() {
	awk -v layers="$LAYERS" '
		BEGIN { for (i = split(layers, name, " "); i; i--) rank["common/" name[i]] = i }
		{ from = $1; to = $2; sub("/[^/]*$", "", from); sub("/[^/]*$", "", to) }
		$2 ~ /^common\/state\/(store|ownership)\./ || (from == "common/snapshot" && to == "plugins/decide") { next }
		from in rank && (!(to in rank) || rank[to] > rank[from])'
}

@test "no files call each other in a circle" {
	for folder in common plugins tools; do
		at_least 50 eval "calls | grep -c ^$folder/"
	done
	calls | tsort >/dev/null
}

@test "no headers include each other in a circle" {
	at_least 500 eval 'includes | wc -l'
	includes | tsort >/dev/null
}

@test "each folder of common uses only those before it" {
	prints 'common/site/a.c common/plan/b.h' upward <<<$'common/site/a.c common/plan/b.h\ncommon/plan/b.c common/site/a.h'
	prints '' eval '{ calls && includes; } | upward | sort -u'
}

@test "the agent has no variable outside its context, but for the whole process's signals and memory" {
	prints $'suspension_asked\nwhole_queue_lock' eval "objects tools | grep -v /command/ | xargs nm --format=sysv |
		awk -F '|' '\$7 ~ /^\.(bss|data|data.rel|data.rel.local)\$/ { sub(/ +\$/, \"\", \$1); print \$1 }' | sort"
}

# Only what a plugin links is compiled for a shared library.
lines_in_slurmctld() {
	objects common plugins | grep /.libs/ | grep -vE 'spank|common/client/' |
		sed "s|/\.libs||; s|\.o$|.c|; s|^|$STEWARD_SOURCE/|" | xargs cat | wc -l
}

@test "slurmctld loads no more lines than the page on trust says" {
	at_least 2000 lines_in_slurmctld
	at_most "$(sed -nE 's/.* under ([0-9]+),([0-9]{3}) lines of C.*/\1\2/p' "$STEWARD_SOURCE/docs/trust.md")" lines_in_slurmctld
}
