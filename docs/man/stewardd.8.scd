stewardd(8)

# NAME

stewardd - steward's agent beside slurmctld

# SYNOPSIS

*stewardd* [*-f* _slurm.conf_]

# DESCRIPTION

*stewardd* does all that *job_submit_steward*(8) must not do inside slurmctld: it reads
*steward.conf*(5), asks the name service, enrolls users, writes limits to slurmdbd, and builds the
snapshot by which the plugin decides. It also answers *steward status*, *explain*, *balance*,
*waiting* and *log*, and *spank_steward*(8).

The plugin starts it, as SlurmUser, and restarts it if it ends or falls silent. There is no service to
set up, and run by hand it only prints a note. It ends when slurmctld does, and may be killed at any
moment without harm.

It writes to its own cluster only, and only while its controller is the active one. It logs through
slurmctld, in lines that start with "steward:".

While *steward apply* is at work, the agent goes on enrolling, and leaves the rest to it. If the
command begins no batch for 3 s, as when it is killed or suspended, the agent takes over.

# TIMEOUTS

[[ *After*
:[ *Then*
|  4 s of silence from the agent
:  jobs pass unchecked
|  15 s of that
:  the plugin replaces it
|  its end
:  it is started again after 0.2 s, and then at doubling intervals of up to 10 s. Each cause is logged once, and four at most.
|  10 s with no answer from slurmctld
:  the snapshot is stale, and jobs pass unchecked
|  7 s in one call to slurmctld, 8 s in a poll of slurmdbd, or 20 s in a write
:  *steward status* reports it
|  3 minutes of that
:  the agent restarts, to connect anew
|  10 s in which another process holds the write lock
:  *steward status* names that process, and the agent waits on
|  15 s in which slurmctld does not get a new association
:  the first job is refused

# REPAIRS

slurmctld misses a change that is made while it starts or cannot be reached, and slurmdbd does not
send all that follows from a change to an account. So the agent compares the two: at its start,
after changes and failed writes, and every 10 minutes, in a fiftieth of the time at most. It
compares which associations exist, their parents, default accounts and limits, steward's own QOS,
and the QOS lists that it has just written. *steward apply* and *steward doctor* compare all QOS
lists and default QOS too.

A value that differs is written once more as it stands, which makes slurmdbd send it. A missing
association or a wrong parent cannot be sent again, and stays a problem until slurmctld is restarted
or, from Slurm 23.11, reconfigured. While slurmctld lacks a user's default account, the plugin names
it in their jobs.

The agent also holds slurmctld's uids against the name service, for five users a second and each at
most once a minute. It has a missing uid looked up again, and reports one that has changed or gone
to someone else.

# CAVEATS

On Slurm 24.11, *scontrol reconfigure* can hang if anyone commits to slurmdbd at that moment, be it
sacctmgr or an agent. slurmctld's log then stops at "Registering slurmctld". Kill slurmdbd, and start
it again.

From Slurm 23.11, a slurmctld that is run with *-D* outside systemd keeps the ended agent as a
zombie once steward is taken out of *JobSubmitPlugins*.

# FILES

_steward.conf_, beside slurm.conf
	The policy. A saved edit takes effect once the file has been still for a second.

_StateSaveLocation/steward/_, and _steward.marker_ beside it
	Its state. The marker tells a lost folder from a first start.

_@steward/CLUSTER_
	The abstract Unix socket on which it answers the *steward* command.

# SEE ALSO

*steward*(1), *steward-status*(1), *steward.conf*(5), *job_submit_steward*(8)
