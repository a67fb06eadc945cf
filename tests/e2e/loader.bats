#!/usr/bin/env bats
# An installation with a part missing or moved. releases.bats has builds for another Slurm.
# sandbox: --one-cluster
# e2e: main seconds=15

load helpers

PLUGINS=/opt/steward/lib/slurm

setup_file() {
	site user add alice
	add_account physics
	add_assoc alice physics
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	echo 'required spank_steward.so' >"$PLUGSTACK"
	eventually 60 prints cpu=8 ctld_value alice physics GrpTRES
	cp -r /opt/steward "$BATS_FILE_TMPDIR"
}

teardown() {
	site stop slurmctld
	site conf set JobSubmitPlugins=steward
	cp -r --remove-destination "$BATS_FILE_TMPDIR/steward" /opt
}

assert_steward_works() {
	site restart slurmctld
	eventually 60 says 'your cap on c1 is 8' as alice sbatch --test-only -c 9 --wrap true
	says --steward-limits as alice sbatch --help
	run steward doctor
	assert_matches '(ok|warning) +plugin-release'
}

@test "with only the loaders left, slurmctld starts and says why once, jobs pass, and the cap holds" {
	rm "$PLUGINS"/*_impl.so
	site conf set JobSubmitPlugins=steward_early,steward
	site restart slurmctld
	run as alice sbatch --parsable -c 9 --wrap true
	assert_matches '^[0-9]+$'
	as alice scontrol update job "$output" Comment=changed
	eventually 60 prints AssocGrpCpuLimit job_field "$output" Reason
	prints 1 log_count "steward: the plugin is off: $PLUGINS/job_submit_steward_impl.so"
	run -1 steward status
	assert_contains job_submit_steward_impl.so 'Install steward again'
	run -1 steward doctor
	assert_contains job_submit_steward_impl.so spank_steward_impl.so
}

@test "status and doctor name a missing agent or command" {
	rm "$STEWARDD"
	says "$STEWARDD is missing" steward status
	rm /opt/steward/libexec/steward
	run -1 steward doctor
	assert_contains 'cannot run /opt/steward/libexec/steward'
}

@test "PluginDir may hold only links to the loaders" {
	mkdir /opt/steward/elsewhere
	mv "$PLUGINS"/*steward* /opt/steward/elsewhere
	ln -s /opt/steward/elsewhere/{job_submit,spank}_steward.so "$PLUGINS"
	assert_steward_works
}

# set_point_release FILE NUMBER
set_point_release() {
	local offset
	offset=$(objdump -DF "$1" | sed -nE 's/.*<plugin_version(@@Base)?> \(File Offset: (.*)\):$/\2/p')
	[[ $offset ]]
	printf '%b' "\\x$2" | dd "of=$1" bs=1 "seek=$((offset))" conv=notrunc status=none
}

@test "plugins that name another point release work" {
	for file in "$PLUGINS"/*steward*.so; do
		set_point_release "$file" 63
	done
	assert_steward_works
}
