# What the tests of limits share: `load limits`, after helpers.

# Without the agent, only `steward apply` writes, so a test decides when.
stop_agent() {
	site conf unset JobSubmitPlugins
	site restart slurmctld
}

# apply_policy LINE...
apply_policy() {
	write_policy "$@"
	steward apply >"$BATS_FILE_TMPDIR/applied" 2>&1 || fail "$(<"$BATS_FILE_TMPDIR/applied")"
}

# preview LINE...: runs `steward plan` on a policy that is not installed.
preview() {
	printf '%s\n' "$@" >"$BATS_TEST_TMPDIR/new.conf"
	run steward plan -f "$BATS_TEST_TMPDIR/new.conf"
}

by_hand() {
	sacctmgr -i modify "$1" where "name=$2" "cluster=$CLUSTER" set "${@:3}" >/dev/null
}

# own_value USER ACCOUNT FIELD: like db_value, without what the association inherits.
own_value() {
	sacctmgr -nP show assoc woplimits "cluster=$CLUSTER" "account=$2" "format=User,$3" |
		sed -n "s/^$1|//p"
}

qos_value() {
	sacctmgr -nP show qos "$1" "format=$2"
}

# rows_with FIELD_AND_VALUE: how many associations slurmctld shows with it, such as 'GrpTRES=cpu=8('.
rows_with() {
	scontrol -o show assoc_mgr flags=assoc | grep -cF " $1" || true
}

# add_crowd COUNT ACCOUNT: the users ACCOUNT1, ACCOUNT2 and so on, in one commit.
add_crowd() {
	seq -f "$2%g:users::" "$1" | site user load
	sacctmgr -i add user "$(seq -s , -f "$2%g" "$1")" "account=$2" "cluster=$CLUSTER" >/dev/null
	eventually 60 ctld_has "$2$1" "$2"
}

# Later releases dump QOS too. One that steward has made stays, and is left out only if it has no value.
dump_database() {
	local file
	file=$(mktemp -u)
	sacctmgr dump "$CLUSTER" "file=$file" >/dev/null 2>&1 &&
		grep -vE "^#|^QOS - 'steward-[^']*':Description='kept by steward'$" "$file" | sort
}

pends_on_a_limit() {
	says "$2" squeue --noheader --states=PENDING --format=%r "--user=$1"
}

# settles_at COUNTER NUMBER USER [REASON]: that much runs once Slurm has begun to hold the rest back.
settles_at() {
	eventually 60 at_least "$2" "$1" "$3"
	eventually 60 pends_on_a_limit "$3" "${4:-Assoc}"
	prints "$2" "$1" "$3"
}
