steward.conf(5) "steward"

# NAME

steward.conf - the policy for Slurm's accounts and limits

# DESCRIPTION

The file stands beside slurm.conf, and one file can serve every cluster of a
site. It says how much each user may have in use, who is enrolled in which
account at their first job, and which account a job without *-A* is charged to.
With no file, steward only chooses accounts and writes nothing.

*steward check -f* _FILE_ validates a file without a cluster, and lists each
error with its file and line. *steward plan -f* _FILE_ shows what the file would
change. A saved edit takes effect by itself: see EDITS.

This page has every key. Four topics have pages of their own:

*steward-caps*(7)
	One cap over a user's accounts, and exceptions to it.

*steward-pools*(7)
	Limits that count some partitions only.

*steward-budgets*(7)
	Hours by the period, and allocations.

*steward-access*(7)
	Enrollment, lapsing and blocks.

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
	An account. Takes the limits, the account keys, the QOS keys, Pool, Adopt and Blocked.
	An account that is named "default" is written in lower case.

*UserName*=_name_
	A user, in all of their accounts. Takes the limits for one user and for
	one job, the QOS keys, DefaultAccount, Partition, Pool, Adopt and Blocked.

*PartitionName*=_name_
	A partition. Takes DefaultAccount, DefaultQOS and the limits. A limit makes it
	a pool of the same name.

*PoolName*=_name_
	Partitions that are counted together: see *steward-pools*(7). Needs Partition,
	and takes the limits. The name may hold letters, digits, \_ and -.

*QOSName*=_name_
	A job QOS, which steward creates and keeps: see QOS. Its name cannot start with
	"steward-".

*GroupName*=_name_|DEFAULT
	Grants an association to the members of a Unix group: see *steward-access*(7).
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
see INHERITANCE. Caps and job counts are totals over a user's associations: see
*steward-caps*(7).

*UserCap*=_TRES_=_amount_,...
	What one user may have in use at a time. The user root cannot have a cap.

*MaxJobsPerUser*=_count_
	Running jobs.

*MaxSubmitJobsPerUser*=_count_
	Running and pending jobs.

*MaxTRESRunMinsPerUser*=_TRES_=_minutes_,...
	What a user's running jobs may have booked: each one's TRES times the time
	that it has left. Slurm counts this in a pool, and over several
	associations, from 24.05 on.

*MaxJobsAccruePerUser*=_count_
	Pending jobs that gain priority with age.

*UserFairshare*=_number_|parent
	The fairshare of each user's association.

## Limits for one job

These are inherited too. A job QOS that has the same limit replaces them.

*MaxWall*=_time_
	The longest time limit. See also A JOB WITHOUT A TIME LIMIT.

*MaxTRESPerJob*=_TRES_=_amount_,...
	The largest job.

*MaxTRESPerNode*=_TRES_=_amount_,...
	The most on each of its nodes.

*MaxTRESMinsPerJob*=_TRES_=_minutes_,...
	Its TRES times its time limit.

*MinTRESPerJob*=_TRES_=_amount_,...
	The smallest job. In a pool only.

*Priority*=_number_
	The association's, which PriorityWeightAssoc weighs. For a pool, see
	*steward-pools*(7).

## Totals for all jobs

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
	Slurm's own count of what was used. It decays and is reset as slurm.conf says,
	and stays at 0 under priority/basic; for a fixed amount, use *Budget*. Without _safe_
	in AccountingStorageEnforce, Slurm ends the jobs that run when it is spent.

*GrpWall*=_time_
	Likewise, of running time.

## Totals for each account

These are inherited.

*AccountCap*=_TRES_=_amount_,...
	GrpTRES for each account that has users, unless its own line has that.

*MaxJobsPerAccount*=_count_
	Running jobs. In a pool only.

*MaxSubmitJobsPerAccount*=_count_
	Running and pending jobs. In a pool only.

*MaxTRESRunMinsPerAccount*=_TRES_=_minutes_,...
	What running jobs may have booked. In a pool only, from Slurm 24.05 on.

## Budget keys

See *steward-budgets*(7). All but *Budget* are inherited.

*Budget*=_TRES_=_time_[/_period_],...
	On an account, for it and all below it together.

*AccountBudget*=_TRES_=_time_[/_period_],...
	On the cluster or an account: a *Budget* for each account there that has
	users, unless its own line has one in that TRES.

*UserBudget*=_TRES_=_time_[/_period_],...
	For each user, over all their accounts that have a *UserBudget* in that TRES.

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

## Keys for an account or a user

*Blocked*="_reason_"|none
	No job of this user, or in this account or below it, is accepted or started.
	See BLOCKING in *steward-access*(7).

*Adopt*=yes|no
	With no, *steward apply --adopt* leaves alone what was set by hand on this
	account or on this user's associations. It is not inherited. For the user
	root it also leaves the job counts that root inherits. Default: yes.

*Pool*=_name_
	The line's limits hold in this pool. The line can set nothing but limits.

## QOS keys

*DefaultQOS*=_name_
	The QOS of a job that names none. On a PartitionName line it is a list: see
	A QOS FOR THE PARTITION.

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
	On a PoolName line: the pool's partitions.

	On a GroupName line: binds the association to each partition.

	On a UserName line: says where DefaultAccount holds, and narrows no other key.
	Without it, DefaultAccount holds on every partition that has no line for the user.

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
	LAPSING in *steward-access*(7). Default: close.

