#!/usr/bin/env bats
# Seeded random requests, with slurmctld as the judge. E2E_OVERSIZE_SEED and E2E_OVERSIZE_REQUESTS set the run.
# Each capped user has a twin with the same limit set by hand, of whom the policy and so the hook know nothing.
# sandbox: --one-cluster
# e2e: main seconds=55 test-timeout=600

load helpers
load dice
load pools

CAPS=('cpu=3' 'cpu=5' 'cpu=8' 'cpu=12' 'mem=900' 'mem=3000' 'mem=8000' 'node=1' 'gres/gpu=1' 'gres/gpu=3'
	'gres/gpu:a100=1' 'license/sim=2' 'billing=6' 'billing=14')

# start_node NAME [GRES_CONF_LINE...]: a slurmd on a host of its own.
start_node() {
	printf '%s\n' "${@:2}" >"/etc/slurm/gres-$1.conf"
	# shellcheck disable=SC2016 # for the inner shell
	site host run "$1" sh -c 'mount -t tmpfs none /run/slurm/c1 && mount -t tmpfs none /var/spool/slurm/c1/slurmd &&
		mount --bind "/etc/slurm/gres-$0.conf" /etc/slurm/gres.conf && exec slurmd -N "$0"' "$1" &>/dev/null 3>&- 4>&-
}

make_cluster() {
	local node gpu_node='Sockets=2 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=8000 Gres=gpu:a100:2,gpu:t4:2'
	for node in n{2..5}; do site host add "$node"; done
	site conf set GresTypes=gpu Licenses=sim:10,cad:10 AccountingStorageTRES=gres/gpu,gres/gpu:a100,license/sim \
		"NodeName=n1 $gpu_node" "NodeName=n2 $gpu_node" \
		'NodeName=n[3-4] Sockets=1 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=6000' \
		'NodeName=n5 Sockets=1 CoresPerSocket=4 ThreadsPerCore=1 RealMemory=2500' \
		'PartitionName=regular Nodes=n[1-2] Default=YES' 'PartitionName=threads Nodes=n[3-4] DefMemPerCPU=300' \
		'PartitionName=mixed Nodes=n[1-5]' 'PartitionName=whole Nodes=n[1-2,5] OverSubscribe=EXCLUSIVE' \
		'PartitionName=lean Nodes=n[1-4] MaxMemPerCPU=500' \
		'PartitionName=billed Nodes=n[1-2] TRESBillingWeights=CPU=0.5,Mem=1.5G,GRES/gpu=3'
	site restart cluster
	start_node n2 'Name=gpu Type=a100 File=/run/gres[0-1]' 'Name=gpu Type=t4 File=/run/gres[2-3]'
	for node in n{3..5}; do start_node "$node"; done
	eventually 60 prints 5 sinfo -h -p mixed -t idle -r -o %D
}

setup_file() {
	local i policy=()
	make_cluster
	echo $'Cluster - c1\nParent - root\nAccount - lab\nParent - lab' >"$BATS_FILE_TMPDIR/site"
	for i in "${!CAPS[@]}"; do
		printf '%s\n' "User - capped$i:DefaultAccount=lab" "User - twin$i:DefaultAccount=lab:GrpTRES='${CAPS[i]}'"
		policy+=("UserName=capped$i UserCap=${CAPS[i]}")
		printf '%s\n' "capped$i" "twin$i" >&5
	done >>"$BATS_FILE_TMPDIR/site" 5>"$BATS_FILE_TMPDIR/users"
	site user load <"$BATS_FILE_TMPDIR/users"
	sacctmgr -i load "$BATS_FILE_TMPDIR/site" >/dev/null
	write_policy "${policy[@]}"
	for i in "${!CAPS[@]}"; do
		eventually 60 says 'your cap' as "capped$i" sbatch --test-only -N2 -c8 --mem=8000 --gres=gpu:a100:2 -L sim:5 --wrap true
		eventually 30 prints "${CAPS[i]}" ctld_value "twin$i" lab GrpTRES
	done
}

# maybe PERCENT OPTION...: one of the options, or none.
maybe() {
	if chance "$1"; then pick "${@:2}" && REQUEST+=("$REPLY"); fi
}

