steward-replay(1)

# NAME

steward-replay - show users' peaks, and who was above a policy's limits

# SYNOPSIS

*steward replay* [*-f* _FILE_] [*--since* _TIME_] [_option_]...

# DESCRIPTION

Reads this cluster's jobs from slurmdbd, and shows the most that users held at once.
With a policy, it also shows who was above each limit. It is arithmetic on what
happened: no job is put off or left out, and it predicts no waiting times.

It needs slurmdbd and slurmctld, but no plugin, agent or policy, and writes nothing.
Only root and SlurmUser may run it. An interrupt ends it at once.

## Peaks

For the cluster, each pool, and each partition outside a pool, a table has the
median, the 90th and 99th percentile and the largest of users' peaks in CPUs, GPUs,
memory, running jobs and queued jobs. Queued jobs are those that wait or run, as for
MaxSubmitJobsPerUser. A peak is over all of a user's accounts and QOS. Users who had
none of a thing do not count in its line.

A chart shows how many users were above each power of two, and what share of the
CPU-hours. While a user holds 40 of something against a limit of 32, a fifth of the
CPUs of those jobs are above it.

## Limits

The policy counts as it would once steward is set up and slurm.conf names its QOS,
with the dated lines that hold today. Its values take the place of any that were set
by hand, as under *steward apply --adopt*. Limits that it does not set are not shown.
A user or account that has been removed counts as if it were still there.

For each limit, a line gives who was above it, their peak, for how long, and their
CPU-hours above it. Under a limit on each job, those are all the hours of the jobs
that passed it.

_Refused jobs_ are those that could never start under the limit, at the size that they
were given, and those submitted while a limit on queued jobs was full. An array counts
once. Under Oversize=pend, the first kind would wait instead.

## Budgets

A budget counts in each period that reaches into the time asked for, from that period's
start, on all clusters on which its line holds. The report says when the jobs would
have spent it. Slurm would have held back the last of them earlier, since it books a
job's whole time limit. Budgets take a second reading of the jobs.

## How jobs count

Each task of an array and each component of a heterogeneous job is a job. A job that
was requeued or resized counts with each of its runs. A suspended job keeps what it
holds, as it does for Slurm's limits, and that time counts in the CPU-hours. A job
that still runs counts until now.

slurmdbd has whole seconds, so a job that ends in the second in which another starts
does not overlap it.

# OPTIONS

*-f*, *--file* _FILE_
	Try this policy, not the installed one.

*--since* _TIME_
	An age such as 12h or 90d, or a date such as 2027-01-31 or 2027-01-31T14:00.
	Default: 30d. If slurmdbd's jobs begin later, as after a purge, the report says when.

*--percentile* _N_
	Print a policy line for the cluster and for each pool and partition. _N_ percent of
	the users stayed within each of its values.

*--chart* cpu|gres/gpu|mem|running|queued
	Draw this for the cluster and for each pool and partition. Default: the cluster's CPUs.

*-a*, *--all*
	List all who were above a limit, not the ten with the most CPU-hours above it.

*--json*
	Print an object with _cluster_, _since_, _until_, _history\_begins_, _jobs_,
	_runaway\_jobs_, _cpu\_hours_, _errors_ and four lists. Memory is in MiB, limits on
	time are in minutes, and shares run from 0 to 1.

	_peaks_ has _kind_, _name_, _cpu\_hours_ and _policy\_line_, and under the names
	that *--chart* takes, _users_, _median_, _p90_, _p99_, _largest_ and _chart_.

	_limits_ has _name_, _tres_, _pool_, _line_, how many were _above_,
	_cpu\_hours\_above_, _share\_above_ and _caveat_.

	_above_ has the first four of those, _user_, _account_, _limit_, _peak_,
	_seconds\_above_, _cpu\_hours\_above_, _share\_above_ and the ids of _refused\_jobs_.
	A null _user_ or _account_ means that the limit counts all of them together.

	_budgets_ has each period in which anything was spent: _name_, _tres_, _line_,
	_user_ or _account_, _from_, _until_, _granted_ and _spent_ in TRES-minutes, and
	_ran\_out_, which may be null. One that ran out is in _above_ too.

# EXIT STATUS

0, whoever was above a limit. 1 if the jobs could not be read, or a line of the policy
cannot hold on this cluster. 2 for wrong usage.

# NOTES

slurmdbd does not have all that slurmctld knew:

- A job whose time limit is its partition's MaxTime, or none, is taken to have named no
  time. It is judged by how long it ran, and is not refused.
- A total on nodes is held against each job alone, since Slurm counts a shared node once.
- GrpTRESMins and GrpWall decay, and are not replayed. Nor are limits on accruing jobs.
- A job that was cancelled while suspended seems to have ended when it was suspended.
- Slurm 26.05 can leave components of a heterogeneous job out of its own counts. They count here.
- A job that listed several partitions counts, while it waited, only where it started.
- A job that has no end in slurmdbd, and that slurmctld does not have, is left out. The
  report says how many there are.

# EXAMPLE

```
$ steward replay -f next.conf
UserCap cpu of pool small (next.conf:2): 699 above, with 0.6% of all CPU-hours
  who                       limit       peak   time above  CPU-hours  refused jobs
  lab0-1                       64        287  21-17:29:20    26822.6  0
  lab0-2                       64        236  15-15:08:19    13181.8  0
```

# SEE ALSO

*steward*(1), *steward-plan*(1), *steward.conf*(5), *sacct*(1)
