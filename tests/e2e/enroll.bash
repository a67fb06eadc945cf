# What the tests of enrollment and moves share: `load enroll`, after helpers.

# use_policy [LINE...]: writes the policy, and returns once this cluster's agent has applied it.
use_policy() {
	write_policy "$@"
	eventually 60 policy_is_applied
}

policy_is_applied() {
	steward status --json | jq -e '.policy | .path != null and .applied'
}

# default_account USER
default_account() {
	sacctmgr -nP show assoc onlydefaults "cluster=$CLUSTER" "user=$1" format=Account | sort -u
}

# remove_assoc USER ACCOUNT: by hand, once slurmdbd has heard that the user's jobs have ended.
remove_assoc() {
	cancel_all_jobs
	eventually 30 sacctmgr -i remove user "$1" where "account=$2" "cluster=$CLUSTER"
	eventually 30 ctld_lacks "$1" "$2"
}

# first_jobs USER...: one job for each, all at once. Fails if any is refused.
first_jobs() {
	local user pid pids=()
	for user in "$@"; do
		submit "$user" --hold >/dev/null &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid" || return
	done
}

# restart_agent: kills it, and waits for the next.
restart_agent() {
	local old
	old=$(site pid stewardd)
	site kill stewardd
	eventually 60 prints_other_than "$old" site pid stewardd
	eventually 60 policy_is_applied
}
