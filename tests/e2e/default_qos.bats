#!/usr/bin/env bats
# DefaultQOS on a PartitionName line. Everyone's own default is normal, which partition gpu does not let in.
# sandbox: --one-cluster
# e2e: seconds=20

load helpers
load choice

LINES_OF_POLICY=('PartitionName=gpu DefaultQOS=owner,gpu' 'GroupName=lab Account=lab')

setup_file() {
	site user add ada bob cyd
	site user add -g lab new
	sacctmgr -i add qos owner,gpu
	load_site <<-'EOF'
		Parent - root
		Account - lab:QOS=normal,gpu:DefaultQOS=normal
		Account - rich:QOS=normal,gpu,owner:DefaultQOS=normal
		Account - plain
		Parent - lab
		User - ada:DefaultAccount=lab
		Parent - plain
		User - bob:DefaultAccount=plain
		User - cyd:DefaultAccount=plain
		Parent - rich
		User - ada:DefaultAccount=lab
		User - bob:DefaultAccount=plain
	EOF
	site conf set 'PartitionName=gpu Nodes=n1 AllowQos=owner,gpu' EnforcePartLimits=ALL
	site restart cluster
	use_policy 'ClusterName=c1 Notify=no'
}

# placed USER [SBATCH_OPTION...]: "ACCOUNT QOS" of each component of a held job.
placed() {
	local id
	id=$(submit "$1" --hold "${@:2}") && squeue --noheader --sort=i --format='%a %q' "--jobs=$id" | paste -sd ,
}

@test "without the line, a job that its partition refuses for its QOS is told the -q that works" {
	refuses 'Submit with: -p gpu -A lab -q gpu' ada -p gpu
	prints 'lab gpu' placed ada -p gpu -A lab -q gpu
}

@test "a job gets the first QOS that its association holds, and the account that has one" {
	use_policy "${LINES_OF_POLICY[@]}"
	prints 'lab gpu' placed ada -p gpu
	prints 'rich owner' placed ada -p gpu -A rich
	prints 'rich owner' placed bob -p gpu
	prints 'lab normal' placed ada
	prints 'lab normal,lab gpu' placed ada -p regular : -p gpu
	says gpu as ada srun -p gpu printenv SLURM_JOB_QOS
	prints 'lab gpu' placed new -p gpu
	refuses 'none of your accounts' cyd -p gpu
}

@test "a QOS that the user names stays" {
	prints 'rich gpu' placed ada -p gpu -A rich -q gpu
	refuses 'Submit with: -p gpu -A rich -q owner' ada -p gpu -A rich -q normal
}

@test "explain says which QOS, and why" {
	says "It gets QOS gpu: the partition's DefaultQOS line names it ($POLICY:1)." steward explain ada -p gpu
	says "It gets QOS normal: it is the association's default." steward explain ada -p regular
	prints owner eval "steward explain ada -p gpu -A rich --json | jq -r '.partitions[0].qos'"
}

@test "a name that slurmdbd lacks is reported, and the next one counts" {
	use_policy 'PartitionName=gpu DefaultQOS=onwer,gpu'
	says 'slurmdbd has no QOS onwer, so that name has no effect. Did you mean owner?' eval 'steward doctor || true'
	prints 'rich gpu' placed ada -p gpu -A rich
}

@test "beside steward_early, a filter sees no QOS, and the job gets it afterwards" {
	cat >/etc/slurm/job_submit.lua <<-'EOF'
		function slurm_job_submit(job, partitions, uid)
			if job.qos ~= nil or job.account ~= "rich" then return slurm.ERROR end
			return slurm.SUCCESS
		end
		function slurm_job_modify(job, record, partitions, uid) return slurm.SUCCESS end
	EOF
	site conf set JobSubmitPlugins=steward_early,lua,steward
	site restart slurmctld
	use_policy "${LINES_OF_POLICY[@]}"
	prints 'rich owner' placed bob -p gpu
}
