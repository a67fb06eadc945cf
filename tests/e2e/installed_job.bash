# installed_job.bash INSTALL_COMMAND...: inside a sandbox with stock Slurm, installs steward and runs the main job.
set -euo pipefail

await() {
	local deadline=$((SECONDS + 60))
	until "$@" &>/dev/null; do
		((SECONDS < deadline)) || { "$@" || true; return 1; }
		sleep 0.2
	done
}

PATH=$PATH:/usr/local/bin
"$@"
site user add -g physics alice
sacctmgr -i add account physics cluster=c1
printf '%s\n' 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g' >"$POLICY"
site conf set JobSubmitPlugins=steward
site restart slurmctld
await steward status
echo "ran from $(readlink "/proc/$(site pid stewardd)/exe") as $(as alice srun printenv SLURM_JOB_ACCOUNT)"
as alice sbatch -c 9 --wrap true || true
