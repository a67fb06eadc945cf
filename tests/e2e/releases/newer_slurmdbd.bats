#!/usr/bin/env bats
# For ../releases.bats. ROOT is a Debian with Slurm 26.05.

load ../helpers

@test "slurmdbd alone is replaced with that of ROOT" {
	site user add -g physics alice bob
	add_account physics
	write_policy 'ClusterName=c1 UserCap=cpu=8' 'GroupName=DEFAULT Account=%g'
	wait_for_steward
	eventually 60 submit alice --hold

	plugins=$(echo "$ROOT"/usr/lib/*/slurm-wlm)
	libraries=${plugins%/*}
	install /dev/stdin /opt/steward/bin/slurmdbd <<END
#!/bin/sh
exec $libraries/ld-linux*.so.? --library-path /opt/libmariadb:$libraries:$plugins $ROOT/usr/sbin/slurmdbd "\$@"
END
	site conf dbd "PluginDir=$plugins"
	site restart slurmdbd
	says 'slurmdbd version 26.05' cat "$DBD_LOG"

	write_policy 'ClusterName=c1 UserCap=cpu=4' 'GroupName=DEFAULT Account=%g'
	eventually 90 prints cpu=4 ctld_value alice physics GrpTRES
	eventually 60 submit bob --hold
	prints cpu=4 ctld_value bob physics GrpTRES
	wait_for_steward 60
}
