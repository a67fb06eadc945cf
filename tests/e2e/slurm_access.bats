#!/usr/bin/env bats
# common/site/access.c says what the running slurmctld says.
# sandbox: --one-cluster --no-plugin --conf EnforcePartLimits=ALL
# e2e: main seconds=10

load helpers
load slurm_probe

setup_file() {
	site user add ada bob
	probe add-account sci root
	probe add-account bio sci
	probe add-account art root
	probe add ada:sci ada:bio ada:art bob:art
	eventually 30 ctld_has ada bio
}

# agrees PLACE SBATCH_OPTION
agrees() {
	local account verdict
	for account in sci bio art; do
		verdict=closed
		as ada sbatch --test-only -A $account "$2" --wrap true && verdict=open
		prints $verdict probe access $account "$1" || fail "for account $account" || return
	done
}

@test "partitions" {
	local count=0 lists
	for lists in AllowAccounts={sci,bio,BIO,nowhere,root} DenyAccounts={sci,bio,BIO} \
		'AllowAccounts=bio DenyAccounts=bio' 'AllowAccounts=nowhere DenyAccounts=art'; do
		count=$((count + 1))
		# shellcheck disable=SC2086 # one or two settings
		scontrol create partitionname=p$count nodes=n1 $lists
		agrees p$count --partition=p$count || fail "with $lists"
	done
}

@test "reservations" {
	local lists
	for lists in accounts={sci,bio,-sci,-bio} users=ada 'users=ada accounts='{sci,-sci} \
		'users=-bob accounts=sci' 'groups=ada accounts=sci'; do
		# shellcheck disable=SC2086 # one or two settings
		scontrol create reservation=r nodes=n1 starttime=now duration=5 $lists
		agrees r --reservation=r || fail "with $lists"
		scontrol delete reservation=r
	done
}
