"""Usage: totals_judge.py SEED USERS

Builds one random site twice, on c1 with steward's policy and on c2 with none, and lets each user take all that Slurm
gives them on c1. c2 gets the same jobs in step, and so shows what the site's own limits allow. Prints each finding,
and then a line of counts.
"""

import json
import math
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass, field

JOB = {"cpu": 2, "mem": 200, "MaxJobs": 1, "MaxSubmitJobs": 1}
POLICY_VALUES = {"cpu": [4, 6, 8, 12], "mem": [600, 1000], "MaxJobs": [2, 3, 5], "MaxSubmitJobs": [4, 6]}
PARTITIONS = ["regular", "amd", "third"]
MOST_JOBS_PER_ROUTE = 8


def run(*words, check=True):
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if check and done.returncode:
        sys.exit(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done


def eventually(seconds, condition):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"still not true after {seconds} s: line {condition.__code__.co_firstlineno}")
        time.sleep(0.05)


def sacctmgr(*words):
    # slurmdbd's own cache may be a moment behind an account that was just added.
    if run("sacctmgr", "-i", *words, check=False).returncode:
        eventually(10, lambda: not run("sacctmgr", "-i", *words, check=False).returncode)


@dataclass
class Row:
    account: str
    partition: str
    by_hand: dict


@dataclass
class User:
    name: str
    qos: list
    line: dict
    rows: list = field(default_factory=list)


