#!/usr/bin/env bats
# For ../releases.bats. STAGE has a build for the Slurm release BUILT_FOR.

load ../helpers

@test "a working steward is replaced with that build" {
	site user add -g physics alice bob
	add_account physics
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
	wait_for_steward
	eventually 60 submit alice --hold

	site stop cluster
	cp -r --remove-destination "$STAGE/opt/steward" /opt
	echo 'required spank_steward.so enroll' >"$PLUGSTACK"
	site start cluster

	if [[ $BUILT_FOR == "$SANDBOX_SLURM" ]]; then
		wait_for_steward
		prints physics as bob srun printenv SLURM_JOB_ACCOUNT
		says 'your cap on c1 is 8' as bob sbatch -c 9 --wrap true
		says 'bob on c1' as bob srun --steward-limits
		run steward doctor
		assert_matches '(ok|warning) +plugin-release'
		return
	fi

	prints 1 log_count "it was built for Slurm $BUILT_FOR, but this is $SANDBOX_SLURM. Rebuild"
	prints physics bash -c 'as alice srun printenv SLURM_JOB_ACCOUNT 2>&1'
	job=$(as alice sbatch --parsable -c 9 --wrap true 2>&1)
	as alice scontrol update job "$job" Comment=changed
	eventually 60 prints AssocGrpCpuLimit job_field "$job" Reason
	omits steward as alice sbatch --help
	reconfigure
	eventually 60 submit alice --hold

	# A program from a later Debian may need its libc, whatever the Slurm.
	[[ $(ldd /opt/steward/bin/steward 2>&1) != *'not found'* ]] || return 0
	cause="steward was built for Slurm $BUILT_FOR, but $SANDBOX_SLURM is installed"
	says "for Slurm $BUILT_FOR" steward --version
	for verb in status doctor plan; do
		fails_saying "$cause" steward "$verb"
	done
	says "$cause" bash -c 'steward status --json | jq -r "select(.healthy | not) | .problems[0]"'
	says "$cause" bash -c 'steward doctor --json | jq -r ".checks[0].findings[0]"'
	says 'steward_healthy{cluster="c1"} 0' steward status --prometheus
}
