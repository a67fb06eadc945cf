#!/usr/bin/env bats
# Who gets which association at their first job.
# sandbox: --one-cluster
# e2e: seconds=50

load helpers
load enroll

policy() {
	cat <<-'EOF'
		ClusterName=C1 UserCap=cpu=8 UserFairshare=100 Contact=help@lab.example
		DenyUsers=mallory MinUid=2000
		AccountName=labs Parent=root UserCap=cpu=16
		AccountName=bio Parent=labs
		AccountName=chem Parent=labs
		AccountName=geo Parent=labs
		AccountName=geo-amd Parent=geo
		AccountName=guests Parent=root
		GroupName=DEFAULT Account=%g Parent=labs
		GroupName=staff Account=nowhere
		GroupName=chem Account=chem
		GroupName=bio Account=bio
		GroupName=geo Account=geo Partition=regular
		GroupName=geo Account=geo-amd Partition=amd
	EOF
	printf '%s\n' "$@"
}

setup_file() {
	policy | use_policy
}

# refused USER TEXT [SBATCH_OPTION...]: with the reason and whom to ask, and nothing written.
refused() {
	local before
	before=$(db_writes)
	run submit "$1" "${@:3}"
	assert_failure
	assert_contains "$2" help@lab.example
	prints "$before" db_writes
}

@test "group lines, the primary group and partitions decide where users land" {
	site user load <<-'EOF'
		gus::bio
		ida:staff:bio,chem
		ivo:staff:chem,bio
		joe:bio:chem
		kay:geo
	EOF
	first_jobs gus ida ivo joe kay
	prints bio db_assocs gus
	prints 'bio chem' db_assocs ida
	prints chem default_account ida
	prints chem default_account ivo
	prints bio default_account joe
	prints 'geo-amd/amd geo/regular' db_assocs kay
	prints geo default_account kay
	prints 'cpu=16|100' db_value kay geo-amd GrpTRES,Fairshare amd
	db_lacks '' gus
}

@test "a group without an account gets one under Parent, and a second pass changes nothing" {
	site user add -g BioLab lea leo
	first_jobs lea leo
	prints labs db_value '' biolab ParentName
	prints cpu=16 db_value leo biolab GrpTRES
	before=$(db_writes)
	first_jobs lea
	steward apply
	prints "$before" db_writes
}

@test "a group's name gives neither root nor an account outside Parent" {
	site user add -g root rex
	site user add -g guests gil
	refused rex 'never gives the account root'
	refused gil 'guests is not below labs'
}

@test "DenyUsers, MinUid and nobody are refused with the reason" {
	site user add -g bio mallory
	site user add -g bio -u 1500 daemon2
	refused mallory DenyUsers
	refused daemon2 MinUid=2000
	refused nobody 'never enrolled'
}

@test "a job that arrives through slurmrestd as nobody creates nothing" {
	site start slurmrestd
	before=$(db_writes)
	run rest_submit nobody
	jq -e '.errors | length > 0' <<<"$output"
	prints "$before" db_writes
	prints '' db_assocs nobody
}

@test "a user with a private group only is told whom to ask, and gets in once that is mended" {
	site user add hal
	refused hal 'no group of theirs gives an account'
	site user add -G chem hal
	submit hal --hold
	prints chem db_assocs hal
}

@test "a known user gets a further association when a job needs it, and not before" {
	add_assoc gus guests 'MaxJobs=3'
	site user add -G bio,geo,chem gus
	submit gus --hold
	prints 'bio guests' db_assocs gus
	prints chem job_field "$(submit gus --hold -A chem)" Account
	prints 'bio chem guests' db_assocs gus
	prints bio default_account gus
	prints 3 db_value gus guests MaxJobs

	site user add -g geo max
	add_assoc max geo partition=regular
	prints geo-amd job_field "$(submit max --hold -p amd)" Account
}

@test "one user's twenty first jobs make one association" {
	site user add -g bio una
	# shellcheck disable=SC2046
	first_jobs $(printf 'una %.0s' {1..20})
	prints 20 pending_jobs una
	prints 1 jq '[.[] | select(.kind == "added")] | length' <(steward log --json --user una)
}

@test "a group of 10,000 members and a user in 500 groups work, without enumeration" {
	{
		echo "crowd:x:90000:$(seq -s, -f 'member-%05g' 10000),zoe"
		seq -f 'extra%g:x:%%:zoe' 500 | awk -F: -v OFS=: '{ $3 = 90000 + NR; print }'
	} >>/etc/group
	echo 'zoe:x:90000:90000::/tmp:/bin/sh' >>/etc/passwd
	policy 'GroupName=extra500 Account=guests' | use_policy
	submit zoe --hold
	prints 'crowd guests' db_assocs zoe
	run nm -Du "$STEWARDD"
	assert_contains getgrouplist
	refute_contains ' getpwent' ' getgrent'
}

@test "odd names are kept whole, or refused with what would help" {
	site user add -g bio kim@lab.example fay-li 'LAB\kim' "o'neil"
	site user add -g 'domain users' dom
	first_jobs kim@lab.example fay-li
	prints bio db_assocs kim@lab.example
	prints bio db_assocs fay-li
	refused 'LAB\kim' "cannot keep the character \\"
	refused "o'neil" "cannot keep the character '"
	refused dom 'GroupName="domain users" Account=NAME'
	policy 'GroupName="domain users" Account=chem' | use_policy
	prints chem job_field "$(submit dom --hold)" Account
}

@test "AllowGroups admits its members only, and FallbackAccount takes those with no account" {
	policy 'AllowGroups=hpc FallbackAccount=guests' | use_policy
	site user add -g bio svc-mail
	site user add -G hpc hugo
	refused svc-mail AllowGroups
	prints guests job_field "$(submit hugo --hold)" Account
	prints cpu=8 db_value hugo guests GrpTRES
}

@test "what an admin removed stays removed, across a restart too, until steward enroll" {
	policy 'FallbackAccount=guests' | use_policy
	site user add -g bio ada
	submit ada --hold
	remove_assoc ada bio
	remove_assoc gus chem
	eventually 30 refused ada 'an admin removed them from account bio'
	site restart slurmctld
	eventually 60 policy_is_applied
	refused ada 'an admin removed them from account bio'
	refused gus 'an admin removed them from account chem' -A chem
	submit gus --hold
	run steward enroll ada
	assert_contains 'removed earlier'
	eventually 30 submit ada --hold
}
