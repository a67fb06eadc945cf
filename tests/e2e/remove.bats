#!/usr/bin/env bats
# steward remove.
# sandbox: --conf SchedulerParameters=sched_interval=1
# e2e: seconds=80

load helpers
load access

BASE=('ClusterName=DEFAULT UserCap=cpu=8' 'GroupName=DEFAULT Account=%g Parent=root'
	'GroupName=gpu Account=gpu Parent=root Partition=regular,amd')
CLASS='GroupName=cs101 Account=cs101 Parent=root'

setup_file() {
	site user add -g bio -G gpu ada bob cy k1 k2 k3 k4 k5 k6
	site user add -G cs101 s1 s2
	enforce "${BASE[@]}" "$CLASS"
	name_partition_qos
	steward enroll ada bob cy s1 s2 k1 k2 k3 k4 k5 k6
	in_cluster c2 wait_for_steward
	eventually 30 in_cluster c2 steward enroll ada
}

@test "bad requests change nothing, and nor does --dry-run" {
	local writes
	writes=$(db_writes)
	run -2 steward remove --account bio
	run -2 steward remove --all
	says 'has no account boi' steward remove -A boi ada
	run -1 steward remove adda root
	assert_contains 'adda has no association on c1' 'root cannot be removed'
	fails_saying 'only root and SlurmUser' as ada steward remove ada
	run -0 steward remove --dry-run ada
	assert_contains 'ada: would be removed from bio' 'ada: would be removed from gpu on amd'
	prints 'Nothing to remove.' steward remove --lapsed
	prints "$writes" db_writes
}

@test "one account goes and the default is mended; then the rest, on this cluster only" {
	local job
	job=$(as ada sbatch --parsable --wait --output=/dev/null --wrap true)
	run -0 steward remove --account bio ada
	assert_contains 'ada: removed from bio' 'their default account is now gpu'
	prints gpu default_account ada
	steward remove ada
	prints '' db_assocs ada
	prints 'bio gpu/amd gpu/regular' in_cluster c2 db_assocs ada
	prints bio in_cluster c2 default_account ada
	prints 'ada|bio' sacct -nPX -j "$job" --format=User,Account
	prints 'ada: already removed' steward remove ada
	refused 'an admin removed them' ada

	steward enroll ada
	is_open ada bio
	submit ada
	scancel --user=ada
}

@test "a removal waits for jobs, takes no new one, and the agent finishes it" {
	local first second
	first=$(submit bob -c 8)
	second=$(submit bob -c 8)
	run -0 steward remove bob
	assert_contains 'bob: bio is closed, and goes when its 2 jobs have ended' 'bob: removed from gpu'
	refused 'an admin is removing it' bob
	scancel "$first"
	eventually 20 prints RUNNING job_field "$second" JobState
	scancel "$second"
	eventually 30 prints '' db_assocs bob
	eventually 5 says 'removed  bob in bio' steward log
}

@test "--cancel ends the jobs under that account, and no others" {
	local other
	other=$(submit cy -A gpu)
	submit cy -A bio -c 2 --array=1-9
	eventually 20 at_least 2 running_jobs cy
	steward remove --cancel -A bio cy
	eventually 30 prints 'gpu/amd gpu/regular' db_assocs cy
	prints "$other" squeue --noheader --user=cy --format=%i
	scancel "$other"
}

@test "--lapsed takes only what has lapsed, and a member who returns is let in again" {
	enforce "${BASE[@]}"
	is_closed s1 cs101
	run -0 steward remove --lapsed
	assert_output $'s1: removed from cs101\ns2: removed from cs101'
	enforce "${BASE[@]}" "$CLASS"
	prints cs101 job_field "$(submit s1)" Account
	is_open s1 cs101
	scancel --user=s1
}

@test "a kill at any step leaves the user whole or on the way out, and the agent finishes" {
	local user delay=0 begun=()
	for user in k1 k2 k3 k4 k5 k6; do
		delay=$((delay * 2 + 40))
		timeout --signal=KILL "$((delay / 1000)).$(printf %03d $((delay % 1000)))" steward remove "$user" || true
		if grep -q "removal.*$user" "$STATE_DIR/owned"; then
			begun+=("$user")
		else
			prints 'bio gpu/amd gpu/regular' db_assocs "$user"
			is_open "$user" bio
		fi
	done
	site kill stewardd || true
	((${#begun[@]} >= 3))
	for user in "${begun[@]}"; do
		eventually 60 prints '' db_assocs "$user"
	done
	wait_for_steward
}
