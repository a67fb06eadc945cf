steward.conf(5) "steward"

# NAME

steward.conf - the policy for Slurm's accounts and limits

# DESCRIPTION

The file stands beside slurm.conf, and one file can serve every cluster of a
site. It says how much each user may have in use, who is enrolled in which
account at their first job, and which account a job without *-A* is charged to.
With no file, steward only chooses accounts and writes nothing.

A saved edit takes effect by itself once the file has been still for a second.
A broken edit, or a file that has gone missing or sets nothing, leaves the last
good policy in force, across a restart too. So does an edit that puts an unknown
name in place of a similar one that the cluster has. An edit waits for *steward apply*
if it would remove more than 100 limits, or drops a line that limits more than 100 users.

*steward check -f* _FILE_ validates a file without a cluster, and lists each
error with its file and line. *steward plan -f* _FILE_ shows what the file would
change.

# EXAMPLE

```
ClusterName=DEFAULT UserCap=cpu=64 MaxJobsPerUser=10000
ClusterName=c1      UserCap=cpu=32,gres/gpu=4 GrpSubmitJobs=2/core
AccountName=physics Parent=root UserCap=cpu=48
UserName=alice      UserCap=cpu=128 Until=2027-01-31

GroupName=DEFAULT   Account=%g
GroupName=group1    Account=group1-amd Partition=amd
PartitionName=amd   DefaultAccount=%a-amd

InvestmentName=gpus Account=physics Amount=30K Until=2030-02-28
Contact="hpc-support@example.org"
```

Longer ones are in contrib/examples in the source.

# SYNTAX

A line is a series of _Key_=_Value_ pairs, as in slurm.conf. The first key says
what the line is about. A key may stand once on a line.

- Keys, keywords and units may be in any letter case. Names of clusters,
  accounts, QOS and TRES are read in lower case; the rest are kept as typed,
  and match in any case.
- Spaces may stand around = and around the commas of a list.
- # starts a comment, in the middle of a word too. Inside quotes, and as \\#,
  it is a plain character.
- Double quotes keep spaces: GroupName="domain users". kim@lab.example,
  LAB\\kim and o'neil need none. No value can hold a double quote, and no name
  a comma, a semicolon or =.
- A \\ at the end of a line continues it, and counts as a space. To comment out
  one part of a continued line, keep its \\ at the end.
- A line that reads Include _FILE_ stands for the lines of that file. A relative
  path starts in the folder of the file that includes it.
- The text is UTF-8, with or without a byte order mark. Lines may end in LF,
  CRLF or CR. Curly quotes, no-break spaces and other characters that only look
  like plain ones are errors, except in comments and quoted free text.

# KEYS

## Keys that start a line

*ClusterName*=_name_|DEFAULT
	One cluster, or all. Takes the limits and any setting.

*AccountName*=_name_
	An account. Takes the limits, the account keys, the QOS keys, Pool and Adopt.
	An account that is named "default" is written in lower case.

*UserName*=_name_
	A user, in all of their accounts. Takes the limits for one user and for
	one job, the QOS keys, DefaultAccount, Partition, Pool and Adopt.

*PartitionName*=_name_
	A partition. Takes DefaultAccount, DefaultQOS, and limits, which make it a pool
	of its own name.

*PoolName*=_name_
	Partitions that are counted together: see POOLS. Needs Partition, and takes
	the limits.

*QOSName*=_name_
	A job QOS, which steward creates and keeps: see QOS.

*GroupName*=_name_|DEFAULT
	Grants an association to the members of a Unix group: see ENROLLMENT.
	Needs Account, and takes Partition and Parent.

*InvestmentName*=_name_
	Hardware that a group paid for: see INVESTMENTS. Needs Account and Amount.

## Keys for any line

*Cluster*=_name_,...
	The line holds on these clusters only.

*From*=_YYYY-MM-DD_[T_HH:MM_]
	The first day or minute in which the line holds, in slurmctld's time zone.

*Until*=_YYYY-MM-DD_[T_HH:MM_]
	The last day on which it holds, through the end of that day. With a time, as
	in 2027-01-31T17:00, it ends when the clock shows that time.

