# Starting, finding and stopping the site's daemons. Those of a cluster are $CLUSTER's.

# Generous, because a loaded machine is no failure.
PATIENCE=90

pid_file() {
	case $1 in
	munged) echo /run/munge/munged.pid ;;
	mariadb) echo /run/mysqld/mysqld.pid ;;
	slurmdbd) echo /run/slurm/slurmdbd.pid ;;
	slurmctld | slurmd | slurmrestd) echo "/run/slurm/$CLUSTER/$1.pid" ;;
	backup) echo "/run/slurm/$CLUSTER-backup/slurmctld.pid" ;;
	*) die "no daemon \"$1\"" ;;
	esac
}

log_file() {
	case $1 in
	munged) echo /var/log/munge/munged.log ;;
	mariadb) echo /var/log/mysql/error.log ;;
	slurmdbd) echo "$DBD_LOG" ;;
	*) echo "/var/log/slurm/$CLUSTER/$1.log" ;;
	esac
}

# A process whose first thread is a zombie may still have others, and with them its ports and locks.
is_alive() {
	local status=''
	read -rd '' status 2>/dev/null <"/proc/$1/status" || [[ $status ]] || return 1
	[[ $status != *$'State:\tZ'* || $status != *$'Threads:\t1\n'* ]]
}

is_gone() {
	! is_alive "$1"
}

# Fails if the daemon is not running.
daemon_pid() {
	local pid file
	case $1 in
	stewardd) pid=$(daemon_pid slurmctld) && pid=$(pgrep -n -x -P "$pid" stewardd) ;;
	backup-stewardd) pid=$(daemon_pid backup) && pid=$(pgrep -n -x -P "$pid" stewardd) ;;
	*) file=$(pid_file "$1") && read -r pid 2>/dev/null <"$file" ;;
	esac && is_alive "$pid" && echo "$pid"
}

# launch DAEMON COMMAND...: detached, and with none of the caller's descriptors, on which bats would wait.
launch() (
	local fd
	exec </dev/null >>"$(log_file "$1").out" 2>&1
	for fd in /proc/self/fd/*; do
		fd=${fd##*/}
		((fd <= 2)) || exec {fd}>&-
	done
	cd "/var/log/slurm/$CLUSTER" || exit
	"${@:2}" &
	echo $! >"/run/slurm/$CLUSTER/$1.launched"
)

detached() {
	exec setsid env --default-signal "$@"
}

launch_munged() {
	launch munged detached setpriv --reuid munge --regid munge --clear-groups \
		munged --foreground --force --num-threads=4 --group-update-time=-1 --pid-file="$(pid_file munged)"
}

launch_mariadb() {
	launch mariadb detached mariadbd --user=mysql
}

launch_slurmdbd() {
	launch slurmdbd detached LD_LIBRARY_PATH=/opt/libmariadb slurmdbd
}

# Sets "controller" to the command line for [-D] [OPTION...] [-- WRAPPER...].
controller_command() {
	local options=()
	while (($#)) && [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	# Without -i, a 26.05 that was killed before it first saved its state never starts again.
	controller=("${@:2}" /usr/sbin/slurmctld -i "${options[@]}")
	if [[ $SANDBOX_FLAVOR == asan ]]; then
		controller=(env "LD_PRELOAD=$(gcc -print-file-name=libasan.so)" "${controller[@]}")
	fi
}

launch_slurmctld() {
	local controller
	controller_command "$@"
	launch slurmctld detached "${controller[@]}"
}

# It shares the primary's slurm.conf and state, but must not find the primary's pid file: it would kill it.
launch_backup() {
	local controller
	controller_command -L "$BACKUP_LOG" "$@"
	install -d -o slurm "/run/slurm/$CLUSTER-backup"
	launch backup detached site host run backup sh -c 'mount --bind "$0-backup" "$0" && exec "$@"' \
		"/run/slurm/$CLUSTER" "${controller[@]}"
}

# Both clusters' slurm.conf lie in one folder, so each slurmd gets its gres.conf by a private mount.
launch_slurmd() {
	fake_gres >"/etc/slurm/gres-$CLUSTER.conf"
	launch slurmd detached unshare --mount sh -c 'mount --bind "$0" /etc/slurm/gres.conf && exec /usr/sbin/slurmd -N n1' \
		"/etc/slurm/gres-$CLUSTER.conf"
}

# Tokens need a key and slurm.conf lines, so the first start restarts the cluster.
launch_slurmrestd() {
	local key=$STATE_SAVE/jwt.key
	if [[ ! -f $key ]]; then
		head -c 32 /dev/urandom | install -o slurm -m 600 /dev/stdin "$key"
		conf_set AuthAltTypes=auth/jwt "AuthAltParameters=jwt_key=$key"
		cluster_restart
	fi
	launch slurmrestd detached SLURM_JWT=daemon setpriv --reuid slurmrestd --regid slurmrestd --clear-groups \
		slurmrestd -a rest_auth/jwt "head:68${CLUSTER#c}0"
	cp "/run/slurm/$CLUSTER/slurmrestd.launched" "$(pid_file slurmrestd)"
}

is_listening() {
	[[ $(ss "${@:2}" -Hltn "sport = :$1") ]]
}

answers() {
	case $1 in
	munged) munge -n ;;
	mariadb) is_listening 3306 && mariadb -e '' ;;
	slurmdbd) is_listening 6819 ;;
	slurmctld) is_listening "68${CLUSTER#c}7" && timeout 5 sinfo ;;
	backup) is_listening "68${CLUSTER#c}7" --net backup ;;
	slurmd) is_listening "68${CLUSTER#c}8" ;;
	slurmrestd) is_listening "68${CLUSTER#c}0" ;;
	esac
}

