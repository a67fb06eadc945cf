#!/usr/bin/env bats
# steward replay on a site that has no plugin and no policy, with slurmctld's own counters as the judge.
# E2E_REPLAY_SEED and E2E_REPLAY_STEPS give another load, or a longer one.
# sandbox: --one-cluster --no-plugin --conf SchedulerParameters=sched_interval=1,bf_interval=1,batch_sched_delay=0,sched_min_interval=0
# e2e: seconds=75

load helpers
load dice

NEXT=/tmp/next.conf

setup_file() {
	local user
	site user add alice bob carol dave erin fred
	add_account physics
	add_account biology
	for user in alice bob carol dave erin fred; do
		add_assoc "$user" physics
	done
	add_assoc alice biology
	site conf gpus 16
	# A job that shrinks needs two nodes, and so does a heterogeneous one.
	site host add n2
	site conf set 'NodeName=n2 CPUs=64 RealMemory=64000' 'PartitionName=far Nodes=n2' 'PartitionName=wide Nodes=n[1-2]'
	site restart cluster
	site host run n2 sh -c "mount -t tmpfs none /var/spool/slurm/$CLUSTER/slurmd &&
		mount -t tmpfs none /run/slurm/$CLUSTER && exec /usr/sbin/slurmd -N n2" &>/dev/null 3>&- 4>&-
	eventually 30 prints idle sinfo -h -n n2 -p wide -o %T
}

teardown() {
	cancel_all_jobs
}

# above JQ POLICY_LINE...: JQ's value for each who was above, as words.
above() {
	printf '%s\n' "${@:2}" >"$NEXT"
	steward replay -f "$NEXT" --since 1h --json | jq -r ".above[] | [$1] | select(length > 0) | flatten | join(\" \")"
}

# counted USER: "CPUS GPUS MEMORY RUNNING QUEUED", as slurmctld counts them now.
counted() {
	scontrol -o show assoc_mgr flags=assoc "users=$1" | grep "UserName=$1(" | awk '
		function used(key, text) {
			return match(text, key "=[0-9N]*\\([0-9]+") ? substr(text, RSTART, RLENGTH) : "(0"
		}
		function number(text) { sub(/.*\(/, "", text); return text }
		{
			match($0, / GrpTRES=[^ ]*/); tres = substr($0, RSTART, RLENGTH)
			cpus += number(used("cpu", tres)); gpus += number(used("gres/gpu", tres)); memory += number(used(",mem", tres))
			running += number(used(" GrpJobs", $0)); queued += number(used(" GrpSubmitJobs", $0))
		}
		END { print cpus, gpus, memory, running, queued }'
}

all_have_started_or_are_held() {
	! squeue -h -t PENDING,COMPLETING -o '%T %r' | grep -qvi '^PENDING .*held'
}

# take_step USER: one thing that users and admins do.
take_step() {
	local job account=physics
	[[ $1 == bob ]] || chance 50 || account=biology
	# shellcheck disable=SC2046
	pick $(squeue -h -u "$1" -t RUNNING -o '%A %i' | awk '$2 !~ /\+/ { print $1 }' | sort -n) none
	job=$REPLY
	roll 4
	local size=(-A "$account" -c $((REPLY + 1)) --mem=$((REPLY * 300 + 100)))
	pick job gpu array held het cancel cancel suspend requeue
	[[ $job != none || $REPLY != @(cancel|suspend|requeue) ]] || REPLY=job
	# 26.05 at times leaves a running component out of its counters, so they are no judge of these.
	[[ $REPLY != het ]] || slurm_before 26.05 || REPLY=job
	echo "$1: $REPLY $job"
	case $REPLY in
	job) submit "$1" "${size[@]}" -p amd ;;
	gpu) submit "$1" "${size[@]}" --gres=gpu:1 ;;
	array) submit "$1" "${size[@]}" --array=1-3 ;;
	held) submit "$1" "${size[@]}" --array=1-5 --hold ;;
	het) as "$1" sbatch -o /dev/null "${size[@]}" --wrap 'exec sleep 3600' : -A "$account" -p far -c 1 ;;
	cancel) scancel "$(squeue -h -j "$job" -t RUNNING -o '%A %i' | awk -v job="$job" '$1 == job { print $2 }')" ;;
	suspend) scontrol suspend "$job" ;;
	requeue) scontrol requeuehold "$job" ;;
	esac
}

