#!/usr/bin/env python3
"""Prints "LIMIT IN_USE" as `scontrol show assoc_mgr` has them, with null for a limit that counts nothing.

Usage: explain_judge.py FIELD TRES account=A [user=U]
       explain_judge.py FIELD TRES qos=Q [user=U | account=A]
TRES is - for a field that has none.
"""
import pwd
import re
import subprocess
import sys

SHORT = {"PerUser": "PU", "PerAccount": "PA", "PerJob": "PJ", "PerNode": "PN", "MaxWall": "MaxWallPJ"}


def show(*words):
    return subprocess.check_output(["scontrol", "show", "assoc_mgr", *words], text=True)


def association(account, user):
    for record in show("flags=assoc", f"accounts={account}").split("ClusterName=")[1:]:
        if re.search(r"UserName=(\w*)", record)[1] == user:
            return record
    sys.exit(f"no association of {user!r} in {account}")


def qos(name, account, user):
    record = show("flags=qos", f"qos={name}")
    if user:
        return re.split(rf"[ (]{pwd.getpwnam(user).pw_uid}\)?\n", record.split("User Limits")[1])[1]
    return record.split("Account Limits")[1].split(f" {account}\n")[1] if account else record


def main(field, tres, *holder):
    named = {"account": "", "user": "", "qos": ""} | dict(word.split("=") for word in holder)
    for long, short in SHORT.items():
        field = field.replace(long, short)
    if named["qos"]:
        record = qos(named["qos"], named["account"], named["user"])
    else:
        record = association(named["account"], named["user"])
    value = re.search(rf"\b{field}=(\S*)", record)[1]
    if tres != "-":
        value = dict(item.split("=") for item in value.split(","))[tres]
    limit, in_use = re.fullmatch(r"(\d+)(?:\((\d+)[.\d]*\))?", value).groups()
    print(limit, in_use or "null")


main(*sys.argv[1:])
