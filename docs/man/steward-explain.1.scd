steward-explain(1)

# NAME

steward-explain - show a user's accounts, caps and use, or why a job waits

# SYNOPSIS

*steward explain* [*--json*] [*--port* _N_] [*-p* _PARTITION_] [*-A* _ACCOUNT_] [*-q* _QOS_] [_USER_]

*steward explain* [*--json*] [*--port* _N_] *--job* _ID_

# DESCRIPTION

With no _USER_, it is about the caller. It needs slurmctld, but not slurmdbd.
If no agent answers, the command says so and works the answer out itself. For a uid
with several names it then has the accounts of one name only.

For each partition, it shows the account that a job without *-A* is charged to, and
why each of the user's accounts won or lost. The answer comes from the code that
decides in slurmctld, for a job with the *-p*, *-A* and *-q* that are given, and no reservation.

*chosen*
	The job gets this account.

*valid*
	A job may name it with *-A*.

*invalid*
	The association, the partition or the QOS shuts it out.

For each association, it shows every limit in force, what is in use, and the policy
line behind the limit. A value that differs from the policy's is marked as set by hand.
Use is what Slurm allocated, which can be more than was asked for: whole cores or nodes.
The totals of the accounts above it follow, and any other limit that it has.

Then come the QOS that the user's jobs can have, their own and their partitions', each with its
limits and their use.

With *-p*, *-A*, *-q* or *--job*, only the associations, pools and QOS that bear on such a job
are shown. Limits then have the value that Slurm tests, after any *LimitFactor*.

For a user with several associations, it shows each total and what is in use over all.

Notes at the end say why jobs run in an exception QOS, what a first job would be granted, which
QOS override the user's limits, and whether the user can pass their cap, with the cure.

# WHY A JOB WAITS

*--job* starts from the reason that *squeue* shows, and names the one limit behind it,
whoever set it: on the job's association, an account above it, the partition's QOS or
the job's. It gives the value, its policy line or "set by hand", what is in use and by
which jobs, and the next step. The figures are those of *scontrol show assoc\_mgr*.

A job that is larger than a limit can never start. If a dated line will make room for it,
that date is given. A job that waits for another reason is checked against the limits too.

# WHO MAY ASK

|[ *Caller*
:[ *May ask about*
|  root, SlurmUser, AdminLevel Operator or Admin
:  anyone
|  a coordinator
:  the members and jobs of their accounts, and of those below
|  anyone else
:  themselves and their own jobs

Only jobs that the caller may ask about are named. Under *PrivateData*, a coordinator sees
a member's associations in their own accounts only. Under *PrivateData=usage*, only an
account's coordinators see its use; with *users* or *accounts* as well, its limits too.

# OPTIONS

*-p*, *--partition* _PARTITION_
	Only this partition, or this list of them as one job would name it.

*-A*, *--account* _ACCOUNT_; *-q*, *--qos* _QOS_
	Judge a job that names these. Where it would be refused, show what *sbatch* would say.

*-j*, *--job* _ID_
	Say why this job waits. _ID_ is as in 12, 12\_3 or 12+1. Of a whole array, a
	waiting task is explained.

*--port* _N_
	Ask the controller on this port, as a login node does.

*--json*
	Print an object with _user_, _uid_, _cluster_, _default\_account_, _notes_,
	_associations_ with their _limits_ and _other\_limits_, _qos_, _totals_, _cap\_qos_, and either _options_ and _partitions_
	with their _accounts_, _qos_ and _qos\_reason_, or _job_ with its _causes_. A total has _name_, _limit_,
	_in\_use_, _source_ and _reach_, the most that Slurm would let the user have,
	which is null if nothing bounds it. An entry of _cap\_qos_ has _name_, _copy\_of_ and _reason_.
	A QOS has _name_, _needs\_reservation_ and _limits_.
	Memory is in MiB, and time in minutes.

	_job_ also has _next\_step_, _can\_start\_on_ and _limit_, which is null unless Slurm
	applies one. That has _name_, _field_, _tres_, _holder_, _account_, _user_, _qos_,
	_partition_, _pool_, _limit_, _in\_use_, _needs_, _jobs_, _source_, _policy\_file_ and
	_policy\_line_.

# EXIT STATUS

0 if it was explained, also for a user who has no account yet. 1 if the user, job or
partition is unknown or not the caller's, or slurmctld does not answer. 2 for wrong usage.

# EXAMPLE

```
$ steward explain eli -p amd
eli on c1: default account art

Partition amd: a job without -A is charged to art-amd
  art              invalid  the user has it on other partitions only
  art-amd          chosen   it is the only valid account
  It gets QOS normal: it is the association's default.

Over all accounts:
  cpu              6 in use of 8 (cluster c1, /etc/slurm/steward.conf:1)

Account art-amd on partition amd: 2 of 3 jobs running
  cpu              6 in use of 8 (cluster c1, /etc/slurm/steward.conf:1)
```

# SEE ALSO

*steward*(1), *steward.conf*(5), *squeue*(1)
