#!/usr/bin/env bats
# For ../releases.bats. STAGE has a build for Slurm 24.11, and ROOT is a Debian with that release.

load ../helpers

@test "steward is left behind with the old release's prefix" {
	local plugins new=$BATS_TEST_TMPDIR/new old_conf=/etc/slurm/old.conf
	write_policy 'ClusterName=c1 UserCap=cpu=8'
	wait_for_steward

	site stop slurmctld
	cp -a /opt/steward "$new"
	cp -r --remove-destination "$STAGE/opt/steward" /opt
	plugins=$(echo "$ROOT"/usr/lib/*/slurm-wlm)
	cp -a "${plugins%/*}"/libslurm.so.* /usr/local/lib
	ldconfig
	sed "s|^PluginDir=.*|PluginDir=$plugins:/opt/steward/lib/slurm|" "$SLURM_CONF" >"$old_conf"
	site start slurmctld

	SLURM_CONF=$old_conf told doctor \
		'slurmctld runs Slurm 26.05, but steward was built for 24.11: .* Rebuild and install steward, and restart slurmctld'
	cp -r --remove-destination "$new/." /opt/steward
	site restart slurmctld
	assert_cured
}
