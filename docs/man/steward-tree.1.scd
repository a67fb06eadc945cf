steward-tree(1)

# NAME

steward-tree - show accounts with their shares, investments, caps and use

# SYNOPSIS

*steward tree* [*--json*] [_ACCOUNT_]

# DESCRIPTION

Draws _ACCOUNT_, or root, and all accounts below it. Only root and SlurmUser may run
it. It needs slurmctld, but not slurmdbd.

*SHARES*
	The account's fairshare, as slurmctld has it.

*USER CAP*
	The policy's cap for each user of the account who has no line of their own.
	*steward explain* _USER_ shows the cap that one user really has.

*IN USE*
	What running jobs hold in the account and all below it: CPUs, GRES, and any
	other TRES with a cap. Slurm counts this only while it enforces limits.

*INVESTED*, *UNTIL*
	Each investment in service, with its amount and its last day.

*USERS*
	How many users have an association with this very account.

A column with nothing in it is left out. In a narrow terminal, long names are cut and
end in *~*; then columns go, from the right, and a last line says so. Output to a
file or a pipe is never cut.

Each pool follows, with what is in use there and its limits and their lines, and the
same for each account that runs jobs there or has limits of its own.

Below the table stand the associations that are blocked, have lapsed or are in
doubt, with the cause, and the group lines that end within two weeks.

# OPTIONS

*--json*
	Print an object with _cluster_ and _accounts_, parents first. Each has
	_account_, _parent_, _shares_ (a number or "parent"), _investments_, _users_,
	_running\_jobs_, _submitted\_jobs_, _user\_cap_ and _in\_use_. Memory is in MiB.
	_pools_ has _name_, _partitions_, _qos_, _limits_, _in\_use_ and _accounts_.
	_access_ is as in *steward-plan*(1), and _ending\_soon_ has a sentence for each line.

# EXAMPLE

```
$ steward tree science
ACCOUNT   SHARES USER CAP IN USE INVESTED   UNTIL      USERS
science       31 cpu=32   cpu=52                           0
|-biology      1 cpu=32   cpu=4                           12
`-physics     30 cpu=48   cpu=48 gpus 30000 2030-02-28     7
```

# SEE ALSO

*steward*(1), *steward.conf*(5), *sshare*(1)
