"""Rows on a site with three accounts for each user, exceptions and a long queue: see busy_site.py."""

import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from busy_site import USERS_PER_EXCEPTION, accounts_of, busy_site, write_exceptions
from large_site import (DAEMONS, SLOW, Figure, Site, account_of, as_user, cpu_seconds, megabytes, name_of,
                        pid_of, run, status, wait_until)

REPEATS, SETTLE_SECONDS, WATCH_SECONDS = 3, 60, 600
CLIENTS = 8  # as many as the agent answers at a time
OWNER = 1  # has waiting jobs, and no exception


class Cost(NamedTuple):
    seconds: float
    cpu: float  # the command's own, and the daemons' meanwhile
    megabytes: float


def cost_of(*command: str) -> Cost:
    pids = [pid_of(daemon) for daemon in ("stewardd", *DAEMONS)]
    began, used = time.monotonic(), sum(map(cpu_seconds, pids))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, cwd="/tmp") as process:
        words = process.stderr.read() if process.stderr else b""
        _, code, usage = os.wait4(process.pid, 0)
    # doctor finds that one limit holds the whole queue.
    if code and "doctor" not in command:
        raise RuntimeError(f"{' '.join(command)} failed: {words.decode()[-500:]}")
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime + sum(map(cpu_seconds, pids)) - used,
                usage.ru_maxrss * 1024 / 1e6)


def compare(label: str, pairs: list[tuple[Cost, Cost]]) -> Iterator[Figure]:
    own, slurm = (Cost(*map(statistics.median, zip(*side))) for side in zip(*pairs))
    yield f"{label}: s", own.seconds
    yield f"{label}: Slurm's command, s", slurm.seconds
    yield f"{label}: CPU time with the daemons', s", own.cpu
    yield f"{label}: that of Slurm's command, s", slurm.cpu


def side_by_side(label: str, own: list[str], slurm: list[str]) -> Iterator[Figure]:
    return compare(label, [(cost_of(*own), cost_of(*slurm)) for _ in range(REPEATS)])


def agent_memory(site: Site, when: str) -> Iterator[Figure]:
    site.await_rest()
    yield f"agent {when}: resident MB", megabytes(pid_of("stewardd"))
    yield f"agent {when}: its peak so far, MB", megabytes(pid_of("stewardd"), "VmHWM")


def await_policy() -> None:
    wait_until(lambda: status()["policy"]["applied"], pause=0.3)


def peaks(site: Site) -> Iterator[Figure]:
    """A start and an edit each make the agent read everything: both daemons, and the jobs."""
    yield from agent_memory(site, "after its start")
    with Path(os.environ["POLICY"]).open("a", encoding="ascii") as policy:
        policy.write(f"UserName={name_of(OWNER)} UserCap=cpu=16\n")
    await_policy()
    yield from agent_memory(site, "after a new exception")
    run("steward", "status", "--prometheus")
    yield from agent_memory(site, "after status --prometheus")


def assoc_memory(site: Site) -> Iterator[Figure]:
    with busy_site(site, with_queue=False):
        yield from peaks(site)


def queue_memory(site: Site) -> Iterator[Figure]:
    with busy_site(site, with_queue=True):
        yield from peaks(site)
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(lambda user: run(*as_user(user), "steward", "status", "--prometheus"), range(CLIENTS)))
        yield from agent_memory(site, f"after {CLIENTS} of those at once")
        yield "one squeue at its peak, MB", cost_of("squeue").megabytes


def accounts_with_exception(user: int) -> list[str]:
    lines = run("sacctmgr", "-nP", "show", "assoc", f"user={name_of(user)}", "format=account,qos").split()
    return [line.split("|")[0] for line in lines if "steward-c1.user" in line]


