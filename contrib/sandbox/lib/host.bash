# What the scripts that run on the host share: places, the choice of a Slurm, and the way into a jail.

SANDBOX=$(realpath "${BASH_SOURCE[0]%/*}/..")
SOURCE=$(realpath "$SANDBOX/../..")
CACHE=${STEWARD_CACHE:-/var/cache/steward}
PATH=$PATH:/usr/sbin:/sbin
declare -gA DEBIAN_SUITE=([22.05]=bookworm [24.11]=trixie [26.05]=forky)

# The exit status for "the packages of this Slurm cannot be installed" (EX_UNAVAILABLE).
# shellcheck disable=SC2034 # used by make-root and .ci/run
UNAVAILABLE=69

# shellcheck source=contrib/sandbox/lib/debian.bash
. "$SANDBOX/lib/debian.bash"

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# usage STATUS: prints the comment that opens the running script.
usage() {
	sed -n '2,/^[^#]/s/^# \?//p' "$0" >&$(($1 == 0 ? 1 : 2))
	exit "$1"
}

# become_root "$@": runs the script again through sudo, for namespaces and mounts.
become_root() {
	((EUID == 0)) && return
	command -v sudo >/dev/null || die "this needs root, and sudo is not installed"
	local name settings=()
	for name in "${!STEWARD_@}" "${!E2E_@}"; do
		settings+=("$name=${!name}")
	done
	exec sudo env "${settings[@]}" "$0" "$@"
}

# Prints nothing if the host has no Slurm from Debian.
host_slurm() {
	dpkg-query -W -f '${db:Status-Status} ${Version}\n' libslurm-dev 2>/dev/null |
		sed -nE 's/^installed ([0-9]+\.[0-9]+).*/\1/p' || true
}

# prefix_slurm DIR: the major release of the Slurm that is installed there.
prefix_slurm() {
	local number
	number=$(sed -nE 's/^#define SLURM_VERSION_NUMBER +(0x[0-9a-f]+).*/\1/p' "$1/include/slurm/slurm_version.h" 2>/dev/null)
	[[ $number ]] || die "no Slurm is installed in $1: it has no include/slurm/slurm_version.h"
	printf '%d.%02d\n' $((number >> 16)) $((number >> 8 & 255))
}

# choose_slurm [VERSION|/PREFIX]: sets SLURM, the major release; SYSTEM, the tree whose /usr a jail gets;
# SANDBOX_PREFIX, which is empty for Debian's Slurm; and SAME_SLURM, the options that make this choice again.
# shellcheck disable=SC2034 # used by the callers
choose_slurm() {
	export SANDBOX_PREFIX=''
	if [[ ${1-} == /* ]]; then
		SLURM=$(prefix_slurm "$1") || exit
		SYSTEM=/ SANDBOX_PREFIX=$1 SAME_SLURM=(--slurm-prefix "$1")
		return
	fi
	SLURM=${1:-$(host_slurm)}
	SAME_SLURM=(--slurm "$SLURM")
	[[ $SLURM ]] || die "Slurm is not installed: run contrib/install-deps"
	if [[ $SLURM == "$(host_slurm)" ]]; then
		SYSTEM=/
	else
		[[ ${DEBIAN_SUITE[$SLURM]-} ]] || die "no Slurm $SLURM: choose 22.05, 24.11 or 26.05"
		SYSTEM=$CACHE/root-$SLURM
		"$SANDBOX/make-root" "$SLURM" >&2 || exit
	fi
}

# build_dir [FLAVOR]
build_dir() {
	echo "$SOURCE/build/sandbox-$SLURM${SANDBOX_PREFIX//[^[:alnum:].]/_}${1:+-$1}"
}

# Killing a namespace's first process ends all the others, and unshare returns once they are gone.
end_jail() {
	trap '' HUP INT TERM
	pkill -KILL -P "$1" || kill -KILL "$1" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
	exit "$2"
}

# jail [PATH...] -- COMMAND...: runs COMMAND in new namespaces, seeing SYSTEM, SANDBOX_PREFIX, the checkout and each PATH.
jail() {
	local pid status=0
	mkdir -p "$CACHE/mnt"
	# In the background so that traps run at once. unshare must outlast a signal to the whole process group,
	# to be waited for. pdeathsig covers a SIGKILL of this script.
	env --ignore-signal=HUP,INT,TERM setpriv --pdeathsig KILL \
		unshare --mount --net --pid --uts --ipc --fork --kill-child \
		"$SANDBOX/lib/jail" "$SYSTEM" "$CACHE/mnt" "$SOURCE" "$@" <&0 &
	pid=$!
	trap 'end_jail $pid 129' HUP
	trap 'end_jail $pid 130' INT
	trap 'end_jail $pid 143' TERM
	wait "$pid" || status=$?
	trap - HUP INT TERM
	return "$status"
}
