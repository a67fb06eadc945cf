#!/usr/bin/env bats
# A real workflow manager runs as a job, and submits its steps from there.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# e2e: seconds=60

load helpers
load limits
load totals

@test "Snakemake finishes within the cap, while a job as large as the cap waits in the other account" {
	command -v snakemake >/dev/null || skip 'Snakemake is not installed'
	add_accounts a,b
	give_accounts ada a,b
	apply_policy 'ClusterName=c1 UserCap=cpu=8'
	work=$(as ada mktemp -d)
	cat >"$work/Snakefile" <<-'END'
		rule all:
		    input: expand("part{n}", n=range(6))
		    output: "whole"
		    shell: "cat {input} >{output}"
		rule part:
		    output: "part{n}"
		    shell: "sleep 2; echo $SLURM_JOB_ACCOUNT >{output}"
	END
	manager=$(as ada sbatch --parsable -A b "--chdir=$work" --wrap \
		"HOME=$work snakemake --jobs 6 --cluster 'sbatch -A b -c 3 --qos=\$SLURM_JOB_QOS'")
	eventually 30 prints RUNNING job_field "$manager" JobState
	large=$(finite ada 1 -A a -c 8)
	eventually 240 is_drained ada
	prints 'b b b b b b' xargs -a "$work/whole"
	prints COMPLETED job_field "$manager" JobState
	prints COMPLETED job_field "$large" JobState
	eventually 30 prints 9 count_runs ada
	prints 8 peak ada cpu
}
