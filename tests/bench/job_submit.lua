-- The usual way to enroll without steward, written as well as it can be: it knows every user from
-- the start, calls sacctmgr only on a miss, and then has the client try again, because slurmctld
-- may not take in the new association while this hook runs.
local EAGAIN = 11
local known = {}

local function lines_of(command)
	local pipe, lines = io.popen(command), {}
	for line in pipe:lines() do
		lines[#lines + 1] = line
	end
	pipe:close()
	return lines
end

for _, user in ipairs(lines_of("/usr/bin/sacctmgr -nP list associations cluster=c1 format=user")) do
	known[user] = true
end

function slurm_job_submit(job, partitions, submit_uid)
	local user = job.user_name
	if known[user] then
		return slurm.SUCCESS
	end
	lines_of(("/usr/bin/sacctmgr -i add user %s cluster=c1 account=$(id -gn %s) GrpTRES=cpu=32"):format(user, user))
	known[user] = true
	return EAGAIN
end

function slurm_job_modify(job, record, partitions, modify_uid)
	return slurm.SUCCESS
end