## Limits for one user

These hold for each user below the line's subject, not for all of them together:
see INHERITANCE. They are totals over a user's
associations: see CAPS.

*UserCap*=_TRES_=_amount_,...
	What one user may have in use at a time: see CAPS. The user root cannot
	have a cap.

*MaxJobsPerUser*=_count_
	Running jobs: see JOB COUNTS.

*MaxSubmitJobsPerUser*=_count_
	Running and pending jobs.

*MaxTRESRunMinsPerUser*=_TRES_=_minutes_,...
	What a user's running jobs may have booked: each one's TRES times the time
	that it has left. See TIMES. Slurm counts this in a pool, and over several
	associations, from 24.05 on.

*MaxJobsAccruePerUser*=_count_
	Pending jobs that gain priority with age.

*UserFairshare*=_number_|parent
	The fairshare of each user's association.

*Adopt*=yes|no
	With no, *steward apply --adopt* leaves alone what was set by hand on this
	account or on this user's associations. It is not inherited. For the user
	root it also leaves the job counts that root inherits. Default: yes.

*Blocked*="_reason_"|none
	No job of this user, or in this account or below it, is accepted or started.
	Running jobs go on, and waiting ones stay. The user reads the reason and
	*Contact*. Not on a ClusterName line. See THE END OF ACCESS.

## Limits for one job

These are inherited too. A job QOS that has the same limit replaces them.

*MaxWall*=_time_
	The longest time limit: see TIMES.

*MaxTRESPerJob*=_TRES_=_amount_,...
	The largest job.

*MaxTRESPerNode*=_TRES_=_amount_,...
	The most on each of its nodes.

*MaxTRESMinsPerJob*=_TRES_=_minutes_,...
	Its TRES times its time limit.

*MinTRESPerJob*=_TRES_=_amount_,...
	The smallest job. In a pool only.

*Priority*=_number_
	The association's, which PriorityWeightAssoc weighs. In a pool it is that
	of the job's QOS, unless that has one, and PriorityWeightQOS weighs it.

## Totals

These count all jobs of a cluster or a pool, or all below an account. They are
not inherited.

*GrpTRES*=_TRES_=_amount_,...
	What may be in use at a time.

*GrpJobs*=_count_
	Running jobs.

*GrpSubmitJobs*=_count_
	Running and pending jobs. The hard total is MaxJobCount in slurm.conf.

*GrpTRESRunMins*=_TRES_=_minutes_,...
	What running jobs may have booked.

*GrpTRESMins*=_TRES_=_minutes_,...
	Slurm's own count of what was used, which decays and is reset as slurm.conf says,
	and stays at 0 under priority/basic. For a fixed amount, see BUDGETS. Without _safe_ in
	AccountingStorageEnforce, Slurm ends the jobs that run when it is spent.

*GrpWall*=_time_
	Likewise, of running time.

## Totals for each account

These are inherited.

*AccountCap*=_TRES_=_amount_,...
	GrpTRES for each account that has users, unless its own line has that. In a
	pool it counts the account's own users, and not those of accounts below.

*MaxJobsPerAccount*=_count_
	Running jobs. In a pool only.

*MaxSubmitJobsPerAccount*=_count_
	Running and pending jobs. In a pool only.

*MaxTRESRunMinsPerAccount*=_TRES_=_minutes_,...
	What running jobs may have booked. In a pool only, from Slurm 24.05 on.

## Budget keys

See *BUDGETS*. All but *Budget* are inherited.

*Budget*=_TRES_=_time_[/_period_],...
	On an account, for it and all below it together.

*AccountBudget*=_TRES_=_time_[/_period_],...
	On the cluster or an account: a *Budget* for each account there that has
	users, unless its own line has one in that TRES.

*UserBudget*=_TRES_=_time_[/_period_],...
	For each user, over all their accounts that have a *UserBudget* in that TRES.
	Where those differ, the largest holds.

*PeriodStart*=_date_
	A day, perhaps with a time, on which a period begins. The default is
	2024-01-01, a Monday.

