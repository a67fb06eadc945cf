#!/usr/bin/env bats
# The SPANK plugin and the command, on a login node.
# sandbox: --one-cluster --conf SlurmctldParameters=enable_configless
# e2e: main seconds=40
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load login
load counters

PLUGIN=/opt/steward/lib/slurm/spank_steward.so

setup_file() {
	set_up_login
}

setup() {
	patient_plugstack
}

teardown() {
	site thaw stewardd || true
	site thaw slurmctld
	site thaw slurmdbd
}

@test "the plugin exports its entry points only, and brings libmunge alone" {
	run bash -c "nm -D --defined-only --format=just-symbols $PLUGIN | LC_ALL=C sort | paste -sd ' '"
	assert_output 'plugin_name plugin_type plugin_version slurm_spank_init slurm_spank_init_post_opt spank_plugin_version'
	run readelf -d "${PLUGIN%.so}_impl.so"
	assert_contains libmunge NODELETE NOW
	refute_contains libslurm json
	omits must_ nm "${PLUGIN%.so}_impl.so"
}

@test "--steward-limits prints accounts, caps and use, and submits nothing" {
	at_login alice sbatch -c 2 --output=/dev/null --wrap 'exec sleep 600'
	eventually 30 prints 2 running_cpus alice
	printf '#!/bin/sh\n#SBATCH --steward-limits\n' >/tmp/asks.sh
	for command in sbatch srun salloc 'sbatch -p amd --wrap true' 'srun -n 1'; do
		# shellcheck disable=SC2086 # words
		run --separate-stderr at_login alice $command --steward-limits </dev/null
		assert_success
		assert_contains 'alice on c1' 'Partition regular' 'Partition amd' physics '2 in use of 8'
		assert_equal "$stderr" ''
	done
	says '2 in use of 8' at_login alice sbatch /tmp/asks.sh
	prints 1 squeue --noheader --states=all --format=%A
	says --steward-limits at_login alice sbatch --help
}

@test "--steward-limits after the script is the script's, and enrolls nobody" {
	printf '#!/bin/sh\ntrue\n' >/tmp/plain.sh
	says 'Submitted batch job' at_login alice sbatch --hold /tmp/plain.sh --steward-limits
	site user add -g physics curious
	says 'The first job would add account physics' at_login curious srun --steward-limits
	prints '' db_assocs curious
}

@test "a first job is silent with sbatch, srun and salloc, and the hook never asks for a retry" {
	site user add -g physics batcher runner allocator
	sbatch_is_silent batcher
	run at_login runner srun --quiet echo ran
	assert_output ran
	run at_login allocator salloc --quiet echo allocated
	assert_output allocated
	prints cpu=8 ctld_value batcher physics GrpTRES
	prints 0 counter retries
}

@test "twenty first jobs at once are silent, two from each user" {
	local pids=() pid user
	site user add -g physics crowd{0..9}
	for user in crowd{0..9} crowd{0..9}; do
		sbatch_is_silent "$user" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	prints 0 counter retries
}

@test "on the controller the plugin needs no port" {
	plugstack enroll timeout=30
	site user add -g physics local
	run as local sbatch --hold --wrap true
	assert_matches '^Submitted batch job [0-9]+$'
	prints 0 counter retries
	says 'local on c1' as local sbatch --steward-limits
	run -1 at_login alice sbatch --steward-limits
	assert_contains 'plugstack.conf gives no port='
}

@test "a known user is answered without slurmctld, slurmdbd or the name service" {
	site freeze slurmdbd
	site freeze slurmctld
	mv /etc/passwd /etc/passwd.kept
	grep -v ^alice: /etc/passwd.kept >/etc/passwd
	run setpriv --reuid "$(awk -F: '$1 == "alice" { print $3 }' /etc/passwd.kept)" \
		/run/port_client.py "$PORT" ask verb=enroll
	mv /etc/passwd.kept /etc/passwd
	assert_success
}

