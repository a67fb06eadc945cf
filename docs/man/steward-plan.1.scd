steward-plan(1)

# NAME

steward-plan - show how the database differs from the policy

# SYNOPSIS

*steward plan* [*-f* _FILE_ [*--against* _SAVED_]] [*--detailed-exitcode*] [*--all*] [*--adopt* [*-A* _LIST_] [*-u* _LIST_] [*-k* _LIST_]] [*--json*]

# DESCRIPTION

Compares the policy with this cluster's accounts, associations and QOS in
slurmdbd, and changes nothing. Run it on the controller, as root or SlurmUser.
It needs no agent.

The agent applies a saved edit by itself, so the installed policy usually has no
changes to show. Preview an edit with *-f* before you install it.

Changes are grouped by the policy line behind them:

[[ *+*
:[ a value is set, or an account or QOS is created
|  *~*
:  a value is changed
|  *-*
:  a value is cleared
|  *!*
:  a value set by hand differs from the policy, and stays
|  *=*
:  a value set by hand equals the policy's

*Budgets* has what each budget would have left, and a warning names each account or user
that a line would stop at once. For that the jobs of their periods are read from slurmdbd,
which takes long only the first time.

*Exceptions* lists whose jobs will change their QOS, through the plan or through its
lines for slurm.conf, and the most that they could then use. It also has each higher
value set by hand that a partition's QOS holds down, with the line that keeps it.

*Access* lists the associations that will be blocked, closed or in doubt, with the
cause; the group lines that end within two weeks; and whom each group line would
let in that the policy in force lacks.

The waiting jobs that no limit would hold any more are listed in the order of their
priority, as far as the new values go. They still need free nodes.

Warnings follow: pending jobs that could never start under a new limit, users who can
exceed their cap, QOS that override the policy, TRES
that are not tracked, and a *MaxJobCount* or *MaxArraySize* that is too small
for the policy's job counts. So do lines that have no effect and, if there is no
change to make, values that slurmctld has not taken from slurmdbd.

Errors come last. What depends on such a line stays as it is.

# OPTIONS

*-f*, *--file* _FILE_
	Plan for this policy, not the installed one.

*--against* _SAVED_
	Plan against a file from *steward-dump*(1). That needs no root and no Slurm, so a
	pull request can show its plan. Jobs, and the names of users and groups, are not
	checked.

*--detailed-exitcode*
	Exit with 3 if there are changes.

*-a*, *--all*
	List every association, user and job. Otherwise long lists are only
	counted. Also list the values set by hand that no line mentions.

*--adopt*
	Plan as *steward apply --adopt* would.

*-A*, *--account* _LIST_; *-u*, *--user* _LIST_; *-k*, *--key* _LIST_
	Adopt only in these accounts and below them, only on these users'
	associations, or only these keys. Each that is given narrows it further.

*--json*
	Print one object with _cluster_, _changes_, _set_by_hand_, _adopted_, _unmentioned_,
	_stranded_jobs_, _released_jobs_, _exceptions_, _budgets_, _warnings_, _slurm_conf_ and _errors_. The first four
	lists hold groups, each with _action_, _cause_, _field_, _tres_,
	_before_, _after_, _count_ and all its _targets_. A value that is not
	set is null, and memory is in MiB. _access_ has _account_, _user_,
	_partition_, _state_ and _cause_ for each association under *Access*, and
	_access_notes_ its other lines. A stranded job has _job_, _account_, _user_,
	_limit_, _tres_, _requested_ and _cap_.

# EXIT STATUS

0 if there is a plan, with or without changes. 1 if a line cannot hold
on this cluster, or a daemon does not answer. 2 for wrong usage. Under
*--detailed-exitcode*, 3 in place of 0 if there are changes.

# EXAMPLE

```
$ steward plan -f new.conf
Changes:

  # new.conf:1 (cluster c1)
  ~ GrpTRES cpu: 32 -> 16 on 199 associations

Plan: 0 to add, 199 to change, 0 to remove. --all lists every association.
```

# SEE ALSO

*steward-apply*(1), *steward.conf*(5)
