"""Rows on real daemons, where the site stays as it is, or nearly."""

import itertools
import os
import random
import resource
import statistics
import subprocess
import time
from collections.abc import Iterator

from large_site import (ACCOUNTS, BUILD, DAEMONS, Figure, Side, Site, account_of, add_one_by_one, as_user,
                        cpu_seconds, megabytes, name_of, pid_of, run, sbatch_error, sql, status, timed,
                        wait_until, write_policy)

BLOCK, BLOCKS, IDLE_SECONDS = 25, 120, 60
START_UP_SECONDS = 10  # about as long as steward's side takes to come to rest
# By default glibc keeps a large freed buffer for the next time, in each arena that has held one.
RETURN_MEMORY = ("env", "MALLOC_TRIM_THRESHOLD_=131072")


def submit_block(cluster: str, user: int) -> float:
    return float(run("on", cluster, *as_user(user), BUILD / "tests/bench/submit", str(BLOCK)))


def submit(site: Site) -> Iterator[Figure]:
    """The machine's speed drifts by more than the 2% in question. So each side's blocks of jobs
    alternate with blocks to a second cluster that never changes, and are measured against those."""
    site.reset("none")
    run("sacctmgr", "-i", "add", "account", account_of(0), "cluster=c2")
    run("sacctmgr", "-i", "add", "user", name_of(0), "cluster=c2", f"account={account_of(0)}")
    run("on", "c2", "site", "conf", "unset", "JobSubmitPlugins")
    sides: dict[str, tuple[Side, int]] = {"none": ("none", 0), "steward": ("steward", 0), "lua": ("lua", 0),
                                          "steward, in an exception QOS": ("steward", ACCOUNTS)}
    speed = {}
    for side, (plugin, user) in random.sample(list(sides.items()), len(sides)):
        site.switch(plugin, wrapper=())
        if plugin == "steward":
            write_policy(more=f"UserName={name_of(ACCOUNTS)} UserCap=cpu=100\n")
            run("steward", "apply")
            run("scontrol", "update", "PartitionName=regular", "QOS=steward-c1")
            run("steward", "apply")
            site.await_rest()
            site.side = None
        run("on", "c2", "site", "start", "slurmctld", "-c")
        blocks = [(submit_block("c1", user), submit_block("c2", 0)) for _ in range(BLOCKS)]
        if run("squeue", "--noheader", "--format=%q").startswith("steward-") != bool(user):
            raise RuntimeError(f"{side}: the jobs are in the wrong QOS")
        run("on", "c2", "site", "kill", "slurmctld")
        speed[side] = statistics.median(yardstick / own for own, yardstick in blocks)
        if side == "none":
            yield "no plugin: submissions a second", BLOCK / statistics.median(own for own, _ in blocks)
    for side in list(sides)[1:]:
        yield f"{side}: submissions a second / no plugin's", speed[side] / speed["none"]


def beside_lua(site: Site) -> Iterator[Figure]:
    """As submit does, against a second cluster that has the Lua hook alone."""
    site.reset("none")
    run("sacctmgr", "-i", "add", "account", account_of(0), "cluster=c2")
    run("sacctmgr", "-i", "add", "user", name_of(0), "cluster=c2", f"account={account_of(0)}")
    run("on", "c2", "site", "conf", "set", "JobSubmitPlugins=lua")
    sides: list[Side] = ["lua", "steward_early,lua,steward"]
    speed = {}
    for side in random.sample(sides, len(sides)):
        site.switch(side, wrapper=())
        run("on", "c2", "site", "start", "slurmctld", "-c")
        blocks = [(submit_block("c1", 0), submit_block("c2", 0)) for _ in range(BLOCKS)]
        run("on", "c2", "site", "kill", "slurmctld")
        speed[side] = statistics.median(yardstick / own for own, yardstick in blocks)
    yield "steward_early,lua,steward: submissions a second / the Lua hook's alone", speed[sides[1]] / speed["lua"]


def set_cap_by_hand(user: int, cpus: int) -> None:
    run("sacctmgr", "-i", "modify", "user", name_of(user), "where", "cluster=c1", "set", f"GrpTRES=cpu={cpus}")


def hook_names_cap(cpus: int) -> bool:
    refusal = subprocess.run([*as_user(0), "sbatch", "--test-only", "-c", "100", "--wrap=true"],
                             cwd="/tmp", capture_output=True, text=True, check=False).stderr
    return f" is {cpus} " in refusal


def outside(site: Site) -> Iterator[Figure]:
    site.use_steward()
    agent = pid_of("stewardd")
    reloads, used, caps = status()["counters"]["reloads"], cpu_seconds(agent), range(10, 15)
    for cpus in caps:
        time.sleep(random.random())  # anywhere between two of the agent's polls
        set_cap_by_hand(0, cpus)
        began = time.monotonic()
        wait_until(lambda: hook_names_cap(cpus), pause=0.02)
        yield "from sacctmgr's return until the hook has it, s", time.monotonic() - began
    site.await_rest()
    yield "full reads for each change", (status()["counters"]["reloads"] - reloads) / len(caps)
    yield "agent's CPU time for each change, ms", (cpu_seconds(agent) - used) / len(caps) * 1e3


def state_files() -> set[tuple[str, int]]:
    return {(entry.name, entry.stat().st_mtime_ns) for entry in os.scandir(os.environ["STATE_DIR"])}


