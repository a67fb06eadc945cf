#!/usr/bin/env bats
# Who may ask on the port, and whom the client believes.
# sandbox: --one-cluster
# e2e: main seconds=35

load helpers
load login

OTHER_MUNGE=/run/other-munge/socket
POSED_PORT=7022

setup_file() {
	set_up_login
	site user add -g physics newcomer
	install -d /run/other-munge
	head -c 128 /dev/urandom | install -m 600 /dev/stdin /run/other-munge/key
	munged --force "--socket=$OTHER_MUNGE" --key-file=/run/other-munge/key --pid-file=/run/other-munge/pid \
		--log-file=/run/other-munge/log --seed-file=/run/other-munge/seed 3>&-
}

teardown_file() {
	kill "$(cat /run/other-munge/pid)"
}

# credential USER VERB [MUNGE_OPTION...]
credential() {
	port_client "$1" message "verb=$2" | as "$1" munge "${@:3}"
}

# refused_unread TEXT CREDENTIAL
refused_unread() {
	run -1 port_client newcomer send 34 <<<"$2"
	assert_matches "^plain error=.*$1"
}

is_past() {
	((EPOCHSECONDS > $1))
}

@test "missing, expired, replayed and wrong-key credentials are refused and change nothing" {
	local writes expiring made used
	writes=$(db_writes)
	expiring=$(credential newcomer enroll --ttl=1) made=$EPOCHSECONDS

	run -1 port_client newcomer send 32 < <(port_client newcomer message verb=enroll)
	assert_contains 'plain error=a request on the port needs a munge credential'
	refused_unread munge: ''
	refused_unread 'Invalid credential' "$(credential newcomer enroll "--socket=$OTHER_MUNGE")"

	used=$(credential newcomer enroll)
	unmunge --no-output <<<"$used"
	refused_unread Replayed "$used"
	used=$(credential alice enroll)
	port_client alice send 34 <<<"$used"
	refused_unread Replayed "$used"

	eventually 10 is_past $((made + 1))
	refused_unread Expired "$expiring"
	status_has '.waiting == 0'
	prints "$writes" db_writes
}

@test "a credential that was made for something else is no request" {
	run -1 port_client newcomer send 34 < <(as newcomer munge -n)
	assert_contains 'names no verb'
	run -1 port_client newcomer send 34 < <(printf 'verb=enroll\0' | as newcomer munge)
	assert_contains 'lacks a nonce or a cluster'
	run -1 port_client newcomer ask verb=enroll cluster=c2
	assert_contains "this port is cluster c1's"
	prints '' db_assocs newcomer
}

@test "a user learns about themselves only, and root and SlurmUser what Slurm would show them" {
	local job asker
	job=$(submit alice --hold)
	run -1 port_client newcomer ask verb=explain user=alice
	assert_contains 'yourself only'
	run -1 port_client newcomer ask verb=explain "job=$job"
	assert_contains "you have no job $job"
	run port_client newcomer ask verb=log
	refute_contains alice
	for asker in root slurm; do
		says "Job $job" port_client "$asker" ask verb=explain "job=$job"
	done
	run -1 port_client newcomer ask verb=log user=alice
	refute_contains physics
	says 'newcomer on c1' port_client newcomer ask verb=explain "uid=$(id -u alice)"
	says "Job $job" at_login alice steward explain --job "$job"
}

@test "a verb that writes is refused, and so is enrolling another" {
	local writes verb
	writes=$(db_writes)
	for verb in apply move import; do
		run -1 port_client root ask "verb=$verb"
		assert_contains "does not take \"$verb\""
	done
	run -1 port_client root ask verb=enroll user=newcomer
	assert_contains 'yourself only'
	run -1 port_client newcomer ask verb=enroll account=root
	assert_contains 'yourself only'
	prints "$writes" db_writes
}

@test "the format has a version, a size limit, and room for later keys" {
	run -1 port_client alice send 34 2 </dev/null
	assert_contains 'format version 2, not 1'
	run -1 port_client alice announce 65537
	assert_contains 'past the limit of 65536'
	says 'sealed output=alice on c1' port_client alice ask verb=explain color=blue
}

# pose USER MANNER: asks for the status where USER listens in the agent's place.
pose() {
	as "$1" /run/port_client.py "$POSED_PORT" pose "$2" >/tmp/poser 3>&- &
	local poser=$!
	eventually 30 listens "$POSED_PORT"
	run at_login alice steward status --port "$POSED_PORT"
	wait "$poser"
}

@test "the client believes a reply to its own request from SlurmUser, and no other" {
	pose slurm proper
	assert_output posed
	pose slurm stale
	assert_contains 'the reply belongs to another request'
	pose slurm plain
	assert_contains 'without a credential'
	refute_contains posed
	pose newcomer proper
	assert_contains "the reply is from uid $(id -u newcomer), not from SlurmUser"
	prints 'not opened' cat /tmp/poser
	pose newcomer keepalives
	assert_contains 'did not answer in 3 s'
}

@test "the port follows the policy, and is off without Port" {
	login_policy Port=7023
	listens 7023
	prints '' ss -Hltn "sport = :$PORT"
	login_policy
	omits stewardd ss -Hltnp
	login_policy Port=6817
	told status 'cannot listen on port 6817.* a free Port above 1023'
	login_policy "Port=$PORT"
	eventually 30 at_login alice steward status
}

@test "in shadow mode, and where the policy grants nothing, nobody is enrolled or kept waiting" {
	site user add -g outsiders outsider
	run -1 port_client outsider ask verb=enroll
	assert_contains 'you are not enrolled'
	login_policy "Port=$PORT Mode=shadow"
	run -1 port_client newcomer ask verb=enroll
	assert_contains 'you are not enrolled'
	prints '' db_assocs newcomer
	login_policy "Port=$PORT"
}

@test "both sides use the munge socket that AuthInfo names" {
	site conf set "AuthInfo=socket=$OTHER_MUNGE"
	site restart cluster
	patient_plugstack
	wait_for_steward 60
	refused_unread 'Invalid credential' "$(credential newcomer enroll)"
	says 'agent     active' at_login alice steward status
	says 'alice on c1' at_login alice srun --steward-limits
}
