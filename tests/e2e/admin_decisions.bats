#!/usr/bin/env bats
# No enrollment undoes a block or a removal.
# e2e: main seconds=70

load helpers
load enroll

POLICY_LINES=('FallbackAccount=guests Contact=help' 'GroupName=lab Account=lab' 'GroupName=other Account=other'
	'GroupName=split Account=split Partition=regular,amd' 'GroupName=made Account=made Parent=root')

setup_file() {
	sacctmgr -i add account guests,lab,other,proj,split,school >/dev/null
	sacctmgr -i add account class parent=school >/dev/null
	sacctmgr -i add qos stopped MaxSubmitJobsPerUser=0 >/dev/null
	use_policy "${POLICY_LINES[@]}"
	in_cluster c2 eventually 60 policy_is_applied
}

# refused USER TEXT [SBATCH_OPTION...]: and the user has the associations that they had.
refused() {
	local before
	before=$(db_assocs "$1")
	run submit "$1" --hold "${@:3}"
	assert_failure && assert_contains "$2" 'Ask help' && prints "$before" db_assocs "$1"
}

@test "a block on a user, by any limit, holds against an account that a group line grants" {
	local number=0 block
	for block in 'MaxJobs=0 MaxSubmitJobs=0' GrpJobs=0 GrpSubmitJobs=0 GrpTRES=cpu=0 GrpTRES=node=0 MaxWall=0 \
		MaxTRES=cpu=0 GrpTRESMins=cpu=0 GrpTRES=energy=0 'QOS=stopped DefaultQOS=stopped'; do
		user=mal$((++number))
		site user add -G other "$user"
		# shellcheck disable=SC2086 # a list of settings
		add_assoc "$user" proj $block
		eventually 10 refused "$user" 'an admin has blocked them' -A other
	done
	run -1 steward enroll mal1
	assert_contains 'MaxJobs of their association with proj on c1 is 0'
	run -1 steward enroll --account other mal1

	sacctmgr -i modify user mal1 set MaxJobs=-1 MaxSubmitJobs=-1
	eventually 30 prints '' ctld_value mal1 proj MaxJobs
	prints other job_field "$(submit mal1 --hold -A other)" Account
}

@test "so does a block on an account above, unless an admin names the way out" {
	site user add -G other stu
	add_assoc stu class
	sacctmgr -i modify account school set GrpSubmitJobs=0
	eventually 30 prints 0 ctld_value '' school GrpSubmitJobs
	refused stu 'GrpSubmitJobs of account school on c1 is 0' -A other
	steward enroll --account other stu
	prints other job_field "$(submit stu --hold -A other)" Account
}

@test "a user who is blocked in one account gets others, but not that one on another partition" {
	site user add -G split,other pat
	add_assoc pat proj
	add_assoc pat split partition=regular MaxJobs=0
	refused pat 'an admin has blocked them' -A split -p amd
	prints other job_field "$(submit pat --hold -A other)" Account
}

@test "a user who is blocked wherever they ran is not enrolled on another cluster" {
	site user add -G lab eve
	add_assoc eve lab MaxSubmitJobs=0
	in_cluster c2 refused eve 'MaxSubmitJobs of their association with lab on c1 is 0'
	in_cluster c2 says 'an admin has blocked them' steward explain eve
}

@test "a 0 that the policy sets for one cluster is no block on another" {
	site user add -G lab zed
	use_policy "${POLICY_LINES[@]}" 'UserName=zed Cluster=c1 MaxJobsPerUser=0'
	submit zed --hold
	prints 0 db_value zed lab MaxJobs
	in_cluster c2 submit zed --hold
}

@test "a deleted user lands neither in the fallback nor in a granted account, on any cluster" {
	site user add cy
	site user add -G lab dee
	add_assoc cy proj
	add_assoc dee proj
	sacctmgr -i delete user cy,dee
	eventually 30 ctld_lacks dee proj
	for cluster in c1 c2; do
		in_cluster "$cluster" eventually 10 refused cy 'an admin removed them'
		in_cluster "$cluster" eventually 10 refused dee 'an admin removed them'
	done
	in_cluster c2 says 'an admin removed them from Slurm' steward explain cy
	steward enroll cy
	prints guests job_field "$(submit cy --hold)" Account
	in_cluster c2 submit cy --hold
}

@test "so it is with a removal from before steward came" {
	site conf unset JobSubmitPlugins
	site restart slurmctld
	site user add -G lab,other old half
	add_assoc old lab
	add_assoc half proj
	add_assoc half other
	sacctmgr -i add user old account=lab cluster=c2
	# slurmdbd keeps a deleted row only if it is a day old, or has had a job.
	mariadb slurm_acct_db -e 'UPDATE c1_assoc_table SET creation_time = creation_time - 200000'
	remove_assoc old lab
	remove_assoc half other
	site conf set JobSubmitPlugins=steward
	site restart slurmctld
	eventually 60 policy_is_applied
	refused old 'an admin removed them from account lab'
	refused half 'an admin removed them from account other' -A other
	prints lab job_field "$(submit half --hold -A lab)" Account
}

@test "a first job does not bring back a deleted account, whose members may join another" {
	site user add -g made mo1 mo2
	submit mo1 --hold
	cancel_all_jobs
	eventually 30 sacctmgr -i delete account made where cluster=c1
	eventually 30 ctld_lacks '' made
	eventually 10 refused mo2 'an admin removed account made'
	site user add -g lab mo1
	eventually 10 submit mo1 --hold
	prints lab db_assocs mo1
}
