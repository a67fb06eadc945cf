"""Usage: compare.py STOCK_TRANSCRIPT STEWARD_TRANSCRIPT

Prints the first finding of each sequence with the commands that led to it, and then a line of counts.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from sequences import Sequence

# Not the reason, which Slurm brings up to date when it sees fit.
COMPARED = ["state", "account", "qos", "partition", "cpus", "time_limit", "age", "begin"]


def jobs_of(step, user):
    return {job["name"]: job for job in step["jobs"] if job["user"] == user}


def running(step, user):
    return [job for job in jobs_of(step, user).values() if job["state"] == "RUNNING"]


def compare_commands(s, number, stock, steward, counts):
    if stock["event_status"] != steward["event_status"]:
        yield f"{stock['event']} exits with {steward['event_status']}, and on stock Slurm with {stock['event_status']}"
    for command, theirs, ours in zip(s.steps[number].commands, stock["results"][str(s.seed)], steward["results"][str(s.seed)]):
        counts["commands"] += ours["status"] is not None
        counts["that fail"] += bool(ours["status"])
        if command.about != s.erin:
            differs = theirs["status"] != ours["status"]
        else:  # Her queue is not her twin's, so it can be full when that is not.
            is_refused = command.words[0] == "sbatch" and ours["status"] and not theirs["status"]
            differs = is_refused and s.only_raises and "Submit" not in ours["said"]
        if differs:
            yield f"{' '.join(command.words)}: {ours}, and on stock Slurm {theirs}"


def jobs_without_their_qos(user, step):
    lists = {account: qos.split(",") for name, account, qos, _ in step["assocs"] if name == user}
    return {name for name, job in jobs_of(step, user).items() if job["qos"] not in lists.get(job["account"], [])}


def compare_user(user, stock, steward, ageless):
    """The same jobs run after each step, so the user's peak is the same too."""
    theirs, ours = jobs_of(stock, user), jobs_of(steward, user)
    for name in sorted({*theirs, *ours}):
        # Stock Slurm, too, at times starts a job before it has given it an age.
        has_age = name not in ageless and theirs.get(name, {}).get("state") == "PENDING"
        keys = [key for key in COMPARED if key != "age" or has_age]
        if any(theirs.get(name, {}).get(key) != ours.get(name, {}).get(key) for key in keys):
            yield f"job {name} is {ours.get(name)}, and on stock Slurm {theirs.get(name)}"
    theirs, ours = (sorted(assoc for assoc in step["assocs"] if assoc[0] == user) for step in (stock, steward))
    if theirs != ours:
        yield f"{user} has the QOS {ours}, and on stock Slurm {theirs}"


def check_exception(user, commands, before, step, counts):
    if not any(command.words[0] == "scancel" and command.about == user for command in commands):
        for name in jobs_of(before, user).keys() - jobs_of(step, user).keys():
            yield f"job {name} is lost"
    for where, name, reach in step["bounds"].get(user, []):
        if name not in ("cpu", "MaxJobs") or reach is None:
            continue
        counts["bounds"] += 1
        counted = [job for job in running(step, user) if where == "cluster" or job["partition"] == "pooled"]
        used = sum(job["cpus"] for job in counted) if name == "cpu" else len(counted)
        if used > reach:
            yield f"{user} uses {used} of {name} in the {where}, past the bound of {reach}: {counted}"


def findings(s, stock, steward, counts):
    """Pairs of a step's number and what is wrong after it."""
    before = {"jobs": []}
    # Slurm clears the age of a job whose QOS an admin has taken away only once its scheduler happens to look at it.
    ageless = set()
    for number, (theirs, ours) in enumerate(zip(stock["steps"], steward["steps"])):
        found = list(compare_commands(s, number, theirs, ours, counts))
        for user in (s.bob, s.sol):
            ageless |= jobs_without_their_qos(user, theirs)
            found += compare_user(user, theirs, ours, ageless)
        found += check_exception(s.erin, s.steps[number].commands, before, ours, counts)
        yield from ((number, text) for text in found)
        before = ours
    # Slurm itself never starts some jobs again whose QOS was taken away.
    excused = {job["name"] for job in stock["stranded"]}
    for job in steward["stranded"]:
        if job["user"] == s.erin and job["name"] not in excused:
            yield len(s.steps) - 1, f"job {job['name']} is stranded: {job}"


def print_history(s, last, steward):
    for number, step in enumerate(s.steps[: last + 1]):
        print(f"  step {number}: {steward['steps'][number]['event'] or ''}")
        for command, result in zip(step.commands, steward["steps"][number]["results"][str(s.seed)]):
            if result["status"] is not None:
                print(f"    {command.user}: {' '.join(command.words + (command.jobs or []))} -> {result['status']}")
        if step.policy_lines != (s.steps[number - 1].policy_lines if number else []):
            print(f"    policy: {step.policy_lines}")


def main():
    stock, steward = (json.loads(Path(name).read_text(encoding="utf-8")) for name in sys.argv[1:3])
    counts = Counter({"sequences": steward["count"], "with a finding": 0})
    for seed in range(steward["first"], steward["first"] + steward["count"]):
        s = Sequence(seed)
        for number, text in findings(s, stock, steward, counts):
            counts["with a finding"] += 1
            print(f"seed {seed}, step {number}: {text}")
            print_history(s, number, steward)
            break
    jobs = [job for step in steward["steps"] for job in step["jobs"] if job["user"] != "root"]
    counts["jobs"] = len({job["name"] for job in jobs})
    counts["that ran"] = len({job["name"] for job in jobs if job["state"] == "RUNNING"})
    counts["in an exception QOS"] = len({job["name"] for job in jobs if job["qos"].startswith("steward")})
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    sys.exit(bool(counts["with a finding"] or not counts["that ran"]))


main()
