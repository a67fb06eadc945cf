steward-doctor(1)

# NAME

steward-doctor - find what would defeat the policy, and advise on queue sizes

# SYNOPSIS

*steward doctor* [*--json*]

# DESCRIPTION

Runs the checks below, and gives the fix for each finding. It changes nothing. Run it
on the controller, as root or SlurmUser: after installing steward, after editing
slurm.conf, and between upgrading Slurm and restarting slurmctld.

A check is *ok*, a *warning* (may be meant), a *problem* (the policy does not hold, or
slurmctld would not start), or *skipped* because the policy, slurmctld or slurmdbd is
not at hand. The exit status is 1 if there is a problem, and else 0. A finding names
at most 10 users. In shadow mode the checks judge what steward would write.

# CHECKS

*plugin-release*
	job\_submit\_steward.so is in *PluginDir*; else slurmctld does not start. It
	was built for the installed major release, and its other parts are there. The
	same holds for a spank\_steward.so that plugstack.conf names, which is optional.
	The installed release is that of Slurm's own plugins. Only files are read: no
	daemon is needed, and no plugin's code runs. If the command itself was built
	for another major release, this is the only check.

*plugin-order*
	slurm.conf has steward in *JobSubmitPlugins*, and last. steward_early stands before a
	_job\_submit.lua_ that reads *account*, *default_account* or *default_qos*, and not before one that
	only sets *partition*, *qos* or *reservation*.

*lua-filter*
	_job\_submit.lua_ does not judge the default account alone, and lets SlurmUser update jobs. Both
	checks go by the text of that one file, which they do not run.

*policy*
	steward.conf exists, was not emptied and has no errors, and *Mode* is enforce.

*controller*, *database*
	slurmctld answers and runs with the *JobSubmitPlugins* of slurm.conf; slurmdbd
	answers and has this cluster.

*running-release*
	slurmctld runs the major release that steward was built for.

*enforcement*
	*AccountingStorageEnforce* has associations and limits, and qos if the policy
	has QOS lists. With wckeys, a first job cannot work.

*tres*
	Each TRES with a cap is in *AccountingStorageTRES*, and *core=* has one meaning.

*plan*
	The policy has no error on this cluster, the database has all of its values, and
	none that was set by hand stands in their place.

*lines*
	Each name in the policy is one that some cluster or the name service has, no
	value is always beaten by another line's or by a QOS's, and no line has ended.

*in-force*
	slurmctld has the associations, limits and defaults that slurmdbd has.

*qos-overrides*
	No QOS in use here has a limit that replaces one of the policy's.

*partition-qos*
	Each partition names the QOS that steward keeps for it. The cluster's is asked for
	here only if the policy says *CapQOS=yes*, and else by *several-accounts*.

*pauses*
	No QOS has a limit of 0 that a partition's QOS would cancel, whether or not anyone holds it.

*exception-entries*
	Nothing has taken a user's exception QOS off their list again and again in the last week.

*several-accounts*
	No user can exceed their cap. This is a problem only under *Mode=enforce*, and where a
	cure exists that keeps the site's rules.

*partition-access*
	Each user can use some partition, and each one whose *AllowAccounts* has their account
	or that an association of theirs is bound to. A partition that is for others gives no
	warning. An account that a *GroupName* line would grant at the next job does not count yet.

*stranded-jobs*
	No pending job is beyond a limit that no dated line will raise.

*uids*
	slurmctld has a uid for each association, and the one that the name service has
	now. This looks up each user.

*name-service*
	A policy that enrolls needs a controller that can look users up, also those whose first
	job it refused in the last day.

*fallback*
	The fallback account exists, and is nobody's only account.

*access*
	No association is blocked, has lapsed or is in doubt, and no group line ends
	within two weeks.

*grants*
	Every association that steward does not follow has a login, and lies outside
	the accounts that group lines give. *Adopt=no* on a user's line says that
	theirs are meant so.

*investments*
	None ends within 90 days.

*priority*
	If the policy sets shares, *PriorityType* and *PriorityWeightFairshare* make
	them count.

*queue-sizes*
	*MaxJobCount* and *MaxArraySize* allow the policy's job counts. *MaxJobCount* is
	at least twice the cluster's CPUs, so that one-CPU jobs can fill it with as many
	waiting, and one array can have a task for each CPU. No user can fill the queue
	alone.

# OPTIONS

*--json*
	Print an object with the counts _problems_ and _warnings_, and _checks_. Each
	check has _check_, _status_ and _findings_.

# EXAMPLE

```
steward doctor --json | jq -r '.checks[] | select(.status == "problem") | .findings[]'
```

# SEE ALSO

*steward*(1), *steward.conf*(5), *slurm.conf*(5)
