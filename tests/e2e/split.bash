# What the tests and benchmarks of CapScope=user share.

DIVIDING="each user's cap holds over all their associations"

# divide_caps CAP [LINE...]: until the policy is applied and the agent divides.
divide_caps() {
	write_policy "ClusterName=c1 UserCap=$1 CapScope=user" "${@:2}"
	eventually 60 is_applied
	eventually 60 logged "$DIVIDING"
}

is_applied() {
	steward status --json | jq -e .policy.applied
}

# give_accounts USER[,USER...] ACCOUNT[,ACCOUNT...]: new users, by hand.
give_accounts() {
	local -a users
	IFS=, read -ra users <<<"$1"
	site user add "${users[@]}"
	sacctmgr -i add user "$1" "account=$2" "cluster=$CLUSTER" >/dev/null
}

# shares USER: each association's GrpTRES in the database, by account, on one line.
shares() {
	sacctmgr -nP show assoc "cluster=$CLUSTER" "user=$1" format=Account,Partition,GrpTRES |
		sort | cut -d '|' -f 3 | paste -sd ' '
}

# is_whole USER VALUE: in both daemons, every association has this GrpTRES and no job count.
is_whole() {
	local account partition rest
	while IFS='|' read -r account partition rest; do
		[[ $rest == "$2||" ]] || fail "$1 in $account: $rest" || return
		prints "$2" ctld_value "$1" "$account" GrpTRES "$partition" || return
	done < <(sacctmgr -nP show assoc "cluster=$CLUSTER" "user=$1" \
		format=Account,Partition,GrpTRES,GrpJobs,MaxJobs)
}

# quietly USER SECONDS [SBATCH_OPTION...]: a job that sleeps. Fails if sbatch says more than its id.
quietly() {
	local said
	said=$(as "$1" sbatch --output=/dev/null "${@:3}" --wrap "exec sleep $2" 2>&1)
	[[ $said =~ ^Submitted\ batch\ job\ ([0-9]+)$ ]] || fail "sbatch said: $said" || return
	echo "${BASH_REMATCH[1]}"
}

is_drained() {
	prints '' squeue --noheader "--user=$1" --format=%i
}

# runs USER: "START END CPUS GPUS" for each time that a job ran, as slurmdbd has it.
runs() {
	SLURM_TIME_FORMAT=%s sacct -nPXD -S 2020-01-01 -u "$1" --format=Start,End,AllocTRES |
		awk -F '|' 'function amount(name) {
				return match("," $3, "," name "=[0-9]+") ? substr("," $3, RSTART + length(name) + 2) + 0 : 0
			}
			$1 ~ /^[0-9]+$/ && $2 ~ /^[0-9]+$/ { print $1, $2, amount("cpu"), amount("gres/gpu") }'
}

count_runs() {
	runs "$1" | wc -l
}

# peak USER cpu|gpu: the most that was in use at once. A job's last second is the next one's first.
peak() {
	runs "$1" | awk -v column="$([[ $2 == cpu ]] && echo 3 || echo 4)" \
		'{ print $1, $column; print $2, -$column }' | sort -n -k 1,1 -k 2,2 |
		awk '{ use += $2; if (use > most) most = use } END { print most + 0 }'
}

counter() {
	{ steward status --prometheus || true; } | grep -oP "^steward_$1\S* \K\d+"
}

shares_written() {
	counter shares_written
}

retries() {
	counter retries
}
