"""Rows on real daemons that change the database, with a known user's sbatch timed meanwhile."""

import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import plot
from large_site import (ACCOUNTS, BUILD, CAP, Figure, Site, account_of, add_one_by_one, add_users,
                        controller_has, cpu_seconds, name_of, pid_of, run, sbatch_error, start_sbatch, status,
                        wait_until, write_policy)

BURST_WINDOW_SECONDS = 40
DAEMONS = ("mariadb", "slurmdbd", "slurmctld")


@dataclass
class Episode:
    seconds: float
    samples: list[tuple[float, float]]  # when a known user's sbatch began, and how long it took
    cpu: dict[str, float]

    @property
    def stall(self) -> float:
        return max(duration for _, duration in self.samples)


def watch(work: Callable[[], object]) -> Episode:
    samples: list[tuple[float, float]] = []
    ended, began = threading.Event(), time.monotonic()
    pids = {daemon: pid_of(daemon) for daemon in DAEMONS}
    before = {daemon: cpu_seconds(pid) for daemon, pid in pids.items()}

    def keep_submitting() -> None:
        while not samples or not ended.wait(0.1):
            at = time.monotonic()
            sbatch_error(0)
            samples.append((at - began, time.monotonic() - at))

    bystander = threading.Thread(target=keep_submitting)
    bystander.start()
    try:
        began = time.monotonic()
        work()
        seconds = time.monotonic() - began
    finally:
        ended.set()
        bystander.join()
    return Episode(seconds, samples, {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()})


def stall_unit(site: Site) -> float:
    """The stall of one "sacctmgr add user", with no plugin."""
    site.reset("none")
    return statistics.median(watch(lambda: add_one_by_one(site.newcomers(1))).stall for _ in range(3))


def describe(side: str, episode: Episode, unit: float) -> Iterator[Figure]:
    yield f"{side}: s", episode.seconds
    yield f"{side}: stall, s", episode.stall
    yield f"{side}: stall, units", episode.stall / unit
    for daemon, seconds in episode.cpu.items():
        yield f"{side}: CPU time of {daemon}, s", seconds


def bare_write(user: int) -> float:
    """Slurm's part of a first job: the same write through libslurm, until slurmctld has it."""
    with subprocess.Popen([BUILD / "tests/probes/slurm_probe"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, bufsize=1) as probe:
        assert probe.stdin and probe.stdout
        for question in ("keeps-case", f"add {name_of(user)}:{account_of(user)}::{CAP}:default"):
            began = time.monotonic()
            print(question, file=probe.stdin)
            if next(line for line in probe.stdout if line in ("done\n", "failed\n")) != "done\n":
                raise RuntimeError(f"slurm_probe failed: {question}")
    wait_until(lambda: controller_has(user), pause=0.01)
    return time.monotonic() - began


def first(site: Site) -> Iterator[Figure]:
    site.use_steward()
    by_hand, newcomer = site.newcomers(2)
    bare = bare_write(by_hand)
    time.sleep(3)  # for the agent to have done with that change

    agent, before = pid_of("stewardd"), status()
    used, began = cpu_seconds(agent), time.monotonic()
    client = start_sbatch(newcomer)
    wait_until(lambda: status()["snapshot"]["users"] > before["snapshot"]["users"], pause=0.02)
    ready, used = time.monotonic() - began, cpu_seconds(agent) - used
    client.communicate()
    if client.returncode:
        raise RuntimeError("the first job was refused")
    yield "sbatch takes, s", time.monotonic() - began
    yield "retries", status()["counters"]["retries"] - before["counters"]["retries"]
    yield "until the user is in the snapshot, ms", ready * 1e3
    yield "the bare write, until slurmctld has the user, ms", bare * 1e3
    yield "the difference, ms", (ready - bare) * 1e3
    yield "agent's CPU time, ms", used * 1e3


def first_jobs(site: Site, accounts: int) -> tuple[Episode, int]:
    """Also gives how many were accepted within the window."""
    clients: list[subprocess.Popen[bytes]] = []

    def work() -> None:
        end = time.monotonic() + BURST_WINDOW_SECONDS
        clients.extend(start_sbatch(user) for user in site.newcomers(site.users // 50, accounts))
        wait_until(lambda: all(client.poll() is not None for client in clients) or time.monotonic() > end)
        for client in clients:
            client.kill()

    episode = watch(work)
    for client in clients:
        client.communicate()
    return episode, sum(client.returncode == 0 for client in clients)


def burst(site: Site, accounts: int = 10, with_lua: bool = True) -> Iterator[Figure]:
    unit = stall_unit(site)
    yield "stall of one sacctmgr add user (the unit), s", unit
    yield "first jobs at once", site.users // 50
    episodes = {}
    for side in ("steward", "lua") if with_lua else ("steward",):
        site.reset(side)
        if side == "lua" and sbatch_error(site.newcomers(1)[0]):
            raise RuntimeError("the Lua hook does not enroll even one user, so it is no baseline")
        episodes[side], accepted = first_jobs(site, accounts)
        yield f"{side}: accepted within {BURST_WINDOW_SECONDS} s", accepted
        yield from describe(side, episodes[side], unit)
    if with_lua and site.plot:
        plot.draw(site.plot, {"Lua hook": episodes["lua"].samples, "steward": episodes["steward"].samples})


def wide_burst(site: Site) -> Iterator[Figure]:
    return burst(site, ACCOUNTS, with_lua=False)


def enroll(site: Site) -> Iterator[Figure]:
    unit, count, sample = stall_unit(site), site.users // 2, 10
    yield "stall of one sacctmgr add user (the unit), s", unit
    one_by_one = watch(lambda: add_one_by_one(site.newcomers(sample))).seconds / sample * count
    yield f"one by one, from a sample of {sample}: s", one_by_one

    site.switch("steward")
    Path("/tmp/newcomers").write_text("\n".join(map(name_of, site.newcomers(count))), encoding="utf-8")
    ours = watch(lambda: run("steward", "enroll", "--file", "/tmp/newcomers"))
    yield from describe("steward", ours, unit)
    yield "steward: times faster than one by one", one_by_one / ours.seconds

    site.reset("none")
    users = site.newcomers(count)

    def add_in_bulk() -> None:
        add_users(users, account_of(users[-1]))
        wait_until(lambda: subprocess.run(["sinfo"], capture_output=True, check=False).returncode == 0
                   and controller_has(users[-1]))

    yield from describe("one sacctmgr call, into one account", watch(add_in_bulk), unit)


def cap(site: Site) -> Iterator[Figure]:
    unit = stall_unit(site)
    yield "stall of one sacctmgr add user (the unit), s", unit

    def modify() -> None:
        accounts = ",".join(map(account_of, range(ACCOUNTS)))
        run("sacctmgr", "-i", "modify", "user", "where", "cluster=c1", f"account={accounts}", "set",
            "GrpTRES=cpu=48")
        wait_until(lambda: "GrpTRES=cpu=48(" in run("scontrol", "-o", "show", "assoc_mgr", "flags=assoc",
                                                    f"users={name_of(site.users - 1)}"))

    def edit() -> None:
        write_policy(48)
        wait_until(lambda: status()["counters"]["values_written"] >= site.users, pause=0.2)

    theirs = watch(modify)
    yield from describe("sacctmgr modify", theirs, unit)
    site.reset("steward")
    ours = watch(edit)
    yield from describe("steward", ours, unit)
    yield "steward: times faster than sacctmgr modify", theirs.seconds / ours.seconds
