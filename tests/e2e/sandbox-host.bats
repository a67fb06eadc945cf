#!/usr/bin/env bats
# What a sandbox looks like from the host: it ends cleanly, and changes nothing there.
# sandbox: none
# e2e: seconds=20

load helpers

setup() {
	sandbox=("$BATS_TEST_DIRNAME/../../contrib/sandbox/sandbox" "--slurm${SANDBOX_PREFIX:+-prefix}"
		"${SANDBOX_PREFIX:-$SANDBOX_SLURM}" --stock --one-cluster)
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	[[ ! ${pid-} ]] || kill "$pid" 2>/dev/null || true
}

# Starts a sandbox with a running job, in its own process group as a terminal would. Sets pid and namespace.
start_sandbox() {
	rm -f namespace
	setsid env --default-signal "${sandbox[@]}" --share . bash -c \
		'srun bash -c "readlink /proc/self/ns/pid >namespace; sleep 600"' &>sandbox.log 3>&- &
	pid=$!
	eventually 120 test -s namespace
	namespace=$(tr -dc 0-9 <namespace)
	at_least 6 processes
	# Held open, or the kernel would give its number to the next sandbox.
	exec 7<"/proc/$(pgrep -P "$(pgrep -P "$pid")")/ns/pid"
}

processes() {
	ps -e -o pidns=,stat= | awk -v wanted="$namespace" '$1 == wanted && $2 !~ /^Z/ { n++ } END { print n + 0 }'
}

@test "the command gets standard input, and its status is the sandbox's" {
	run -7 "${sandbox[@]}" --no-start bash -c 'cat; exit 7' <<<hello
	assert_output hello
}

@test "Ctrl-C, a hang-up or SIGTERM ends every daemon and job before the sandbox returns" {
	for signal in INT HUP TERM; do
		start_sandbox
		kill "-$signal" -- "-$pid"
		status=0
		wait "$pid" || status=$?
		assert_equal "$status" $((128 + $(kill -l "$signal")))
		prints 0 processes
	done
}

@test "nothing outlives a sandbox that is killed outright" {
	start_sandbox
	kill -KILL "$pid"
	eventually 30 prints 0 processes
}

@test "a second sandbox shares nothing with one that is running" {
	start_sandbox
	prints '' "${sandbox[@]}" squeue --noheader
	at_least 6 processes
}

@test "users, files and mounts stay inside" {
	name=steward-sandbox-test-$$
	"${sandbox[@]}" --no-start bash -ec 'site user add "$0"; touch {/etc,/usr,/opt,/run,/tmp,/var/lib,/dev/shm}/"$0"' "$name"
	not id "$name"
	for dir in /etc /usr /opt /run /tmp /var/lib /dev/shm /home; do
		not test -e "$dir/$name"
	done
	not findmnt --source sandbox
}

@test "the host's files under /run and /tmp, where its sockets are, cannot be seen" {
	mkdir private
	not "${sandbox[@]}" --no-start test -d "$PWD/private"
	"${sandbox[@]}" --no-start --share private test -d "$PWD/private"
}

@test "a slurm.conf that slurmctld refuses ends the sandbox with the cause" {
	run -1 "${sandbox[@]}" --conf NoSuchKey=1 echo started
	assert_contains NoSuchKey
	refute_contains $'\nstarted'
}
