#!/usr/bin/env bats
# unfinished/ has the state files that an earlier release left: ada's move from guests to bio waits for a job, bob's
# was killed before it was settled, and cy's removal waits for a job.
# sandbox: --one-cluster --no-plugin
# e2e: seconds=20

load helpers
load enroll

setup_file() {
	site user add ada bob cy dan
	add_account guests
	add_account bio
	add_assoc ada bio
	for user in ada bob dan; do
		add_assoc "$user" guests
	done
	add_assoc cy guests GrpSubmitJobs=0 MaxSubmitJobs=0
}

@test "moves and removals that an earlier release began are finished" {
	waiting=$(submit bob --hold)
	running=$(submit ada -A guests)
	eventually 60 prints RUNNING job_field "$running" JobState
	install -d -m 700 -o slurm "$STATE_DIR"
	install -m 600 -o slurm "$BATS_TEST_DIRNAME"/unfinished/* "$STATE_DIR"
	site conf set JobSubmitPlugins=steward
	site restart slurmctld

	eventually 60 prints bio db_assocs bob
	prints bio default_account bob
	prints bio job_field "$waiting" Account
	eventually 30 prints '' db_assocs cy
	prints 'bio guests' db_assocs ada
	scancel "$running"
	eventually 60 prints bio db_assocs ada
}

@test "of a move and a removal, the later one counts" {
	job=$(submit dan)
	eventually 60 prints RUNNING job_field "$job" JobState
	steward move guests bio dan
	steward remove --account bio dan
	eventually 30 says 'dan stays in guests' steward log --user dan --rejected
	prints guests db_assocs dan
	prints guests default_account dan

	steward remove dan
	says 'dan: moved from guests to bio' steward move guests bio DAN
	prints '|' db_value dan bio GrpSubmitJobs,MaxSubmitJobs
	scancel "$job"
	eventually 60 prints bio db_assocs dan
}
