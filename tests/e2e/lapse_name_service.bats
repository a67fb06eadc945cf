#!/usr/bin/env bats
# A faulty name service closes nobody, and asking it is paced.
# sandbox: --one-cluster
# e2e: main seconds=85

load helpers
load access

lines() {
	printf '%s\n' "LapseAfter=$1" 'GroupName=lab Account=lab Parent=root'
}

closed_count() {
	sacctmgr -nP show assoc cluster=c1 account=lab format=GrpSubmit | grep -cx 0 || true
}

asked() {
	grep -c "$1" /run/faults/asked || true
}

setup_file() {
	use_faulty_name_service
	site user add -G lab member{1..4}
	site restart slurmctld
	enforce "$(lines 2)"
	steward enroll member{1..4}
}

teardown() {
	rm -f /run/faults/{down,slow,no-users,no-groups,no-memberships}
}

# outlasts FAULT: for over twice LapseAfter, while the agent goes on asking.
outlasts() {
	touch "/run/faults/$1"
	local before
	before=$(asked member1)
	holds_for 5 prints 0 closed_count
	at_least $((before + 3)) asked member1
}

recovers() {
	rm "/run/faults/$1"
	eventually 10 omits 'Access:' steward plan
	wait_for_steward
	prints 0 closed_count
}

@test "down: nobody is closed, or even in doubt" {
	outlasts down
	rm /run/faults/down
	omits 'Access:' steward plan
}

@test "no such user for everyone: nobody is closed, and status says why" {
	outlasts no-users
	says 'the name service says that 4 users have left' steward status
	submit member1 --hold
	recovers no-users
}

@test "no secondary groups, with or without the groups' own entries: nobody is closed" {
	outlasts no-memberships
	steward status
	rm /run/faults/no-memberships
	outlasts no-groups
	recovers no-groups
}

@test "a fault that is shorter than LapseAfter leaves no trace, across a restart of the agent too" {
	enforce "$(lines 8)"
	site user add member1
	eventually 5 says 'doubted in lab (member1): no longer in group lab' steward plan
	site kill stewardd
	site user add -G lab member1
	eventually 15 omits 'Access:' steward plan
	omits lapsed steward log
}

@test "slow: nobody is closed, and a first job does not wait for the round" {
	enforce "$(lines 2)"
	touch /run/faults/slow
	site user add -G lab newcomer
	holds_for 4 prints 0 closed_count
	local began=$SECONDS
	submit newcomer --hold
	((SECONDS - began <= 4))
	steward status
}

@test "a crowd is asked about at 50 a second at most and never enumerated, and its closing waits for apply" {
	printf 'member%s::lab\n' {5..300} | site user load
	printf 'member%s\n' {5..300} | steward enroll --file - >/dev/null
	: >/run/faults/asked
	local began=$SECONDS
	eventually 20 at_least 600 asked member
	# Each user is asked for by name twice.
	at_most $((100 * (SECONDS - began + 1))) asked member
	prints 0 asked enumerates

	printf 'member%s::other\n' {1..30} | site user load
	eventually 40 says 'Plan: 60 to add' steward plan
	prints 0 closed_count
	told status 'That is many at once.* then run "steward apply"'
	steward apply
	prints 30 closed_count
	wait_for_steward
}

@test "an edit that would close many waits for apply" {
	write_policy 'LapseAfter=2'
	told status 'could close 271 associations, so it waits.* then run "steward apply"'
	prints 30 closed_count
	steward apply
	prints 301 closed_count
	wait_for_steward
}