# peaks USER: in the order of counted. Limits of 0 have everyone above them.
peaks() {
	above "select(.user == \"$1\") | .name, .peak" \
		'ClusterName=c1 UserCap=cpu=0,gres/gpu=0,mem=0 MaxJobsPerUser=0 MaxSubmitJobsPerUser=0' | awk '
		{ peak[$(NF - 1)] = $NF }
		END { print peak["cpu"] + 0, peak["gres/gpu"] + 0, peak["mem"] + 0, peak["MaxJobsPerUser"] + 0, peak["MaxSubmitJobsPerUser"] + 0 }'
}

most_counted() {
	awk '{ for (i = 1; i <= NF; i++) if ($i > most[i]) most[i] = $i } END { for (i = 1; i <= NF; i++) $i = most[i] + 0; print }' \
		"$BATS_TEST_TMPDIR/$1"
}

@test "with no job it says so, and wrong options are named" {
	run steward replay
	assert_success
	assert_matches '^c1 from .*: 0 jobs, 0.0 CPU-hours$'
	run steward replay --since 2999-01-01
	assert_status 2
	run steward replay --percentile 101
	assert_status 2
	run steward replay --chart disk
	assert_status 2
	run as alice steward replay
	assert_status 1
	assert_contains 'only root and SlurmUser'
}

@test "each peak of a seeded load is the one that slurmctld counted" {
	local step user
	seed_dice "${E2E_REPLAY_SEED:-1}"
	for ((step = 0; step < ${E2E_REPLAY_STEPS:-12}; step++)); do
		take_step alice
		take_step bob
		eventually 60 all_have_started_or_are_held
		for user in alice bob; do
			counted "$user" >>"$BATS_TEST_TMPDIR/$user"
		done
		next_second
	done
	for user in alice bob; do
		eventually 30 prints "$(most_counted "$user")" peaks "$user"
	done
	# slurmdbd would date the end of a suspended job back to its suspension.
	squeue -h -t SUSPENDED -o %A | xargs -r -n 1 scontrol resume
	cancel_all_jobs
	for user in alice bob; do
		eventually 30 prints "$(most_counted "$user")" peaks "$user"
	done
}

@test "a job that shrinks counts at each of its sizes in turn" {
	local id
	id=$(as carol salloc --immediate=30 --no-shell -p wide -N 2 -c 3 2>&1 | grep -oE 'allocation [0-9]+' | tail -1 | cut -d ' ' -f 2)
	next_second
	scontrol update "JobId=$id" NumNodes=1
	submit carol -c 2
	eventually 30 prints '5 0 500 2 2' counted carol
	next_second
	eventually 30 prints '6 0 600 2 2' peaks carol
}

@test "an array that has started in part counts each task once" {
	local id
	id=$(submit fred --array=1-7%2)
	eventually 30 prints '2 0 200 2 7' counted fred
	next_second
	scancel "${id}_1"
	eventually 30 prints '2 0 200 2 6' counted fred
	eventually 30 prints '2 0 200 2 7' peaks fred
	cancel_all_jobs
	eventually 30 prints '' sacct -nX -u fred -s PD,R
	prints '2 0 200 2 7' peaks fred
}

@test "a load that ran under a cap is not above it, and is above a lower one" {
	sacctmgr -i modify user dave set GrpTRES=cpu=6 MaxJobs=2 >/dev/null
	eventually 30 says 'cpu=6(' scontrol show assoc_mgr flags=assoc users=dave
	as dave sbatch -o /dev/null -c 2 --array=1-6 --wrap 'sleep 1'
	as dave sbatch -o /dev/null -c 4 --array=1-3 --wrap 'sleep 2'
	as dave sbatch -o /dev/null -c 3 --array=1-4 --wrap 'sleep 1'
	eventually 90 prints 13 eval 'sacct -nX -u dave -s CD -S now-1hour -E now | wc -l'
	prints '' above .user 'UserName=dave UserCap=cpu=6 MaxJobsPerUser=2'
	prints 'dave 5 6' above '.user, .limit, .peak' 'UserName=dave UserCap=cpu=5'
}

