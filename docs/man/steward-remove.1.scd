steward-remove(1)

# NAME

steward-remove - delete users' associations, once their jobs have ended

# SYNOPSIS

*steward remove* [*--account* _ACCOUNT_] [*--cancel*] [*--dry-run*] [*--file* _FILE_] _USER_...

*steward remove* *--lapsed* [*--account* _ACCOUNT_] [*--cancel*] [*--dry-run*] [_USER_...]

*steward remove* *--account* _ACCOUNT_ *--all* [*--cancel*] [*--dry-run*]

# DESCRIPTION

Deletes associations on this cluster. Run it on the controller, as root or
SlurmUser. Other clusters, accounts and Slurm's usage history stay as they are.

Each association is closed first, so that it takes no new job, and the user's
default account moves to one that stays. One without jobs is deleted at once. The
others go when their queued and running jobs have ended: the agent looks every
two seconds, or less often on a large site. Without an agent, run the command again.

From Slurm 23.02 to 25.11, an association with the default account on one
partition stays closed for as long as the user keeps that account on another.

All removals are recorded before the first is made, so the agent finishes an
interrupted command, after a restart too.

A group line does not bring back what was removed by name or with *--all*.
*steward enroll* does, and also takes back a removal that still waits. After
*--lapsed*, a user whom a group line names again is enrolled as a new member is,
but never in the *FallbackAccount*.

Under *Mode=shadow* every run is a dry run, and under *Mode=off* it fails.

# OPTIONS

*-A*, *--account* _ACCOUNT_
	Only associations with this very account.

*--lapsed*
	Only associations that have lapsed: see LAPSING in
	*steward-access*(7). With no user, those of all users.

*--all*
	With *--account*: those of all its users.

*--cancel*
	Cancel the jobs under these associations, in place of waiting for them.

*--file* _FILE_
	Also the users in _FILE_, read as *steward-enroll*(1) does.

*--dry-run*
	Show what would be removed, and change nothing.

# EXIT STATUS

0 if every association is gone, now or from before, or waits for its jobs. 1 if a
user never had one that matches, or a daemon failed. 2 for wrong usage.

# EXAMPLE

```
$ steward remove --lapsed --account cs101
ada: removed from cs101
bob: cs101 is closed, and goes when its 2 jobs have ended
```

# SEE ALSO

*steward-enroll*(1), *steward-move*(1), *steward-log*(1), *steward-access*(7)
