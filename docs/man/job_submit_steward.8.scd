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

- It gives a job without *-A* an account that is valid on its partition, and notes that in
  AdminComment. An account that the user named is never changed.
- It has the client of a new user try again while *stewardd*(8) enrolls them, for *EnrollTimeout* at
  most. From Slurm 23.02 that is silent. In a federation, the agent has the job sent again.
- It tells the user which account would work, and leaves the refusal to Slurm.
- It refuses a job that could never start under its cap and, with *AccountChoice=unique*, one for
  which several accounts would do.
- It puts the job in the user's cap QOS, if they have one, and keeps it there when the job is updated.

Slurm itself enforces the caps, as association and QOS limits.

The plugin decides from a snapshot in memory, and never waits. With no snapshot, a stale one or no
agent, it refuses and delays no job. Refusals and advice appear in slurmctld's log.

# CAVEATS

A build serves one major release of Slurm. Under another, or without _job\_submit\_steward\_impl.so_
beside it, the plugin says so once in the log and passes every job. Limits stay in force.
*steward doctor* checks this before the restart.

*sbatch --test-only* cannot be told from a real job, so it enrolls too.

# SEE ALSO

*steward*(1), *steward.conf*(5), *stewardd*(8), *spank_steward*(8), *slurm.conf*(5)
