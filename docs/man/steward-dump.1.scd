steward-dump(1)

# NAME

steward-dump - print the account database, and save it in a dated file

# SYNOPSIS

*steward dump* [*--json*] [*--dry-run*] [_DIR_]

# DESCRIPTION

Prints this cluster's accounts and associations in the format of *sacctmgr load*,
and saves the same text in _DIR_, or the current folder, as
_CLUSTER-YYYY-MM-DD\_HHMMSS.cfg_. If that name is taken, a number is added: no file
is ever replaced. Only its owner can read the file. If it cannot be written whole,
it is removed and the exit status is 1.

Only root and SlurmUser may run it. It needs slurmdbd.

The comments at the end are for *steward plan --against*: the QOS, nodes and partitions,
and which values are steward's. They need slurmctld too. Without it they are left out,
with a warning.

Each line has the values that are set on that very association, whoever set them,
and none that it inherits. A user's lines also have their default account on this
cluster, admin level, WCKeys and the accounts that they coordinate here. An
account's line has its description and organization.

# OPTIONS

*--json*
	Print an object with _cluster_, _file_ and _associations_. Each association
	has _account_, _parent_, _user_, _partition_ and _values_, whose keys and
	texts are those of the file. The file is saved as usual.

*--dry-run*
	Print only, and save no file.

# RESTORING

A dump restores no QOS, TRES, jobs or usage, and nothing of steward's state folder.
On an empty site:

. Start slurmctld once, so that slurmdbd learns the TRES in *AccountingStorageTRES*.
. Add the QOS that the head of the file lists, with their limits.
. Run *sacctmgr load* _FILE_.
. Run *steward apply --adopt*, since the file does not say which values were steward's.

*sacctmgr load* writes descriptions, organizations and partition names in lower
case, and user names too unless slurmdbd has *PreserveCaseUser*. It cannot read a
quote within a value, so the file has *`* in its place.

# EXAMPLE

```
steward dump /var/backups/slurm > /dev/null
```

# SEE ALSO

*steward*(1), *steward-import*(1), *sacctmgr*(1)