class Site:
    def __init__(self, seed, user_count):
        self.dice = random.Random(seed)
        self.tag = f"s{seed}"
        self.kind = ["no partition QOS", "CapQOS", "the site's partition QOS", "pools"][seed % 4]
        self.cluster = {"cpu": 8, **self.some_limits(0.4, False)}
        if self.kind == "pools" and self.chance(0.6):
            self.cluster = {}
        self.make_qos()
        self.make_accounts()
        self.make_partitions()
        self.users = [self.make_user(f"{self.tag}u{i}") for i in range(user_count)]
        self.make_pools()

    def chance(self, odds):
        return self.dice.random() < odds

    def some_limits(self, odds, may_lift=True):
        return {
            key: math.inf if may_lift and self.chance(0.12) else self.dice.choice(values)
            for key, values in POLICY_VALUES.items()
            if self.chance(odds)
        }

    def make_qos(self):
        tag = self.tag
        self.qos = {f"{tag}plain": [], f"{tag}fast": ["Priority=10", "MaxWall=60"], f"{tag}low": []}
        self.qos[f"{tag}top"] = [f"Preempt={tag}low", "Flags=DenyOnLimit"]
        choices = [
            ["MaxTRESPerUser=cpu=4"], ["MaxTRESPerUser=cpu=20"], ["MaxTRESPerUser=cpu=6", "Flags=OverPartQOS"],
            ["MaxJobsPerUser=2"], ["MaxJobsPerUser=7"], ["GrpTRES=cpu=14"], ["GrpJobs=5"], ["MaxJobsPerAccount=4"],
            ["MaxTRESPerAccount=cpu=6"], ["LimitFactor=2"], ["Flags=OverPartQOS"], ["MaxTRESPerJob=cpu=1"],
            ["MaxTRESPerJob=cpu=4"], ["MaxSubmitJobsPerUser=3"],
        ]
        if self.kind == "pools":  # A pool's limit replaces the same one on a job QOS, which plan reports.
            choices = [each for each in choices if "PerUser" not in each[0] or len(each) > 1 or "Submit" in each[0]]
        for i, settings in enumerate(self.dice.sample(choices, 4)):
            self.qos[f"{tag}own{i}"] = settings

    def make_accounts(self):
        self.parents, self.lines, self.account_limits = {}, {}, {}
        for i in range(7):
            name = f"{self.tag}a{i}"
            self.parents[name] = self.dice.choice(["root", "root", *self.parents])
            self.lines[name] = self.some_limits(0.3) if self.chance(0.5) else {}
            self.account_limits[name] = ["GrpTRES=cpu=10"] if self.chance(0.1) else []

    def make_partitions(self):
        self.partition_qos = {name: [] for name in PARTITIONS}
        choices = [["MaxTRESPerUser=cpu=4"], ["MaxTRESPerUser=cpu=30"], ["MaxWall=30"], ["MaxJobsPerUser=2"],
                   ["GrpJobs=9"], ["GrpTRES=cpu=40"], ["MaxTRESPerJob=cpu=1"], []]
        if self.kind == "the site's partition QOS":
            self.partition_qos = {name: self.dice.choice(choices) for name in PARTITIONS}
        self.named_qos = self.dice.sample(sorted(set(self.qos) - {f"{self.tag}plain"}), 2)
        self.lists = {
            "regular": "",
            "amd": self.dice.choice(["", f"DenyQos={self.named_qos[0]}", f"DenyAccounts={self.tag}a6"]),
            "third": self.dice.choice(["", f"AllowQos={','.join(self.named_qos)}", f"AllowAccounts={self.tag}a6"]),
        }

    def make_user(self, name):
        qos = [f"{self.tag}plain"] if self.chance(0.3) else self.dice.sample(sorted(self.qos), self.dice.choice([1, 1, 2]))
        user = User(name, qos, self.some_limits(0.4) if self.chance(0.25) else {})
        for account in self.dice.sample(sorted(self.parents), self.dice.choice([1, 2, 2, 3])):
            for partition in self.dice.sample(PARTITIONS, 2) if self.chance(0.15) else [""]:
                by_hand = {}
                if self.chance(0.1):
                    by_hand["cpu"] = self.dice.choice([2, 10, 14])
                if self.chance(0.12):
                    by_hand[self.dice.choice(["MaxJobs", "MaxSubmitJobs"])] = self.dice.choice([0, 1, 4])
                user.rows.append(Row(account, partition, by_hand))
        return user

    def pool_limits(self, odds):
        return {key: value for key, value in self.some_limits(odds).items() if key != "MaxSubmitJobs"}

    def make_pools(self):
        """Each pool's partitions, and its limits by whose line they are on: "" for its own."""
        self.pools, self.pool_lines = {}, {}
        if self.kind != "pools":
            return
        layouts = [[["regular", "amd"]], [["regular"], ["third"]], [["regular", "third"], ["amd"]]]
        for i, partitions in enumerate(self.dice.choice(layouts)):
            name = f"{self.tag}p{i}"
            own = {key: value for key, value in self.pool_limits(0.4).items() if value != math.inf}
            subjects = [subject for subject in [*self.parents, *(user.name for user in self.users)] if self.chance(0.3)]
            self.pools[name] = partitions
            self.pool_lines[name] = {"": {"cpu": 6, **own}, **{subject: self.pool_limits(0.5) for subject in subjects}}

    def pool_at(self, partition):
        return next((name for name, partitions in self.pools.items() if partition in partitions), None)

    def in_pool(self, pool, user, row, key):
        subjects, account = [user.name], row.account
        while account != "root":
            subjects.append(account)
            account = self.parents[account]
        levels = [self.pool_lines[pool].get(subject, {}) for subject in [*subjects, ""]]
        return next((level[key] for level in levels if key in level), math.inf)

    def can_be_copied(self, user):
        settings = " ".join(word for name in user.qos for word in self.qos[name])
        return not (
            any(word in settings for word in ["Grp", "PerAccount", "LimitFactor"])
            or any(name.endswith("low") or any(name in words for words in self.lists.values()) for name in user.qos)
        )

    def in_policy(self, user, row, key):
        levels, account = [user.line], row.account
        while account != "root":
            levels.append(self.lines[account])
            account = self.parents[account]
        return next((level[key] for level in [*levels, self.cluster] if key in level), math.inf)

    def value(self, user, row, key):
        return row.by_hand.get(key, self.in_policy(user, row, key))

    def counted_rows(self, user, key):
        return [row for row in user.rows if self.in_policy(user, row, key) != math.inf]

    def total(self, user, key):
        return max((self.value(user, row, key) for row in self.counted_rows(user, key)), default=math.inf)

    def total_in_policy(self, user, key):
        """A higher value that was set by hand makes no exception, so the cluster's QOS holds it down."""
        values = [min(self.value(user, row, key), self.in_policy(user, row, key)) for row in self.counted_rows(user, key)]
        return max(values, default=math.inf)

    def is_exact(self, user, key, on_partitions):
        """Where the design promises that the reach is the cap."""
        if self.pools:
            return False
        job_settings = " ".join(word for name in user.qos for word in self.qos[name])
        partition_settings = " ".join(word for words in self.partition_qos.values() for word in words)
        settings = f"{job_settings} {partition_settings}"
        overrides = ["GrpTRES", "LimitFactor"] if key in ("cpu", "mem") else ["JobsPer", "GrpJobs"]
        if len(self.counted_rows(user, key)) == 1:
            return not any(word in settings for word in overrides)
        alike = all(len(self.counted_rows(user, each)) in (0, len(user.rows)) for each in JOB)
        if key not in on_partitions or not alike or "PerUser" in job_settings or "OverPartQOS" in job_settings:
            return False
        if all(self.in_policy(user, row, each) == on_partitions.get(each, math.inf) for row in user.rows for each in JOB):
            return True
        return len(user.qos) == 1 and self.can_be_copied(user)


