#!/usr/bin/env bats
# Each check is seen to pass, then to find its fault, and to pass again after its cure. cures*.bats have more cures.
# sandbox: --one-cluster --conf PriorityType=priority/multifactor --conf PriorityWeightFairshare=1000
# sandbox: --conf MessageTimeout=5
# e2e: main seconds=80

load helpers

PLUGINS=/opt/steward/lib/slurm

# finding CHECK: its status and findings, on one line.
finding() {
	steward doctor --json | jq -r --arg check "$1" '.checks[] | select(.check == $check) | [.status] + .findings | join(" ")'
}

# finds CHECK STATUS TEXT...
finds() {
	output=$(finding "$1")
	assert_matches "^$2 " && assert_contains "${@:3}"
}

# built_for FILE MINOR_OFFSET MICRO_OFFSET: a plugin for another release, which must never be run.
built_for() {
	cc -shared -fPIC -x c -o "$1.new" - <<-EOF
		#include <slurm/slurm.h>
		#include <stdlib.h>
		const uint32_t plugin_version = SLURM_VERSION_NUMBER + SLURM_VERSION_NUM(0, $2, $3);
		__attribute__((constructor)) static void run(void) { abort(); }
	EOF
	mv "$1.new" "$1"
}

setup_file() {
	site user add ada bob
	add_account bio
	add_account guests
	add_assoc ada bio
	cp "$SLURM_CONF" "$PLUGINS/job_submit_steward.so" "$BATS_FILE_TMPDIR"
}

setup() {
	write_policy 'ClusterName=c1 UserCap=cpu=8 UserFairshare=10 FallbackAccount=guests MaxSubmitJobsPerUser=100'
}

teardown() {
	cp "$BATS_FILE_TMPDIR/slurm.conf" "$SLURM_CONF"
	: >"$PLUGSTACK"
}

@test "a sound site passes every check" {
	steward apply
	run -0 steward doctor
	prints '' eval "grep -v '^ok ' <<<\"\$output\" || true"
	refute_contains $'\e'
	says Example steward doctor --help
}

@test "a broken policy is named, and the checks that need it are skipped" {
	write_policy 'ClusterName=c1 UserCap=cpu=lots'
	run -1 steward doctor
	assert_contains 'problem  policy' steward.conf:1 'skipped  enforcement' 'ok       uids'
}

@test "an untracked TRES, an unknown QOS and a missing fallback account" {
	write_policy 'ClusterName=c1 UserCap=cpu=8,gres/gpu=1 FallbackAccount=nowhere' 'AccountName=bio QOS+=none'
	finds tres problem steward.conf:1 AccountingStorageTRES=gres/gpu
	finds plan problem 'QOSName=none'
	refute_contains gres/gpu
	finds fallback problem 'AccountName=nowhere Parent=root'
}

@test "a QOS that overrides the policy, and one that no partition names" {
	write_policy 'ClusterName=c1 UserCap=cpu=8 MaxJobsPerUser=5 CapQOS=yes'
	steward apply
	sacctmgr -i modify qos normal set grptres=cpu=100 maxjobsperuser=9
	eventually 30 finds qos-overrides problem 'QOS normal sets GrpTRES' 'set MaxJobsPerUser=-1'
	finds partition-qos problem 'PartitionName=amd QOS=steward-c1'
	sacctmgr -i modify qos normal set grptres=cpu=-1 maxjobsperuser=-1
}

@test "users with several accounts, no valid account, no uid, or the fallback only" {
	add_assoc ada guests
	add_assoc bob guests
	add_assoc ghost bio
	steward apply
	scontrol update partitionname=amd allowaccounts=bio
	sacctmgr -i add qos second
	sacctmgr -i modify user ada set qos+=second
	eventually 30 finds several-accounts problem 'ada (cpu=16 with a cap of 8)' 'PartitionName=DEFAULT QOS=steward-c1'
	prints ok finding partition-access
	scontrol update partitionname=amd allowqos=second
	scontrol update partitionname=regular allowaccounts=bio
	finds partition-access warning 'no partition has a valid account for 1 user (bob)'
	refute_contains ada
	scontrol update partitionname=regular allowaccounts=ALL
	scontrol update partitionname=amd allowaccounts=bio,guests
	finds partition-access warning 'partition amd has no valid account for 1 user (bob)'
	refute_contains regular
	scontrol update partitionname=amd allowqos=ALL
	finds uids warning '1 user (ghost)' 'scontrol reconfigure'
	finds fallback warning '1 user (bob)' 'steward move guests'
}