start_failed() {
	tail -n 15 "$(log_file "$1")"{,.out} >&2 2>/dev/null || true
	die "$1 $2"
}

# A daemon that forks has neither its first process nor a pid file for a moment, hence the count.
is_ready() {
	if daemon_pid "$1" >/dev/null; then
		answers "$1" &>/dev/null
		return
	fi
	is_alive "$(<"/run/slurm/$CLUSTER/$1.launched")" || ((++absences < 100)) || start_failed "$1" "ended as it started"
	return 1
}

node_state() {
	timeout 5 scontrol show node n1 2>/dev/null | sed -nE 's/^ *State=([^ ]+).*/\1/p'
}

node_is_known() {
	[[ $(node_state) != UNKNOWN* ]]
}

# Left alone, a restarted slurmctld may not ask after its nodes, or start a job, for 100 s.
register_node() {
	local pid
	pid=$(daemon_pid slurmd) || return 0
	kill -HUP "$pid"
	wait_until 10 node_is_known || true
}

daemon_start() {
	local file absences=0
	[[ $1 != *stewardd ]] || die "only slurmctld starts stewardd"
	file=$(pid_file "$1")
	! daemon_pid "$1" >/dev/null || return 0
	rm -f "$file"
	"launch_$1" "${@:2}"
	wait_until "$PATIENCE" is_ready "$1" || start_failed "$1" "does not answer after $PATIENCE s"
	[[ $1 != slurmctld ]] || register_node
}

# daemon_end SIGNAL DAEMON: returns once it is gone. One that is not running is no error.
daemon_end() {
	local pid
	[[ $2 == *stewardd ]] || pid_file "$2" >/dev/null
	pid=$(daemon_pid "$2") || return 0
	{ kill "-$1" "$pid" && kill -CONT "$pid"; } 2>/dev/null || true
	# A slurmctld that is just being reconfigured can miss the signal.
	wait_until 20 is_gone "$pid" || kill "-$1" "$pid" 2>/dev/null || true
	wait_until "$PATIENCE" is_gone "$pid" || die "$2 is still running $PATIENCE s after SIG$1"
}

daemon_stop() {
	daemon_end TERM "$1"
}

daemon_signal() {
	local pid
	pid=$(daemon_pid "$2") || die "$2 is not running"
	kill "-$1" "$pid"
}

node_is_up() {
	[[ $(node_state) =~ ^(IDLE|MIXED|ALLOCATED).* && ${BASH_REMATCH[0]} != *NOT_RESPONDING* ]]
}

cluster_start() {
	daemon_start slurmctld "$@"
	daemon_start slurmd
	wait_until "$PATIENCE" node_is_up || start_failed slurmd "has not brought n1 up"
}

cluster_stop() {
	daemon_stop backup
	daemon_stop slurmd
	daemon_stop slurmctld
}

cluster_restart() {
	cluster_stop
	cluster_start "$@"
}
