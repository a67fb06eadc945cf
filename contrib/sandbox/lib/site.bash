# What the commands inside a sandbox share.

# Addresses of the sandbox's own network namespace: head is .1.
NETWORK=192.0.2

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

[[ ${SANDBOX_SLURM-} && ${BASH_SOURCE[0]} == /opt/sandbox/* ]] || die "this runs only inside contrib/sandbox/sandbox"

# Points Slurm's commands, and the variables that tests use, at a cluster.
use_cluster() {
	case $1 in
	c1) export SLURM_CONF=/etc/slurm/slurm.conf ;;
	c2) export SLURM_CONF=/etc/slurm/slurm-c2.conf ;;
	*) die "no cluster \"$1\": choose c1 or c2" ;;
	esac
	export CLUSTER=$1 PLUGSTACK=/etc/slurm/plugstack-$1.conf
	export CTLD_LOG=/var/log/slurm/$1/slurmctld.log BACKUP_LOG=/var/log/slurm/$1/backup.log
	export REST_URL=http://head:68${1#c}0
	export STATE_SAVE=/var/spool/slurm/$1/state STATE_DIR=/var/spool/slurm/$1/state/steward
}

# wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.05
	done
}

# shellcheck source=contrib/sandbox/lib/conf.bash
. /opt/sandbox/lib/conf.bash
# shellcheck source=contrib/sandbox/lib/daemons.bash
. /opt/sandbox/lib/daemons.bash
# shellcheck source=contrib/sandbox/lib/hosts.bash
. /opt/sandbox/lib/hosts.bash
# shellcheck source=contrib/sandbox/lib/users.bash
. /opt/sandbox/lib/users.bash
