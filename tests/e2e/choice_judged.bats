#!/usr/bin/env bats
# Account choice on seeded random sites, with slurmctld as the judge. E2E_CHOICE_SEEDS names the sites.
# Only with EnforcePartLimits does Slurm say at once whether a partition lets a job in.
# sandbox: --one-cluster --conf EnforcePartLimits=ALL --conf MaxJobCount=100000
# e2e: main seconds=40 test-timeout=600

load helpers
load dice

setup_file() {
	sacctmgr -i add qos q1,q2,booked >/dev/null
	sacctmgr -i modify qos booked set flags=RequiresReservation >/dev/null
	site user add sentry
	wait_for_steward
}

# random_qos [user]: sets REPLY to the QOS settings of an association, in the form of sacctmgr's files.
# From 23.11, slurmdbd takes no list for a user that lacks the account's default.
random_qos() {
	pick_list 3 normal normal normal q1 q2 booked
	local list=$REPLY default=''
	if chance 70 || { [[ ${1-} ]] && slurm_at_least 23.11; }; then default=":DefaultQOS='${list##*,}'"; fi
	REPLY=":QOS='$list'$default"
}

print_accounts() {
	local i account parent settings
	for i in "${!ACCOUNTS[@]}"; do
		account=${ACCOUNTS[i]} parent=root settings=''
		if ((i > 1)) && chance 70; then
			roll "$i" && parent=${ACCOUNTS[REPLY]}
		elif chance 40; then
			random_qos && settings=$REPLY
		fi
		printf '%s\n' "Parent - '$parent'" "Account - '$account'$settings"
	done
}

