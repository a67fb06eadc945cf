stewardd(8)

# NAME

stewardd - steward's agent beside slurmctld

# SYNOPSIS

*stewardd* [*-f* _slurm.conf_]

# DESCRIPTION

*stewardd* does all that *job_submit_steward*(8) must not do inside slurmctld: it reads
*steward.conf*(5), asks the name service, enrolls users, writes limits to slurmdbd, and builds the
snapshot by which the plugin decides. It also answers *steward status*, *explain* and *log*, and
*spank_steward*(8).

The plugin starts it, as SlurmUser, and restarts it if it ends or falls silent. There is no service to
set up, and run by hand it only prints a note. It ends when slurmctld does, and may be killed at any
moment without harm.

It writes to its own cluster only, and only while its controller is the active one. It logs through
slurmctld, in lines that start with "steward:".

# FILES

_steward.conf_, beside slurm.conf
	The policy. A saved edit takes effect once the file has been still for a second.

_StateSaveLocation/steward/_, and _steward.marker_ beside it
	Its state. The marker tells a lost folder from a first start.

_@steward/CLUSTER_
	The abstract Unix socket on which it answers the *steward* command.

# SEE ALSO

*steward*(1), *steward-status*(1), *steward.conf*(5), *job_submit_steward*(8)