def policy_words(limits):
    text = {key: "unlimited" if value == math.inf else value for key, value in limits.items()}
    caps = ",".join(f"{key}={text[key]}" for key in ("cpu", "mem") if key in text)
    counts = [f"{key}PerUser={text[key]}" for key in ("MaxJobs", "MaxSubmitJobs") if key in text]
    return " ".join(([f"UserCap={caps}"] if caps else []) + counts)


def write_policy(lines):
    with open(os.environ["POLICY"], "w", encoding="ascii") as file:
        file.write("\n".join(lines) + "\n")
    run("steward", "apply")


def set_partitions(site, cluster, qos_of):
    lines = [
        f"PartitionName={name} Nodes=n1 {'Default=YES' * (name == 'regular')} {site.lists[name]} {qos_of(name)}"
        for name in PARTITIONS
    ]
    run("on", cluster, "site", "conf", "set", *lines)
    run("on", cluster, "site", "restart", "cluster")


def qos_on_c1(site, partition):
    if site.pool_at(partition):
        return f"steward-c1-{site.pool_at(partition)}"
    return "steward-c1" if site.kind == "CapQOS" else f"{site.tag}{partition}"


def build(site):
    write_policy(["ClusterName=c1 CapScope=association"])
    for name, settings in site.qos.items():
        sacctmgr("add", "qos", name, *settings)
    for name, settings in site.partition_qos.items():
        sacctmgr("add", "qos", f"{site.tag}{name}", *settings)
    for name, parent in site.parents.items():
        sacctmgr("add", "account", name, f"parent={parent}", *site.account_limits[name])
    run("site", "user", "add", *(user.name for user in site.users))
    for user in site.users:
        for row in user.rows:
            words = [f"GrpTRES=cpu={n}" if key == "cpu" else f"{key}={n}" for key, n in row.by_hand.items()]
            words += [f"partition={row.partition}"] * bool(row.partition)
            sacctmgr("add", "user", user.name, f"account={row.account}", f"qos={','.join(user.qos)}",
                     f"defaultqos={user.qos[0]}", *words)
    lines = [f"ClusterName=c1 {policy_words(site.cluster)} CapQOS={'yes' if site.kind == 'CapQOS' else 'no'}"]
    lines += [f"AccountName={name} Cluster=c1 {policy_words(line)}" for name, line in site.lines.items() if line]
    lines += [f"UserName={user.name} Cluster=c1 {policy_words(user.line)}" for user in site.users if user.line]
    for pool, partitions in site.pools.items():
        for subject, limits in site.pool_lines[pool].items():
            kind = "AccountName" if subject in site.parents else "UserName"
            start = f"{kind}={subject} Pool={pool}" if subject else f"PoolName={pool} Partition={','.join(partitions)}"
            lines += [f"{start} Cluster=c1 {policy_words(limits)}"] * bool(limits)
    write_policy(lines)
    set_partitions(site, "c2", lambda name: f"QOS={site.tag}{name}")
    set_partitions(site, "c1", lambda name: f"QOS={qos_on_c1(site, name)}")
    eventually(60, lambda: '"applied": true' in run("steward", "status", "--json", check=False).stdout)
    run("steward", "apply")
    eventually(30, lambda: "No changes" in run("steward", "plan").stdout)