# random_request CAP: mostly about what is capped.
random_request() {
	local gpus=15 memory=30 licenses=3
	case $1 in
	gres*) gpus=90 ;;
	mem*) memory=75 ;;
	billing*) gpus=40 memory=60 ;;
	license*) licenses=90 ;;
	esac
	REQUEST=()
	if chance $gpus; then
		maybe 100 -p{regular,regular,mixed,whole,lean,billed,billed,regular\,whole}
		maybe 100 --{gres=gpu:,gres=gpu:,gpus=,gpus=,gpus-per-node=}{,,a100:,t4:}{1,2} --gpus={3,4,6} --gres=gpu{,:4,:a100} \
			--gres=gpu:a100:1,gpu:t4:{1,2} --gpus-per-task={,,a100:}{1,1,2} --gpus-per-socket=1
		[[ ${REQUEST[-1]} != *socket* ]] || maybe 100 --sockets-per-node={1,2}
		[[ ${REQUEST[-1]} != *task* ]] || maybe 100 -n{1,2,3}
		maybe 40 --cpus-per-gpu={1,2,3,4} --ntasks-per-gpu={1,2} --mem-per-gpu={500,2000}
	else
		maybe 100 -p{regular,threads,threads,mixed,mixed,whole,lean,lean,billed,threads\,regular,whole\,mixed,lean\,regular}
	fi
	maybe 35 -N{1,1,2,2,1-2,2-3}
	maybe 45 -n{1,2,3,4,5,6,9,12}
	maybe 35 -c{1,2,3,4,6}
	maybe 20 --ntasks-per-node={1,2,3,4,7}
	maybe $memory --mem={0,400,900,1500,3000,4500} --mem-per-cpu={100,300,450,800,1500}
	maybe $licenses -L{sim,sim:2,sim:3,cad:5,sim:2\,cad:3,sim:1\,sim:2}
	maybe 12 --exclusive --exclusive --exclusive --exclusive=user
	maybe 25 --overcommit --threads-per-core=1 --hint=nomultithread --mincpus={2,4,6} --ntasks-per-core=1 -xn{1,3,5}
}

queue_is_empty() {
	for _ in {1..3000}; do
		[[ $(squeue --noheader) ]] || return 0
		sleep 0.02
	done
	fail "the queue does not empty"
}

# try USER: sets OUTCOME. The cluster is idle, so a job that does not start at once never would.
try() {
	if SAID=$(as "$1" salloc --no-shell --immediate "${REQUEST[@]}" 2>&1); then
		OUTCOME=started
		scancel "--user=$1"
		queue_is_empty
	elif [[ $SAID == *'probably never'* ]]; then
		OUTCOME=warned
	elif [[ $SAID == *'your cap'* ]]; then
		OUTCOME=refused
	elif [[ $SAID == *'accounting/QOS policy'* ]]; then
		OUTCOME=missed
	else
		OUTCOME=invalid
	fi
}

@test "no job that steward refuses would have started" {
	local -A count=([started]=0 [warned]=0 [refused]=0 [missed]=0 [invalid]=0 [wrong]=0)
	local number user words
	set +T # bats would trace each line of the generator
	seed_dice "${E2E_OVERSIZE_SEED:-1}"
	for ((number = 0; number < ${E2E_OVERSIZE_REQUESTS:-100}; number++)); do
		roll ${#CAPS[@]} && user=$REPLY
		random_request "${CAPS[user]}"
		try "capped$user"
		words=$SAID
		if [[ $OUTCOME == refused ]]; then
			try "twin$user"
			[[ $SAID != *steward:* ]] || fail "the hook judged a twin: $SAID"
			case $OUTCOME in
			started) OUTCOME=wrong ;;
			missed) OUTCOME=refused ;;
			esac
		elif [[ $OUTCOME == started && $SAID == *'your cap'* ]]; then
			OUTCOME=wrong
		fi
		count[$OUTCOME]=$((count[$OUTCOME] + 1))
		[[ $OUTCOME != @(wrong|${E2E_OVERSIZE_SHOW:-wrong}) ]] || echo "# $OUTCOME under ${CAPS[user]}: ${REQUEST[*]}: ${words//$'\n'/ }" >&3
	done
	echo "# $number requests: ${count[started]} started, ${count[invalid]} invalid or too large for the nodes;" \
		"over the cap: ${count[refused]} refused, ${count[warned]} warned, ${count[missed]} let through;" \
		"${count[wrong]} wrong" >&3
	assert_equal "${count[wrong]}" 0
	((count[started] > number / 8 && count[refused] > number / 8 && count[missed] < count[refused] / 2))
}

