# What contrib/demo plays inside the sandbox. Every line of output is Slurm's or steward's own.
set -euo pipefail

POLICY_TEXT='ClusterName=c1 UserCap=cpu=32
ClusterName=c2 UserCap=cpu=16
AccountName=physics Cluster=c2 UserCap=cpu=24
GroupName=DEFAULT Account=%g
GroupName=group1 Account=group1 Partition=regular
GroupName=group1 Account=group1-amd Partition=amd'

heading() {
	if [[ -t 1 && ! ${NO_COLOR-} ]]; then printf '\n\033[1m%s\033[0m\n' "$1"; else printf '\n%s\n' "$1"; fi
}

indent() {
	sed 's/^/    /'
}

# show USER CLUSTER COMMAND...: as that user would see it, refusals included.
show() {
	echo "  $1@$2\$ ${*:3}"
	on "$2" as "$1" "${@:3}" 2>&1 | indent || true
}

await() {
	local deadline=$((SECONDS + 60))
	until "$@" &>/dev/null; do
		((SECONDS < deadline)) || { echo "demo: gave up waiting for: $*" >&2 && exit 1; }
		sleep 0.2
	done
}

# is_scheduled USER CLUSTER: some of their jobs run, and the others wait for their cap.
is_scheduled() {
	local reasons
	[[ $(on "$2" squeue --noheader "--user=$1" --states=RUNNING) ]] || return
	reasons=$(on "$2" squeue --noheader "--user=$1" --states=PENDING --format=%r) || return
	! grep -qv '^AssocGrpCpuLimit$\|^QOSMaxCpuPerUserLimit$\|^$' <<<"$reasons"
}

policy_is_applied() {
	grep -q '^steward_policy_applied.* 1$' <(on "$1" steward status --prometheus)
}

is_set_up() {
	on "$1" steward apply && on "$1" steward status && policy_is_applied "$1"
}

is_empty() {
	[[ ! $(on "$1" squeue --noheader) ]]
}

# count_cpus USER CLUSTER
count_cpus() {
	await is_scheduled "$@"
	on "$2" squeue --noheader "--user=$1" --states=RUNNING --format=%C |
		awk -v user="$1" -v cluster="$2" '{ sum += $1 } END { print "    => " user " runs " sum + 0 " CPUs on " cluster }'
}

cancel_jobs() {
	local cluster
	for cluster in c1 c2; do
		on "$cluster" scancel --state=PENDING
		on "$cluster" scancel --partition=regular --signal=KILL --full --quiet
		on "$cluster" scancel --partition=amd --signal=KILL --full --quiet
		await is_empty "$cluster"
	done
}

play() {
	heading '1. carol, in the Unix group physics, has never used Slurm'
	show carol c1 srun printenv SLURM_JOB_ACCOUNT
	show root c1 sacctmgr --noheader show assoc user=carol format=Cluster,Account,User,GrpTRES

	heading '2. alice has group1 on the partition regular, and group1-amd on amd'
	show alice c1 srun -p amd printenv SLURM_JOB_ACCOUNT
	show alice c1 sbatch -p amd -A group1 job.sh

	heading '3. bob, in physics, queues 64 CPUs of work on each of two clusters'
	show bob c1 sbatch -c 8 --array=1-8 job.sh
	show bob c2 sbatch -c 8 --array=1-8 job.sh
	count_cpus bob c1
	count_cpus bob c2

	heading '   alice queues 32 CPUs of work in each of her two accounts'
	show alice c1 sbatch -c 8 --array=1-4 job.sh
	show alice c1 sbatch -c 8 --array=1-4 -p amd -A group1-amd job.sh
	count_cpus alice c1

	heading '4. bob asks for 48 CPUs in one job'
	show bob c1 sbatch -c 48 job.sh
}

runs_cpus() {
	[[ $(count_cpus bob "$1") == *" $2 CPUs"* ]]
}

site user add -g physics bob carol
site user add -g group1 alice
{
	sacctmgr -i add account physics,group1,group1-amd
	sacctmgr -i add user bob account=physics
	sacctmgr -i add user alice account=group1 partition=regular
	sacctmgr -i add user alice account=group1-amd partition=amd
} >/dev/null
cd /tmp
printf '%s\n' '#!/bin/sh' '#SBATCH --output=/dev/null' 'exec sleep 600' >job.sh
chmod a+rx job.sh
await as alice sbatch --test-only -p amd -A group1-amd job.sh
await on c2 as bob sbatch --test-only job.sh

heading "======== Stock $(sinfo --version) ========"
play
cancel_jobs

heading '======== With JobSubmitPlugins=steward and this steward.conf ========'
echo "$POLICY_TEXT" | tee "$POLICY" | indent
for cluster in c1 c2; do
	on "$cluster" site conf set JobSubmitPlugins=steward
	on "$cluster" scontrol reconfigure
done
await policy_is_applied c1
await policy_is_applied c2
echo '  and, as "steward apply" says, above the partitions in each slurm.conf:'
for cluster in c1 c2; do
	on "$cluster" bash -c 'sed -i "0,/^PartitionName=/s//PartitionName=DEFAULT QOS=steward-$CLUSTER\n&/" "$SLURM_CONF"
		grep ^PartitionName=DEFAULT "$SLURM_CONF"' | indent
	await on "$cluster" scontrol reconfigure
done
await is_set_up c1
await is_set_up c2
play
await grep -q 'steward: refused' "$CTLD_LOG"
echo "  and in slurmctld's log:"
grep 'steward: refused' "$CTLD_LOG" | indent

heading "The admin raises c1's cap, and restarts nothing"
show root c1 sed -i s/cpu=32/cpu=40/ "$POLICY"
await runs_cpus c1 40
count_cpus bob c1
count_cpus bob c2
