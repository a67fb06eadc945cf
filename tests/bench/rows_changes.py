"""Rows on real daemons that change the database, with a known user's sbatch timed meanwhile."""

import itertools
import os
import pty
import re
import select
import subprocess
import threading
import time
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import plot
import stopwatch
from large_site import (ACCOUNTS, CAP, DAEMONS, Figure, Site, account_of, add_one_by_one, add_users,
                        controller_has, cpu_seconds, name_of, pid_of, run, sbatch_error, sql, start_sbatch,
                        status, wait_until, write_policy)

LAST_RETRY_SECONDS = 125  # sbatch gives up after 120 s on Slurm 22.05
LUA_WINDOW_SECONDS = 40
# A stall reads short by up to this much, so it must be small beside the shortest rebuild, about 0.1 s.
BYSTANDER_PAUSE_SECONDS = 0.01


@dataclass
class Episode:
    seconds: float
    samples: list[tuple[float, float]]  # when a known user's sbatch began, and how long it took
    cpu: dict[str, float]
    longest_update: float  # that slurmctld took over one commit's associations
    longest_commit: float  # the same with its new users

    @property
    def stall(self) -> float:
        return max(duration for _, duration in self.samples)


def watch(work: Callable[[], object]) -> Episode:
    samples: list[tuple[float, float]] = []
    ended, began = threading.Event(), time.monotonic()
    pids = {daemon: pid_of(daemon) for daemon in DAEMONS}
    before = {daemon: cpu_seconds(pid) for daemon, pid in pids.items()}

    def keep_submitting() -> None:
        while not samples or not ended.wait(BYSTANDER_PAUSE_SECONDS):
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
    cpu = {name: cpu_seconds(pid) - before[name] for name, pid in pids.items()}
    update = stopwatch.longest_update(began)
    return Episode(seconds, samples, cpu, update.ended - update.began, stopwatch.longest_commit(began))


def add_one_user(site: Site) -> Episode:
    """Of five calls of "sacctmgr add user", the one with the median stall."""
    episodes = [watch(lambda: add_one_by_one(site.newcomers(1))) for _ in range(5)]
    return sorted(episodes, key=lambda episode: episode.stall)[2]


def stall_unit(site: Site) -> Generator[Figure, None, float]:
    """Returns the stall of one "sacctmgr add user", with no plugin."""
    site.reset("none")
    episode = add_one_user(site)
    yield "stall of one sacctmgr add user (the unit), s", episode.stall
    yield "the unit / slurmctld's update for that user", episode.stall / episode.longest_update
    return episode.stall


def describe(side: str, episode: Episode, unit: float) -> Iterator[Figure]:
    yield f"{side}: s", episode.seconds
    yield f"{side}: stall, s", episode.stall
    yield f"{side}: stall, units", episode.stall / unit
    yield f"{side}: slurmctld's longest update, s", episode.longest_update
    if episode.longest_update:
        yield f"{side}: the longest with its new users, s", episode.longest_commit
        yield f"{side}: stall / that", episode.stall / episode.longest_commit
    for daemon, seconds in episode.cpu.items():
        yield f"{side}: CPU time of {daemon}, s", seconds


def first(site: Site) -> Iterator[Figure]:
    """Slurm's part of the wait lasts from the agent's first call that writes until slurmctld has
    rebuilt its tree. The rest, from the miss until the hook has the user, is steward's."""
    site.use_steward()
    for newcomer in site.newcomers(5):
        site.await_rest(1)
        old, began = stopwatch.events("receipt")[-1].detail, time.monotonic()
        if failure := sbatch_error(newcomer):
            raise RuntimeError(f"the first job was refused: {failure}")
        yield "sbatch takes, s", time.monotonic() - began
        wait_until(lambda: stopwatch.events("receipt")[-1].detail != old)
        misses = [miss.began for miss in stopwatch.events("miss", began)]
        write, written = stopwatch.events("write", began)[0].began, stopwatch.longest_update(began).ended
        if written < write:
            raise RuntimeError("the stopwatch did not see slurmctld take the user")
        ready = next(event.began for event in stopwatch.events("receipt", began) if event.detail != old)
        yield "retries", len(misses)
        # sbatch pauses for 1 s, then 2 s, and so on. A retry may then wait for slurmctld's lock.
        sent = [miss + pause for pause, miss in enumerate(misses[:-1], start=1)]
        yield "retries sent after slurmctld had the user, and put off", sum(at > written for at in sent)
        yield "Slurm's share, ms", (written - write) * 1e3
        yield "steward's share, ms", (write - misses[0] + ready - written) * 1e3
        yield "of that, before the write, ms", (write - misses[0]) * 1e3


