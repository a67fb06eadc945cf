#!/usr/bin/env bats
# The main job on sites that are set up otherwise: configless, with auth/slurm, and with TLS.
# sandbox: --one-cluster
# e2e: main seconds=25

load helpers

setup_file() {
	add_account physics
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
	echo 'optional spank_steward.so' >"$PLUGSTACK"
	cp -a /etc/slurm "$BATS_FILE_TMPDIR"
}

stop_site() {
	site stop cluster
	site stop slurmdbd
	cp -a "$BATS_FILE_TMPDIR/slurm" /etc
}

has_plugin() {
	local folders
	folders=$(sed -n 's/^PluginDir=//p' "$SLURM_CONF")
	[[ -f ${folders##*:}/$1.so ]]
}

# assert_main_job USER [WRAPPER...]: the wrapper is for the user's commands.
assert_main_job() {
	site user add -g physics "$1"
	eventually 60 says '[true,true]' bash -c "steward status --json | jq -c '[.healthy, .policy.applied]'"
	says physics "${@:2}" as "$1" srun printenv SLURM_JOB_ACCOUNT
	says 'your cap on c1 is 8' "${@:2}" as "$1" sbatch -c 9 --wrap true
	says "$1 on c1" "${@:2}" as "$1" srun --steward-limits
	says "$1 on c1" "${@:2}" as "$1" steward explain
	steward apply
	steward doctor
}

assert_agent_outlives_slurmdbd() {
	local agent
	agent=$(site pid stewardd)
	site kill slurmdbd
	site start slurmdbd
	site user add -g physics "$1"
	eventually 90 submit "$1" --hold
	prints "$agent" site pid stewardd
}

@test "configless: the node and the user's commands have no slurm.conf" {
	local bare=(env -u SLURM_CONF unshare --mount sh -c 'mount -t tmpfs none /etc/slurm && exec "$@"' sh)
	site stop cluster
	site conf set SlurmctldParameters=enable_configless
	site conf unset PlugStackConfig
	cp "$PLUGSTACK" /etc/slurm/plugstack.conf
	site start slurmctld
	"${bare[@]}" slurmd -N n1 --conf-server head:6817 &>/dev/null 3>&-
	eventually 60 test -e /run/slurm/conf/slurm.conf
	assert_main_job alice "${bare[@]}"
}

@test "auth/slurm, with no munged" {
	has_plugin auth_slurm || skip 'this Slurm has no auth/slurm'
	slurm_at_least 24.05 || skip "the sandbox's slurmd starts no step under auth/slurm"
	stop_site
	site stop munged
	head -c 1024 /dev/urandom | install -o slurm -m 600 /dev/stdin /etc/slurm/slurm.key
	install -d -o slurm /run/slurm{ctld,dbd}
	chown root /run/slurm
	site conf set AuthType=auth/slurm CredType=cred/slurm
	site conf dbd AuthType=auth/slurm
	site start slurmdbd
	site start slurmd
	# Some releases' slurmd does not answer there, and commands then hang. They go on to slurmctld's socket.
	rm -f /run/slurm/sack.socket
	site start slurmctld
	assert_main_job bob
	assert_agent_outlives_slurmdbd bea
}

@test "auth/slurm, and a sack socket that nobody serves" {
	[[ -S /run/slurmctld/sack.socket ]] || skip 'the test before this one sets the site up'
	wait_for_steward
	python3 -c 'import socket, time
dead = socket.socket(socket.AF_UNIX); dead.bind("/run/slurm/sack.new"); dead.listen(128); time.sleep(600)' 3>&- &
	local dead=$! began
	eventually 10 chmod 666 /run/slurm/sack.new
	mv /run/slurm/sack.new /run/slurm/sack.socket
	began=$(now_ms)
	told status 'the daemon behind sack.socket'
	echo "# unhealthy after $(($(now_ms) - began)) ms" >&3
	rm /run/slurm/sack.socket
	kill "$dead"
	wait_for_steward 60
}

# certificate NAME OWNER: NAME_cert.pem and its key, signed by the site's authority.
certificate() {
	local signer=(-CA ca_cert.pem -CAkey ca_cert_key.pem -addext 'basicConstraints=CA:FALSE')
	[[ $1 != ca ]] || signer=()
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -noenc -subj "/CN=$1" "${signer[@]}" \
		-keyout "$1_cert_key.pem" -out "$1_cert.pem" 2>/dev/null
	chown "$2" "$1"_cert*.pem
}

@test "TLS" {
	has_plugin tls_s2n || skip 'this Slurm has no tls/s2n'
	stop_site
	site start munged
	cd /etc/slurm
	certificate ca slurm
	certificate ctld slurm
	certificate dbd slurm
	certificate slurmd root
	site conf set TLSType=tls/s2n
	site conf dbd TLSType=tls/s2n
	site start slurmdbd
	site start cluster
	assert_main_job carol
	assert_agent_outlives_slurmdbd cleo
}