*LapseAfter*=_duration_
	How long the name service must go on saying that a user has left a group, or
	has no login. From a second to 365 days. Default: 1h.

*Contact*=_text_
	Whom to ask, for the messages that users get.

*EnrollTimeout*=_duration_
	How long a first job waits for its association before it is refused with
	the cause, from a second to an hour.
	Default: 30 seconds. A job that only waits its turn, behind other
	first jobs or a change of the policy, may wait for up to 105 s.

*AccountChoice*=any|unique|listed
	unique refuses a job that has no valid default and several valid accounts,
	and lists them. listed never goes past the user's line, the partition's and
	the default in Slurm. Default: any.

*CapScope*=user|association
	Whether caps and job counts are totals for each user, or hold for each of
	their associations by itself: see *steward-caps*(7). Default: user.

*CapQOS*=yes|no
	Keep the QOS steward-_CLUSTER_: see *steward-caps*(7). Default: yes, if there is a
	cap or a job count under CapScope=user.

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

# VALUES

## TRES

cpu, core, mem, node, billing, energy, vmem, pages, or a name below gres/, license/,
bb/, fs/ or ic/, such as gres/gpu or gres/gpu:a100.

cpu counts as Slurm does, in hardware threads. core is the same limit in another
unit: it is multiplied by the nodes' CPUs per core. Where nodes differ in that, core
is an error, and a user who has no cap yet gets the larger figure.

A limit on a TRES that the cluster does not track is left out, and *steward status*
names the slurm.conf line to add.

## Amounts of a TRES

32
	A number. mem and bb/ are in MiB, or take K, M, G, T or P (powers of 1024),
	and are rounded up to a whole MiB.

25%
	From 0.01% to 100% of the configured nodes of the cluster or the pool, or of a
	license's total. It is rounded down, but never below 1.

unlimited
	Lifts an inherited limit.

## Counts of jobs

_N_, _N_/cpu, _N_/core, _N_/node or unlimited. The size is that of the pool, or else
of the cluster. Each configured node counts once, so draining one changes nothing.

Slurm has no way to say "no limit" below a limit. Such a count, and the user
root's, is stored as 2147483647.

## Times

[[ *Kind*
:[ *A bare number is*
:[ *Other forms*
|  _time_
:  minutes
:  1:30:00, 2-00:00:00, 45min, 36h, 7d, 1d12h, 2w, unlimited
|  _minutes_
:  TRES-minutes
:  5000h, 21d, unlimited
|  _duration_
:  seconds
:  45s, 2min, 1:30 (90 seconds), 12h, 7d

So cpu=5000h is 5,000 CPU-hours.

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

- A bare GraceTime is in seconds.
- A field that the running Slurm does not enforce is an error.
- When a line goes, the values that steward wrote go, and the QOS stays.
- All clusters share a QOS, so its amounts cannot go by one cluster's nodes.
- Each value of a QOS, and an account's coordinators, are kept by the cluster that
  wrote them. The others list them as set by hand, and change them only under
  *steward apply --adopt*.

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

# EDITS

A saved edit takes effect once the file has been still for a second.

The last good policy stays in force, across a restart too, if the file:

- has an error, has gone missing, or sets nothing;
- puts an unknown name in place of a similar one that the cluster has.

An edit waits for *steward apply* if it:

- would remove more than 100 limits;
- drops a line that limits more than 100 users;
- could close more than 50 associations.

A limit that would make Slurm end running jobs, such as a GrpTRESMins, waits too.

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

# ACCOUNT CHOICE

For a job without *-A*, the first valid account wins:

. those in DefaultAccount on the user's line
. those in DefaultAccount on the partition's line
. the user's default in Slurm
. any other: those bound to the partition first, and then by name

An account is valid if the job has access through it: by association, partition,
QOS and reservation. A limit never moves a job to another account, and an account
that the user named is never changed.

# A QOS FOR THE PARTITION

With DefaultQOS on its partition's line, a job without *--qos* gets the first QOS of
the list that its association holds and that all of its partitions let in. If there is
none, it gets the association's default. Account choice judges each account with the QOS
that the job would get there.

That happens at submission, so a job that is moved keeps its QOS. While the plugin's
snapshot is stale, it happens only to a job that Slurm would otherwise refuse.

# A JOB WITHOUT A TIME LIMIT

Slurm gives it the partition's DefaultTime, else the longest that MaxWall allows, else
MaxTime.

If it could never start with that, steward gives it the longest time that MaxTime and its
limits for one job allow. If a total such as GrpTRESMins is too small for that time, the
job is refused and asked for *-t*.

# INVESTMENTS

An account's investments in service are summed, divided by AmountPerShare and rounded
up. The result replaces the account's Fairshare while it is larger. It is an error in
an account with Fairshare=parent.

Shares count among siblings only. So if the policy has an investment, in service or not,
each parent account that it names and gives no Fairshare gets the sum of its child accounts'.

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

*steward*(1), *steward-access*(7), *steward-budgets*(7), *steward-caps*(7), *steward-pools*(7),
*slurm.conf*(5), *sacctmgr*(1)