def jobs_at_once(users: list[int], window: float = LAST_RETRY_SECONDS) -> tuple[Episode, int]:
    """Also gives how many were accepted within the window."""
    clients: list[subprocess.Popen[bytes]] = []

    def work() -> None:
        end = time.monotonic() + window
        clients.extend(start_sbatch(user) for user in users)
        wait_until(lambda: all(client.poll() is not None for client in clients) or time.monotonic() > end)
        for client in clients:
            client.kill()

    episode = watch(work)
    for client in clients:
        client.communicate()
    return episode, sum(client.returncode == 0 for client in clients)


def burst(site: Site, accounts: int = 10, with_lua: bool = True) -> Iterator[Figure]:
    unit = yield from stall_unit(site)
    count = site.users // 50
    yield "first jobs at once", count
    known = jobs_at_once(list(range(1, count + 1)))[0].stall
    yield "as many known users at once, with no plugin: stall, s", known
    yield "that and two units, s", known + 2 * unit
    episodes = {}
    for side in ("steward", "lua") if with_lua else ("steward",):
        (site.switch if side == "steward" else site.reset)(side)
        if side == "lua" and sbatch_error(site.newcomers(1)[0]):
            raise RuntimeError("the Lua hook does not enroll even one user, so it is no baseline")
        window = LUA_WINDOW_SECONDS if side == "lua" else LAST_RETRY_SECONDS
        episodes[side], accepted = jobs_at_once(site.newcomers(count, accounts), window)
        yield f"{side}: accepted within {window} s", accepted
        yield from describe(side, episodes[side], unit)
        yield f"{side}: stall / that of the known users and two units", episodes[side].stall / (known + 2 * unit)
    if with_lua and site.plot:
        plot.draw(site.plot, {"Lua hook": episodes["lua"].samples, "steward": episodes["steward"].samples})


def wide_burst(site: Site) -> Iterator[Figure]:
    return burst(site, ACCOUNTS, with_lua=False)


def enroll(site: Site) -> Iterator[Figure]:
    unit = yield from stall_unit(site)
    count, sample = site.users // 2, 10
    one_by_one = watch(lambda: add_one_by_one(site.newcomers(sample))).seconds / sample * count
    yield f"one by one, from a sample of {sample}: s", one_by_one

    site.switch("steward")
    Path("/tmp/newcomers").write_text("\n".join(map(name_of, site.newcomers(count))), encoding="utf-8")
    ours = watch(lambda: run("steward", "enroll", "--file", "/tmp/newcomers"))
    yield from describe("steward", ours, unit)
    yield "steward: times faster than one by one", one_by_one / ours.seconds
    grown_unit = add_one_user(site).stall
    yield "stall of one sacctmgr add user right after, units", grown_unit / unit
    yield "steward: stall / that call's", ours.stall / grown_unit

    site.reset("none")
    users = site.newcomers(count)

    def add_in_bulk() -> None:
        add_users(users, account_of(users[-1]))
        wait_until(lambda: subprocess.run(["sinfo"], capture_output=True, check=False).returncode == 0
                   and controller_has(users[-1]))

    yield from describe("one sacctmgr call, into one account", watch(add_in_bulk), unit)


def cap(site: Site) -> Iterator[Figure]:
    unit = yield from stall_unit(site)

    def modify() -> None:
        accounts = ",".join(map(account_of, range(ACCOUNTS)))
        run("sacctmgr", "-i", "modify", "user", "where", "cluster=c1", f"account={accounts}", "set",
            "GrpTRES=cpu=48")
        wait_until(lambda: "GrpTRES=cpu=48(" in run("scontrol", "-o", "show", "assoc_mgr", "flags=assoc",
                                                    f"users={name_of(site.users - 1)}"))

    def edit() -> None:
        write_policy(48)
        wait_until(lambda: status()["counters"]["values_written"] >= site.users, pause=0.2)

    def apply() -> None:
        write_policy(56)
        run("steward", "apply")

    theirs = watch(modify)
    yield from describe("sacctmgr modify", theirs, unit)
    site.reset("steward")
    began = time.monotonic()
    ours = watch(edit)
    yield from describe("steward", ours, unit)
    yield "steward: times faster than sacctmgr modify", theirs.seconds / ours.seconds
    yield "steward: before its first write, s", stopwatch.events("modify", began)[0].began - began
    site.await_rest()
    applied = watch(apply)
    yield from describe("steward apply", applied, unit)
    yield "steward apply: times faster than sacctmgr modify", theirs.seconds / applied.seconds