def queue_wait(site: Site) -> Iterator[Figure]:
    """For ten minutes, in which the agent does each of its routine readings once."""
    with busy_site(site, with_queue=True):
        run("steward", "remove", name_of(OWNER))
        write_exceptions(site, first=USERS_PER_EXCEPTION)
        await_policy()
        time.sleep(SETTLE_SECONDS)
        if accounts_with_exception(0) != [account_of(0)]:
            raise RuntimeError("the old exception must by now be listed only in the account that has jobs")
        agent = pid_of("stewardd")
        before = cpu_seconds(agent)
        time.sleep(WATCH_SECONDS)
        yield ("agent while a removal and an old exception wait: % of a core",
               (cpu_seconds(agent) - before) / WATCH_SECONDS * 100)
        if not accounts_with_exception(0):
            raise RuntimeError("the old exception did not wait")
        if not run("sacctmgr", "-nP", "show", "assoc", f"user={name_of(OWNER)}"):
            raise RuntimeError("the removal did not wait")


def queue_reports(site: Site) -> Iterator[Figure]:
    """squeue looks up the name of each job's owner, so its time depends on the name service."""
    with busy_site(site, with_queue=True):
        site.await_rest()
        for names in ("", ", instant names"):
            yield from side_by_side(f"waiting{names}", ["steward", "waiting"], ["squeue"])
            yield from side_by_side(f"status --prometheus{names}", ["steward", "status", "--prometheus"], ["squeue"])
            SLOW.unlink(missing_ok=True)


def verbs(site: Site) -> Iterator[Figure]:
    user, name, account = list(as_user(OWNER)), name_of(OWNER), account_of(OWNER)
    dump = ["sacctmgr", "dump", "c1", "file=/tmp/c1.cfg"]
    listing = ["sacctmgr", "-P", "show", "assoc", "cluster=c1"]
    with busy_site(site, with_queue=True):
        site.await_rest()
        job = run("squeue", "--noheader", "--format=%i", f"--user={name}").split()[0]
        for label, (own, slurm) in {
            "check": (["steward", "check"], ["scontrol", "show", "config"]),
            "status": (["steward", "status"], ["sdiag"]),
            "plan": (["steward", "plan"], listing),
            "apply": (["steward", "apply"], listing),
            "explain": ([*user, "steward", "explain"], [*user, *listing, f"user={name}"]),
            "explain --job": ([*user, "steward", "explain", "--job", job], [*user, "scontrol", "show", "job", job]),
            "balance": ([*user, "steward", "balance"], [*user, "sshare", "--Users"]),
            "a user's waiting": ([*user, "steward", "waiting"], [*user, "squeue", "--me"]),
            "waiting -u": (["steward", "waiting", "-u", name], ["squeue", "-u", name]),
            "waiting -A": (["steward", "waiting", "-A", account], ["squeue", "-A", account]),
            "tree": (["steward", "tree"], [*listing, "tree"]),
            "dump": (["steward", "dump", "/tmp"], dump),
            "import": (["steward", "import"], dump),
            "doctor": (["steward", "doctor"], ["scontrol", "show", "assoc_mgr"]),
            "log": (["steward", "log", "-u", name], ["sacctmgr", "show", "transactions", f"users={name}"]),
            "replay": (["steward", "replay"], ["sacct", "--allusers", "--allocations"]),
        }.items():
            yield from side_by_side(label, own, slurm)
        yield from changing_verbs(site)


def changing_verbs(site: Site) -> Iterator[Figure]:
    """Each side has a user of its own, who has no job."""
    def from_rest(*command: str) -> Cost:
        site.await_rest()
        return cost_of(*command)

    def sacctmgr(*words: str) -> Cost:
        return from_rest("sacctmgr", "-i", *words, "cluster=c1")

    own, other = site.newcomers(2)
    yield from compare("enroll", [(from_rest("steward", "enroll", name_of(own)),
                                   sacctmgr("add", "user", name_of(other), f"account={account_of(other)}"))])
    ada, bob, new = site.users - 1, site.users - 2, account_of(3)
    moved = from_rest("steward", "move", accounts_of(ada)[1], new, name_of(ada))
    steps = [sacctmgr("add", "user", name_of(bob), f"account={new}"),
             sacctmgr("remove", "user", name_of(bob), f"account={accounts_of(bob)[1]}")]
    yield from compare("move", [(moved, Cost(*map(sum, zip(*steps))))])
    yield from compare("remove", [(from_rest("steward", "remove", name_of(own)),
                                   sacctmgr("remove", "user", name_of(other)))])
