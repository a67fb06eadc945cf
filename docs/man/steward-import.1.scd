steward-import(1)

# NAME

steward-import - print a policy that matches the live database

# SYNOPSIS

*steward import* [*--json*]

# DESCRIPTION

Prints a policy for this cluster under which *steward apply --adopt* changes no value. It writes
nothing. Only root and SlurmUser may run it, and it needs slurmdbd only.

The policy has a line for each account, with its parent, shares, job counts and QOS.
*UserCap* and *UserFairshare* stand on the cluster or account where they serve the
most users, and a user gets a line only where they differ. So a cap that an account's
only user has becomes that account's, and will hold its future users too: read the
result before you install it.

Where a user has limits in several associations, which Slurm counts each by itself,
the policy has *CapScope=association*. Remove that to give each user one total.

If slurmdbd has several clusters, each line names this one, so that the imports of
all clusters can be joined in one file.

The database does not tell who may be enrolled, what was invested, or that a cap was
a percentage. Add *GroupName* lines, investments and settings yourself.

Values that were set by hand stay so until *steward apply --adopt* takes them over.

# WHAT IS LEFT OUT

Limits for which the policy has no key, such as *MaxWall* or an account's *GrpTRES*,
are not mentioned, and steward never changes them.

A comment at the end lists each value that has a key but that no line can give: a
user's *MaxJobs* that differs between their associations, or a name that a policy
cannot hold. Such a value stays as it is, since its account or user gets
*Adopt=no*. The exception is one that steward itself
is changing at that moment: the comment then says that the policy would change
it. Cap QOS follow from the lines, and are not mentioned.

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
