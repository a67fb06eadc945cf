# What the login node's tests share: `load login`, after `load helpers`.

PORT=7021

# at_login USER COMMAND...: on another host, where there is no steward.conf.
at_login() {
	site host run login sh -c 'mount --bind /run/login-etc /etc/slurm && exec as "$@"' sh "$@"
}

# port_client USER COMMAND [ARGUMENT...]: see port_client.py.
port_client() {
	at_login "$1" /run/port_client.py "$PORT" "${@:2}"
}

# Gives the login node the controller's present Slurm files.
copy_conf_to_login() {
	rm -rf /run/login-etc
	cp -a /etc/slurm /run/login-etc
	rm -f /run/login-etc/steward.conf
}

# plugstack [ARGUMENT...]: the plugin's line, on every host. It forgets who is known.
plugstack() {
	rm -f /dev/shm/steward.*
	echo "optional spank_steward.so $*" >"$PLUGSTACK"
	copy_conf_to_login
}

# With a timeout that holds on a loaded machine.
patient_plugstack() {
	plugstack enroll "port=$PORT" timeout=30
}

# status_has JQ_CONDITION
status_has() {
	steward status --json | jq -e "$1"
}

# login_policy [SETTING...]: the settings go on the cluster's line.
login_policy() {
	write_policy "ClusterName=c1 UserCap=cpu=8 $*" 'AccountName=physics Parent=root' 'GroupName=physics Account=physics'
	eventually 60 status_has .policy.applied
}

# A login node, an open port, and alice, who is enrolled.
set_up_login() {
	install -m 755 "$STEWARD_SOURCE/tests/e2e/port_client.py" /run
	site host add login
	site user add -g physics alice
	patient_plugstack
	login_policy "Port=$PORT"
	port_client alice ask verb=enroll
}

# sbatch_is_silent USER: a job from the login node is accepted, with nothing on stderr.
sbatch_is_silent() {
	local said
	said=$(at_login "$1" sbatch --hold --output=/dev/null --wrap true 2>&1) || fail "refused: $said" || return
	[[ $said =~ ^Submitted\ batch\ job\ [0-9]+$ ]] || fail "sbatch said: $said"
}

# takes LEAST_MS MOST_MS COMMAND...
takes() {
	local start took
	start=$(now_ms)
	"${@:3}" || return
	took=$(($(now_ms) - start))
	((took >= $1 && took <= $2)) || fail "took $took ms, not $1 to $2: ${*:3}"
}

# listens PORT [HOST]
listens() {
	[[ $(${2:+site host run "$2"} ss -Hltn "sport = :$1") ]]
}
