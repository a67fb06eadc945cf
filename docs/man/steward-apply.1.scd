steward-apply(1)

# NAME

steward-apply - make the database agree with the policy

# SYNOPSIS

*steward apply* [*--adopt* [*-A* _LIST_] [*-u* _LIST_] [*-k* _LIST_]] [*--prune*] [*--reclaim* | *--disclaim*] [*--dry-run*] [*--all*] [*--json*]

# DESCRIPTION

Prints the plan for the installed policy, makes its changes, and returns when
slurmctld has the values. It asks no question. Run it on the controller, as root
or SlurmUser. It needs no agent; if one runs, the two share the work, and
*apply* waits up to 10 s more, until jobs are checked against the new policy.

The agent applies most edits by itself. Use *apply* to wait for an edit, to
approve one that the agent holds back, or to take over values set by hand. The
agent holds back an edit that lifts many limits, or one for many users, a file that
has only comments, many closings at once, and a limit that would end running jobs.

It also writes once more what slurmctld lacks of slurmdbd's values. If the plan has
errors, it makes the other changes and fails.

Nothing is written under *Mode=shadow* or *Mode=off*.
Once a policy has been in force, a missing or blank file is refused. To remove
all of steward's limits, leave only a comment and the GroupName lines in the file.
Without those lines, the associations that they gave are closed.

Last, it moves waiting jobs into an exception QOS that has begun. If the plugin is
not loaded, it also takes unused ones off the QOS lists, as the agent otherwise does.

Ctrl-C stops after the present batch. It is safe to interrupt or kill the
command at any point and run it again.

If the policy needs a QOS that a partition does not name yet, *apply* ends with
the line for slurm.conf.

# OPTIONS

*--adopt*
	Take over the values set by hand that *steward plan* lists, but for those
	of an account or user with *Adopt=no*. They are
	replaced by the policy's, and cleared when their line is removed. After
	the state folder was lost, this also makes *steward status* healthy again.
	Associations that a group line grants today follow that group from then on,
	and lapse when their user leaves it.

*--prune*
	Also delete the exception QOS that have ended, and that no job has used for 30
	days. A file from *sacctmgr dump* that names one of them no longer loads. With
	*--json*, _pruned_ lists them.

*--reclaim*
	Take back the values that *steward status* lists as in doubt: SlurmUser
	wrote them, and the state folder has no record of it, as after a restore of
	that folder. Values that others set stay. *--adopt* does this too, unless
	it is narrowed.

*--disclaim*
	Leave the values in doubt alone from now on, since an admin set them with
	sacctmgr as SlurmUser while no agent ran.

*--dry-run*
	Print the plan, and change nothing.

*-a*, *--all*
	List every association.

*-A*, *--account* _LIST_; *-u*, *--user* _LIST_; *-k*, *--key* _LIST_
	Adopt only in these accounts and below them, only on these users'
	associations, or only these keys. Each that is given narrows it further.

*--json*
	Print the plan as *steward-plan*(1) does. Unless nothing was to be
	written, _applied_ tells whether it worked, and _written_ how many of the
	changes this command made itself.

# EXIT STATUS

0 if the database agrees with the policy, but for values set by hand, or if the
mode or *--dry-run* forbids writing. 1 if it failed or was interrupted. 2 for
wrong usage.

# EXAMPLE

```
steward apply --adopt --dry-run
steward apply --adopt
```

# SEE ALSO

*steward-plan*(1), *steward-log*(1), *steward.conf*(5)