# random_limits LINE_START: with some of the limits that one job can exceed.
random_limits() {
	local line=$1 key
	for key in "${@:2}"; do
		chance 40 || continue
		case $key in
		MaxWall) pick 30 2h ;;
		*Mins*) pick cpu=120 cpu=10h node=90 ;;
		Min*) pick gres/gpu=1 ;;
		*) pick "${CAPS[@]}" cpu=unlimited ;;
		esac
		line+=" $key=$REPLY"
	done
	[[ $line == "$1" ]] || echo "$line"
}

random_pools() {
	local pool user
	printf '%s\n' 'Oversize=pend' 'PoolName=a Partition=regular,lean UserCap=cpu=6' 'PoolName=b Partition=threads,whole AccountCap=mem=6000' \
		'PartitionName=billed UserCap=billing=10' 'AccountName=lab GrpTRES=cpu=14'
	for pool in PoolName=a PoolName=b PartitionName=billed; do
		random_limits "$pool" MaxTRESPerJob MaxWall MaxTRESMinsPerJob
		for user in capped{0..5}; do random_limits "UserName=$user Pool=${pool#*=}" UserCap MaxWall MaxTRESPerJob; done
	done
	random_limits PartitionName=billed MinTRESPerJob
	for user in capped{3..7}; do random_limits "UserName=$user" UserCap MaxWall MaxTRESPerJob MaxTRESRunMinsPerUser; done
}

# Under Oversize=pend the hook says what it would refuse, and Slurm still gets the job.
@test "nor does one that it would refuse in a random pool, or for another limit" {
	local -A count=([started]=0 [refused]=0 [missed]=0 [other]=0 [wrong]=0)
	local number user
	set +T
	seed_dice "${E2E_OVERSIZE_SEED:-1}"
	random_pools >"$BATS_TEST_TMPDIR/policy"
	write_policy <"$BATS_TEST_TMPDIR/policy"
	name_partition_qos
	for ((number = 0; number < ${E2E_OVERSIZE_REQUESTS:-100}; number++)); do
		roll 8 && user=$REPLY
		pick "${CAPS[@]}" && random_request "$REPLY"
		maybe 50 -t{20,60,180} --time=180\ --time-min=20
		read -ra REQUEST <<<"${REQUEST[*]}"
		try "capped$user"
		if [[ $SAID == *', but '*' is '* && $SAID != *'probably never'* ]]; then
			if [[ $OUTCOME == started ]]; then OUTCOME=wrong; else OUTCOME=refused; fi
		fi
		[[ $OUTCOME != @(warned|invalid) ]] || OUTCOME=other
		count[$OUTCOME]=$((count[$OUTCOME] + 1))
		[[ $OUTCOME != @(wrong|${E2E_OVERSIZE_SHOW:-wrong}) ]] || echo "# $OUTCOME for capped$user: ${REQUEST[*]}: ${SAID//$'\n'/ }" >&3
	done
	echo "# $number requests in pools: ${count[started]} started, ${count[refused]} refused, ${count[missed]} let through, ${count[wrong]} wrong" >&3
	assert_equal "${count[wrong]}" 0
	((count[started] > number / 10 && count[refused] > number / 10 && count[missed] < count[refused] / 2))
}

@test "nor one that it would refuse for MinTRESPerJob or MaxTRESPerNode" {
	local -A count=([started]=0 [refused]=0 [other]=0 [wrong]=0)
	local limit number
	set +T
	seed_dice "${E2E_OVERSIZE_SEED:-1}"
	for limit in MinTRESPerJob={cpu=6,node=2,mem=2000,gres/gpu=2} MaxTRESPerNode={cpu=3,mem=1000,gres/gpu=1}; do
		write_policy Oversize=pend "QOSName=normal $limit"
		steward apply >/dev/null
		for ((number = 0; number < ${E2E_OVERSIZE_REQUESTS:-100} / 6; number++)); do
			random_request "${limit#*=}"
			try capped13
			if [[ $SAID == *' in QOS normal is '* && $SAID != *'probably never'* ]]; then
				if [[ $OUTCOME == started ]]; then OUTCOME=wrong; else OUTCOME=refused; fi
			fi
			[[ $OUTCOME == @(started|refused|wrong) ]] || OUTCOME=other
			count[$OUTCOME]=$((count[$OUTCOME] + 1))
			[[ $OUTCOME != wrong ]] || echo "# wrong under $limit: ${REQUEST[*]}: ${SAID//$'\n'/ }" >&3
		done
	done
	echo "# ${count[started]} started, ${count[refused]} refused, ${count[other]} other, ${count[wrong]} wrong" >&3
	assert_equal "${count[wrong]}" 0
	((count[started] > number / 2 && count[refused] > number))
}