*WhenSpent*=stop|demote
	With _stop_, the default, jobs wait until there is budget again. With _demote_
	they go on, with an association Priority of 0.

## Account keys

*Parent*=_account_
	Creates the account below this one, or moves it there. A line without it
	creates nothing. No account may be its own ancestor, on any cluster or
	day. On a GroupName line, steward may create a missing account there.

*Fairshare*=_number_|parent
	The account's shares among its siblings. 1, Slurm's default, counts as
	unset.

*Description*=_text_
	All clusters share it, so it is written only when the account is created.

*Organization*=_text_
	Likewise.

*Coordinators*=_user_,...|none
	The account's coordinators in Slurm, on every cluster.

## QOS keys

*DefaultQOS*=_name_
	The QOS of a job that names none. On a PartitionName line it is a list, and a job
	there gets the first QOS that its association holds and that all of its partitions
	let in; if there is none, the association's default. That happens at submission:
	a job that is moved keeps its QOS. With a stale snapshot, only a job that Slurm
	would otherwise refuse gets it.

*QOS*=_name_,...
	The QOS that may be used.

*QOS+*=_name_,...
	Adds to those that are inherited.

*QOS-*=_name_,...
	Takes from those that are inherited.

## Keys for accounts and partitions of jobs

*DefaultAccount*=_account_,...
	The accounts to try, in order, for a job without *-A*: see ACCOUNT CHOICE.
	On a PartitionName line, %a stands for the user's default account.

*Partition*=_name_,...
	On a GroupName line, binds the association to each partition. On a
	UserName line, says where DefaultAccount holds; without it, that is every
	partition that has no line for the user. It does not narrow the line's
	other keys. On a PoolName line, the pool's partitions.

*Pool*=_name_
	On an AccountName or UserName line: its limits hold in this pool, and it
	has no other keys.

*Account*=_account_
	The account that a group is granted, where %g stands for the group's name,
	or the account that an investment is for.

*Amount*=_amount_
	What an investment cost: 30000, 30,000, 30K or 1.5M. Amounts are summed,
	so they take no currency. 30.000 is refused, since it can be read two ways.

## Settings

A setting stands on a ClusterName line, or on a line that starts with a setting,
which means ClusterName=DEFAULT.

*Mode*=enforce|shadow|off
	shadow logs what steward would do, and changes no job and no association.
	off leaves every job alone. Default: enforce.

*MinUid*=_number_
	The lowest uid that may be enrolled. root and nobody never are.
	Default: 1000.

*AllowGroups*=_group_,...|all
	Only their members may be enrolled. Default: all.

*DenyUsers*=_user_,...|none
	These are never enrolled. Default: none.

*FallbackAccount*=_account_|none
	Where a user lands who has no association on this cluster, and to whom no
	group line grants one. Default: none.

*Lapsed*=close|report
	What becomes of an association that a group line gave and no longer does.
	With close it takes no new job; with report it is only listed. See
	THE END OF ACCESS. Default: close.

*LapseAfter*=_duration_
	How long the name service must go on saying that a user has left a group, or
	has no login. Such as 90min, 12h or 7d. Default: 1h.

*Contact*=_text_
	Whom to ask, for the messages that users get.

*EnrollTimeout*=_duration_
	How long a first job waits for its association before it is refused with
	the cause: 45, 45s, 2min or 1:30 (minutes and seconds), from a second to
	an hour. Default: 30 seconds. A job that only waits its turn, behind other
	first jobs or a long *steward apply*, may wait for up to 105 s.

*AccountChoice*=any|unique|listed
	unique refuses a job that has no valid default and several valid accounts,
	and lists them. listed never goes past the user's line, the partition's and
	the default in Slurm. Default: any.

*CapScope*=user|association
	Whether caps and job counts are totals for each user, or hold for each of
	their associations by itself: see TOTALS. Default: user.

*CapQOS*=yes|no
	Keep the QOS steward-_CLUSTER_: see TOTALS. Default: yes, if there is a cap or a
	job count under CapScope=user.

*Oversize*=reject|pend
	What becomes of a job that can never fit its cap. pend accepts it, with
	the reason in its AdminComment. See *job\_submit\_steward*(8). Default: reject.

