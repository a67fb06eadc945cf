# For the tests of the hook's decisions.

# load_site: adds the lines on standard input, in the form of `sacctmgr dump`, in one commit.
load_site() {
	local file=$BATS_FILE_TMPDIR/site said
	{ echo "Cluster - $CLUSTER" && cat; } >"$file"
	said=$(sacctmgr -i load "$file" 2>&1) || fail "$said"
}

# charged USER [SBATCH_OPTION...]: the account of a job, which stays held.
charged() {
	local id
	id=$(submit "$1" --hold "${@:2}") && job_field "$id" Account
}

# gets ACCOUNT USER [SBATCH_OPTION...]: once the hook knows what it takes.
gets() {
	eventually 30 prints "$1" charged "${@:2}"
}

# try_job USER [SBATCH_OPTION...]: queues nothing.
try_job() {
	as "$1" sbatch --test-only "${@:2}" --wrap true
}

# refuses TEXT USER [SBATCH_OPTION...]
refuses() {
	local said
	! said=$(submit "$2" --hold "${@:3}" 2>&1) || fail "accepted: ${*:2}" "$said" || return
	[[ $said == *"steward: "*"$1"* ]] || fail "${*:2}" "expected to say: $1" "said: $said"
}

# starts USER [SBATCH_OPTION...]: prints the id of a job, once it runs.
starts() {
	local id
	id=$(submit "$@") && eventually 90 prints RUNNING job_field "$id" JobState && echo "$id"
}

# waits REASON USER [SBATCH_OPTION...]: prints the id of a job, once Slurm gives that reason.
waits() {
	local id
	id=$(submit "${@:2}") && eventually 60 says "$1" job_field "$id" Reason && echo "$id"
}

policy_is_applied() {
	steward status --json | jq -e .policy.applied
}

# use_policy LINE...: returns when the hook has it.
use_policy() {
	write_policy "$@"
	eventually 60 policy_is_applied
}