def idle_load(*daemons: str) -> dict[str, float]:
    """In % of a core."""
    pids = {daemon: pid_of(daemon) for daemon in daemons}
    before = {daemon: cpu_seconds(pid) for daemon, pid in pids.items()}
    time.sleep(IDLE_SECONDS)
    return {daemon: (cpu_seconds(pid) - before[daemon]) / IDLE_SECONDS * 100 for daemon, pid in pids.items()}


def idle(site: Site) -> Iterator[Figure]:
    site.reset("none")
    time.sleep(START_UP_SECONDS)
    without = sum(idle_load(*DAEMONS).values())
    yield "the three daemons with no plugin: % of a core", without

    site.switch("steward")
    count_writes = "SELECT COUNT(*) FROM txn_table"
    writes, files, reloads = int(sql(count_writes)), state_files(), status()["counters"]["reloads"]
    load = idle_load("stewardd", *DAEMONS)
    for daemon, percent in load.items():
        yield f"{daemon}: % of a core", percent
    yield "all four, less the three with no plugin: % of a core", sum(load.values()) - without
    yield "writes to slurmdbd", int(sql(count_writes)) - writes
    yield "state files written", len(state_files() - files)
    yield "full reads", status()["counters"]["reloads"] - reloads


def memory(site: Site) -> Iterator[Figure]:
    site.reset("none")
    yield "slurmctld with no plugin, resident MB", megabytes(pid_of("slurmctld"))
    run("scontrol", "show", "assoc_mgr")
    yield "the same after one scontrol show assoc_mgr, resident MB", megabytes(pid_of("slurmctld"))
    site.switch("steward")
    snapshot = status()["snapshot"]
    yield "slurmctld with steward, resident MB", megabytes(pid_of("slurmctld"))
    yield "snapshot, bytes an association", snapshot["bytes"] / snapshot["associations"]
    yield "agent, resident MB", megabytes(pid_of("stewardd"))
    yield "agent at its peak, resident MB", megabytes(pid_of("stewardd"), "VmHWM")

    site.switch("none", RETURN_MEMORY)
    without = megabytes(pid_of("slurmctld"), "RssAnon")
    site.switch("steward", RETURN_MEMORY)
    yield ("slurmctld's growth when glibc returns memory, bytes an association",
           (megabytes(pid_of("slurmctld"), "RssAnon") - without) * 1e6 / snapshot["associations"])


def reports(site: Site) -> Iterator[Figure]:
    site.use_steward()
    write_policy(48, "/tmp/new-cap.conf")
    pids = [pid_of(daemon) for daemon in ("stewardd", *DAEMONS)]

    def cpu_of_all() -> float:
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        return ended.ru_utime + ended.ru_stime + sum(map(cpu_seconds, pids))

    for label, words in {"plan, nothing to change": ["plan"],
                         "plan, a new cap for all": ["plan", "-f", "/tmp/new-cap.conf"],
                         "tree": ["tree"],
                         "explain": ["explain", name_of(site.users // 2)]}.items():
        before = cpu_of_all()
        yield f"{label}: s", timed("steward", *words)
        yield f"{label}: CPU time with the daemons', s", cpu_of_all() - before


def churn_for_a_minute(site: Site, minute: int) -> None:
    """Jobs, first jobs, changes by hand, an edit of the policy, and the newcomers' removal.
    With no plugin, sacctmgr makes the same changes."""
    end, newcomers = time.monotonic() + 60, site.newcomers(2)
    if site.side == "steward":
        write_policy(more=f"UserName={name_of(1)} UserCap=cpu={40 + minute}\n")
    else:
        set_cap_by_hand(1, 40 + minute)
        add_one_by_one(newcomers)
    for step in range(10):
        user = random.randrange(2, site.users)
        set_cap_by_hand(user, 40 + minute)
        for failure in filter(None, map(sbatch_error, [user, *newcomers[step:step + 1]])):
            print(f"  a job failed: {failure}", flush=True)
        run("scancel", "--state=PENDING")
        time.sleep(3)
    subprocess.run(["sacctmgr", "-i", "remove", "user", ",".join(map(name_of, newcomers))],
                   capture_output=True, check=False)  # refused if slurmdbd still shows their jobs
    time.sleep(max(0, end - time.monotonic()))


def churn(site: Site, side: Side = "steward") -> Iterator[Figure]:
    site.reset(side)
    pids = {daemon: pid_of(daemon) for daemon in ["slurmctld"] + ["stewardd"] * (side == "steward")}
    sizes: dict[str, list[float]] = {daemon: [] for daemon in pids}
    end = time.monotonic() + site.minutes * 60
    for minute in itertools.takewhile(lambda _: time.monotonic() < end - 1, itertools.count()):
        churn_for_a_minute(site, minute)
        for daemon, pid in pids.items():
            sizes[daemon].append(megabytes(pid))
        print(f"  minute {minute + 1}:", *(f"{name} {sizes[name][-1]:.1f} MB" for name in pids), flush=True)
    for daemon, values in sizes.items():
        for first in range(0, len(values), 10):
            yield f"{daemon}: resident MB from minute {first + 1}", statistics.median(values[first:first + 10])
    if side == "steward":
        yield "agent at its peak, resident MB", megabytes(pids["stewardd"], "VmHWM")
        for name in ("enrollments", "reloads", "agent_starts"):
            yield name, status()["counters"][name]


def stock_churn(site: Site) -> Iterator[Figure]:
    return churn(site, "none")
