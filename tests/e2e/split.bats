#!/usr/bin/env bats
# sandbox: --one-cluster
# e2e: main seconds=110

load helpers
load split

WHOLE=cpu=32,gres/gpu=2

setup_file() {
	site conf gpus 8
	site restart cluster
	sacctmgr -i add account a,b,c "cluster=$CLUSTER" >/dev/null
	sacctmgr -i add qos strict flags=DenyOnLimit >/dev/null
	sacctmgr -i add qos flat maxtresperuser=$WHOLE >/dev/null
	give_accounts alice,carol,dave,erin,frank,grace a,b,c
	give_accounts heidi a
	site user add bob
	sacctmgr -i add user bob account=a partition=regular,amd "cluster=$CLUSTER" >/dev/null
	sacctmgr -i modify user dave set qos=strict defaultqos=strict >/dev/null
	divide_caps $WHOLE
}

teardown() {
	cancel_all_jobs
}

@test "work under one association costs no write and no wait" {
	local writes job
	writes=$(db_writes)
	for _ in 1 2 3; do
		job=$(quietly grace 3600 -A b -c 8)
		assert_equal "$(job_field "$job" AdminComment)" ''
	done
	eventually 60 prints 24 running_cpus grace
	assert_equal "$(db_writes)" "$writes"
	prints 0 retries
}

@test "arrays in three accounts, sent at once, stay within the cap, and sbatch says nothing" {
	local account pids=()
	for account in a b c; do
		quietly alice 2 -A $account -c 8 --array=1-4 &
		pids+=($!)
	done
	quietly bob 2 -p regular --gres=gpu:1 --array=1-3 &
	pids+=($!)
	quietly bob 2 -p amd --gres=gpu:2 &
	for pid in "${pids[@]}" $!; do wait "$pid"; done

	eventually 200 is_drained alice,bob
	eventually 60 prints 12 count_runs alice
	eventually 60 prints 4 count_runs bob
	at_most 32 peak alice cpu
	at_least 16 peak alice cpu
	prints 2 peak bob gpu
	eventually 60 is_whole alice $WHOLE
	eventually 60 is_whole bob $WHOLE
	steward log --user alice | grep -q divided
}

@test "a split shows in explain, hides from plan, dump and import, and follows a changed cap" {
	local waiting
	quietly carol 3600 -A a -c 24
	eventually 60 prints 24 running_cpus carol
	waiting=$(quietly carol 3600 -A b -c 16)
	eventually 60 prints '' job_field "$waiting" AdminComment
	eventually 60 prints AssocGrpCpuLimit job_field "$waiting" Reason
	not is_whole carol $WHOLE

	run as carol steward explain --job "$waiting"
	assert_contains "waits for its account's turn" 'a has a share of' '(24 in use)' \
		'24 in use of 32 (cluster c1'
	refute_contains 'set by hand' 'can never start'
	steward plan --json | jq -e '[.changes[]?, .kept[]?] == []'
	run steward import
	refute_contains 'UserName=carol'
	run steward dump "$BATS_TEST_TMPDIR"
	assert_equal "$(grep -c 'carol.*cpu=32' <<<"$output")" 3
	quietly carol 3600 -A b -c 32 --hold

	divide_caps cpu=32,gres/gpu=2 'UserName=carol UserCap=cpu=40'
	eventually 60 prints 40 running_cpus carol
	cancel_all_jobs
	eventually 60 is_whole carol cpu=40,gres/gpu=2
}

@test "DenyOnLimit takes a job that fits the cap while another account holds all of it" {
	local first second
	first=$(submit dave -A a -c 32)
	eventually 60 prints 32 running_cpus dave
	second=$(submit dave -A b -c 32)
	eventually 60 not prints 32 eval 'ctld_value dave b GrpTRES | grep -oP "cpu=\K\d+"'
	if slurm_at_least 23.02; then quietly dave 3600 -A b -c 32; else submit dave -A b -c 32; fi
	run ! as dave sbatch -A b -c 33 --wrap true
	holds_for 3 prints 32 running_cpus dave

	scancel "$first"
	eventually 90 prints RUNNING job_field "$second" JobState
	prints 32 running_cpus dave
	cancel_all_jobs
	eventually 60 is_whole dave $WHOLE
}

@test "a held job joins the split but takes no share until it is released" {
	local held
	held=$(quietly erin 3600 -A a -c 32 --hold)
	quietly erin 3600 -A b -c 16 --array=1-2
	eventually 60 prints 32 running_cpus erin
	scontrol release "$held"
	eventually 60 prints AssocGrpCpuLimit job_field "$held" Reason
	prints 32 running_cpus erin
	scancel --user=erin --account=b
	eventually 60 prints RUNNING job_field "$held" JobState
}

@test "a value that is set by hand during a split stays" {
	quietly frank 3600 -A a -c 32
	eventually 60 prints 32 running_cpus frank
	quietly frank 3600 -A b -c 4
	eventually 60 says cpu=0 db_value frank b GrpTRES
	sacctmgr -i modify user frank where account=b set grptres=cpu=5 >/dev/null
	eventually 60 says 'set by hand' steward explain frank
	cancel_all_jobs
	eventually 60 prints "$WHOLE cpu=5,gres/gpu=2 $WHOLE" shares frank
}

@test "jobs from before a user's second association count" {
	quietly heidi 3600 -c 32
	eventually 60 prints 32 running_cpus heidi
	add_assoc heidi b
	eventually 60 prints $WHOLE ctld_value heidi b GrpTRES
	divide_caps $WHOLE
	local job
	job=$(quietly heidi 3600 -A b -c 4)
	eventually 60 prints AssocGrpCpuLimit job_field "$job" Reason
}

@test "during a split, a job keeps its own begin time, and heterogeneous and invalid jobs fare as without" {
	give_accounts ivan a,b
	eventually 60 is_whole ivan $WHOLE
	quietly ivan 3600 -A a -c 8
	job=$(quietly ivan 3600 -A b -c 8 --begin=2099-01-01T00:00:00)
	quietly ivan 3600 -A b -c 8 : -A b -c 8
	says 'Invalid account' as ivan sbatch -A c --wrap true
	says 'nvalid partition' as ivan sbatch -p nowhere --wrap true
	eventually 60 not is_whole ivan $WHOLE
	holds_for 2 prints 2099-01-01T00:00:00 job_field "$job" EligibleTime
}

@test "a user whom a partition's QOS holds to the cap is not divided" {
	scontrol update PartitionName=regular QOS=flat
	scontrol update PartitionName=amd QOS=flat
	eventually 60 is_whole heidi $WHOLE
	divide_caps $WHOLE '# edited'
	local writes job
	writes=$(db_writes)
	quietly alice 3600 -A a -c 32
	eventually 60 prints 32 running_cpus alice
	job=$(quietly alice 3600 -A b -c 32)
	eventually 60 prints QOSMaxCpuPerUserLimit job_field "$job" Reason
	assert_equal "$(db_writes)" "$writes"
}
