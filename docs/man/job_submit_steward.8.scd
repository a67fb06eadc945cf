job_submit_steward(8)

# NAME

job_submit_steward - slurmctld plugin for enrollment, account choice and caps

# SYNOPSIS

In slurm.conf, with steward last in the list:

```
AccountingStorageEnforce=limits
JobSubmitPlugins=steward
```

# DESCRIPTION

For each job, the plugin does one of these things, by the policy in *steward.conf*(5):

- It gives a job without *-A* an account that is valid on its partition. An account that the user
  named is never changed.
- It gives a job without *--qos* its partition's *DefaultQOS*.
- It has the client of a new user try again while *stewardd*(8) enrolls them, for a limited
  time. From Slurm 23.02 that is silent. In a federation, the agent has the job sent again.
- It tells the user which account would work, and leaves the refusal to Slurm.
- It refuses a job that could never start under the policy's limits, one for a closed or blocked
  association and, with *AccountChoice=unique*, one for which several accounts would do.
- It puts the job in the user's exception QOS, if they have one, and keeps it there when the job is
  updated: see EXCEPTIONS in *steward-caps*(7). No other job changes its QOS.
- It refuses a job whose QOS has a limit of 0 that a partition's QOS of steward's would cancel.
- It gives some jobs a time limit: see A JOB WITHOUT A TIME LIMIT in *steward.conf*(5).

That holds for sbatch, srun, salloc, scrontab, slurmrestd and *sbatch --uid*. An array has one
account; each component of a heterogeneous job has its own.

Slurm itself enforces the caps, as association and QOS limits.

The plugin decides from a snapshot in memory, and never waits. With no snapshot, a stale one or no
agent, it delays no job, and refuses a submission only for a closed or blocked association or a
paused QOS.
Refusals and advice appear in slurmctld's log.

# BESIDE A SITE'S FILTER

```
JobSubmitPlugins=steward_early,lua,steward
```

*steward_early* is a second name for the same plugin and agent. It enrolls the user and chooses the
account, so that the filter judges the account that will be charged. Where that is the user's
default, the job's *account* stays unset, as without steward.

*steward* then changes no account, even if the filter has moved the job to a partition that the
account cannot use. It does all the rest, so the filter sees the QOS that the user asked for. A job
that the filter refuses is counted, but gets no word from steward. That includes why its user was
not enrolled, which *steward explain* says.

*steward_early* has no part in updates, and does nothing where it stands behind *steward*.

# VALID ACCOUNTS

*Partition*
	The one named, else the reservation's, else the default. A closed partition stands for its
	*Alternate*.

*Association*
	One bound to that partition, else a plain one. Slurm goes by uid, so two names for one uid have
	the accounts of both.

*AllowAccounts*, *DenyAccounts*
	Exact names on Slurm 22.05; from 23.02 they cover the accounts below. Deny counts only without
	Allow. They count even where *EnforcePartLimits=NO* would queue the job for ever.

*QOS*
	The one named, else the partition's *DefaultQOS* in *steward.conf*(5), else the association's
	default. The association must hold it, *AllowQos* and
	*DenyQos* must let it in, and *RequiresReservation* must be met.

*Reservations*
	Each one named must be open to the account. From 25.11, its QOS list counts too.

*Several partitions*
	One association must serve the whole list. An account that every partition lets in beats one
	that only some do; a job that gets such a one is told so.

A job that names a partition, QOS or reservation that is not in the snapshot yet gets no account.

# OVERSIZE JOBS

The plugin works out the least that the job could be given, on any nodes of any of its partitions.
It holds that and the time limit against each limit that the policy sets on the user, the accounts
above, the pool and the QOS: caps, totals, limits for one job, and booked time, after any
*LimitFactor*. Limits on spent time count only with _safe_ in *AccountingStorageEnforce*. While an edit is being
written, the looser of the old and the new value counts.

*cpu*
	Tasks, CPUs per task, tasks per node, *--mincpus*, *--cpus-per-gpu*, *--ntasks-per-gpu*; whole
	cores and *--threads-per-core*; whole nodes with *--exclusive* or *OverSubscribe=EXCLUSIVE*;
	the CPUs that *MaxMemPerCPU* adds.

