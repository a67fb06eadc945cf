#!/usr/bin/env bats
# Rules for the code that no compiler checks, read from the objects of the build.
# sandbox: --no-start
# e2e: seconds=5

load helpers

objects() {
	find "$STEWARD_BUILD/tools" -name '*.o' | while read -r object; do
		source=${object#"$STEWARD_BUILD"/}
		[[ ! -f $STEWARD_SOURCE/${source%.o}.c ]] || echo "$object"
	done
}

# "CALLER CALLEE", for each pair of files.
calls() {
	objects | xargs nm --print-file-name --portability | awk '
		$3 == "U" { used[$1 " " $2] }
		$3 ~ /^[TDRB]$/ && $2 != "main" { home[$2] = $1 }
		END { for (use in used) { split(use, part, " "); if (part[2] in home) print part[1], home[part[2]] } }'
}

@test "no files in tools call each other in a circle" {
	at_least 300 eval 'calls | wc -l'
	calls | tsort >/dev/null
}

@test "the agent has no variable of its own outside its context, but for signal handling" {
	prints suspension_asked eval "objects | grep -v /command/ | xargs nm --format=sysv |
		awk -F '|' '\$7 ~ /^\.(bss|data|data.rel|data.rel.local)\$/ { sub(/ +\$/, \"\", \$1); print \$1 }'"
}