print_user() {
	local accounts account places place settings
	pick_list 8 "${ACCOUNTS[@]}" && accounts=$REPLY
	for account in ${accounts//,/ }; do
		places=-
		if chance 45; then pick_list 3 - "${PARTITIONS[@]}" && places=$REPLY; fi
		for place in ${places//,/ }; do
			settings=''
			[[ $place == - ]] || settings=":Partition='$place'"
			if chance 20; then random_qos user && settings+=$REPLY; fi
			printf '%s\n' "Parent - '$account'" "User - '$1':DefaultAccount='${accounts%%,*}'$settings"
		done
	done
}

add_partitions() {
	local partition lists
	for partition in "${PARTITIONS[@]}"; do
		lists=()
		if chance 35; then pick_list 3 "${ACCOUNTS[@]}" "${ACCOUNTS[0]^^}" gone && lists+=("AllowAccounts=$REPLY"); fi
		if chance 35; then pick_list 2 "${ACCOUNTS[@]}" gone && lists+=("DenyAccounts=$REPLY"); fi
		if chance 20; then pick_list 3 normal q1 q2 booked && lists+=("AllowQos=$REPLY"); fi
		if chance 20; then pick normal q1 q2 && lists+=("DenyQos=$REPLY"); fi
		if [[ $partition == "${PARTITIONS[0]}" ]]; then
			lists+=(Default=YES)
		elif chance 12; then
			lists+=(State=INACTIVE "Alternate=${PARTITIONS[0]}")
		fi
		scontrol create "partitionname=$partition" nodes=n1 "${lists[@]}"
	done
}

add_reservation() {
	scontrol create "reservation=$1" nodes=n1 corecnt=2 starttime=now duration=60 "${@:2}" >/dev/null
}

add_reservations() {
	local reservation lists accounts users
	for reservation in "${RESERVATIONS[@]}"; do
		pick_list 3 "${ACCOUNTS[@]}" && accounts=$REPLY
		pick_list 6 "${USERS[@]}" && users=$REPLY
		pick "accounts=$accounts" "accounts=$accounts" "accounts=-${accounts//,/,-}" "users=$users" \
			"users=$users accounts=-${accounts%%,*}" "users=-${users%%,*} accounts=$accounts" \
			"users=$users accounts=$accounts"
		read -ra lists <<<"$REPLY"
		if chance 50; then pick "${PARTITIONS[@]}" && lists+=("partition=$REPLY"); fi
		# A test of a job looks at the QOS of its first reservation only, so those that go into lists have none.
		if chance 60 && [[ $reservation == *r[23] ]] && slurm_at_least 25.11; then
			pick normal q1,q2 -normal && lists+=("qos=$REPLY")
		fi
		# Slurm takes no users and accounts that have no association in common.
		add_reservation "$reservation" "${lists[@]}" 2>/dev/null || add_reservation "$reservation" "accounts=$accounts"
	done
}

# The sentry's job needs the last association, partition and reservation that were made.
wait_for_hook() {
	scontrol create "partitionname=$1" nodes=n1
	add_reservation "$1" accounts=root "partition=$1"
	sacctmgr -i add user sentry "account=${ACCOUNTS[0]}" "partition=$1" qos=normal defaultqos=normal cluster=c1 >/dev/null
	eventually 30 as sentry sbatch --test-only "--reservation=$1" -t 1 --wrap true
}

make_site() {
	local user
	ACCOUNTS=("s$1"a{0..6}) USERS=("s$1"u{0..11}) PARTITIONS=("s$1"p{0..4}) RESERVATIONS=("s$1"r{0..3})
	site user add "${USERS[@]}"
	ctld_has sentry root regular 2>/dev/null || add_assoc sentry root partition=regular
	{
		echo "Cluster - 'c1'"
		print_accounts
		for user in "${USERS[@]}"; do print_user "$user"; done
	} >"$BATS_TEST_TMPDIR/site"
	sacctmgr -i load "$BATS_TEST_TMPDIR/site" >/dev/null 2>"$BATS_TEST_TMPDIR/said" || fail "$(<"$BATS_TEST_TMPDIR/said")"
	add_partitions
	eventually 60 ctld_has '' "${ACCOUNTS[-1]}"
	add_reservations
	wait_for_hook "s$1ready"
}

# Lines of PARTITIONS QOS RESERVATIONS.
print_places() {
	local partitions reservations
	printf '%s - -\n' - "${PARTITIONS[@]}"
	printf -- '- - %s\n' "${RESERVATIONS[@]}"
	for _ in {1..28}; do
		pick_list 3 "${PARTITIONS[@]}" && partitions=$REPLY
		reservations=-
		if chance 25; then pick "${RESERVATIONS[@]}" "${RESERVATIONS[0]},${RESERVATIONS[1]}" && reservations=$REPLY; fi
		pick - - - - - - normal q1 q2 booked
		echo "$partitions $REPLY $reservations"
	done
}

# print_jobs USER: every account by name, and then none.
print_jobs() {
	print_places >"$BATS_TEST_TMPDIR/places"
	sort -u "$BATS_TEST_TMPDIR/places" | awk -v "uid=$(id -u "$1")" -v "accounts=${ACCOUNTS[*]} -" '
		{ for (i = 1; i <= split(accounts, account); i++) print uid, $0, account[i] }'
}

# add_pools ACCOUNTS_CAP: caps that no job here reaches, with exceptions, so that jobs go into exception QOS.
add_pools() {
	local name account
	for name in "${PARTITIONS[@]:0:4}"; do
		echo "PartitionName=$name UserCap=cpu=50"
		pick_list 4 "${ACCOUNTS[@]}"
		for account in ${REPLY//,/ }; do echo "AccountName=$account Pool=$name UserCap=cpu=$1"; done
		pick "${USERS[@]}" && echo "UserName=$REPLY Pool=$name UserCap=cpu=90"
	done | write_policy
	steward apply >/dev/null
	for name in "${PARTITIONS[@]:0:4}"; do scontrol update "partitionname=$name" "qos=steward-c1-$name"; done
	eventually 30 omits 'not enforced' steward plan
	steward apply >/dev/null
	says "steward-c1.${PARTITIONS[0]%0}" sacctmgr -nP show qos format=Name
}

# Three users at a time, since each question waits for its answer.
print_answers() {
	local user
	# shellcheck disable=SC2016 # for the inner shell
	printf '%s\n' "${USERS[@]/#/$BATS_TEST_TMPDIR/}" |
		xargs -P 3 -n 1 sh -c '"$0" <"$1" >"$1.answers" 2>/dev/null' "$STEWARD_BUILD/tests/probes/submit_probe"
	for user in "${USERS[@]}"; do cat "$BATS_TEST_TMPDIR/$user.answers"; done
}

# A list of partitions is refused where a lower line would cancel another pool's limit.
differs_in_refused_lists_only() {
	awk 'NR == FNR { plain[FNR] = $0; count++; next }
		$0 != plain[FNR] && !($2 ~ /,/ && /no Invalid qos/) { print "was " plain[FNR] ", is " $0; wrong++ }
		END { exit wrong || FNR != count }' "$1" -
}

print_defaults() {
	local user account
	sacctmgr -nP show user "${USERS[@]}" format=User,DefaultAccount |
		while IFS='|' read -r user account; do echo "default $(id -u "$user") $account"; done
}

# Where no account has access, Slurm may still queue the job: then under the default, as it would without steward.
judge() {
	awk '$1 == "default" { usual[$2] = $3; next }
		$5 != "-" { if ($6 == "yes") valid = valid " " $5 " "; next }
		{
			kind = valid == "" ? "none" : index(valid, " " usual[$1] " ") ? "default" : "other"
			count[kind]++
			if (kind == "none" ? $6 == "yes" && $7 != usual[$1] : \
			    $6 != "yes" || (kind == "default" ? $7 != usual[$1] : !index(valid, " " $7 " "))) {
				print "disagreement: " $0 "; default " usual[$1] "; valid:" valid
				wrong++
			}
			valid = ""
		}
		END {
			printf "%d comparisons: default valid %d, only others %d, none %d; %d disagreements\n",
				count["default"] + count["other"] + count["none"], count["default"], count["other"], count["none"], wrong
			exit wrong || !count["default"] || !count["other"] || !count["none"]
		}' "$@"
}

@test "a job without -A gets an account whenever one has access, and the default where that has, in pools too" {
	local seed user reservation answers=$BATS_TEST_TMPDIR/answers
	set +T # bats would trace each line of the generators
	for seed in ${E2E_CHOICE_SEEDS:-1}; do
		seed_dice "$seed"
		make_site "$seed"
		for user in "${USERS[@]}"; do print_jobs "$user" >"$BATS_TEST_TMPDIR/$user"; done
		print_answers >"$answers.plain"
		{ print_defaults && cat "$answers.plain"; } >>"$answers"
		scancel --quiet --state=PENDING
		add_pools 70
		diff "$answers.plain" <(print_answers)
		scancel --quiet --state=PENDING
		add_pools 20
		print_answers | differs_in_refused_lists_only "$answers.plain"
		scancel --quiet --state=PENDING
		for reservation in "${RESERVATIONS[@]}" "s${seed}ready"; do scontrol delete "reservation=$reservation"; done
	done
	run judge "$answers"
	echo "# ${lines[-1]}" >&3
	assert_success
}