*node*
	*-N*, and the nodes that it takes to hold the tasks and GPUs.

*mem*
	*--mem*, *--mem=0*, *--mem-per-cpu*, *--mem-per-gpu*, *DefMemPerCPU* or *DefMemPerNode*; only
	if Slurm allocates memory.

*gres*
	Per job, node, socket and task. A request with no type does not count against a cap on one type.

*license*
	*--licenses*, unless it offers alternatives.

*billing*
	Those amounts times the partition's *TRESBillingWeights*, or the CPUs.

The components of a heterogeneous job add up where they share an association, but for nodes, which
they may share. *--constraint*, *--nodelist*, *--exclude*, *DefCpuPerGPU*, *DefMemPerGPU*, whole
sockets and a partition's *MinNodes* are not counted.

Whole nodes also bring all their GPUs, and memory for all their CPUs, unless settings that steward
cannot read say otherwise, such as *Flags=explicit* in gres.conf. A job that is too large by those
alone is accepted, with the warning that it will probably never start.

A job is refused by *MinTRESPerJob* if the most that it could be given is too little. Where that is not
known, as with *--nodelist* or whole sockets, it gets the same warning.

A refusal names another account or partition only if no limit there, whoever set it, would stop the
job, what is left of its budgets covers it, and no other *GrpTRESMins* or *GrpWall* would count it.

A job that neither this period nor the next of a *Budget* can pay for is refused, with what is left
and a time and size that fit. One that must wait is accepted, and told until when.

No job is refused by a limit that the policy does not set, or that a QOS replaces;
nor while the agent is away, under *Mode=shadow*, or where Slurm enforces no limits.
A federation's clusters cannot see each other's limits, so a job that a sibling may run is accepted
with a warning, and any update is.

# A FULL QUEUE

Slurm itself refuses a job past a limit on submissions, so *steward log* lacks it. The first line
of the error is *AssocMaxSubmitJobLimit*, *AssocGrpSubmitJobsLimit*, *QOSMaxSubmitJobPerUserLimit*,
*QOSGrpSubmitJobsLimit* or *MaxSubmitJobsPerAccount*, by where the limit stands. A client that is to
wait and try again should match them all, or the line that follows each: "Job violates
accounting/QOS policy". *steward explain* shows the limit and its use.

# UPDATES

A plugin cannot read the job that *scontrol update* changes. If a new partition would not take
every account of the user, steward names the *Account=* to add. Before Slurm 23.02.4 only the
job's owner, root and SlurmUser get that advice, and on 22.05 it reaches slurmctld's log only.

An update by the job's owner is refused if the new size alone is above the limits of all their
associations, and no QOS that they could have overrides those. That also stops *NumTasks=* above
the cap for an *--overcommit* job, and the shrinking of a job to a size that is still too large.
An update by someone else, such as an operator, passes.

# FIRST JOBS

Slurm's clients retry after 1 s, 2 s more, 3 s more and so on. A refusal by the policy comes with
the first retry. The cause of a delay comes with the last one before *EnrollTimeout*: after 28 s
for the default of 30. While the agent works through other first jobs, or a long change is being
written, the wait goes on, to 105 s at most. On Slurm 22.05 the clients give up by themselves, so
whatever the timeout, srun and salloc get the cause by 55 s, and sbatch by 120 s.

The jobs of one user share one wait, and the next job is judged afresh. If several were waiting, a
refusal stands for 15 s, so that they all hear it, or until the policy is edited. A longer
*EnrollTimeout* lengthens that, to 92 s at most.

# CAVEATS

A build serves one major release of Slurm. Under another, or without _job\_submit\_steward\_impl.so_
beside it, the plugin says so once in the log and passes every job. Limits stay in force.
*steward doctor* checks this before the restart.

*sbatch --test-only* cannot be told from a real job, so it enrolls too.

# SEE ALSO

*steward*(1), *steward.conf*(5), *steward-caps*(7), *stewardd*(8), *spank_steward*(8), *slurm.conf*(5)
