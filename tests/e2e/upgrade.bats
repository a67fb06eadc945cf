#!/usr/bin/env bats
# format1/ is a state folder that the first release left while it divided two users' caps, and had one
# association closed. The database is put back as that release left it too.
# sandbox: --one-cluster --no-plugin
# e2e: main seconds=30

load helpers
load limits
load totals

NOTE='steward: waits until the cap is divided'

setup_file() {
	add_accounts a,b
	add_qos deny Flags=DenyOnLimit
	for account in a b; do
		give_accounts ada "$account"
	done
	for account in a b; do
		give_accounts bob "$account" qos=deny defaultqos=deny
	done
	prints '5 6 7 8' bash -c 'sacctmgr -nP show assoc cluster=c1 user=ada,bob format=ID | sort | xargs'
}

set_row() {
	sacctmgr -i modify user "$1" where "account=$2" set "${@:3}" >/dev/null
}

setup() {
	stop_agent
	rm -rf "$STATE_DIR"
	cp -r "$BATS_TEST_DIRNAME"/format1/* "$STATE_SAVE"
	chown -R slurm: "$STATE_SAVE"
	write_policy 'ClusterName=c1 UserCap=cpu=8 CapScope=user'
	set_row ada a GrpTRES=cpu=0
	set_row ada b GrpTRES=cpu=2
	set_row bob a GrpTRES=cpu=0
	set_row bob b GrpTRES=cpu=8 GrpJobs=0 MaxJobs=0
	eventually 30 prints 0 ctld_value bob b MaxJobs
}

teardown() {
	cancel_all_jobs
}

start_agent() {
	site conf set JobSubmitPlugins=steward
	site restart slurmctld
}

values_in_force() {
	local user account
	for user in ada bob; do
		for account in a b; do
			echo "$(ctld_value $user $account GrpTRES)$(ctld_value $user $account GrpJobs)$(ctld_value $user $account MaxJobs)"
		done
	done | xargs
}

@test "the agent gives full values back, opens the association and lifts begin times, unasked" {
	delayed=$(submit ada -A a -c 4 --begin=now+10)
	scontrol update job "$delayed" "AdminComment=steward: chose account a; $NOTE"
	later=$(submit ada -A b --begin=now+1hour)
	scontrol update job "$later" "AdminComment=$NOTE"
	submit bob -A b -c 8
	start_agent
	eventually 30 prints 'cpu=8 cpu=8 cpu=8 cpu=8' values_in_force
	eventually 30 prints 'steward: chose account a' job_field "$delayed" AdminComment
	(($(SLURM_TIME_FORMAT=%s job_field "$delayed" EligibleTime) < $(SLURM_TIME_FORMAT=%s job_field "$delayed" SubmitTime) + 10))
	eventually 90 prints 8 running_cpus bob
	prints 'BeginTime' job_field "$later" Reason
	prints '' job_field "$later" AdminComment

	name_partition_qos
	[[ ! -e $STATE_DIR/splits ]]
	says 'ada: UserCap whole -> divided' steward log
	says 'No changes. Cluster c1 is as the policy says.' steward apply
}

@test "so does apply where no agent runs, and a value that an admin set meanwhile stays" {
	set_row ada b GrpTRES=cpu=5
	steward apply
	prints 'cpu=8 cpu=5 cpu=8 cpu=8' values_in_force
}

@test "so does the agent under Mode=off" {
	write_policy 'Mode=off'
	start_agent
	eventually 30 prints 'cpu=8 cpu=8 cpu=8 cpu=8' values_in_force
}

@test "a lost record of the parts is a problem until they are adopted" {
	rm "$STATE_DIR/splits"
	start_agent
	told status 'the record of divided caps is incomplete.* then run: steward apply --adopt'
	steward apply --adopt
	prints cpu=8 ctld_value ada a GrpTRES
	wait_for_steward
}

@test "the upgrade closes nobody, though no line grants their accounts any more" {
	write_policy 'ClusterName=c1 UserCap=cpu=8 CapScope=user' 'LapseAfter=1' \
		'GroupName=others Account=a' 'GroupName=ada Account=b Until=2020-01-01'
	start_agent
	eventually 30 prints true eval 'steward status --json | jq .policy.applied'
	holds_for 3 omits 'Access:' steward plan
	submit ada -A a --hold
	submit ada -A b --hold
	says 'no group line grants that' steward doctor
}