def pool(site: Site) -> Iterator[Figure]:
    """The time ends when slurmctld has the value in the pool's QOS."""
    commands: list[subprocess.Popen[bytes]] = []

    def write_pool(cpus: int) -> None:
        write_policy(more=f"PartitionName=regular UserCap=cpu={cpus}\n")

    def await_pool(cpus: int) -> None:
        wait_until(lambda: re.search(rf"MaxTRESPU=cpu={cpus}\b",
                                     run("scontrol", "show", "assoc_mgr", "flags=qos", f"qos={qos}")))

    def edit() -> None:
        write_pool(CAP - 8)
        await_pool(CAP - 8)

    def apply() -> None:
        write_pool(CAP - 4)
        commands.append(subprocess.Popen(["steward", "apply"], stdout=subprocess.DEVNULL))
        await_pool(CAP - 4)

    site.use_steward()
    write_pool(CAP - 16)
    qos = re.findall(r"PartitionName=regular QOS=(\S+)", run("steward", "apply"))[0]
    run("scontrol", "update", "PartitionName=regular", f"QOS={qos}")
    run("steward", "apply")
    for side, work in (("the agent, from the edit", edit), ("steward apply", apply)):
        site.await_rest()
        episode = watch(work)
        yield f"{side}: s", episode.seconds
        yield f"{side}: stall, s", episode.stall
    if commands[0].wait():
        raise RuntimeError("steward apply failed")
    site.side = None


def new_accounts(site: Site) -> Iterator[Figure]:
    """Half as many accounts as there are users, below 50 new ones. First jobs come meanwhile, each as
    soon as the last has its answer, and so early in a batch."""
    count, parents = site.users // 2, 50
    lines = [f"AccountName=n{number} Parent={f'n{number % parents}' if number >= parents else 'root'}\n"
             for number in range(count)]
    progress: list[float] = []
    waits: list[float] = []
    refusals: list[str] = []

    def submit_first_jobs(command: subprocess.Popen[bytes]) -> None:
        while command.poll() is None:
            began = time.monotonic()
            if refusal := sbatch_error(site.newcomers(1)[0]):
                refusals.append(refusal)
            waits.append(time.monotonic() - began)

    def apply() -> None:
        write_policy(more="".join(lines))
        progress.append(time.monotonic())
        screen, terminal = pty.openpty()  # the bar is drawn on a terminal only
        with subprocess.Popen(["steward", "apply"], stdout=subprocess.DEVNULL, stderr=terminal) as command:
            newcomers = threading.Thread(target=submit_first_jobs, args=(command,))
            newcomers.start()
            while command.poll() is None:
                if select.select([screen], [], [], 0.05)[0] and os.read(screen, 4096):
                    progress.append(time.monotonic())
        os.close(screen)
        os.close(terminal)
        progress.append(time.monotonic())
        newcomers.join()

    site.use_steward()
    episode = watch(apply)
    site.side = None
    if int(sql("SELECT COUNT(*) FROM c1_assoc_table WHERE acct LIKE 'n%' AND NOT deleted")) != count:
        raise RuntimeError("apply did not create every account")
    yield f"{count} accounts from one apply: s", progress[-1] - progress[0]
    yield "first jobs meanwhile: accepted", len(waits) - len(refusals)
    yield "first jobs meanwhile: refused", len(refusals)
    yield "first jobs meanwhile: the longest wait, s", max(waits)
    yield "stall, s", episode.stall
    yield "longest time between two steps of the progress bar, s", max(b - a for a, b in itertools.pairwise(progress))
    for daemon, seconds in episode.cpu.items():
        yield f"CPU time of {daemon}, s", seconds