@test "the cures for those users" {
	scontrol update partitionname=regular allowaccounts=bio
	scontrol update partitionname=amd allowqos=second
	warned doctor "no partition has a valid account .* Widen a partition's (AllowAccounts)"
	scontrol update partitionname=regular "${BASH_REMATCH[1]}=bio,guests"
	warned doctor 'partition (amd) has no valid account .* Widen its AllowAccounts or (AllowQos)'
	scontrol update "partitionname=${BASH_REMATCH[1]}" "${BASH_REMATCH[2]}=ALL"
	warned doctor 'has no uid for 1 user \((ghost)\).* Remove those who have left with (steward remove)'
	${BASH_REMATCH[2]} "${BASH_REMATCH[1]}"
	warned doctor '1 user \((bob)\). Give them their own with: (steward move guests) ACCOUNT USER'
	${BASH_REMATCH[2]} bio "${BASH_REMATCH[1]}"
	told doctor 'If a cap for each association will do, set (CapScope=association)'
	add_line "${BASH_REMATCH[1]}"
	assert_cured
	steward remove --account guests ada
	sacctmgr -i modify user ada set qos-=second
}

@test "one user could fill the queue" {
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	finds queue-sizes warning 'all 10000 jobs of MaxJobCount' 'ClusterName=c1 MaxSubmitJobsPerUser=2500'
	write_policy 'ClusterName=c1 MaxSubmitJobsPerUser=100' 'UserName=bob MaxSubmitJobsPerUser=unlimited'
	finds queue-sizes warning 'one user such as bob'
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	warned doctor 'nobody else can submit. Add to the policy: (.*)'
	add_line "${BASH_REMATCH[1]}"
	assert_cured
}

@test "a QOS that replaces the count of submitted jobs lets one user fill the queue" {
	write_policy 'ClusterName=c1 MaxSubmitJobsPerUser=100'
	prints ok finding queue-sizes
	sacctmgr -i modify qos normal set MaxSubmitJobsPerUser=20000
	finds queue-sizes warning 'all 10000 jobs of MaxJobCount'
	sacctmgr -i modify qos normal set MaxSubmitJobsPerUser=-1
}

@test "an investment that is about to end" {
	soon=$(date -d '+20 days' +%F)
	write_policy "InvestmentName=old Account=bio Amount=5000 Until=$soon" \
		"InvestmentName=young Account=bio Amount=5000 Until=$(date -d '+2 years' +%F)"
	finds investments warning "investment old of account bio ends on $soon"
	refute_contains young
	warned doctor 'conf:([0-9]+): investment .* If the hardware serves on, move its (Until)'
	edit_policy "${BASH_REMATCH[1]}s/${BASH_REMATCH[2]}=.*/Until=2099-01-01/"
	assert_cured
}

@test "steward is not last, or not there" {
	site conf set JobSubmitPlugins=steward,lua
	finds plugin-order warning 'lua runs after steward' JobSubmitPlugins=lua,steward
	site conf set JobSubmitPlugins=lua
	finds plugin-order problem JobSubmitPlugins=lua,steward
	finds controller warning 'runs with JobSubmitPlugins=steward'

	printf 'function slurm_job_%s() return slurm.SUCCESS end\n' submit modify >/etc/slurm/job_submit.lua
	told doctor 'does not load steward. In slurm.conf set (JobSubmitPlugins=[a-z,]+), and restart slurmctld'
	local first_cure=${BASH_REMATCH[1]}
	site conf set JobSubmitPlugins=steward,lua
	warned doctor "runs after steward.* set $first_cure, so that steward is last, and restart slurmctld"
	site conf set "$first_cure"
	warned doctor 'but slurm.conf has lua,steward. Restart slurmctld'
	site restart slurmctld
	assert_cured
}

@test "a SPANK plugin may be from another point release only, and should be optional" {
	mkdir -p "$BATS_TEST_TMPDIR/stack"
	echo "include $BATS_TEST_TMPDIR/stack/*.conf # all" >"$PLUGSTACK"
	echo "optional $BATS_TEST_TMPDIR/spank_steward.so enroll" >"$BATS_TEST_TMPDIR/stack/steward.conf"
	built_for "$BATS_TEST_TMPDIR/spank_steward.so" 0 1
	finds plugin-release problem spank_steward_impl.so 'go without it'
	built_for "$BATS_TEST_TMPDIR/spank_steward_impl.so" 0 1
	prints ok finding plugin-release
	built_for "$BATS_TEST_TMPDIR/spank_steward.so" 1 0
	finds plugin-release problem 'spank_steward.so was built for' 'go without it'
	echo "required $BATS_TEST_TMPDIR/spank_steward.so" >"$PLUGSTACK"
	rm "$BATS_TEST_TMPDIR/spank_steward.so"
	finds plugin-release problem 'salloc will fail' 'Write "optional"'

	echo 'required spank_steward.so' >"$PLUGSTACK"
	mv "$PLUGINS/spank_steward.so" "$BATS_TEST_TMPDIR"
	told doctor '(spank_steward.so) is not in PluginDir .*: sbatch, srun and salloc will fail. Install it there'
	mv "$BATS_TEST_TMPDIR/${BASH_REMATCH[1]}" "$PLUGINS"
	warned doctor 'would stop every submission. Write "(optional)" in place of "(required)"'
	sed -i "s/${BASH_REMATCH[2]}/${BASH_REMATCH[1]}/" "$PLUGSTACK"
	assert_cured
}

