#!/usr/bin/env bats
# What only slurmdbd's transaction log still shows, once an old state folder is back.
# sandbox: --one-cluster
# e2e: main seconds=30

load helpers
load restores

policy() {
	write_policy "ClusterName=c1 UserCap=cpu=$1" 'GroupName=DEFAULT Account=%g' "${@:2}"
}

setup_file() {
	site user add -g lab ada bob dave eve gone
	add_account lab
	policy 8
	steward enroll ada bob dave eve
}

coordinators_of() {
	sacctmgr -nP show account "$1" withcoord format=Coordinators | tr , '\n' | sort | paste -sd ,
}

@test "coordinators that steward changed after the state folder's backup stay its own, and an admin's theirs" {
	local account
	sacctmgr -i add account grown,shrunk,same,edited,cut cluster=c1 >/dev/null
	policy 10 'AccountName='{grown,shrunk}' Coordinators=ada,bob'
	steward apply
	back_up_state first
	policy 10 'AccountName='{grown,same,edited}' Coordinators=ada,bob,dave' 'AccountName=shrunk Coordinators=ada' \
		'AccountName=cut Coordinators=ada,eve'
	steward apply
	sacctmgr -i remove coordinator account=edited names=bob
	sacctmgr -i remove coordinator names=eve
	site stop slurmctld
	restore_state first
	policy 10 'AccountName='{grown,shrunk,edited,cut}' Coordinators=bob' 'AccountName=same Coordinators=ada,bob,dave'
	site start slurmctld
	told status 'wrote 2 values'
	follow_cure
	eventually 30 is_settled
	prints bob coordinators_of grown
	prints bob coordinators_of shrunk
	policy 10
	steward apply
	for account in grown shrunk same; do
		prints '' coordinators_of "$account"
	done
	prints ada,dave coordinators_of edited
	prints ada coordinators_of cut
}

@test "a user who was enrolled and removed after the backup stays removed" {
	back_up_state second
	eventually 30 accepts gone
	steward remove gone
	prints 0 sql "SELECT COUNT(*) FROM slurm_acct_db.c1_assoc_table WHERE user = 'gone'"
	site stop slurmctld
	restore_state second
	site start slurmctld
	eventually 30 is_settled
	eventually 30 says 'an admin removed' accepts gone
	prints '' db_assocs gone
}

@test "a site without the plugin hears it from apply" {
	site conf unset JobSubmitPlugins
	site restart slurmctld
	back_up_state third
	policy 12
	steward apply
	restore_state third
	policy 6
	told apply 'older than the database.* Run: (steward apply --reclaim)'
	${BASH_REMATCH[1]}
	prints cpu=6 db_value ada lab GrpTRES
	policy 4
	steward apply
	prints cpu=4 db_value ada lab GrpTRES
}
