steward-status(1)

# NAME

steward-status - show the agent's health and counters

# SYNOPSIS

*steward status* [*--json* | *--prometheus*] [*--port* _N_]

# DESCRIPTION

Asks *stewardd*(8) how things stand. Each problem is printed with what to do about it. Problems
are:

- an agent that is not running, or does not answer within 3 seconds;
- a snapshot that is missing, stale, or was rejected by the plugin;
- a policy file that is not in force, or a part of it that does not hold;
- a Slurm that is not enforcing limits, or a partition that does not name its pool's QOS;
- a user who can pass their cap, where a cure exists;
- a slurmctld that differs from slurmdbd;
- a slurmdbd that is away, or refuses a change;
- a state folder that cannot be written, or whose records were lost.

It also names the _stranded_ jobs: pending ones that can never start, as when a raised cap has
ended. Their AdminComment says so too. They are no problem of steward's, so it stays healthy. Only
root and SlurmUser are told of other users' jobs.

Anyone may ask. Problems that could name other users are only summed up, except for root and
SlurmUser. On a backup controller that stands by, the agent is _standby_ and healthy.

# OPTIONS

*--json*
	Print an object with _cluster_, _healthy_, _agent_ (starting, active, standby or away) and
	_problems_. An active agent adds _mode_, _policy_, _snapshot_, _waiting_, _stranded\_jobs_ and
	_counters_.
	_policy.applied_ is true once the last edit was judged and the outcome is in force: a script
	can wait for that and _healthy_.

*--prometheus*
	Print the metrics below in Prometheus's text format, also when the agent is away.

*--port* _N_
	Ask the controller on this port, as a login node does.

# METRICS

Each name starts with *steward\_*, and each metric has the label _cluster_. All but the first three
come from the active agent only.

*healthy*, *agent\_up*, *agent\_active*
	1 if there is no problem; if the agent answers; if it is the active one.

*enforcing*, *policy\_applied*
	1 under *Mode=enforce*; 0 while an edit is on its way.

*snapshot\_age\_seconds*
	Since the snapshot was last known to be up to date. It is stale after 10.

*snapshot\_users*, *snapshot\_associations*, *snapshot\_bytes*
	Its size.

*waiting\_jobs*
	First jobs that wait.

*stranded\_jobs*
	Pending jobs that can never start.

These also have the label _pool_, as in *steward-waiting*(1). Each call reads the queue. Under
*PrivateData=jobs*, *nodes* or *partitions*, only operators and admins get them.

*held\_jobs*, *held\_users*, *held\_cpus*, *held\_longest\_wait\_seconds*
	Pending jobs whose reason is a limit; their users; the CPUs that they ask for; the longest wait.

*pool\_idle*, *pool\_size*
	By the label _tres_: the CPUs and each GRES that no job uses, and that the pool has.

These have the labels _account_ and _tres_. Under *PrivateData=usage*, only operators and admins get
them.

*budget\_granted\_seconds*, *budget\_spent\_seconds*, *budget\_booked\_seconds*, *budget\_left\_seconds*
	Each account's budget, as in *steward-balance*(1), in TRES-seconds.

These count from when slurmctld loaded the plugin:

*submissions\_total*, *retries\_total*
	Submissions seen, retries included; clients told to try again.

*accounts\_chosen\_total*, *advised\_total*, *refused\_total*
	Jobs given an account; passed to Slurm with advice; refused by steward.

*dropped\_total*
	Reports to the agent that found its queue full, or the agent away. A first job sends its report
	again. A refusal is then missing from *steward log*.

*agent\_starts\_total*
	Starts of the agent.

These count from the agent's start:

*enrollments\_total*, *values\_written\_total*, *reloads\_total*
	Users enrolled at a job; values written to slurmdbd; full reads of slurmctld's associations.

# EXIT STATUS

0 if there is no problem, 1 if there is one, 2 for wrong usage.

# EXAMPLE

```
steward status --json | jq -e '.healthy and .policy.applied'
```

# SEE ALSO

*steward*(1), *steward-doctor*(1), *steward-log*(1), *stewardd*(8)
