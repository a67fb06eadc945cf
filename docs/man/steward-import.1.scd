steward-import(1)

# NAME

steward-import - print a policy that matches the live database

# SYNOPSIS

*steward import* [*--json*]

# DESCRIPTION

Prints a policy for this cluster under which *steward apply --adopt* changes no value. It writes
nothing. Only root and SlurmUser may run it, and it needs slurmdbd.

The policy has a line for each account, with its parent, description, shares,
limits, coordinators and QOS, and a *QOSName* line for each QOS.
*UserCap*, *MaxTRESRunMinsPerUser* and *UserFairshare* stand on the cluster or account where they serve the
most users, and a user gets a line only where they differ. So a cap that an account's
only user has becomes that account's, and will hold its future users too: read the
result before you install it.

Slurm counts each association by itself, so where users have limits the policy has
*CapScope=association*. Remove that to give each user one total.

Each QOS that partitions name becomes a pool with the same limits, if slurmctld
answers. A pool has a QOS of its own, so *steward plan* then adds that, and says what
the partitions would lose by naming it. A QOS that cancels a tighter limit, which no pool
may do, stays on its partitions instead. Pools that steward keeps already are copied
from the policy in force, with their exceptions.

If slurmdbd has several clusters, each line but a QOS's names this one, so that the imports of
all clusters can be joined in one file.

The database does not tell who may be enrolled, what was invested, or that a cap was
a percentage. Add *GroupName* lines, investments and settings yourself. If a policy is in
force, its settings, blocks and group lines are carried over.

Values that were set by hand stay so until *steward apply --adopt* takes them over.

# WHAT IS LEFT OUT

A comment at the end lists each limit that no line can give: a *GrpTRESMins* on one user, a
user's *MaxJobs* that differs between their associations, or a name that a policy
cannot hold. Such a value stays as it is. Where a line would replace it, its account or
user gets *Adopt=no*. The exception is one that steward itself
is changing at that moment: the comment then says that the policy would change
it. Exception QOS follow from the lines, and are not mentioned.

# OPTIONS

*--json*
	Print an object with _cluster_, and the lists _lines_ and _left\_out_.

# EXAMPLE

```
steward import > draft.conf
steward plan -f draft.conf
install -m 644 draft.conf /etc/slurm/steward.conf
steward apply --adopt
```

# SEE ALSO

*steward*(1), *steward.conf*(5), *steward-dump*(1)
