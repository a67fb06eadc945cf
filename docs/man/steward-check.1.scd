steward-check(1)

# NAME

steward-check - validate a policy, without a cluster

# SYNOPSIS

*steward check* [*-f* _file_ [*--as* _path_]] [*--print*] [*--json*]

# DESCRIPTION

Reads *steward.conf*(5) and all that it includes, and reports every error with its file, line and
cause. What depends on a cluster, such as whether a QOS exists, is for *steward-plan*(1).

# OPTIONS

*-f*, *--file* _file_
	Check this file. It then needs no slurm.conf, so it can run wherever the policy is edited.

*--as* _path_
	Check _file_ as if it were installed at _path_, so that relative *Include* lines find their
	files. If the nearest _steward.conf_ in or above that folder includes _path_, the whole policy
	is checked with _file_ in its place. Errors name _path_.

*--print*
	Print the policy normalized.

*--json*
	Print the result as JSON.

# EXIT STATUS

0 if the policy is valid, 1 if not, 2 for wrong usage.

# EXAMPLE

With Ansible, install included files before the one that names them:

```
- ansible.builtin.template:
    src: "{{ item }}.j2"
    dest: /etc/slurm/{{ item }}
    validate: steward check -f %s --as /etc/slurm/{{ item }}
  loop: [steward.d/labs.conf, steward.conf]
```

# SEE ALSO

*steward*(1), *steward.conf*(5)