@test "a known user asks once a minute, and no other user's file stands in for the answer" {
	local mark traced=(at_login alice strace -f -e trace=connect sbatch --hold --wrap true)
	mark=/dev/shm/steward.$(id -u alice).c1
	says "htons($PORT)" "${traced[@]}"
	run "${traced[@]}"
	assert_contains 'Submitted batch job'
	refute_contains "htons($PORT)"
	touch -d '61 seconds ago' "$mark"
	says "htons($PORT)" "${traced[@]}"

	rm "$mark"
	site user add -g outsiders outsider
	as outsider ln -s /tmp/pointed-at "$mark"
	says "htons($PORT)" "${traced[@]}"
	not test -e /tmp/pointed-at
	run ! at_login outsider sbatch --wrap true
	assert_contains 'steward: '
	not test -e "/dev/shm/steward.$(id -u outsider).c1"
}

@test "the plugin asks nothing inside a job, and does nothing in slurmd and slurmstepd" {
	local traced=(strace -f -e trace=connect srun --quiet true)
	says @\"steward/c1 as alice "${traced[@]}"
	run as alice salloc --quiet sh -c 'rm /dev/shm/steward.* && exec "$@"' sh "${traced[@]}"
	assert_success
	refute_contains steward/c1 "htons($PORT)"

	plugstack enroll mistake
	site restart slurmd
	run as alice srun --quiet echo ran
	assert_equal "$(grep -c mistake <<<"$output")" 1
	assert_contains ran
	omits steward: cat /var/log/slurm/c1/slurmd.log
}

@test "a bad argument is named, and stops neither the command nor the other arguments" {
	echo "required spank_steward.so enrol port=70000 timeout=soon port=$PORT" >"$PLUGSTACK"
	copy_conf_to_login
	run --separate-stderr at_login alice sbatch --hold --wrap true
	assert_success
	assert_contains 'Submitted batch job'
	output=$stderr assert_contains '"enrol" is not' '"port=70000": port takes' '"timeout=soon": timeout takes'
	says 'alice on c1' at_login alice srun --steward-limits
}

@test "explain, status and log find the port in plugstack.conf, through its include lines" {
	mkdir /run/login-etc/plugstack.d
	echo 'include plugstack.d/*.conf' >/run/login-etc/plugstack-c1.conf
	printf '# optional spank_steward.so port=1\noptional other.so port=2\n' >/run/login-etc/plugstack.d/a.conf
	echo "optional $PLUGIN enroll port=$PORT # port=3" >/run/login-etc/plugstack.d/b.conf
	at_login root test ! -e "$POLICY"
	run --separate-stderr at_login alice steward explain -p amd
	assert_success
	assert_contains 'alice on c1' 'steward.conf:1'
	assert_equal "$stderr" ''
	says '"agent": "active"' at_login alice steward status --json
	says 'alice in physics' at_login alice steward log
}

@test "they take it from --port and from steward.conf too" {
	rm /run/login-etc/plugstack-c1.conf
	run -1 at_login alice steward status
	assert_contains 'no port is set'
	eventually 30 at_login alice steward status --port "$PORT"
	run -2 at_login alice steward explain --port http
	assert_contains '--port takes a number'
	cp "$POLICY" /run/login-etc
	says 'agent     active' at_login alice steward status
}

@test "a configless login node has the port from the controller's plugstack.conf" {
	local configless=(env -u SLURM_CONF SLURM_CONF_SERVER=head:6817)
	cp "$PLUGSTACK" /etc/slurm/plugstack.conf
	site conf unset PlugStackConfig
	site restart cluster
	wait_for_steward 60
	site conf set "PlugStackConfig=$PLUGSTACK"
	rm -r /run/login-etc/*
	says 'agent     active' at_login alice "${configless[@]}" steward status
	says 'alice on c1' at_login alice "${configless[@]}" srun --steward-limits
}

@test "with the agent frozen, unreachable or dead, sbatch goes on in silence after the timeout" {
	plugstack enroll "port=$PORT"
	site freeze stewardd
	takes 950 4000 sbatch_is_silent alice
	site thaw stewardd

	plugstack enroll "port=$PORT"
	ip rule add sport "$PORT" blackhole
	takes 950 4000 sbatch_is_silent alice
	plugstack enroll "port=$PORT" timeout=2.5
	takes 2450 5500 sbatch_is_silent alice
	ip rule del sport "$PORT" blackhole

	patient_plugstack
	mv "$STEWARDD" "$STEWARDD.away"
	site kill stewardd
	takes 0 10000 sbatch_is_silent alice
	run -1 at_login alice salloc --steward-limits
	assert_contains "head port $PORT: Connection refused"
}
