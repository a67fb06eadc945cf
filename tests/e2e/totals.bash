# What the tests and the benchmark of one cap per user share: `load totals`, after helpers and limits.

# The native twin has no cap from steward, and a QOS with MaxTRESPerUser in its place.
# shellcheck disable=SC2034 # for the files that load this one
TWIN_LINE='UserName=twin UserCap=cpu=unlimited,gres/gpu=unlimited'

# give_accounts USER[,USER...] ACCOUNT[,ACCOUNT...] [SACCTMGR_SETTING...]: by hand, with any login that is missing.
give_accounts() {
	local -a users
	IFS=, read -ra users <<<"$1"
	site user add "${users[@]}"
	eventually 10 sacctmgr -i add user "$1" "account=$2" "cluster=$CLUSTER" "${@:3}"
}

add_accounts() {
	sacctmgr -i add account "$1" "cluster=$CLUSTER" "${@:2}" >/dev/null
}

# add_twin CAP ACCOUNT[,ACCOUNT...]
add_twin() {
	sacctmgr -i add qos flat "MaxTRESPerUser=$1" >/dev/null
	give_accounts twin "$2" qos=flat defaultqos=flat
}

# use_policy LINE...: returns once the hook judges jobs by it.
use_policy() {
	local said
	write_policy "$@"
	said=$(steward apply 2>&1) || fail "$said" || return
	eventually 60 prints true eval 'steward status --json | jq .policy.applied'
}

add_qos() {
	sacctmgr -i add qos "$@" >/dev/null
}

change_qos() {
	sacctmgr -i modify qos "$1" set "${@:2}" >/dev/null
}

# qos_given USER [SBATCH_OPTION...]: the QOS that such a job gets now.
qos_given() {
	local id
	id=$(submit "$@" --hold) || return
	job_field "$id" QOS
	scancel "$id"
}

# await_qos QOS USER [SBATCH_OPTION...]
await_qos() {
	eventually 30 prints "$1" qos_given "${@:2}"
}

stewards_qos() {
	sacctmgr -nP show qos format=Name | { grep '^steward' || true; } | sort | paste -sd ' '
}

# The lists as slurmdbd stores them, which shows a "-ID" that sacctmgr would not.
stored_lists() {
	mariadb -N slurm_acct_db -e "SELECT user, acct, qos, delta_qos, def_qos_id, grp_jobs, grp_submit_jobs
		FROM ${CLUSTER}_assoc_table WHERE NOT deleted ORDER BY user, acct"
}

# fill USER OPTIONS...: four jobs of 4 CPUs for each word of options, such as '-A a -p amd'.
fill() {
	local options
	for options in "${@:2}"; do
		# shellcheck disable=SC2086 # a list of options
		submit "$1" -c 4 --array=1-4 $options >/dev/null || return
	done
}

all_waiting_are_judged() {
	local reasons
	reasons=$(squeue --noheader --states=PENDING --format=%r "--user=$1") || return
	[[ $reasons ]] || fail "no job of $1 waits" || return
	! grep -vE '^(Assoc|QOS|Max|JobHeld)' <<<"$reasons"
}

# runs_just NUMBER USER [COUNTER]: that much runs, in CPUs by default, once a limit holds every other job.
runs_just() {
	eventually 60 all_waiting_are_judged "$2"
	eventually 30 at_least "$1" "${3:-running_cpus}" "$2"
	prints "$1" "${3:-running_cpus}" "$2"
}

# explained USER JQ_FILTER
explained() {
	steward explain "$1" --json | jq -r "$2"
}

reach() {
	explained "$1" ".totals[] | select(.name == \"${2:-cpu}\") | .reach"
}

# finite USER SECONDS [SBATCH_OPTION...]: a job that ends. Fails if sbatch says more than its id.
finite() {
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
