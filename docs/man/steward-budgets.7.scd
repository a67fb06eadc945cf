steward-budgets(7) "steward"

# NAME

steward-budgets - hours for an account or user, by period or as one allocation

# EXAMPLE

```
AccountName=labs    AccountBudget=cpu=100000h/quarter
AccountName=physics Budget=cpu=150000h/quarter Until=2027-03-31
AccountName=proj42  Budget=billing=2000000h From=2027-01-01 Until=2027-12-31
ClusterName=DEFAULT UserBudget=gres/gpu=500h/month
```

Each lab gets 100,000 CPU-hours a quarter, and physics more until the end of March.
proj42 has one allocation for 2027. Each user gets 500 GPU-hours a month.

# WHAT SLURM NEEDS

A budget is an error without these settings:

Every budget
	PriorityType=priority/multifactor.

*WhenSpent=stop*, and any allocation
	_safe_ in AccountingStorageEnforce.

*WhenSpent=demote*
	PriorityWeightAssoc, and a *Priority* above 0 in the policy or on the association.

# AMOUNTS

An amount is TRES-minutes, a time such as 5000h, or unlimited. Memory counts in MiB.
CPUs are given as cpu, not as core.

A budget is one amount for all clusters on which its line holds. If a user's accounts
give them different values of *UserBudget*, the one with the most for each day holds.
The user root has no *UserBudget*, and the account root no *AccountBudget*.

## With a period

The period is week, 2w, month, quarter or year, counted from *PeriodStart*. Nothing
carries over.

A dated line replaces the amount while it holds. All that was spent in the period
counts against it, also what was spent before its *From*.

## Without a period

The amount is one allocation, counted from the line's *From*, which it needs.

Before *From* and after *Until*, no job that needs the TRES starts, unless another
line for the same account or user then gives a budget in it.

# WHAT A JOB COSTS

Its TRES, times its running time, times the UsageFactor of its QOS.

A job starts only if what is left covers its whole time limit. A budget never ends a
running job.

A free QOS needs UsageFactor=0 and the flag UsageFactorSafe. Without the flag, its jobs
wait too when the budget is spent. Any other factor needs the flag as well, or Slurm
tests a job as if its factor were 1.

# HOW SLURM ENFORCES IT

steward writes a GrpTRESMins on the association, and moves it as Slurm's own counter
decays. So:

- A budget cannot hold beside another GrpTRESMins in the same TRES on that association.
- A GrpTRESMins on a QOS replaces budgets for the jobs in that QOS.

# SEE ALSO

*steward.conf*(5), *steward-balance*(1), *steward-replay*(1)
