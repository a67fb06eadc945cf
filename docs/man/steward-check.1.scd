steward-check(1)

# NAME

steward-check - validate a policy, without a cluster

# SYNOPSIS

*steward check* [*-f* _file_] [*--print*] [*--json*]

# DESCRIPTION

Reads *steward.conf*(5) and all that it includes, and reports every error with its file, line and
cause. What depends on a cluster, such as whether a QOS exists, is for *steward-plan*(1).

# OPTIONS

*-f*, *--file* _file_
	Check this file. It then needs no slurm.conf, so it can run wherever the policy is edited.

*--print*
	Print the policy normalized.

*--json*
	Print the result as JSON.

# EXIT STATUS

0 if the policy is valid, 1 if not, 2 for wrong usage.

# SEE ALSO

*steward*(1), *steward.conf*(5)
