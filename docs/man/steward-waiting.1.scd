steward-waiting(1)

# NAME

steward-waiting - list who is held by which limit, and what stands idle meanwhile

# SYNOPSIS

*steward waiting* [*-u* _USER_] [*-A* _ACCOUNT_] [*--json*] [*--port* _N_]

# DESCRIPTION

Lists the pending jobs whose reason is a limit of an association or a QOS, whoever set it.
There is one row for each user and limit, by pool, with the longest wait first. Many held jobs
beside idle CPUs mean that a cap is lower than it need be.

Partitions that share a QOS are one pool. Those without one of their own count under the
cluster's name. Idle is what no job uses on the pool's nodes that are not down, drained or in
maintenance.

[[ *CAP*, *IN USE*
:[ the limit's value, and what counts against it
|  *QUEUED*
:  what the held jobs need of it
|  *JOBS*, *CPUS*
:  the held jobs, with each task of an array, and the CPUs that they ask for
|  *WAITED*, *OLDEST*
:  the longest time since one became eligible, and that job

A caller sees the jobs that they may ask *steward-explain*(1) about. A value that *PrivateData*
hides from them, or that the limit does not have, is shown as -. *steward status --prometheus*
has the sums by pool.

# OPTIONS

*-u*, *--user* _USER_
	Only this user's jobs.

*-A*, *--account* _ACCOUNT_
	Only the jobs in this account and those below it.

*--json*
	Print an object with _cluster_, _all\_users_, _held_ and _pools_. A row of _held_ has
	_pool_, _user_, _name_, _holder_, _limit_, _in\_use_, _queued_, _jobs_, _cpus_,
	_too\_large_, _oldest\_job_ and _longest\_wait_, in seconds. A pool has _name_, _jobs_,
	_users_, _cpus_, _longest\_wait_ and _resources_, each with _name_, _idle_ and _total_.

*--port* _N_
	Ask the controller on this port, as a login node does.

# EXIT STATUS

0 if the queue was read, whether or not a job is held. 1 if not. 2 for wrong usage.

# EXAMPLE

```
$ steward waiting
Pool c1: 4 jobs of 2 users held, for 14 CPUs. Idle: 118 of 128 cpu.
  USER  LIMIT        OF               CAP  IN USE  QUEUED  JOBS  CPUS  WAITED    OLDEST
  ada   GrpTRES cpu  user ada in lab  8    8       12      3     12    02:10:44  211
  bob   GrpJobs      account art      1    1       1       1     2     00:03:10  230
```

# SEE ALSO

*steward*(1), *steward-explain*(1), *steward-status*(1), *squeue*(1)