def stewards_partition_values(site):
    if site.kind != "CapQOS":
        return {}
    tres, jobs, submitted = run("sacctmgr", "-nP", "show", "qos", "steward-c1",
                                "format=MaxTRESPerUser,MaxJobsPerUser,MaxSubmitJobsPerUser").stdout.strip().split("|")
    pairs = [item.split("=") for item in tres.split(",") if item] + [("MaxJobs", jobs), ("MaxSubmitJobs", submitted)]
    return {key: int(text.rstrip("M")) for key, text in pairs if text}


def starts(cluster, user, route):
    row, partition, qos = route
    return not run("on", cluster, "as", user.name, "salloc", "--no-shell", "--immediate", "-c", str(JOB["cpu"]), "-t", "10",
                   "-A", row.account, "-p", partition, f"--qos={qos}", check=False).returncode


def cancel_jobs():
    for cluster in ("c1", "c2"):
        run("on", cluster, "scancel", "--state=RUNNING")
    for cluster in ("c1", "c2"):
        eventually(60, lambda: not run("on", cluster, "squeue", "--noheader").stdout)


def use_of(started, rows, key, partitions=PARTITIONS):
    return JOB[key] * sum(any(row is each for each in rows) and partition in partitions for row, partition in started)


def has_room(site, user, route, started):
    """Whether the policy and the row's own values leave room for one more job."""
    row, pool = route[0], site.pool_at(route[1])
    has_own_values = site.can_be_copied(user) and not any("PerUser" in word for name in user.qos for word in site.qos[name])
    for key, size in JOB.items():
        counted = site.counted_rows(user, key)
        if use_of(started, [row], key) + size > site.value(user, row, key):
            return False
        if row in counted and use_of(started, counted, key) + size > site.total_in_policy(user, key):
            return False
        if pool:
            usual = math.inf if has_own_values else site.pool_lines[pool][""].get(key, math.inf)
            if use_of(started, user.rows, key, site.pools[pool]) + size > min(usual, site.in_pool(pool, user, row, key)):
                return False
    return True


def newest_partition(user):
    return run("squeue", "--noheader", f"--user={user.name}", "--states=RUNNING", "--sort=-i", "--format=%P").stdout.split()[0]


def take_all(site, user, report):
    """The row and the partition of each job that started. Lists of partitions come last."""
    routes = [(row, partition, qos) for row in user.rows for partition in PARTITIONS for qos in user.qos
              if row.partition in ("", partition)]
    site.dice.shuffle(routes)
    if site.pools:
        routes += [(row, ",".join(site.dice.sample(PARTITIONS, count)), user.qos[0])
                   for row in user.rows for count in (2, 3) if not row.partition]
    started = []
    for row, partitions, qos in routes:
        for _ in range(MOST_JOBS_PER_ROUTE):
            route = (row, partitions, qos)
            if not starts("c1", user, route):
                if "," not in partitions and has_room(site, user, route, started) and starts("c2", user, route):
                    report(f"held within the policy and the site's limits: {route} after {len(started)} jobs")
                    return started
                break
            started.append((row, newest_partition(user) if "," in partitions else partitions))
            if not starts("c2", user, (*started[-1], qos)):
                report(f"started past the site's own limits: {route} as job {len(started)}")
                return started
    return started


