steward-move(1)

# NAME

steward-move - move users, with their pending jobs, to another account

# SYNOPSIS

*steward move* [*--dry-run*] [*--file* _FILE_] _FROM_ _TO_ _USER_...

# DESCRIPTION

Moves users from one account to another on this cluster. Run it on the
controller, as root or SlurmUser.

Each association with _FROM_ gets a counterpart with _TO_: for the same
partition, with the values that were set by hand, and otherwise with the policy's
limits for _TO_. One that the user has already keeps its own values. If _FROM_
was their default account, _TO_ becomes it.

Pending jobs go to _TO_, unless they could not start there because of their
partition, QOS, reservation, size or time, under any limit; the command lists those. They, and running
jobs, end under _FROM_. The agent looks every two seconds, or less often on a
large site, and then removes the old associations; without an agent, run the command again. Until then the user
can still submit under _FROM_. Past usage stays
with _FROM_, in *sreport* and for fairshare.

All moves are recorded before the first is made, so the agent finishes an
interrupted command, after a restart too. To undo a move, finished or not, move
the user back. Moving them on redirects an unfinished one. Of a move and a
*steward remove* of the same association, the later counts. A group line does not
bring them back.

Under *Mode=shadow* every run is a dry run, and under *Mode=off* it fails.

# OPTIONS

*--file* _FILE_
	Also the users in _FILE_, read as *steward-enroll*(1) does.

*--dry-run*
	Show who would be moved, and change nothing.

# EXIT STATUS

0 if every user is in _TO_, now or from before, even if old associations still
wait for jobs. 1 if any is not. 2 for wrong usage.

# EXAMPLE

```
$ steward move guests physics alice
alice: moved from guests to physics, with 3 pending jobs
  the association with guests goes when its 1 job has ended
```

# SEE ALSO

*steward-enroll*(1), *steward-log*(1), *sreport*(1)
