#!/usr/bin/env bats
# sandbox: --one-cluster --no-plugin --conf AccountingStorageTRES=gres/gpu,gres/gpu:a100
# e2e: main seconds=30

load helpers

# Every value as it is set on its own association, then what users and accounts carry.
everything() {
	sacctmgr -nP show assoc cluster=c1 woplimits withrawqos format=Account,ParentName,User,Partition,Fairshare,Priority,GrpJobs,GrpJobsAccrue,GrpSubmit,GrpWall,GrpTRES,GrpTRESMins,GrpTRESRunMins,MaxJobs,MaxJobsAccrue,MaxSubmit,MaxWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MinPrioThresh,QOS,DefaultQOS | sort
	sacctmgr -nP show user withcoord format=User,DefaultAccount,AdminLevel,Coordinators
	sacctmgr -nP show account format=Account,Description,Organization
}

setup_file() {
	site user add ada bob cy
	sacctmgr -i add qos fast,slow
	sacctmgr -i modify account root where cluster=c1 set grpjobs=500 maxsubmitjobs=900
	add_account zoo fairshare=30 description='room #4: mice' organization=life maxwall=1-00:00:00 grptresmins=cpu=1000
	add_account ant parent=zoo fairshare=parent qos=fast,slow defaultqos=slow grpwall=90 priority=7
	add_account 'art' qos+=fast maxjobsaccrue=4 minpriothresh=3
	add_assoc ada art grptres=cpu=8,mem=1536,gres/gpu:a100=2 maxjobs=0 adminlevel=operator
	add_assoc ada ant partition=amd maxtrespernode=cpu=4 maxtresperjob=node=2 fairshare=5
	add_assoc bob zoo grpsubmitjobs=3 grptresrunmins=cpu=600 qos+=slow
	add_assoc bob ant maxtresminsperjob=cpu=99 grpjobsaccrue=2
	sacctmgr -i modify user bob where cluster=c1 set defaultaccount=ant
	sacctmgr -i add coordinator account=art names=ada
	in_cluster c2 sacctmgr -i add account elsewhere cluster=c2
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

@test "a dump is printed and saved, for this cluster only" {
	year=$(date +%Y)
	run -0 --separate-stderr steward dump
	assert_contains "Cluster - 'c1'" "Parent - 'zoo'" "Account - 'ant'" 'QOS must exist first: normal,fast,slow'
	refute_contains elsewhere
	files=(c1-????-??-??_??????.cfg)
	[[ ${files[0]} =~ ^c1-($year|$(date +%Y))- ]] # it may have turned meanwhile
	assert_output "$(cat "${files[0]}")"
	prints 600 stat -c %a "${files[0]}"
}

@test "a dump never replaces an older one" {
	mkdir saved
	now=$(date +%s)
	for second in {0..120}; do
		echo older >"saved/c1-$(date -d "@$((now + second))" +%F_%H%M%S).cfg"
	done
	run -0 steward dump saved
	assert_matches 'Saved as saved/c1-.*_2\.cfg'
	prints 121 eval 'grep -lx older saved/* | wc -l'
}

@test "a folder that is missing or full gives an error, and no half file" {
	run -1 steward dump nowhere
	assert_contains 'cannot write nowhere/c1-' 'No such file'
	mkdir full
	mount -t tmpfs -o size=4k tmpfs full
	head -c 4096 /dev/zero >full/ballast
	run -1 steward dump full
	left=$(ls full)
	umount full
	assert_contains 'No space left'
	assert_equal "$left" ballast
}

@test "--json has every association, and --dry-run saves nothing" {
	run -0 steward dump --json --dry-run
	prints '["art","cpu=8,mem=1536,gres/gpu:a100=2"]' \
		jq -c '.associations[] | select(.values.MaxJobs == "0") | [.account, .values.GrpTRES]' <<<"$output"
	prints '' ls
	says 'Example' steward dump --help
}

@test "an ordinary user is pointed to explain" {
	for verb in dump import tree doctor; do
		run -1 as cy steward $verb
		assert_contains 'steward explain'
		refute_contains ada
	done
}

@test "sacctmgr load of a dump into an empty site gives the same associations" {
	sacctmgr -i delete account elsewhere
	before=$(everything)
	# An exception QOS is left out: the empty site lacks it, and steward brings it back.
	sacctmgr -i add qos steward-c1.normal
	sacctmgr -i modify user ada where cluster=c1 account=art set qos+=steward-c1.normal
	steward dump
	site stop cluster
	site stop slurmdbd
	mariadb -e 'DROP DATABASE slurm_acct_db'
	site start slurmdbd
	sacctmgr -i add qos fast,slow
	# A controller's start is what gives slurmdbd the site's TRES.
	sacctmgr -i add cluster c2
	on c2 site start slurmctld
	eventually 30 says gpu:a100 sacctmgr -nP show tres
	prints '' sacctmgr -nP show assoc cluster=c1
	sacctmgr -i load c1-*.cfg
	diff <(echo "$before") <(everything)
}
