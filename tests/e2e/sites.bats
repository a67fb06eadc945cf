#!/usr/bin/env bats
# Ten limit policies in the shapes that real sites publish, each applied with no sacctmgr command. For every rule one
# job within it starts, and one past it waits or is refused. The nodes are cloud nodes that never boot,
# so a job that starts holds its allocation, and runs nothing.
# sandbox: --one-cluster --conf SchedulerParameters=sched_interval=1,batch_sched_delay=0
# sandbox: --conf SuspendTime=9999 --conf ResumeTimeout=9999 --conf SuspendProgram=/bin/true --conf ResumeProgram=/bin/true
# sandbox: --conf MaxArraySize=6000 --conf MaxJobCount=50000 --conf AccountingStorageEnforce=associations,limits,qos,safe
# sandbox: --conf PriorityWeightQOS=1000 --conf PriorityWeightAge=10 --conf GresTypes=gpu
# sandbox: --conf AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:p100
# sandbox: --conf 'NodeName=x[1-140] CPUs=512 RealMemory=4000000 Gres=gpu:a100:8,gpu:p100:8 State=CLOUD'
# e2e: seconds=250

load helpers
load totals
load pools

# open_site POLICY PARTITION...: each word is a name, and may go on with more of its line. No job is left from before.
open_site() {
	local partition policy=$BATS_TEST_DIRNAME/sites/$1.conf default=Default=YES
	[[ -e $policy ]] || policy=$STEWARD_SOURCE/contrib/examples/$1.conf
	sed -i '/^PartitionName/d' "$SLURM_CONF"
	for partition in "${@:2}"; do
		[[ $partition == *Nodes=* ]] || partition+=' Nodes=x[1-140]'
		echo "PartitionName=$partition $default DefaultTime=10" >>"$SLURM_CONF"
		default=''
	done
	site stop slurmctld
	write_policy <"$policy"
	site start slurmctld -c
	name_partition_qos
}

teardown() {
	says 'No changes' steward plan
	wait_for_steward
}

starts() {
	local id
	id=$(submit "$@")
	eventually 20 prints "$id" squeue --noheader "--jobs=$id" --states=CONFIGURING --format=%i
}

# waits REASON USER [OPTION...]
waits() {
	local id
	id=$(submit "${@:2}")
	eventually 20 says "$1" job_field "$id" Reason
	scancel "$id"
}

# queues_just NUMBER USER [OPTION...]: so many more jobs are taken, and then none.
queues_just() {
	many "$2" "$1" --hold "${@:3}"
	refused 'Submit' "$2" --hold "${@:3}"
}

@test "caps for a user and a group on each partition, free partitions, and a budget" {
	site user add -g fern fay fox fil
	site user add -g paying pam
	open_site groups day week devel gpu_a gpu_b scavenge
	starts fay -p day -n 1000
	waits QOSMaxCpuPerUser fay -p day
	starts fox -p day -n 1000
	waits MaxCpuPerAccount fil -p day
	starts fay -p week -n 96
	waits QOSMaxCpuPerUser fay -p week
	waits MaxCpuPerAccount fox -p week -n 33
	starts fox -p week -n 32
	starts fay -p devel -n 4
	refused 'in pool devel is 4' fox -p devel -n 5
	starts fay -p gpu_a -N 2 --gres=gpu:a100:8
	starts fay -p gpu_b -N 2 --gres=gpu:a100:8
	waits QOSMaxGRESPerUser fay -p gpu_b --gres=gpu:a100:1
	starts fay -p scavenge -n 3000
	starts pam -n 10 -t 90:00:00
	waits AssocGrpBillingMinutes pam -n 10 -t 20:00:00
	refused 'the budget in account paying is 60000 billing-minutes' pam -n 20 -t 90:00:00
}

@test "sets of partitions share a ceiling" {
	site user add -g sage sam sue
	open_site sets express short medium ampere ampere-medium pascal pascal-medium largemem largemem-long
	starts sam -p express -n 200
	starts sam -p short -n 64
	waits QOSMaxCpuPerUser sam -p medium
	starts sue -p short --mem=3T
	waits QOSMaxMemoryPerUser sue -p express
	starts sam -p ampere --gres=gpu:a100:4
	waits QOSMaxGRESPerUser sam -p ampere-medium --gres=gpu:a100:1
	starts sam -p pascal --gres=gpu:p100:8
	waits QOSMaxGRESPerUser sam -p pascal-medium --gres=gpu:p100:1
	starts sam -p largemem -n 290
	waits QOSMaxCpuPerUser sam -p largemem-long
}