*Notify*=yes|no
	Tell users which account was chosen, and note it in the job's AdminComment.
	Default: no, because tools parse the output of sbatch, and others own that field.

*AmountPerShare*=_amount_
	How much invested gives one share. Default: 1000.

*Port*=_number_|none
	The TCP port on which the agent answers login nodes, with munge for
	authentication. Above 1023, unless SlurmUser is root. Default: none.

# CAPS

A TRES is cpu, core, mem, node, billing, energy, vmem, pages, or a name below
gres/, license/, bb/, fs/ or ic/, such as gres/gpu or gres/gpu:a100. A cap on one
that the cluster does not track is left out, and *steward status* names the
slurm.conf line to add. Its amount is one of:

- A number. mem and bb/ are in MiB, or take K, M, G, T or P (powers of 1024),
  and are rounded up to a whole MiB.
- A percentage of the configured nodes of the cluster or the pool, or of a license's
  total, from 0.01% to 100%. It is rounded down, but never below 1.
- unlimited, which lifts an inherited cap.

cpu counts as Slurm does, in hardware threads. core is the same cap in another
unit: it is multiplied by the nodes' CPUs per core, and is an error where those
differ. Until that is mended, users without a cap get the larger figure.

# TOTALS

A user's caps and job counts are totals over all their associations and job QOS.
The total is the largest value that a line gives one of those associations. One
that is unlimited stands outside it.

