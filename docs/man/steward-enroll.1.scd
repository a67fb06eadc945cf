steward-enroll(1)

# NAME

steward-enroll - enroll users ahead of their first jobs

# SYNOPSIS

*steward enroll* [_OPTION_]... [_USER_]...

# DESCRIPTION

Gives each user all the associations that the policy's *GroupName* lines grant
and that they lack, with their limits, and returns once the next job would
find them.
Unlike a first job, it also brings back associations that an admin removed, and
marks them "removed earlier". *MinUid*, *AllowGroups* and *DenyUsers* apply, and
a user whom an admin has blocked is refused.

Run it on the controller, as root or SlurmUser. It needs no agent. It writes in
batches of a few seconds, with a rest after each. Ctrl-C stops it after the
present batch, and running it again goes on from there. Under *Mode=shadow* every
run is a dry run, and under *Mode=off* it fails.

Users may be given as arguments, by group and in a file, all at once. A user who
is unknown or refused is listed, with their line in the file, and the others are
enrolled.

# OPTIONS

*-g*, *--group* _GROUP_[,_GROUP_]...
	The members of these Unix groups. The name service is never enumerated,
	so a user whose primary group it is, and whom the group's entry does not
	list, is found only if they are in the controller's /etc/passwd. A note
	on standard error says so. Name the others with *--file*, or leave them
	to their first job.

*--file* _FILE_
	The users in _FILE_, or with *-* on standard input: UTF-8 text of at most
	16 MiB, with one name a line. *#* starts a comment. Blank lines, repeats,
	a byte order mark, any line ending, and blanks, quotes or empty columns
	around a name make no difference.

*-A*, *--account* _ACCOUNT_
	Enroll in this account, in place of what the group lines grant. It
	becomes the default of a user who has no association yet. It passes a block
	on an account or on another cluster, but not one on the user here.
	Under *use\_client\_ids*, this also takes names that the controller cannot look up.

*-p*, *--partition* _NAME_
	With *--account*: bind the association to this partition.

*--dry-run*
	Show what would be done, and change nothing.

# EXIT STATUS

0 if every user has their associations, now or from before. 1 if any has not. 2
for wrong usage.

# EXAMPLE

```
$ steward enroll --file course.txt --account teaching
ada: enrolled in teaching (default)
bob: enrolled in teaching
steward: course.txt:3: the controller's name service does not know user cyy
2 enrolled, 0 already so, 1 failed.
```

# SEE ALSO

*steward-move*(1), *steward-log*(1), *steward-access*(7)
