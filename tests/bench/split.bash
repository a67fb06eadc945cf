# The start of the benchmarks of CapScope=user: each runs itself again inside a sandbox.

# enter_sandbox [SANDBOX_OPTION...]
enter_sandbox() {
	local root
	root=$(realpath "$(dirname "$0")/../..")
	[[ ${SANDBOX_SLURM-} ]] || exec "$root/contrib/sandbox/sandbox" --one-cluster "$@" \
		env "SIZE=${SIZE-}" bash "$(realpath "$0")"
	# shellcheck disable=SC2317 # the helpers call it
	bats_require_minimum_version() { :; }
	# shellcheck disable=SC2034 # the helpers read it
	BATS_RUN_TMPDIR=/tmp
	# shellcheck source=tests/e2e/helpers.bash
	. "$root/tests/e2e/helpers.bash"
	# shellcheck source=tests/e2e/split.bash
	. "$root/tests/e2e/split.bash"
}
