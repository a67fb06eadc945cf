#!/usr/bin/env bats
# Seeded random limits and jobs, with slurmctld as the judge of what "move" and "plan" say of waiting jobs.
# The cluster is idle and each job ends at once, so a job that stays pending for a limit would never start.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
# sandbox: --conf 'NodeName=n1 Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=64000'
# e2e: seconds=60 test-timeout=300

load helpers
load choice
load dice
load totals

ROUNDS=${E2E_STRANDING_ROUNDS:-3}
SITE=('PoolName=fast Partition=amd UserCap=cpu=64' 'AccountName=dept Parent=root' 'AccountName=old Parent=root')

setup_file() {
	add_qos roomy GrpTRES=cpu=100 MaxWall=4:00:00
	add_qos double LimitFactor=2
	write_policy "${SITE[@]}" 'AccountName=lab Parent=dept'
	name_partition_qos
	seq -f mover%g "$ROUNDS" | cat - <(echo ada) | site user load
	{
		printf '%s\n' 'Parent - lab' 'User - ada:DefaultAccount=lab:QOS=normal,roomy,double:DefaultQOS=normal' 'Parent - old'
		seq -f 'User - mover%g:DefaultAccount=old:QOS=normal,roomy,double:DefaultQOS=normal' "$ROUNDS"
	} | load_site
}

teardown() {
	cancel_all_jobs
}

# random_limits ACCOUNT: lines that limit it.
random_limits() {
	local own='' above=''
	if chance 60; then pick GrpTRES=cpu={5,12} UserCap=cpu={5,8} && own+=" $REPLY"; fi
	if chance 60; then pick MaxWall=60 MaxTRESPerJob=cpu=7 MaxTRESMinsPerJob=cpu=600 MaxTRESPerNode=cpu=9 && own+=" $REPLY"; fi
	if chance 50; then pick AccountCap=cpu=7 GrpTRES=mem=1G GrpTRESRunMins=cpu=900 && above=$REPLY; fi
	echo "AccountName=$1 Parent=dept$own"
	[[ ! $above ]] || echo "AccountName=dept $above"
}

# random_jobs USER: held ones, whose ids go into JOBS.
random_jobs() {
	local options
	JOBS=()
	for _ in {1..10}; do
		pick -c{1,3,5,6,8,10,14} && options=("$REPLY")
		pick -t{20,90,200} && options+=("$REPLY")
		pick --mem={100,100,2000} && options+=("$REPLY")
		pick -p{regular,regular,amd,amd,regular\,amd} && options+=("$REPLY")
		pick -q{normal,normal,normal,roomy,double} && options+=("$REPLY")
		JOBS+=("$(as "$1" sbatch --parsable --hold -o /dev/null "${options[@]}" --wrap true)")
	done
}

# Each job that is left has been tried while nothing ran.
is_settled() {
	! squeue -h -o '%T %r' | grep -vE '^PENDING (Assoc|QOS|Max)'
}

# never_start: releases JOBS, and prints those that Slurm does not start.
never_start() {
	scontrol release "$(IFS=, && echo "${JOBS[*]}")"
	eventually 90 holds_for 3 is_settled >&2
	squeue -h -o %i | sort -n | paste -sd ' '
}

@test "plan names just the jobs that Slurm then never starts" {
	local round named all=''
	seed_dice "${E2E_STRANDING_SEED:-1}"
	for ((round = 1; round <= ROUNDS; round++)); do
		write_policy "${SITE[@]}" 'AccountName=lab Parent=dept'
		steward apply >/dev/null
		random_jobs ada
		printf '%s\n' "${SITE[@]}" >"$BATS_TEST_TMPDIR/next"
		random_limits lab >>"$BATS_TEST_TMPDIR/next"
		if ((round % 2)); then sed -i 's/UserCap=cpu=64/UserCap=cpu=6/' "$BATS_TEST_TMPDIR/next"; fi
		named=$(steward plan --json -f "$BATS_TEST_TMPDIR/next" | jq -r '[.stranded_jobs[].job] | sort | join(" ")')
		write_policy <"$BATS_TEST_TMPDIR/next"
		steward apply >/dev/null
		prints "$named" never_start || fail "$(<"$POLICY")" "$(squeue -o '%i %C %m %l %P %q %r')"
		all+=" $named"
		cancel_all_jobs
	done
	echo "# $(wc -w <<<"$all") of $((ROUNDS * 10)) jobs were stranded" >&3
	(($(wc -w <<<"$all") > ROUNDS))
}

@test "move strands no job, and leaves only those that would never start" {
	local round id left=0 stayed
	seed_dice "${E2E_STRANDING_SEED:-1}"
	for ((round = 1; round <= ROUNDS; round++)); do
		printf '%s\n' "${SITE[@]}" 'AccountName=lab Parent=dept' >"$BATS_TEST_TMPDIR/next"
		random_limits "new$round" >>"$BATS_TEST_TMPDIR/next"
		write_policy <"$BATS_TEST_TMPDIR/next"
		steward apply >/dev/null
		random_jobs "mover$round"
		steward move old "new$round" "mover$round" >/dev/null
		stayed=$(squeue -h -A old -o %i | sort -n | paste -sd ' ')
		# Slurm lets root do what steward would not.
		for id in $stayed; do scontrol update "job=$id" "account=new$round"; done
		prints "$stayed" never_start || fail "$(<"$POLICY")" "$(squeue -o '%i %a %C %m %l %P %q %r')"
		left=$((left + $(wc -w <<<"$stayed")))
		cancel_all_jobs
	done
	echo "# $left of $((ROUNDS * 10)) jobs stayed" >&3
	((left > ROUNDS && left < ROUNDS * 9))
}
