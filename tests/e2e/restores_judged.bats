#!/usr/bin/env bats
# Seeded histories of edits, blocks, first jobs and changes by hand, with backups at random points and then a restore.
# The seed also says what is restored, and whether slurmctld runs meanwhile.
# A longer run: E2E_RESTORE_SEEDS="$(seq 0 11)" E2E_RESTORE_STEPS=20
# sandbox: --one-cluster
# e2e: seconds=60 test-timeout=3000 timeout=3000

load helpers
load dice
load restores

install_policy() {
	local user lines=("ClusterName=c1 UserCap=cpu=$cap${wall:+ MaxWall=$wall}" 'GroupName=DEFAULT Account=%g')
	for user in "${users[@]}"; do
		[[ ! ${blocked[$user]-} ]] || lines+=("UserName=$user Blocked=unpaid")
	done
	write_policy "${lines[@]}"
}

edit_at_random() {
	pick "${users[@]}"
	local user=$REPLY
	pick cap cap wall block block
	case $REPLY in
	cap) pick 4 8 16 32 && cap=$REPLY ;;
	wall) pick '' 1h 2h && wall=$REPLY ;;
	block) if [[ ${blocked[$user]-} ]]; then blocked[$user]=''; else blocked[$user]=yes; fi ;;
	esac
	install_policy
}

# Some values by hand are such as steward has written, or will write.
change_by_hand() {
	local value
	pick 4 8 16 32 50
	value=$REPLY
	if chance 30; then
		[[ ${blocked[$1]-} ]] || { sacctmgr -i modify user "$1" set "GrpJobs=$value" && hand[$1.jobs]=$value; }
	elif [[ $(db_value "$1" "$account" GrpTRES) != "cpu=$value" ]]; then
		sacctmgr -i modify user "$1" set "GrpTRES=cpu=$value" && hand[$1.cpu]=$value
	fi
}

take_step() {
	pick "${users[@]}"
	local user=$REPLY
	if chance 50; then
		edit_at_random
		steward apply >/dev/null
	elif [[ $(db_assocs "$user") ]]; then
		change_by_hand "$user"
	elif [[ ! ${blocked[$user]-} ]]; then
		eventually 30 accepts "$user"
	fi
}

is_as_the_policy_says() {
	local user jobs
	is_settled
	prints "${wall:+0${wall%h}:00:00}" db_value '' root MaxWall
	for user in "${users[@]}"; do
		jobs=${hand[$user.jobs]-}
		if [[ ${blocked[$user]-} ]]; then
			[[ $(db_assocs "$user") ]] || continue
			jobs=0
		else
			accepts "$user"
		fi
		prints "cpu=${hand[$user.cpu]:-$cap}" db_value "$user" "$account" GrpTRES
		prints "$jobs" db_value "$user" "$account" GrpJobs
	done
}

is_cured() {
	follow_cure
	is_as_the_policy_says
}

run_history() {
	local seed=$1 steps=${E2E_RESTORE_STEPS:-9} account=lab$1 users=("a$1" "b$1" "c$1") cap=8 wall=''
	local step database_at state_at hand_then
	local -A blocked=() hand=()
	echo "seed $seed"
	seed_dice "$seed"
	site user add -g "$account" "${users[@]}"
	add_account "$account"
	install_policy
	steward apply >/dev/null
	eventually 30 accepts "${users[0]}"
	roll $((steps - 2)) && database_at=$REPLY
	roll $((steps - 2)) && state_at=$REPLY
	((seed % 4 != 2)) || state_at=$database_at
	for ((step = 0; step < steps; step++)); do
		((step != database_at)) || { back_up_database "$seed" && hand_then=$(declare -p hand); }
		((step != state_at)) || back_up_state "$seed"
		take_step
	done

	local stops=$((seed / 4 % 2 == seed % 2))
	((!stops)) || site stop slurmctld
	((seed % 4 == 1)) || { restore_database "$seed" && hand=() && eval "$hand_then"; }
	((seed % 4 == 0)) || restore_state "$seed"
	edit_at_random
	((!stops)) || site start slurmctld
	eventually 120 is_cured

	# Only a further edit shows that steward knows each value for its own.
	blocked=() cap=24 wall=''
	install_policy
	steward apply >/dev/null
	eventually 30 is_as_the_policy_says
}

@test "every history ends as the policy says, with the values set by hand that the database has" {
	for seed in ${E2E_RESTORE_SEEDS:-0 1 3}; do
		run_history "$seed"
	done
}
