steward(1)

# NAME

steward - look after Slurm's accounts and limits from one policy file

# SYNOPSIS

*steward* _verb_ [_option_]... [_argument_]...

*steward* *help* [_verb_] | *--version*

# DESCRIPTION

With *job_submit_steward*(8) loaded into slurmctld, new users are enrolled at their first job, a job
without *-A* gets an account that is valid on its partition, and each user is held to the caps in
*steward.conf*(5). That needs no command. *steward* previews, explains and repairs.

Reports take *--json*, and verbs that write take *--dry-run*. An option takes one value, which
may not be empty. Color and progress appear on terminals only.

# VERBS

Each has a page of its own, such as *steward-plan*(1), and *--help* with an example.

*replay*
	Show users' peaks, and who was above a policy's limits.

*check*
	Validate a policy, without a cluster.

*plan*
	Show how the database differs from the policy.

*apply*
	Make those changes, and wait until slurmctld has them.

*status*
	Show the agent's health and counters.

*explain*
	Show a user's accounts, caps and use, or why a job waits.

*balance*
	Show the hours that budgets have granted, spent and left.

*waiting*
	List who is held by which limit, and what stands idle meanwhile.

*tree*
	Draw the accounts, with shares, investments, caps and use.

*enroll*
	Enroll users ahead of their first jobs.

*move*
	Move users from one account to another.

*remove*
	Delete users' associations, once their jobs have ended.

*dump*
	Print the cluster's accounts, and save them in a dated file.

*import*
	Print a policy that matches the live database. If a policy is in force, its
	settings, blocks, group lines and pools are carried over.

*doctor*
	Find what would defeat the policy.

*log*
	List what steward changed or refused.

# WHO MAY USE IT

Anyone may use *check* and *status*, and *explain*, *balance*, *waiting* and *log* about themselves. Operators,
admins and coordinators may ask those four about others. The other verbs are for
root and SlurmUser, on the controller. They work with or without a running agent.

*plan*, *apply*, *tree*, *enroll*, *move* and *remove* read the policy file itself. They fail if it has an
error, or if it has gone missing or blank since a policy was in force.

On a login node, *status*, *explain*, *balance*, *waiting* and *log* ask the agent over its port, and allow 3 s
for a first answer. They take the port from *--port*, else from _steward.conf_, else from
plugstack.conf and the files that it includes.

# ENVIRONMENT

*SLURM_CONF*
	The cluster's slurm.conf. The policy is the _steward.conf_ beside it.

*NO_COLOR*
	If set and not empty, turns color off.

# FILES

_StateSaveLocation/steward/_
	The last good policy, the record of which values steward wrote, and the audit log.

# EXIT STATUS

0 if done, 1 if failed or unhealthy, 2 for wrong usage.

# SEE ALSO

*steward.conf*(5), *steward-access*(7), *steward-budgets*(7), *steward-caps*(7), *steward-pools*(7),
*job_submit_steward*(8), *spank_steward*(8), *stewardd*(8), *sacctmgr*(1)