@test "pools, exceptions and refused jobs count as they would in force, and nothing is written" {
	local large writes
	large=$(submit erin -c 20 -p amd)
	submit erin -c 5 -p amd
	submit erin -c 7
	eventually 30 prints 32 running_cpus erin
	writes=$(db_writes)
	eventually 30 prints "erin small 16 25 $large" above 'select(.user == "erin") | .user, .pool, .limit, .peak, .refused_jobs' \
		'ClusterName=c1 UserCap=cpu=32' 'PoolName=small Partition=amd UserCap=cpu=4' 'UserName=erin Pool=small UserCap=cpu=16'
	run steward replay -f "$NEXT" --percentile 100
	assert_success
	assert_matches "erin +16 +25 +00:00:[0-9]+ +[0-9.]+ +1: $large"
	assert_contains 'The history begins at'
	assert_contains 'PoolName=small UserCap=cpu=25,'
	assert_equal "$(db_writes)" "$writes"
	[[ ! -e $STATE_DIR ]]

	grep '^ClusterName=' <<<"$output" >"$NEXT"
	steward check -f "$NEXT"
	prints '' above .user "$(<"$NEXT")"
}

@test "a job whose end never reached slurmdbd is left out, and named" {
	mariadb slurm_acct_db -e "INSERT INTO c1_job_table SET job_db_inx = 900000, id_job = 900000, id_assoc = 0, id_user = 0,
		id_group = 0, id_resv = 0, id_wckey = 0, het_job_id = 0, het_job_offset = 0, state_reason_prev = 0, priority = 1,
		job_name = 'lost', \`partition\` = 'amd', cpus_req = 999, nodes_alloc = 1, tres_alloc = '1=999', state = 1,
		time_submit = $EPOCHSECONDS - 99, time_eligible = time_submit, time_start = time_submit"
	run steward replay
	assert_contains 'Left out: 1 job with no end'
	refute_contains ' 999'
}

@test "a long history agrees with sacct, shows progress, and an interrupt ends it while slurmdbd hangs" {
	local seconds
	"$BATS_TEST_DIRNAME/fill-jobs" 5000 10
	mariadb slurm_acct_db -e 'DELETE FROM c1_job_table WHERE id_job <= 1000000'
	seconds=$(sacct -anXP -S now-12days -o CPUTimeRAW | awk '{ sum += $1 } END { print sum }')
	prints "5000 $seconds" eval "steward replay --since 12d --json | jq -r '\"\(.jobs) \(.cpu_hours * 3600 | round)\"'"
	# As a purge would leave it.
	mariadb slurm_acct_db -e "DELETE FROM c1_job_table WHERE time_submit < $EPOCHSECONDS - 86400"
	says "The history begins at $(mariadb -N slurm_acct_db -e 'SELECT MIN(time_submit) FROM c1_job_table' |
		xargs -I {} date -d @{} +%FT%H:%M)" steward replay --since 2d
	omits 'The history begins' steward replay --since 12h
	says 'Reading hours of jobs [#' script -qec 'steward replay --since 12d' /dev/null

	site freeze slurmdbd
	run timeout --preserve-status --signal=INT --kill-after=5 2 steward replay
	site thaw slurmdbd
	assert_status 130
}

# spent ACCOUNT FROM UNTIL: CPU-seconds on both clusters, by sacct.
spent() {
	sacct -anXPT -M c1,c2 -A "$1" -S "$2" -E "$3" -o CPUTimeRAW | awk '{ sum += $1 } END { print sum }'
}

@test "a budget runs out when sacct's sum over both clusters reaches it" {
	local from minutes ran_out
	sacctmgr -i add account chemistry cluster=c1,c2 >/dev/null
	eventually 10 sacctmgr -i add user erin account=chemistry cluster=c1,c2 >/dev/null
	"$BATS_TEST_DIRNAME/fill-jobs" 1000 10 2
	CLUSTER=c2 "$BATS_TEST_DIRNAME/fill-jobs" 200 10 3
	from=$(date -d '6 days ago' +%F)
	echo "AccountName=chemistry Budget=cpu=1500h From=$from" >"$NEXT"
	run steward replay -f "$NEXT" --since 1d --json
	assert_success
	read -r minutes ran_out < <(jq -r '.budgets[] | "\(.spent) \(.ran_out[:19])"' <<<"$output")
	assert_equal "$minutes" "$(($(spent chemistry "$from" now) / 60))"
	at_most $((1500 * 3600)) spent chemistry "$from" "$ran_out"
	at_least $((1500 * 3600 + 1)) spent chemistry "$from" "$(date -d "${ran_out/T/ } 1 second" +%FT%T)"
	says "account chemistry" steward replay -f "$NEXT" --since 1d
}
