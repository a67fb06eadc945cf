steward-balance(1)

# NAME

steward-balance - show the hours that budgets have granted, spent and left

# SYNOPSIS

*steward balance* [_USER_ | *-A* _ACCOUNT_] [*--json*] [*--port* _N_]

# DESCRIPTION

Lists the budgets that a user's jobs draw on: their own, and those of their accounts and the
accounts above. A coordinator also gets the accounts that they coordinate, with who spent what.
An operator who names nobody gets every budget.

[[ *GRANTED*
:[ hours of that TRES for the period or allocation
|  *SPENT*
:  by all jobs so far, running ones too, on every cluster where the budget's line holds
|  *BOOKED*
:  what running jobs may still take, up to their time limits
|  *LEFT*
:  the first less the other two. A job starts if this covers its time limit.
|  *UNTIL*
:  the last day. On a terminal a bar stands before it: # is spent, + is booked.

The figures are those of the agent's last look, at most about a minute old; the output says so if
they are much older. With no agent, root and SlurmUser on the controller still get an answer.

A caller may name the users whom they may ask *steward-explain*(1) about. Figures that
*PrivateData* hides from them are shown as -.

# OPTIONS

*-A*, *--account* _ACCOUNT_
	The budgets of this account, and of those above and below it.

*--json*
	Print an object with _cluster_, _as\_of_ and _budgets_. Each has _account_ or _user_,
	_tres_, _period_, _from_, _until_, _state_ (open, to come or ended), _when\_spent_ and
	_source_, and in TRES-minutes _granted_, _spent_, _booked_ and _left_, which can be
	negative. Dates are written as in the policy. _users_ has each _user_ and what they _spent_.

*--port* _N_
	Ask the controller on this port, as a login node does.

# EXIT STATUS

0 if the budgets were read, even if there are none. 1 if not. 2 for wrong usage.

# EXAMPLE

```
$ steward balance
HOURS OF         TRES    GRANTED      SPENT     BOOKED       LEFT  UNTIL
account physics  cpu      100000    61250.5       1920    36829.5  2027-03-31
user ada         cpu        5000        812         96       4092  2027-01-10
```

# SEE ALSO

*steward*(1), *steward-budgets*(7), *steward-explain*(1), *sacct*(1)