def judge_pool(site, user, explained, started, counts, report):
    pool = explained["name"]
    for key in JOB:
        rows = [row for row in user.rows if site.in_pool(pool, user, row, key) != math.inf]
        shown = [limit for limit in explained["limits"] if limit["name"] == key and limit["reach"] is not None]
        used = use_of(started, rows, key, site.pools[pool])
        if not shown:
            continue
        total, reach = max(site.in_pool(pool, user, row, key) for row in rows), shown[0]["reach"]
        is_plain = not any(site.qos[name] for name in user.qos) and len(user.qos) == 1 and site.can_be_copied(user)
        is_exact = is_plain and all(len({site.in_pool(pool, user, row, each) for row in user.rows}) == 1 for each in JOB) and not site.cluster
        is_exact = is_exact and not any(site.counted_rows(user, each) for each in JOB)
        counts["exact totals"] += is_exact
        counts["totals passed as stated"] += total < used <= reach
        if used > reach:
            report(f"{used} of {key} in use in pool {pool}, past the stated reach of {reach}")
        if is_exact and reach > total:
            report(f"the reach of {key} in pool {pool} is {reach}, and not the cap of {total}")


def judge(site, user, on_partitions, counts):
    def report(text):
        counts["findings"] += 1
        print(f"{user}: {text}; its QOS: {[site.qos[name] for name in user.qos]}")

    explained = json.loads(run("steward", "explain", user.name, "--json").stdout)
    totals = {total["name"]: total for total in explained["totals"]}
    started = take_all(site, user, report)
    cancel_jobs()
    counts["jobs"] += len(started)
    counts["with an exception"] += bool(explained["cap_qos"])
    for pool in explained["pools"]:
        judge_pool(site, user, pool, started, counts, report)
    for key in JOB:
        total, used = site.total(user, key), use_of(started, site.counted_rows(user, key), key)
        if totals.get(key, {"limit": math.inf})["limit"] not in (total, site.total_in_policy(user, key)):
            report(f"explain does not give {total} as the total of {key}: {totals.get(key)}")
        if total == math.inf:
            continue
        reach = math.inf if totals[key]["reach"] is None else totals[key]["reach"]
        is_exact = site.is_exact(user, key, on_partitions)
        counts["exact totals"] += is_exact
        counts["totals passed as stated"] += total < used <= reach
        if used > reach:
            report(f"{used} of {key} in use, past the stated reach of {reach}")
        if is_exact and reach > total:
            report(f"the reach of {key} is {reach}, and not the cap of {total}: {explained['notes']}")


def main():
    site = Site(int(sys.argv[1]), int(sys.argv[2]))
    counts = dict.fromkeys(["jobs", "with an exception", "exact totals", "totals passed as stated", "findings"], 0)
    build(site)
    on_partitions = stewards_partition_values(site)
    for user in site.users:
        judge(site, user, on_partitions, counts)
    if counts["findings"]:
        print(site.cluster, site.lines, site.parents, site.partition_qos, site.lists, on_partitions, site.pools, site.pool_lines)
    sacctmgr("delete", "user", ",".join(user.name for user in site.users))
    print(f"{site.kind}: {len(site.users)} users, " + ", ".join(f"{n} {name}" for name, n in counts.items()))
    # Without the cluster's QOS there may be nobody for whom the cap is exact.
    lacks_exact = not counts["exact totals"] and site.kind == "CapQOS"
    sys.exit(counts["findings"] or not counts["jobs"] or lacks_exact)


main()
