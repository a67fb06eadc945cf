steward-log(1)

# NAME

steward-log - list what steward changed or refused

# SYNOPSIS

*steward log* [*-u* _USER_] [*-A* _ACCOUNT_] [*--rejected*] [*-S* _TIME_] [*-n* _N_] [*--json*] [*--port* _N_]

# DESCRIPTION

Lists this cluster's audit log, oldest first: the local time, the kind, for whom,
the old and the new value, and in brackets the policy line and the admin behind
it.

[[ *added*
:[ an association, account or QOS
|  *changed*
:  a limit, a default account, or the account of a pending job
|  *removed*
:  an association, by *move* or *remove*
|  *budget*
:  90% or all of one is spent
|  *refused*
:  a job, an enrollment or a move, by steward
|  *advised*
:  a job that was left for Slurm to refuse, with what the user was told
|  *shadowed*
:  what *Mode=enforce* would have done

root and SlurmUser on the controller read the files, and need no daemon. Anyone
else asks the agent, and gets the newest 1,000 records at most. Operators and
admins get all, coordinators also the changes in their accounts, and others only their own.

The log keeps about 16 MiB of changes and, apart from them, as much of the other
kinds. The oldest go first.

# OPTIONS

*-u*, *--user* _USER_
	Only what concerns this user.

*-A*, *--account* _ACCOUNT_
	Only the changes in this account.

*--rejected*
	Only *refused* and *advised*. Such a submission leaves no job for
	scontrol to show.

*-S*, *--since* _TIME_
	Only from then on: 2027-01-31, 2027-01-31T14:00, 2027-01-31T14:00:30, today,
	yesterday, or an age such as 90s, 15m, 2h, 7d or 1w.

*-n*, *--last* _N_
	Only the newest _N_.

*--json*
	Print an array of objects with _time_, _kind_, _user_, _account_,
	_partition_, _what_, _before_, _after_, _cause_ and _actor_. Each is a
	string, or null.

*--port* _N_
	Ask the controller on this port, as a login node does.

# EXIT STATUS

0 if the log was read, even if nothing matches. 1 if not. 2 for wrong usage.

# EXAMPLE

```
$ steward log --user bob
2027-03-01T09:12:40 added    bob in bio: association GrpTRES cpu=8 [/etc/slurm/steward.conf:2]
2027-03-04T14:03:11 changed  bob in bio: GrpTRES cpu 8 -> 4 [/etc/slurm/steward.conf:3] [by root]
```

# SEE ALSO

*steward-explain*(1), *steward-status*(1)
