steward-pools(7) "steward"

# NAME

steward-pools - limits that count some partitions only

# EXAMPLE

```
PoolName=shared Partition=general,long UserCap=cpu=64 AccountCap=cpu=256
PartitionName=gpu UserCap=gres/gpu=4
UserName=ada Pool=gpu UserCap=gres/gpu=8
```

A _pool_ is a set of partitions that are counted together. Here a user may have 64
CPUs over general and long, and an account 256. Limits on a PartitionName line make
a pool of that one partition, with its name. On gpu a user may have 4 GPUs, and
ada 8.

# THE POOL'S QOS

A pool is the partition QOS steward-_CLUSTER_-_POOL_. To set one up:

. Write its line, and run *steward apply*. That makes the QOS and prints what
  slurm.conf needs.
. Add QOS=steward-c1-shared to the lines of its partitions in slurm.conf.
. Run *scontrol reconfigure*.

Keep that order: a partition that names a missing QOS stops slurmctld. For the same
reason steward never deletes a pool's QOS.

A partition has one QOS, so it is in one pool at most and can keep no other QOS.
The pool's limits hold root too.

If another cluster's QOS has the same name, the dashes are doubled:
steward--c1--gpu.

# VALUES FOR AN ACCOUNT OR USER

A line with *Pool* gives an account or user other values in that pool. The nearest
line wins: the user's, their account's, each ancestor's, and then the pool's own.

A user has one value in a pool: the largest among their associations. An
association at 0 or unlimited keeps that value, and does not count for the others.

Where a user's value is not the pool's own, their jobs there run in an exception QOS:
see EXCEPTIONS in *steward-caps*(7).

# KEYS THAT DIFFER IN A POOL

*AccountCap*
	Counts an account's own users, and not those of the accounts below it.

*MaxJobsPerAccount*, *MaxSubmitJobsPerAccount*, *MinTRESPerJob*
	Exist in a pool only.

*MaxTRESRunMinsPerUser*, *MaxTRESRunMinsPerAccount*
	Need Slurm 24.05. The second exists in a pool only.

*Priority*
	Is that of the job's QOS, which PriorityWeightQOS weighs. Slurm reads none from a
	partition's QOS, so the jobs that get it run in an exception QOS. A job QOS that has
	a Priority keeps it.

Percentages, and counts such as 2/core
	Are taken of the pool's nodes or, until it has one, of the cluster's.

# BESIDE OTHER LIMITS

Slurm tests a partition QOS's limit in place of the same limit on a job QOS or an
association, even a tighter one. steward keeps a pool from loosening anything that way:

A limit without Pool
	Counts every partition, and goes on holding in the pool. So "unlimited" in a
	pool, below a limit of the cluster's, is an error.

A tighter limit on a job QOS
	The pool's limit is an error, until that QOS has Flags=OverPartQOS.

A tighter total on an account, such as GrpTRES
	The pool's limit is an error. Use *AccountCap* for the pool instead.

A tighter limit for one job on the cluster, such as MaxWall
	The cluster's value holds in the pool too, and *steward plan* says so.

A tighter limit for one job that was set by hand on an association
	An exception QOS keeps it for that user.

*GrpJobs* and *GrpSubmitJobs* are different: a pool's do replace those of the
cluster and of accounts.

The pool's QOS also gets the cluster's caps and job counts, where it has none of its
own. That begins once a partition names steward-_CLUSTER_, or the policy says
*CapQOS=yes*, or a pool's GrpTRES would replace the caps on the associations.

# SEE ALSO

*steward.conf*(5), *steward-caps*(7), *steward-apply*(1), *slurm.conf*(5)
