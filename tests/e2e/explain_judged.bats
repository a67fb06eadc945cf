#!/usr/bin/env bats
# Provokes each pending reason that a limit can cause, and compares "explain --job" with slurmctld's own
# figures. Each case has a user, two accounts, a QOS and a partition with a QOS, all for itself.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf AccountingStorageEnforce=associations,limits,qos,safe --conf PriorityType=priority/multifactor
# sandbox: --conf SelectTypeParameters=CR_CPU_Memory --conf DefMemPerCPU=10 --conf Licenses=cad:50
# sandbox: --conf 'NodeName=n1 CPUs=256 RealMemory=64000'
# e2e: seconds=55

load helpers
load choice

# REASON WHERE LIMIT [OPTION...]. One job of 2 CPUs and 30 minutes runs. A second, with the options, waits.
# WHERE is user, account, top (above that), qos, part (the partition's QOS), or over (qos, with OverPartQOS).
cases() {
	cat <<-'EOF'
		AssocGrpCpuLimit user GrpTRES=cpu=3
		AssocGrpCpuLimit account GrpTRES=cpu=3
		AssocGrpCpuLimit top GrpTRES=cpu=3
		AssocGrpMemLimit top GrpTRES=mem=30
		AssocGrpNodeLimit account GrpTRES=node=0
		AssocGrpBilling user GrpTRES=billing=3
		AssocGrpGRES account GrpTRES=gres/gpu=1 --gres=gpu:2
		AssocGrpLicense top GrpTRES=license/cad=1 -L cad:2
		AssocGrpJobsLimit top GrpJobs=1
		AssocGrpWallLimit account GrpWall=40 -t 50
		AssocGrpCPUMinutesLimit top GrpTRESMins=cpu=100
		AssocGrpCPURunMinutesLimit account GrpTRESRunMins=cpu=100
		AssocGrpMemRunMinutes user GrpTRESRunMins=mem=1000
		AssocMaxJobsLimit user MaxJobs=1
		AssocMaxWallDurationPerJobLimit user MaxWall=40 -t 50
		AssocMaxCpuPerJobLimit user MaxTRESPerJob=cpu=2 -c 4
		AssocMaxMemPerJob user MaxTRESPerJob=mem=100 --mem=200
		AssocMaxCpuPerNode user MaxTRESPerNode=cpu=2 -c 4
		AssocMaxCpuMinutesPerJobLimit user MaxTRESMinsPerJob=cpu=100 -c 4
		QOSGrpCpuLimit part GrpTRES=cpu=3
		QOSGrpGRES qos GrpTRES=gres/gpu=1 --gres=gpu:2
		QOSGrpJobsLimit over GrpJobs=1
		QOSGrpWallLimit qos GrpWall=40 -t 50
		QOSGrpCPUMinutesLimit qos GrpTRESMins=cpu=100
		QOSGrpCPURunMinutesLimit part GrpTRESRunMins=cpu=100
		QOSMaxCpuPerUserLimit part MaxTRESPerUser=cpu=3
		QOSMaxMemoryPerUser over MaxTRESPerUser=mem=30
		QOSMaxNodePerUserLimit qos MaxTRESPerUser=node=0
		QOSMaxJobsPerUserLimit part MaxJobsPerUser=1
		MaxCpuPerAccount part MaxTRESPerAccount=cpu=3
		MaxJobsPerAccount qos MaxJobsPerAccount=1
		QOSMaxWallDurationPerJobLimit part MaxWall=40 -t 50
		QOSMaxCpuPerJobLimit over MaxTRESPerJob=cpu=2 -c 4
		QOSMaxCpuPerNode qos MaxTRESPerNode=cpu=2 -c 4
		QOSMaxCpuMinutesPerJobLimit part MaxTRESMinsPerJob=cpu=100 -c 4
		QOSMinCpuNotSatisfied qos MinTRESPerJob=cpu=2 -c 1
	EOF
	slurm_before 24.11 || cat <<-'EOF'
		MaxCpuRunMinsPerUser part MaxTRESRunMinsPerUser=cpu=100
		MaxCpuRunMinsPerAccount qos MaxTRESRunMinsPerAccount=cpu=100
	EOF
}

# each_case FUNCTION: calls it with NUMBER REASON WHERE LIMIT [OPTION...].
each_case() {
	local number=0 words
	while read -ra words -u 5; do
		"$1" $((++number)) "${words[@]}"
	done 5< <(cases)
}

