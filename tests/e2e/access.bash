# For the tests of the end of access.

yesterday() {
	date -d yesterday +%F
}

is_applied() {
	prints true eval 'steward status --json | jq .policy.applied'
}

# enforce LINE...: the policy, once the agent has applied it.
enforce() {
	write_policy "$@"
	eventually 30 is_applied
}

is_closed() {
	prints 0 ctld_value "$1" "$2" GrpSubmitJobs "${3-}"
}

is_open() {
	prints '' ctld_value "$1" "$2" GrpSubmitJobs "${3-}"
}

default_account() {
	sacctmgr -nP show user "$1" "cluster=$CLUSTER" format=DefaultAccount
}

# refused TEXT USER [SBATCH_OPTION...]: and the user reads the text.
refused() {
	local said
	! said=$(submit "${@:2}" 2>&1) || fail "accepted as job $said: ${*:2}" || return
	[[ $said == *"$1"* ]] || fail "expected to say: $1" "said: $said"
}

# Every value that slurmdbd has on this cluster's associations.
all_values() {
	sacctmgr -nP show assoc "cluster=$CLUSTER" WOPLimits \
		format=Account,User,Partition,GrpJobs,GrpSubmit,GrpTRES,GrpTRESRunMins,MaxJobs,MaxSubmit,MaxTRESPerNode,QOS
}

without_steward() {
	site conf unset JobSubmitPlugins
	site restart cluster
}

with_steward() {
	site conf set JobSubmitPlugins=steward
	site restart cluster
	eventually 30 is_applied
}

# Puts tests/probes/nss_faulty.c before the files. Restart slurmctld afterwards.
use_faulty_name_service() {
	local actions='[TRYAGAIN=return NOTFOUND=return UNAVAIL=continue]'
	mkdir -p /run/faults
	install -m 666 /dev/null /run/faults/asked
	gcc -shared -fPIC -D_GNU_SOURCE -o /usr/lib/libnss_faulty.so.2 "$STEWARD_SOURCE/tests/probes/nss_faulty.c"
	sed -i -E "s/^(passwd|group):.*/\\1: faulty $actions files/" /etc/nsswitch.conf
	echo "initgroups: faulty $actions files" >>/etc/nsswitch.conf
}
