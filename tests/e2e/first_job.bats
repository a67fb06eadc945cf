#!/usr/bin/env bats
# A user whom Slurm has never seen submits once, and the job runs.
# sandbox: --one-cluster
# e2e: main seconds=25

load helpers
load enroll

setup_file() {
	add_account physics
	use_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
}

# The job itself says under which account it runs.
# shellcheck disable=SC2016
SAY_ACCOUNT='echo "running under $SLURM_JOB_ACCOUNT"'

@test "a first sbatch runs under the primary group's account, and the cap holds from the start" {
	site user add -g physics -G other alice
	job=$(submit alice -c 4 --array=1-3)
	prints cpu=8 ctld_value alice physics GrpTRES
	eventually 60 prints 8 running_cpus alice --account=physics
	eventually 60 prints AssocGrpCpuLimit job_field "${job}_3" Reason
	prints 8 running_cpus alice
	prints physics db_assocs alice
}

@test "a first srun runs" {
	site user add -g physics bob
	run as bob srun sh -c "$SAY_ACCOUNT"
	assert_success
	assert_contains 'running under physics'
	prints cpu=8 db_value bob physics GrpTRES
}

@test "a first salloc runs" {
	site user add -g physics carol
	run as carol salloc sh -c "$SAY_ACCOUNT"
	assert_success
	assert_contains 'running under physics'
	prints cpu=8 db_value carol physics GrpTRES
}

@test "the cap that came with the first job follows the policy afterwards" {
	write_policy 'ClusterName=c1 UserCap=cpu=12' 'GroupName=DEFAULT Account=%g'
	eventually 60 prints cpu=12 ctld_value alice physics GrpTRES
}
