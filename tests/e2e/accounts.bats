#!/usr/bin/env bats
# The account tree, QOS and investments, as steward apply makes them with no agent.
# sandbox: --one-cluster --no-plugin --conf PriorityCalcPeriod=00:00:01
# e2e: seconds=55

load helpers
load limits

tree=(
	'AccountName=physics Parent=science Description="Stars and quarks" Organization=uni'
	'AccountName=bio Parent=science'
	'AccountName=music Parent=arts'
	'AccountName=science Parent=root'
	'AccountName=arts Parent=root'
)

setup_file() {
	site user add ada bob
	sacctmgr -i add qos high,long >/dev/null
}

teardown() {
	cancel_all_jobs
}

@test "parents are made first, on this cluster only, and a second apply is already so" {
	apply_policy "${tree[@]}" 'AccountName=elsewhere Fairshare=4' 'UserName=stranger UserCap=cpu=1'
	prints science db_value '' physics ParentName
	ctld_has '' music
	says 'stars and quarks|uni' eval 'sacctmgr -nP show account physics format=Description,Organization | tr "[:upper:]" "[:lower:]"'
	db_lacks '' elsewhere
	in_cluster c2 db_lacks '' science

	local writes
	writes=$(db_writes)
	run -0 steward apply
	assert_contains 'No changes'
	prints "$writes" db_writes
	add_assoc ada physics
	add_assoc bob music
}

# refuses TEXT LINE: the line is named, and nothing of it is written.
refuses() {
	local writes
	writes=$(db_writes)
	write_policy "${tree[@]}" '# the line at fault:' "$2"
	run -1 steward apply
	assert_contains "$1"
	prints "$writes" db_writes
}

