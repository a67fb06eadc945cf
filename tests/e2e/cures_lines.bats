#!/usr/bin/env bats
# As in cures.bats, for lines that cannot hold or that do nothing.
# sandbox: --one-cluster --conf PriorityWeightFairshare=1000
# e2e: seconds=35

load helpers

setup_file() {
	site user add ada bob
	add_account lab
	add_assoc ada lab
}

@test "a missing parent, an unknown QOS, a default outside the list, and a missing fallback" {
	write_policy 'AccountName=lab Parent=sci' 'UserName=ada QOS+=fast' 'AccountName=lab DefaultQOS=slow' \
		'QOSName=slow' 'FallbackAccount=guests'
	told status 'does not exist on cluster.*Add the line (AccountName=sci Parent=root)'
	add_line "${BASH_REMATCH[1]}"
	told plan 'Correct the name, or add the line (QOSName=fast)'
	add_line "${BASH_REMATCH[1]}"
	told apply 'steward.conf:([0-9]+): DefaultQOS=slow is not among the QOS[^.]*\. Add (QOS\+=slow)'
	edit_policy "${BASH_REMATCH[1]}s/\$/ ${BASH_REMATCH[2]}/"
	told doctor 'nobody can land in it. Add (AccountName=guests Parent=root) to the policy'
	add_line "${BASH_REMATCH[1]}"
	assert_cured
}

@test "an empty QOS list, and a default QOS that nobody may use" {
	write_policy 'AccountName=root QOS-=normal' 'AccountName=sci QOS=fast,slow' 'QOSName='{fast,slow}
	told apply 'conf:([0-9]+): QOS- leaves root with no QOS at all.* or add a (QOS\+=)'
	edit_policy "${BASH_REMATCH[1]}s/\$/ ${BASH_REMATCH[2]}fast/"
	warned plan 'conf:([0-9]+): a job of account sci that names no QOS .* Set (DefaultQOS)'
	edit_policy "${BASH_REMATCH[1]}s/\$/ ${BASH_REMATCH[2]}=slow/"
	assert_cured
}

@test "lines that have no effect" {
	sacctmgr -i add qos short MaxWall=60
	add_account quick qos=short defaultqos=short
	add_account inner parent=quick
	add_assoc bob quick
	write_policy 'UserName=adda UserCap=cpu=4' 'ClusterName=c1 MaxJobsPerUser=100' 'ClusterName=DEFAULT MaxJobsPerUser=64' \
		'UserName=ada Partition=amd DefaultAccount=lab MaxSubmitJobsPerUser=2' 'UserName=bob MaxWall=2h' \
		'InvestmentName=a Account=nowhere Amount=9000' 'InvestmentName=b Account=inner Amount=9000' \
		'UserName=ada UserCap=cpu=2 Until=2020-01-31'
	warned doctor 'conf:([0-9]+): this line ended on .*, and can be removed'
	edit_policy "${BASH_REMATCH[1]}d"
	warned doctor 'the shares of inner count only within .* Add (AccountName=inner Parent=quick)'
	add_line "${BASH_REMATCH[1]}"
	warned plan 'conf:([0-9]+): investment a has no effect.*Correct its (Account)'
	edit_policy "${BASH_REMATCH[1]}s/${BASH_REMATCH[2]}=nowhere/Account=lab/"
	warned doctor '(MaxWall) of user bob has no effect, since Slurm tests that of QOS (short) .* Take it off that QOS'
	sacctmgr -i modify qos "${BASH_REMATCH[2]}" set "${BASH_REMATCH[1]}=-1"
	warned doctor 'conf:([0-9]+): (MaxSubmitJobsPerUser) holds on every partition.*Give it a line of its own'
	edit_policy "${BASH_REMATCH[1]}s/${BASH_REMATCH[2]}/\\nUserName=ada &/"
	warned doctor 'conf:([0-9]+): MaxJobsPerUser=64 has no effect.*Change or remove one of the two'
	edit_policy "${BASH_REMATCH[1]}d"
	warned doctor 'user (adda), so that name has no effect. Did you mean ([a-z]+)'
	edit_policy "s/${BASH_REMATCH[1]}/${BASH_REMATCH[2]}/"
	assert_cured
}

@test "an edit that looks like a slip is made in two, and a value set by hand is replaced" {
	edit_policy 's/UserName=bob/UserName=bub/'
	told status 'puts user (bub), which is unknown here, in place of bob.* make them in two edits'
	edit_policy /UserName=bub/d
	eventually 30 is_healthy
	add_line 'UserName=bub MaxWall=2h'
	sacctmgr -i modify user ada set GrpTRES=cpu=9
	warned doctor 'values set by hand stand in place .* "(steward apply --adopt)" replaces them'
	${BASH_REMATCH[1]}
	assert_cured
	prints cpu=4 db_value ada lab GrpTRES
}