@test "the surer a partition, the less of it a user gets" {
	site user add -g teal tom
	open_site tiers main unkillable short long
	starts tom -p unkillable -c 5 --gres=gpu:a100:1
	waits QOSMaxGRESPerUser tom -p unkillable --gres=gpu:a100:1
	waits QOSMaxCpuPerUser tom -p unkillable -c 2
	starts tom -p main -c 7 --gres=gpu:a100:2
	waits QOSMaxGRESPerUser tom -p main --gres=gpu:a100:1
	waits QOSMaxCpuPerUser tom -p main -c 2
	starts tom -p short -t 3:00:00 --gres=gpu:a100:4
	waits QOSMaxGRESPerUser tom -p short --gres=gpu:a100:1
	refused 'the longest for one job in pool short is 03:00:00' tom -p short -t 3:01:00
	starts tom -p long -N 4 -c 100 --gres=gpu:a100:8
}

@test "queued jobs by partition, and a QOS that stretches the wall time" {
	site user add -g quill quin quo qi
	site user add -g rich ria
	open_site queued normal bigmem dev
	starts qi -p dev -c 2 --mem=8G
	refused 'in pool dev is 2' quo -p dev -c 3
	refused 'in pool dev is 8G' quo -p dev --mem=9G
	queues_just 1000 quin -p normal
	queues_just 1000 quo -p normal
	refused MaxSubmitJobsPerAccount qi -p normal
	queues_just 10 quin -p bigmem
	queues_just 10 quo -p bigmem
	refused MaxSubmitJobsPerAccount qi -p bigmem
	starts quin -p dev -t 2-0
	refused 'the longest for one job on c1 is 2-00:00:00' quo -p dev -t 3-0
	starts quo -p dev -t 7-0 --qos=stretch
	refused 'the longest for one job in QOS stretch is 7-00:00:00' quo -p dev -t 8-0 --qos=stretch
	starts ria -t 2-0
	refused 'QOS' ria -t 7-0 --qos=stretch
}

@test "one cap, booked time, limits for one job and a debug QOS" {
	site user add -g birch bea bo ben bix bud
	open_site booked-time compute
	starts bea -N 6 -n 2688 -t 1:00:00
	waits QOSMaxCpuPerUser bea
	starts bo -N 2 --mem=3T
	waits QOSMaxMemoryPerUser bo
	starts ben --gres=gpu:a100:6
	waits QOSMaxGRESPerUser ben --gres=gpu:a100:1
	starts bix -n 500 -N 1 -t 7-0
	waits RunMin bix -n 100 -t 1-0
	refused 'the most that you can book on c1 is 5080320 CPU-minutes' bud -n 512 -N 1 -t 7-0
	starts bud -N 10 -t 2-0
	refused 'the most for one job on c1 is 10' bud -N 11
	refused 'the most for one job on c1 is 30240 node-minutes' bud -N 10 -t 3-0
	starts bud --qos=debug -t 2:00:00
	at_least 1000 squeue --noheader --user=bud --format=%Q --qos="$(squeue --noheader --user=bud --format=%q | grep debug)"
	refused 'Submit' bud --qos=debug
	refused 'in QOS debug is 02:00:00' ben --qos=debug -t 2:01:00
	queues_just 998 bud
}