@test "slurm.conf without limits, without fairshare, and with small queues" {
	site conf set AccountingStorageEnforce=associations PriorityWeightFairshare=0 MaxJobCount=200 MaxArraySize=100
	site restart slurmctld
	finds enforcement problem AccountingStorageEnforce=associations,limits
	finds priority problem PriorityWeightFairshare=100000
	finds queue-sizes warning MaxJobCount=256 MaxArraySize=129

	told doctor 'does not enforce limits.* set (AccountingStorageEnforce=[a-z,]+) .*, then restart slurmctld'
	site conf set "${BASH_REMATCH[1]}"
	warned doctor 'cannot keep them busy. Set (MaxJobCount=[0-9]+) or more in slurm.conf, and restart slurmctld'
	site conf set "${BASH_REMATCH[1]}"
	site restart slurmctld
	told doctor 'PriorityWeightFairshare is 0.* set (PriorityWeightFairshare=[0-9]+), .* then run scontrol reconfigure'
	site conf set "${BASH_REMATCH[1]}"
	warned doctor 'too few to fill.* set (MaxArraySize=[0-9]+) in slurm.conf, and run scontrol reconfigure'
	site conf set "${BASH_REMATCH[1]}"
	reconfigure
	assert_cured

	edit_policy s/MaxSubmitJobsPerUser=100/MaxSubmitJobsPerUser=300/
	warned doctor 'this allows .* in all. Set (MaxJobCount=[0-9]+) or more in slurm.conf, and restart slurmctld'
	site conf set "${BASH_REMATCH[1]}"
	site restart slurmctld
	warned doctor 'one array holds only.* set (MaxArraySize=[0-9]+) in slurm.conf, and run scontrol reconfigure'
	site conf set "${BASH_REMATCH[1]}"
	reconfigure
	assert_cured
}

@test "a plugin for another major release is caught before the restart, and while the daemons are down" {
	built_for "$PLUGINS/job_submit_steward.so" 0 1
	prints ok finding plugin-release
	built_for "$PLUGINS/job_submit_steward.so" 1 0
	finds plugin-release problem "but $SANDBOX_SLURM is installed: jobs pass unchecked" Rebuild
	site stop slurmctld
	site stop slurmdbd
	run -1 steward doctor
	assert_contains "but $SANDBOX_SLURM is installed" 'slurmctld is not reachable' 'slurmdbd is not reachable'
	told doctor 'is installed: jobs pass unchecked.* Rebuild and install steward, and restart slurmctld'
	cp --remove-destination "$BATS_FILE_TMPDIR/job_submit_steward.so" "$PLUGINS"
	told doctor 'lists this cluster.* Start (slurmdbd), or see its log'
	site start "${BASH_REMATCH[1]}"
	told doctor '(slurmctld) is not reachable.* Start it, or see its log'
	site start "${BASH_REMATCH[1]}"
	assert_cured
}

@test "a plugin that is cut short or missing" {
	rm "$PLUGINS/job_submit_steward.so"
	head -c 5000 "$BATS_FILE_TMPDIR/job_submit_steward.so" >"$PLUGINS/job_submit_steward.so"
	finds plugin-release problem 'is damaged' 'Install steward again'
	rm "$PLUGINS/job_submit_steward.so"
	told doctor '(job_submit_steward.so) is not in PluginDir.* or add its folder to PluginDir'
	site conf set "$(grep ^PluginDir= "$SLURM_CONF"):$BATS_FILE_TMPDIR/elsewhere"
	install -D -t "$BATS_FILE_TMPDIR/elsewhere" "$BATS_FILE_TMPDIR/job_submit_steward.so" "$PLUGINS/job_submit_steward_impl.so"
	site restart slurmctld
	assert_cured
}