# Looser values of the same limit stand where Slurm passes them, or never looks.
add_qos() {
	local loose=${4%=*}=9999
	case $3 in
	qos) sacctmgr -i add qos "q$1" "$4" ;;
	part) sacctmgr -i add qos "q$1" "$loose" && sacctmgr -i add qos "pq$1" "$4" ;;
	over) sacctmgr -i add qos "q$1" "$4" flags=OverPartQOS && sacctmgr -i add qos "pq$1" "$loose" ;;
	esac >/dev/null
}

print_rows() {
	local -A set=([user]='' [account]='' [top]='')
	local limit=${4/MaxWall=/MaxWallDurationPerJob=}
	[[ $4 != Grp* ]] || set=([user]=":${4%=*}=9999" [account]=":${4%=*}=9998" [top]=":${4%=*}=9997")
	set[$3]=:$limit
	[[ $2 == Assoc* ]] || set[user]+=":QOS=q$1:DefaultQOS=q$1"
	printf '%s\n' 'Parent - root' "Account - top$1${set[top]}" "Parent - top$1" "Account - a$1${set[account]}" \
		"Parent - a$1" "User - u$1:DefaultAccount=a$1${set[user]}"
}

add_partition() {
	local qos=()
	[[ $3 != part && $3 != over ]] || qos=("qos=pq$1")
	eventually 30 scontrol create "partitionname=p$1" nodes=n1 "${qos[@]}"
}

# So that something of a budget is spent.
spend() {
	[[ $4 != GrpTRESMins=* ]] || as "u$1" sbatch --wait -p "p$1" -c 64 -t 1 -o /dev/null --wrap 'sleep 2'
}

submit_first() {
	[[ $4 == *=0 ]] || submit "u$1" -p "p$1" -c 2 -t 30 >"$BATS_FILE_TMPDIR/first$1"
}

first_runs() {
	[[ $4 == *=0 ]] || eventually 60 prints RUNNING job_field "$(<"$BATS_FILE_TMPDIR/first$1")" JobState
}

submit_second() {
	submit "u$1" -p "p$1" -c 2 -t 30 "${@:5}" >"$BATS_FILE_TMPDIR/second$1"
}

setup_file() {
	site conf gpus 4
	site conf set AccountingStorageTRES=gres/gpu,license/cad
	site restart cluster
	site user add $(seq -f 'u%g' "$(cases | wc -l)")
	each_case add_qos
	each_case print_rows | load_site
	each_case add_partition
	eventually 30 ctld_has "u$(cases | wc -l)" "a$(cases | wc -l)"
	wait_for_steward
	each_case spend
	each_case submit_first
	each_case first_runs
	each_case submit_second
}

expected_holder() {
	case $3 in
	user) echo "account=a$1 user=u$1" && return ;;
	account) echo "account=a$1" && return ;;
	top) echo "account=top$1" && return ;;
	part) printf 'qos=pq%s' "$1" ;;
	*) printf 'qos=q%s' "$1" ;;
	esac
	case $4 in
	*PerUser=*) echo " user=u$1" ;;
	*PerAccount=*) echo " account=a$1" ;;
	esac
}

agrees() {
	local report holder name=${4%=*} tres=-
	[[ $name != *=* ]] || tres=${name#*=}
	report=$(as "u$1" steward explain --job "$(<"$BATS_FILE_TMPDIR/second$1")" --json | jq .job)
	read -ra holder <<<"$(expected_holder "$@")"
	assert_equal "$(jq -r '.reason + " " + .limit.name' <<<"$report")" "$2 ${name/=/ }"
	assert_equal "$(jq -r '.limit | {qos, account, user} | [to_entries[] | select(.value) | "\(.key)=\(.value)"] | join(" ")' <<<"$report")" "${holder[*]}"
	assert_equal "$(jq -r '.limit | "\(.limit) \(.in_use)"' <<<"$report")" \
		"$("$BATS_TEST_DIRNAME/explain_judge.py" "${name%%=*}" "$tres" "${holder[@]}")"
	assert_equal "$(jq -r '.limit | "\(.limit) \(.source)"' <<<"$report")" "${4##*=} set by hand"
	[[ $(jq -r .next_step <<<"$report") != 'Its request fits'* ]] || fail "a guess: $report"
	[[ $4 != GrpTRESMins=* ]] || at_least 1 jq .limit.in_use <<<"$report"
	[[ $(jq '.limit.in_use > 0' <<<"$report") == false || $4 == GrpTRESMins=* || $4 == GrpWall=* ]] ||
		assert_equal "$(jq -r '.limit.jobs | join(",")' <<<"$report")" "$(<"$BATS_FILE_TMPDIR/first$1")"
}

judge() {
	echo "case $*"
	eventually 20 agrees "$@"
}

@test "for each reason, explain names the limit, holder, value and use that slurmctld has" {
	each_case judge
}
