spank_steward(8)

# NAME

spank\_steward - show limits and enroll new users from sbatch, srun and salloc

# SYNOPSIS

In each cluster's plugstack.conf:

*optional spank\_steward.so* [*enroll*] [*port=*_N_] [*timeout=*_S_]

# DESCRIPTION

The plugin gives *sbatch*, *srun* and *salloc* the option *--steward-limits*. It
prints the user's accounts by partition, their caps and their present use, as
*steward explain* does, and submits nothing. The command then exits with 0, or
with 1 if the agent did not answer.

The plugin enforces nothing, and does nothing in slurmd and slurmstepd. It asks
the agent on this host if there is one, and else each *SlurmctldHost* in turn.
On the port, both sides use the munge socket that *AuthInfo* names, and the plugin
asks about its caller only.

Under another major release of Slurm than it was built for, or without
spank\_steward\_impl.so beside it, the plugin does nothing and prints nothing.
Keep the line *optional*: a *required* plugin that is removed stops every command.

# ARGUMENTS

*enroll*
	Have a new user enrolled before the job is sent, so that their first job
	is accepted with nothing on stderr. Whatever comes of that, the job is
	then sent, and the plugin prints nothing; *-vv* shows why it failed.
	Commands inside a job do not ask, nor do those of a user whom the agent
	knew less than a minute ago.

*port=*_N_
	The policy's *Port* for this cluster. Without it the plugin works on the
	controller only. *steward*(1) reads this argument too.

*timeout=*_S_
	Seconds to wait for a first answer, from 0.001 to 300; the default is 1.
	An agent that is enrolling the user may take up to *EnrollTimeout*, but
	is given up on once it has been silent for _S_ seconds, or 1 if that is
	more. *--steward-limits* waits at least 3 seconds. The time covers all
	controllers together: the next is tried when one fails or has had its
	share, and a late answer from an earlier one still counts.

A bad argument is reported by name, and ignored.

# HOW LONG A COMMAND WAITS

With *enroll*, before the job is sent:

[[ *Case*
:[ *Wait*
|  the user is known
:  about 2 ms, once a minute
|  the user is new
:  until they are enrolled, at most *EnrollTimeout*
|  the user is new, and slurmdbd is away
:  about 5 s; then the job waits as without the plugin
|  the agent is dead
:  none
|  the agent is frozen or unreachable, or munged or the name service hangs
:  *timeout*

# FILES

/dev/shm/steward._UID_._CLUSTER_
	Empty. Its time says when the agent last knew the user. It grants
	nothing, and may be removed.

# NOTES

SPANK does not show a plugin Slurm's own options. So the plugin speaks of the
cluster in slurm.conf even with *-M*, and enrolls the user there even with
*--test-only*. An association that a known user needs for one partition is added
by *job\_submit\_steward*(8), when the job arrives.

# EXAMPLE

```
optional spank_steward.so enroll port=6821
```

# SEE ALSO

*steward-explain*(1), *steward.conf*(5), *job\_submit\_steward*(8), *spank*(8)