[[ *Counted in*
:[ *Holds*
|  each association
:  a user with one association, at any value
|  steward-_CLUSTER_
:  everyone at the cluster's value, on the partitions that name it in slurm.conf
|  an exception QOS
:  a user whose line gives another value

A pool, and a partition with a QOS of its own, is counted apart. A pool's QOS also
gets those of the cluster's values that it lacks, once a partition names the
cluster's QOS or the policy says CapQOS=yes.

The cluster's QOS holds everyone, so *steward plan* says where it gives way:

- It leaves out a limit that would cancel a tighter one of a job QOS in use, until
  that QOS has Flags=OverPartQOS.
- It takes the largest cap where a raise cannot get an exception QOS, and under
  CapScope=association with CapQOS=yes. If someone has no cap, it leaves that one out.

# EXCEPTIONS

A user to whom a line gives another value than their partition's QOS has runs in a
copy of their job QOS, with that value and OverPartQOS. A value set by hand raises
nothing. A lower cap on the cluster needs no copy for a user with one association.

Users who have their values from the same lines share a copy:
steward-c1.acct-physics.normal, steward-c1.user-ada.high or, in a pool,
steward-c1.gpu.user-ada.normal. A mix of lines or a long name gives a name with a
hash. Every QOS named steward-_CLUSTER_.\* is steward's.

Each association lists its copies, beside whatever else its QOS list has. Where
that list had one QOS, steward makes it the DefaultQOS, as it was in effect. A limit
for each user that the original has is counted in the copy apart.

A job has one QOS wherever it starts. One that also lists other partitions:

[[ *Under*
:[ *The job*
|  a raise
:  stays in its own QOS
|  a lower line
:  goes into the copy, and counts there on all of them
|  a lower line whose copy would cancel a limit on one of them
:  is refused, with the lists that work

A user's *scontrol update* that leaves the right QOS in doubt is refused: name Account,
Partition and QOS together.

# JOB COUNTS

A count is _N_, _N_/cpu, _N_/core, _N_/node or unlimited. The size is that of
the pool, or else of the cluster. It counts each configured node once, so
draining one changes nothing. Until a pool has a node, its counts and percentages
are taken of the cluster.

Slurm has no way to say "no limit" below a limit. Such a count, and the user
root's, is stored as 2147483647.

A job count in a QOS replaces an association's, even a 0. So where a QOS of
steward's counts jobs, MaxJobs and MaxSubmitJobs are repeated on the association
as GrpJobs and GrpSubmitJobs, which it does not replace.

# TIMES

A time has one of Slurm's forms, such as 90 (minutes), 1:30:00 or 2-00:00:00, or
units: 45min, 36h, 7d, 1d12h, 2w. TRES-minutes are a number of minutes, or take
h or d, so that cpu=5000h is 5,000 CPU-hours. Both may be unlimited.

A job without *-t* gets its partition's DefaultTime, else the longest that
MaxWall allows, else MaxTime. Where it could never start with that, steward
gives it the longest time that MaxTime and its limits for one job allow. If a
total such as GrpTRESMins is too small for that time, the refusal asks for *-t*.

# BUDGETS

A budget's _time_ is TRES-minutes, a time such as _5000h_, or _unlimited_. Memory
counts in MiB. The _period_ is _week_, _2w_, _month_, _quarter_ or _year_, and
nothing carries over. A dated line replaces the amount while it holds, and is
held against all that was spent in the period.

Without a period it is one allocation, counted from the line's *From*, which it
needs. Before that and after *Until*, no job that needs the TRES starts, unless
another line for the same account or user then gives a budget in it.

A job costs its TRES, times its running time, times the UsageFactor of its QOS.
It starts only if what is left covers its time limit. A budget is one amount for
all clusters on which its line holds. It never ends a running job.

It is written as a GrpTRESMins that follows Slurm's decaying counter. The line
cannot hold beside another GrpTRESMins in that TRES, or without _safe_ in
AccountingStorageEnforce and PriorityType=priority/multifactor. _demote_ needs
PriorityWeightAssoc and a *Priority* above 0. A free QOS needs UsageFactor=0 and
the flag UsageFactorSafe. A GrpTRESMins on a QOS replaces budgets for its jobs.

# POOLS

A pool is the partition QOS steward-_CLUSTER_-_POOL_, so a partition is in one
pool at most, and slurm.conf must name the QOS. A partition that names a missing
QOS stops slurmctld, so *steward apply* prints those lines once the QOS exists,
and steward never deletes it. Where another cluster has that name, each dash is
doubled. A pool holds root too.

A limit without Pool counts every partition, and goes on holding in a pool. A
pool's limit that would cancel a tighter one, on a job QOS or in an account's
total, is an error. A pool's GrpJobs and GrpSubmitJobs do replace those of the
cluster and of accounts.

A user has one value in a pool: the largest among their associations, of which
those at 0 or unlimited stand apart. Where it is not the pool's own, see EXCEPTIONS.

# QOS

A QOSName line takes sacctmgr's names for the fields of a QOS:

Description, Flags, GraceTime, GrpJobs, GrpJobsAccrue, GrpSubmitJobs, GrpTRES,
GrpTRESMins, GrpTRESRunMins, GrpWall, LimitFactor, MaxJobsAccruePerAccount,
MaxJobsAccruePerUser, MaxJobsPerAccount, MaxJobsPerUser,
MaxSubmitJobsPerAccount, MaxSubmitJobsPerUser, MaxTRESMinsPerJob,
MaxTRESPerAccount, MaxTRESPerJob, MaxTRESPerNode, MaxTRESPerUser,
MaxTRESRunMinsPerAccount, MaxTRESRunMinsPerUser, MaxWall, MinPrioThreshold,
MinTRESPerJob, Preempt, PreemptExemptTime, PreemptMode, Priority, UsageFactor,
UsageThreshold.

A bare GraceTime is in seconds. A field that the running Slurm does not enforce
is an error. When a line goes, the values that steward wrote go, and the QOS
stays.

All clusters share QOS and coordinators, so amounts cannot go by one cluster's
nodes. Each value is kept by the cluster that wrote it. The others list it as
set by hand, and change it only under *steward apply --adopt*.

# INHERITANCE

Key by key and TRES by TRES, the first of these that sets a value wins: the
user, the association's account, each of its ancestors in turn, this cluster,
ClusterName=DEFAULT. In a pool, the lines with that Pool are taken in the same
order, and then the pool's own.

Among the lines about one subject that hold on a cluster and day, the order is:

. a line with a date and Cluster
. a line with a date
. a line with Cluster
. a line with neither

Two lines of equal rank that give one key different values, on a cluster and a
day that they share, are an error. The order of lines in the file decides
nothing here. Investments of one name are ranked in the same way.

# WHAT IS WRITTEN

[[ *Key*
:[ *Slurm's field*
:[ *On*
|  UserCap
:  GrpTRES
:  each association of the user
|  MaxTRESRunMinsPerUser
:  GrpTRESRunMins
:  likewise
|  UserFairshare
:  Fairshare
:  likewise
|  MaxJobsPerUser, MaxSubmitJobsPerUser, MaxJobsAccruePerUser
:  MaxJobs, MaxSubmitJobs, MaxJobsAccrue
:  the line's account or user, from which Slurm hands it down
|  limits for one job, QOS keys
:  the same
:  likewise
|  totals, account keys
:  the same
:  the line's account
|  AccountCap
:  GrpTRES
:  each account below that has users

A cluster's line goes on the account root. QOS+ and QOS- stay relative to the
parent's list. On the QOS of the cluster, a pool or an exception, UserCap is
MaxTRESPerUser, AccountCap is MaxTRESPerAccount, and the other keys keep their
names.

# LINES THAT CANNOT HOLD

Such a line stops only what depends on it. *steward status* is unhealthy, and
*steward apply* does the rest and fails.

[[ *Error*
:[ *What stays as it is*
|  a missing parent, a cycle
:  the account's place, and what it inherits there; a new account is not made
|  an unknown QOS, an account's DefaultQOS outside its list
:  the QOS list and default of that account or user
|  core on unlike nodes
:  each cap that it would change
|  a TRES that is not tracked
:  each limit on a TRES that has no line any more
|  a pool's partition that is missing
:  the pool's limits, on each partition that names its QOS
|  an investment in an account with Fairshare=parent
:  its shares

A user's DefaultQOS that is outside the list of one association is left out
there, and *steward status* says so.

*steward plan* and *steward doctor* also name the lines that do nothing: a name
that no cluster has, a value that another line always beats, a line that has ended.

# ENROLLMENT

A named GroupName line matches any of a user's groups, and all lines that match
apply. GroupName=DEFAULT applies to the primary group in the user's passwd
entry, if no line names that group. It skips a user-private group: one that is
named like the user, with no account of that name.

%g is the group's name in lower case. It never gives root, and with Parent it
matches only accounts below that parent. An account that is created from it may
hold letters, digits and \_-.@ only. A line grants nothing where its partition is
missing, or where its account is and neither it nor an AccountName line gives a
Parent. The primary group's first account becomes a new user's default, or else
the first that the file grants.

Enrolling opens an association that has lapsed, and moves the default of a user
in the fallback or with a new primary group. It changes nothing else: not the
admin level, another cluster's default or a value set by hand.

## Known users

A job that names a granted account, or that none of the user's own can run, waits
for the association as a first job does. In two cases it is added ahead of the
job, and none waits:

- It would be chosen before the user's own, and they are not tied to other
  partitions in that account.
- The user is in the fallback only. It then becomes their default.

For these the agent asks the name service about the users concerned, 50 a second
at most: after an edit of the policy, after each job of theirs without *-A*, and
then at intervals that double up to 30 minutes. A job that is sent between a
change of groups and the next look is moved to the new account, unless it has
started by then.

## Removals and blocks

What an admin removed, a user or an association, comes back only through
*steward enroll*. Removals from before steward count as far as slurmdbd shows
them. It erases an association that is less than a day old and has had no job,
but logs the deletion of a user until its transactions are purged.

No enrollment gets a user round a limit of 0 that the policy does not itself
give: on job counts, times, CPUs, nodes, memory or billing, and on a user's own
association on any TRES. A block on the fallback account keeps nobody from their
real one.

# THE END OF ACCESS

## Lapsing

steward records which group was given each association that it adds. One that was
made by hand, by *steward move*, by *steward enroll --account*, as the fallback or by
the first release has no record, and is never closed. *steward doctor* lists
those, and *steward apply --adopt* records the ones that a line grants today.

[[ *Cause*
:[ *It lapses*
|  the line has ended or is gone
:  at once; if a line for another group gives it, after one look at the user
|  the user has left the group
:  when the name service has said so for *LapseAfter*
|  the login is gone
:  likewise

The agent asks about every recorded user four times in each *LapseAfter*, and at
least every 30 minutes, but about 50 users a second at most. It never enumerates.
A look-up that fails, or that the group's own entry contradicts, starts the time
anew. Until it is up, the association is _doubted_ and works as before.

Many closings at once wait for *steward apply*, and *steward status* says so:

- more than 20 users in doubt;
- all users, or five that are more than half, without a login;
- the same share of those in secondary groups, without any such group;
- an edit that could close more than 50 associations. A line that reaches its
  *Until* never waits.

## A closed association

It takes no new job, and a job that names it is told the cause and *Contact*.
Account choice passes over it, and the default account moves to an open one.
Its queued and running jobs finish under the limits and QOS that they had: the
policy changes no value on it, and what it would stop inheriting becomes its own.
Where a GroupName line and the AccountName line of its account end together, the
account and its other users keep that line's limits too.

It opens again when the name service shows the user in a group that a line names:
at their next job in that account, or at the agent's next look.
*steward-remove*(1) deletes it.

When a user's primary group changes, their next job without *-A* waits a moment,
and it and the default account go to the new group's account.

## Blocking

*Blocked* holds on every cluster to which the line applies, and for associations
that are added later. A blocked user is not enrolled by a job. Members of a
blocked account go on using their other accounts.

## How Slurm enforces it

steward sets these limits to 0, so that they hold while it is down. A value that
was set there by hand comes back when they go.

[[ *Limit*
:[ *Closed*
:[ *Blocked*
|  GrpSubmitJobs
:  yes
:  yes
|  MaxSubmitJobs
:  yes
:  a user
|  GrpJobs, GrpTRESRunMins node
:  no
:  yes
|  MaxTRESPerNode cpu
:  no
:  if a QOS has UsageFactorSafe, or GrpTRESRunMins for nodes

A QOS that sets *GrpSubmitJobs* and also a *MaxSubmitJobs* for each user or account
makes Slurm ignore both submit limits. The plugin then refuses the job itself, also
while the agent is down; only with steward out of *JobSubmitPlugins* would such a job
enter a closed association.

If a limit on size or time changes in the QOS of a job that its user has held in
a closed association, Slurm turns the hold into an admin's. So can the block
of an account that sets MaxTRESPerNode. *scontrol release* as root lifts it.

# ACCOUNT CHOICE

For a job without *-A*, the first valid account wins: those on the user's line,
those on the partition's, the user's default in Slurm, then any other, those
bound to the partition first and then by name. An account is valid if the job
has access through it: by association, partition, QOS and reservation. A limit
never moves a job to another account, and an account that the user named is
never changed.

# INVESTMENTS

The investments in service are summed for each account, divided by
AmountPerShare and rounded up. The result replaces the account's Fairshare while
it is larger. It is an error in an account with Fairshare=parent. Shares count among siblings only, so while the policy has an
investment, each parent account in it that sets no Fairshare gets the sum of its
child accounts', also while that investment is not in service.

# LIMITS

[[ All files together
:[ 16 MiB
|  A line, with its continuations and comments
:  64 KiB
|  Include
:  8 deep, 10,000 in all, no cycle
|  A name
:  255 bytes
|  Free text
:  1,024 bytes
|  Names in Cluster or Partition
:  256 a line
|  Job counts, shares, cpu, core and node
:  2,147,483,646
|  Other TRES
:  10^15
|  Amounts
:  10^12

A policy past one of the first three is refused with that error alone, before
it is parsed. Otherwise up to 100 errors are listed.

# FILES

_StateSaveLocation_/steward/policy
	The last good policy with all that it includes, a format version and a
	checksum. If it is damaged, it is renamed to policy.corrupt-_XXXXXX_
	when the next good policy is saved. One of a later format is left as it
	is: the agent then saves no policy, and *steward apply* fails.

# SEE ALSO

*steward*(1), *slurm.conf*(5), *sacctmgr*(1)
