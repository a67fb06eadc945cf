steward-access(7) "steward"

# NAME

steward-access - who gets which association, and how access ends

# EXAMPLE

```
GroupName=DEFAULT Account=%g Parent=labs
GroupName=cs101   Account=cs101 Parent=root Until=2027-05-31
FallbackAccount=guests
UserName=sam      Blocked="see your instructor"
```

A user's first job _enrolls_ them: it adds the associations that these lines grant.
One that a line gave _lapses_ when the user leaves the group or the line ends, and is
then _closed_: it takes no new job. sam is _blocked_, and can start none.

# ENROLLMENT

## Which lines apply

GroupName=_name_
	Applies to every member of the group. All lines that match apply.

GroupName=DEFAULT
	Applies to the primary group in the user's passwd entry, if no line names that
	group. It skips a group that is named like the user, unless an account has that name.

FallbackAccount
	Applies to a user with no association on this cluster, to whom no line grants one.

A line grants nothing if its partition is missing. A missing account is created if that
line or an AccountName line gives it a Parent; otherwise the line grants nothing.

## Accounts named by %g

%g is the group's name in lower case. Whoever names groups need not be Slurm's admin, so:

- it never gives the account root;
- on a line with Parent, it matches only accounts below that parent;
- an account that is created from it may hold only letters, digits and \_-.@

## The default account

A new user's default is the first account of their primary group, or else the first that
the file grants. It moves later in three cases:

- The user was in the fallback only, and a line grants them an account.
- Their primary group has changed. Their next job without *-A* waits a moment, and goes to
  the new group's account too.
- The default account is closed, and another is open.

Enrollment changes nothing else: not the admin level, another cluster's default or a value
set by hand.

## Known users

A known user who joins a group gets its association when a job needs it: the job names the
account, or none of the user's own can run it. That job waits as a first job does.

In two cases the association is added ahead of any job, and none waits:

- It would be chosen before the user's own, and they are not tied to other partitions in
  that account.
- The user is in the fallback only.

To find those cases, the agent asks the name service about the users concerned, 50 a second at
most. It asks after an edit of the policy, after each job of theirs without *-A*, and then at
intervals that double up to 30 minutes. A job that came between the change of groups and
the next look is moved to the new account, unless it has started.

## What enrollment does not undo

A removal
	A user or association that an admin removed comes back only through *steward enroll*.
	Removals from before steward count as far as slurmdbd shows them. It erases an
	association that is less than a day old and has had no job. It logs the deletion of a
	user until its transactions are purged.

A limit of 0
	No new association takes a user round a 0 that the policy does not itself give. That
	is a 0 on job counts, times, CPUs, nodes, memory or billing; on the user's own
	association, on any TRES. A 0 on the fallback account keeps nobody from their real one.

# LAPSING

steward records the group for which it adds each association. Only those can lapse.

One that was made by hand, by *steward move*, by *steward enroll --account*, as the fallback
or by the first release has no record. *steward doctor* lists those, and
*steward apply --adopt* records the ones that a line grants today.

## When it happens

The line has ended or is gone
	At once. If a line for another group gives the same association, after one look at the
	user's groups.

The user has left the group, or their login is gone
	When the name service has said so for *LapseAfter*. Until then the association is
	_doubted_, and works as before. A look-up that fails, or that the group's own entry
	contradicts, starts the time anew.

The agent asks about each recorded user four times in each *LapseAfter*, and at least every
30 minutes. It asks about 50 users a second at most, and never enumerates.

## When it waits for an admin

A failing name service looks like many users who have left. So nothing is closed before
*steward apply*, and *steward status* says so, if:

- more than 20 users are in doubt;
- most users have no login;
- most users who were let in by a secondary group have no secondary group.

"Most" is all of two or more, or at least five who are more than half.

An edit that could close more than 50 associations waits too. A line that reaches its *Until*
never waits.

# A CLOSED ASSOCIATION

New jobs
	A job that names it is refused, with the cause and *Contact*. Account choice passes over it.

Queued and running jobs
	They finish under the limits and QOS that they had. The policy changes no value on the
	association, and a value that it would stop inheriting becomes its own.

Its account
	If the GroupName line and the AccountName line end together, the account and its other
	users keep that line's limits too.

Opening it again
	That happens when the name service shows the user in a group that a line names: at their
	next job in that account, at the agent's next look, or at *steward enroll*.

Deleting it
	See *steward-remove*(1).

Under *Lapsed=report*, an association that has lapsed is only listed.

# BLOCKING

*Blocked* on a user or an account stops new jobs and keeps waiting ones from starting. Running
jobs go on. The user reads the reason and *Contact*.

- It holds on every cluster to which the line applies, and for associations that are added later.
- On an account it covers the accounts below. Their members go on using their other accounts.
- A blocked user is not enrolled by a job.
- The user root cannot be blocked.

# HOW SLURM ENFORCES IT

steward sets limits to 0, so that they hold while it is down. A value that was set there by
hand comes back when the 0 goes.

[[ *Limit*
:[ *Closed*
:[ *Blocked*
|  GrpSubmitJobs
:  yes
:  yes
|  MaxSubmitJobs
:  yes
:  on a user
|  GrpJobs
:  no
:  yes
|  GrpTRESRunMins node
:  no
:  yes
|  MaxTRESPerNode cpu
:  no
:  only if needed

The last is needed where some QOS has UsageFactorSafe or a GrpTRESRunMins for nodes, since
either can defeat the one before it.

# LIMITS

A QOS that sets GrpSubmitJobs and also a MaxSubmitJobs for each user or account makes Slurm
ignore both submit limits. The plugin then refuses the job itself, also while the agent is down.
With steward out of JobSubmitPlugins, such a job would enter a closed association.

Slurm turns a user's hold on a job in a closed association into an admin's hold, if a limit on size or
time changes in the job's QOS. The block of an account can do the same where it sets MaxTRESPerNode.
*scontrol release* as root lifts the hold.

# SEE ALSO

*steward.conf*(5), *steward-enroll*(1), *steward-move*(1), *steward-remove*(1)