@test "a missing parent and an unknown QOS are errors, and nothing of their lines is written" {
	local line=steward.conf:$((${#tree[@]} + 2))
	refuses "$line: the parent nowhere" 'AccountName=lab Parent=nowhere'
	refuses "$line: unknown QOS gold" 'AccountName=bio QOS+=gold'
	refuses "$line: unknown QOS gold" 'UserName=ada DefaultQOS=gold'
	refuses 'Add QOS+=high' 'AccountName=bio DefaultQOS=high'
}

@test "a parent that makes a cycle is an error, and moves nothing" {
	write_policy 'AccountName=science Parent=physics'
	run -1 steward apply
	assert_contains 'steward.conf:1: Parent=physics makes a cycle'
	prints root db_value '' science ParentName
}

@test "a moved account takes the limits of its new place, and none is ever deleted" {
	local limits=('AccountName=arts UserCap=cpu=2 MaxJobsPerUser=7' 'AccountName=science UserCap=cpu=9 MaxSubmitJobsPerUser=5')
	apply_policy "${tree[@]}" "${limits[@]}"
	prints cpu=9 ctld_value ada physics GrpTRES
	apply_policy 'AccountName=physics Parent=arts' "${tree[@]:1}" "${limits[@]}"
	prints arts db_value '' physics ParentName
	prints cpu=2 ctld_value ada physics GrpTRES
	prints 7 ctld_value ada physics MaxJobs
	prints '' ctld_value ada physics MaxSubmitJobs

	apply_policy "${tree[@]}"
	apply_policy '# nothing'
	prints science db_value '' physics ParentName
	prints '' ctld_value ada physics MaxJobs
}

qos_of_job() {
	job_field "$(submit "$@" --hold)" QOS
}

@test "QOS, QOS+, QOS- and DefaultQOS decide what jobs get, and go with their lines" {
	local before
	before=$(dump_database)
	apply_policy 'AccountName=science QOS=normal,high DefaultQOS=high' 'AccountName=arts QOS+=long,high' \
		'UserName=bob QOS-=high DefaultQOS=long'
	prints high qos_of_job ada
	fails_saying 'Invalid qos' submit ada --qos=long
	prints long qos_of_job bob
	prints normal qos_of_job bob --qos=normal
	fails_saying 'Invalid qos' submit bob --qos=high

	apply_policy 'AccountName=science QOS+=long' 'UserName=bob QOS=high'
	prints normal qos_of_job ada
	prints long qos_of_job ada --qos=long
	fails_saying 'Invalid qos' submit ada --qos=high
	prints high qos_of_job bob

	apply_policy '# nothing'
	prints normal qos_of_job ada
	prints normal qos_of_job bob
	fails_saying 'Invalid qos' submit ada --qos=long
	prints "$before" dump_database
}

@test "what is inherited reaches slurmctld at any depth, and spares a QOS- set by hand" {
	apply_policy "${tree[@]}" 'AccountName=lab Parent=physics'
	add_assoc bob lab
	sacctmgr -i modify user where name=bob account=lab set QOS-=long MaxJobs=3 >/dev/null
	write_policy 'ClusterName=c1 MaxJobsPerUser=50' 'AccountName=science QOS=normal,high,long DefaultQOS=high'
	steward apply --adopt
	prints 50 ctld_value bob lab MaxJobs
	prints 50 ctld_value ada physics MaxJobs
	prints high qos_of_job bob -A lab
	prints long qos_of_job ada --qos=long
	fails_saying 'Invalid qos' submit bob -A lab --qos=long

	apply_policy '# nothing'
	prints '' ctld_value bob lab MaxJobs
	prints normal qos_of_job bob -A lab
	fails_saying 'Invalid qos' submit bob -A lab --qos=high
}

@test "Fairshare and UserFairshare reach sshare" {
	apply_policy 'ClusterName=c1 UserFairshare=100' 'AccountName=music Fairshare=5 UserFairshare=parent'
	prints 100 sshare -nP -U -u ada -o RawShares
	prints parent sshare -nP -U -u bob -A music -o RawShares
	prints 5 db_value '' music Fairshare
}

# share_ratio FACULTY/GROUP FACULTY/GROUP: under Fair Tree, a share is the product from the root down.
share_ratio() {
	sshare -nP -o Account,User,NormShares | tr -d ' ' | awk -F '|' -v paths="$1/$2" '
		$2 == "" { share[$1] = $3 }
		END { split(paths, at, "/"); printf "%.1f\n", share[at[1]] * share[at[2]] / (share[at[3]] * share[at[4]]) }'
}

@test "30,000 gives 30 times the share of a group with none, in another faculty too" {
	apply_policy "${tree[@]}" 'InvestmentName=gpus Account=physics Amount=30000 From=2020-01-01' \
		'InvestmentName=old Account=music Amount=9000 Until=2020-01-01'
	prints 30 db_value '' physics Fairshare
	eventually 30 prints 30.0 share_ratio science/physics science/bio
	eventually 30 prints 30.0 share_ratio science/physics arts/music

	apply_policy "${tree[@]}"
	prints 1 db_value '' physics Fairshare
	prints 1 db_value '' science Fairshare
}

lock_is_free() {
	flock --nonblock "$STATE_DIR/writer.lock" true
}

is_stopped() {
	[[ $(ps -o state= -p "$1") == T ]]
}

@test "Ctrl-Z stops a command only once it has let go of the lock" {
	local pid
	site freeze slurmdbd
	# The kernel stops no process whose group has no parent outside it.
	set -m
	steward plan >/dev/null 2>&1 3>&- &
	pid=$!
	set +m
	eventually 30 grep -q "FLOCK.* $pid " /proc/locks
	kill -TSTP "$pid"
	holds_for 1 prints_other_than T ps -o state= -p "$pid"
	site thaw slurmdbd
	eventually 30 is_stopped "$pid"
	lock_is_free
	kill -CONT "$pid"
	eventually 30 not kill -0 "$pid"
}

@test "accounts are added together, and one that is refused costs only itself" {
	local commits long
	long=x$(printf '%050d' 0)
	printf 'AccountName=%s Parent=many\n' many{001..150} "$long" | cat - <(echo AccountName=many Parent=root) | write_policy
	run steward apply
	assert_failure
	assert_contains "$long"
	prints 150 mariadb -N slurm_acct_db -e "SELECT COUNT(*) FROM c1_assoc_table WHERE parent_acct = 'many'"
	ctld_has '' many150

	commits=$(mariadb -N -e "SHOW GLOBAL STATUS LIKE 'Com_commit'" | cut -f 2)
	printf '%s\n' {001..150} | sed 's/.*/AccountName=more& Parent=many&/' | write_policy
	steward apply
	ctld_has '' more150
	at_most $((commits + 50)) eval "mariadb -N -e \"SHOW GLOBAL STATUS LIKE 'Com_commit'\" | cut -f 2"
}