@test "ten job QOS, one of them on request" {
	site user add -g nut noor ned nia
	site user add -g ice ivy
	open_site job-qos all
	local qos longest nodes
	for qos in normal:1-0:128 mem:7-0:12 testing:1:00:00:2 compile:12:00:00:1 viz:12:00:00:1; do
		nodes=${qos##*:} longest=${qos#*:} longest=${longest%:*} qos=${qos%%:*}
		refused "the longest for one job in QOS $qos" ned "--qos=$qos" -t 8-0
		refused "your cap in QOS $qos is $nodes" ned "--qos=$qos" -N $((nodes + 1))
		starts ned "--qos=$qos" -N "$nodes" -t "$longest"
	done
	prints general db_assocs ned
	waits QOSMaxJobsPerUser ned --qos=compile
	starts ned --qos=gpu -N 2 --gres=gpu:a100:6,gpu:p100:3
	waits QOSMaxGRESPerUser ned --qos=gpu --gres=gpu:p100:1
	waits QOSGrpGRES nia --qos=gpu --gres=gpu:a100:7
	starts nia --qos=gpu-long --gres=gpu:a100:3 -t 7-0
	refused 'in QOS gpu-long is 3' noor --qos=gpu-long --gres=gpu:a100:4
	starts nia --qos=gpu-test --gres=gpu:a100:1
	waits QOSMaxJobsPerUser nia --qos=gpu-test
	starts nia --qos=wide -N 16
	refused 'the least for one job in QOS wide is 16' nia --qos=wide -N 15
	refused 'QOS' nia --qos=long
	starts noor --qos=long -t 7-0
	starts ivy -t 1-0
	refused 'the budget in account ice2099' ivy -n 20000 -t 1-0
}

@test "few queued jobs, of which fewer gain age" {
	site user add -g lark lou liv lex
	open_site leadership batch extended
	starts lou -p extended
	waits QOSMaxJobsPerUser lou -p extended
	queues_just 99 lou -p batch
	refused 'Submit' lou -p extended
	starts liv --qos=quick -t 2:00:00
	refused 'Submit' liv --qos=quick
	refused 'in QOS quick is 02:00:00' lex --qos=quick -t 3:00:00
	starts lex -p extended
	for _ in 1 2 3 4 5 6; do submit lex -p extended; done
	eventually 20 prints 4 accruing lex
	holds_for 2 prints 4 accruing lex
}

accruing() {
	squeue --noheader "--user=$1" --states=PENDING --Format=AccrueTime | grep -c '^2'
}

@test "totals for a top account, limits for its members' jobs, and a one-off budget" {
	site user add -g pi0 max mo mia
	site user add -g pi1 mel
	open_site members standard debug
	starts mia -p debug -c 8 --mem=40G
	waits QOSMaxJobsPerUser mia -p debug
	refused 'in pool debug is 8' max -p debug -c 9
	refused 'in pool debug is 40G' max -p debug --mem=41G
	starts mo -c 8 -t 4:00:00
	refused 'is 8 (user mo)' mo -c 9
	refused 'is 04:00:00 (user mo)' mo -t 5:00:00
	refused 'is 4-00:00:00 (account pi0)' max -t 5-0
	refused 'is 4 (account pi0)' max -N 5
	starts mel -c 1 -t 99:00:00
	waits AssocGrpBillingMinutes mel -t 2:00:00
	refused 'the total in account pi_root is 3500G' max --mem=3501G
	starts max -N 4 -n 483 -t 4-0
	waits AssocGrpCpu mia
	queues_just 4999 mia
	says max sacctmgr -nP show account pi0 withcoord
}

@test "three quarters of a partition's nodes, with an exception" {
	site user add -g sorrel sid sol
	open_site share 'small Nodes=x[1-8]' 'big Nodes=x[9-108]'
	starts sid -p small -N 6
	refused 'in pool small is 6' sid -p small -N 7
	waits QOSMaxNodePerUser sid -p small -N 2 -w 'x[7-8]'
	starts sid -p big -N 75
	refused 'in pool big is 75' sol -p big -N 76
	starts sol -p small -N 8
}

# Last, since its users have two accounts each, which the sites above would count too.
@test "pools with lower caps for outside labs, a raise, totals for each lab, and an account for preemptible work" {
	site user add -g moss -G preempt ada abe amy al
	site user add -g partners pat pia pim
	local deny=DenyAccounts=preempt
	open_site campus "batch $deny" "intel $deny" "epyc $deny" "short $deny" "highmem $deny" "gpu $deny" 'preempt AllowAccounts=preempt'
	starts abe -p batch -n 200
	starts abe -p intel -n 184
	waits QOSMaxCpuPerUser abe -p epyc
	starts abe -p short -n 100
	starts abe -p highmem -n 32
	waits QOSMaxCpuPerUser abe -p highmem
	refused 'your cap in pool short is 384' abe -p short -n 385
	refused 'your cap in pool cpu is 1T' amy -p batch --mem=1025G
	starts amy -p batch --mem=1T
	waits QOSMaxMemoryPerUser amy -p intel --mem=1G
	starts amy -p gpu -c 16 --gres=gpu:a100:4
	refused 'the most for one job in pool gpu is 16' al -p gpu -c 17
	waits QOSMaxGRESPerUser amy -p gpu --gres=gpu:a100:1
	starts al -p gpu --gres=gpu:a100:4
	waits AssocGrpGRES ada -p gpu --gres=gpu:a100:1
	waits AssocGrpCpu ada -p batch -n 600
	refused 'your cap in pool cpu is 600' ada -p batch -n 601
	starts al -p preempt -n 512
	prints preempt squeue --noheader --user=al --partition=preempt --format=%a
	waits QOSMaxCpuPerUser al -p preempt
	starts pat -p batch -n 128
	waits QOSMaxCpuPerUser pat -p intel
	starts pia -p short -n 128
	waits AssocGrpCpu pim -p short
	refused 'the total in account partners is 256' pim -p short -n 257
	queues_just 5000 pim -p short
}
