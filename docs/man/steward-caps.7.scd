steward-caps(7) "steward"

# NAME

steward-caps - how one cap holds over a user's accounts, and how exceptions work

# EXAMPLE

```
ClusterName=c1 UserCap=cpu=32
UserName=ada   UserCap=cpu=64
```

Each user may have 32 CPUs in use, over all their accounts and job QOS together.
ada may have 64. Slurm enforces that in three places:

Each association
	It has GrpTRES=cpu=32, and ada's 64. That is enough for a user with one association.

The cluster's QOS, steward-c1
	It holds everyone at 32, in all their accounts.

An exception QOS, steward-c1.user-ada.normal
	It holds ada at 64.

What this page says of *UserCap* also holds for *MaxJobsPerUser* and
*MaxSubmitJobsPerUser*. For a cap on some partitions only, see *steward-pools*(7).

# A USER'S TOTAL

If lines give a user's associations different values, the user's total is the
largest. An association whose value is unlimited stands outside the total.

Under *CapScope=association* there is no total. Each association has the whole
cap, so two accounts double it.

# THE CLUSTER'S QOS

Slurm counts a user across accounts only in a QOS. So steward keeps the QOS
steward-_CLUSTER_, with the values of the ClusterName line. *CapQOS=no* turns
that off.

It counts on the partitions that name it in slurm.conf. Run *steward apply*
first, since a partition that names a missing QOS stops slurmctld. Then add this
line above the partitions, and run *scontrol reconfigure*:

	PartitionName=DEFAULT QOS=steward-c1

From then on the QOS holds everyone: root too, and users whose association has a
higher value that was set by hand.

## Where it gives way

*steward plan* names each of these cases.

A job QOS in use has a tighter limit
	Slurm would test the partition's in its place. So the cluster's QOS leaves
	that limit out, until the job QOS has Flags=OverPartQOS.

A user has a raise, and no exception QOS can carry it
	The cluster's QOS takes the largest cap that anyone has. If someone has no
	cap, or the raise is of a job count, it leaves that limit out.

CapScope=association with CapQOS=yes
	Likewise.

## Job counts

A job count in a QOS replaces an association's MaxJobs or MaxSubmitJobs, even a 0.
So where a QOS of steward's counts jobs, steward repeats those two on the
association as GrpJobs and GrpSubmitJobs, which it does not replace.

# EXCEPTIONS

An _exception QOS_ is a copy of a job's QOS with a user's own values and the flag
OverPartQOS. The plugin puts the user's jobs into it. They go on naming the
original, as in *--qos=normal*.

## Who gets one

A user to whom a policy line gives another value than their partition's QOS has.
None is made for:

- a higher value that was set by hand, so a coordinator cannot raise a cap;
- a lower cap on the cluster, for a user with one association;
- any cap on the cluster, while no partition names the cluster's QOS.

Users who have their values from the same lines share a copy. Slurm still counts
each of them alone.

## Names

These lines give these copies of the QOS normal:

```
AccountName=physics      steward-c1.acct-physics.normal
UserName=ada             steward-c1.user-ada.normal
UserName=ada Pool=gpu    steward-c1.gpu.user-ada.normal
```

A mix of lines, or a long name, gives a name with a hash. Every QOS whose name
starts with "steward-_CLUSTER_." is steward's.

Each association lists its copies beside its other QOS. If it had only one QOS,
steward makes that its DefaultQOS, since Slurm would no longer take it unasked.

## A QOS that cannot be copied

A copy would not behave like the original if:

- the QOS has limits that several users share, relative limits, or a LimitFactor
  above 1;
- its jobs can be preempted;
- a partition's AllowQos or DenyQos would shut the copy out;
- a reservation names it.

On the cluster, the cluster's QOS then gives way. In a pool, the line does not
hold for that QOS.

## Jobs that list several partitions

A job has one QOS wherever it starts. If it also lists partitions on which the
exception does not hold:

Under a raise
	It stays in its own QOS, at the value that everyone has.

Under a lower line
	It goes into the copy, and counts there on all of its partitions.

Under a lower line whose copy would cancel a limit of one of them
	It is refused, with the lists of partitions that work.

## Updates

The plugin cannot read the job that *scontrol update* changes. It refuses a user's
update that leaves the right QOS in doubt. Name Account, Partition and QOS together.

# LIMITS

Slurm counts each QOS by itself. These are counted apart, so a user who spreads
jobs over them can pass their cap:

- each pool, and each partition with a QOS of its own, if the user has several
  associations;
- a job QOS with OverPartQOS;
- an exception QOS, beside a second job QOS or jobs from before the exception.

A limit for each user that the original QOS has is also counted anew in the copy.
*steward plan* and *steward explain* give the most that a user can reach.

Onto a live database, *sacctmgr load* replaces a QOS list with the items that it
lacks. If that takes a default QOS away, slurmdbd undoes all earlier lines. So
before loading an old dump there, take the exceptions that have ended out of it.

# SEE ALSO

*steward.conf*(5), *steward-pools*(7), *steward-explain*(1), *job\_submit\_steward*(8)
