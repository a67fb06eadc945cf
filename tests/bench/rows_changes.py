"""Rows on real daemons that change the database, with a known user's sbatch timed meanwhile."""

import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import plot
import stopwatch
from large_site import (ACCOUNTS, BUILD, DAEMONS, Figure, Site, account_of, add_one_by_one, add_users,
                        controller_has, cpu_seconds, name_of, pid_of, run, sbatch_error, sql, start_sbatch,
                        status, wait_until, write_policy)

BURST_WINDOW_SECONDS = 40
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
    unit = yield from stall_unit(site)
    yield "first jobs at once", site.users // 50
    episodes = {}
    for side in ("steward", "lua") if with_lua else ("steward",):
        (site.switch if side == "steward" else site.reset)(side)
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


def bare_cap(cpus: int, connections: int) -> Episode:
    """Only the calls that write a cap, with the rows shared out among that many connections."""
    rows = "FROM c1_assoc_table WHERE user LIKE 'u%'"
    ids = sql(f"SELECT id_assoc {rows} ORDER BY id_assoc").split()
    size = -(-len(ids) // connections)

    def write(start: int) -> str:
        return run(BUILD / "tests/bench/set_cap", str(cpus), *ids[start:start + size])

    with ThreadPoolExecutor(connections) as pool:
        episode = watch(lambda: list(pool.map(write, range(0, len(ids), size))))
    if sql(f"SELECT DISTINCT grp_tres {rows}") != f"1={cpus}":
        raise RuntimeError(f"{connections} connection(s) did not give every row the cap")
    return episode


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

    def find_parent_limits() -> None:
        calls = "".join(f"CALL get_parent_limits('assoc_table', '{account_of(user)}', 'c1', 0);\n"
                        for user in range(site.users))
        subprocess.run(["mariadb", "--init-command=SET sql_mode=ANSI_QUOTES", "slurm_acct_db"], input=calls,
                       text=True, stdout=subprocess.DEVNULL, check=True)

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
    yield "slurmdbd's stored procedure for each row, by itself, s", watch(find_parent_limits).seconds
    site.switch("none")
    for connections in (1, 2, 4):
        bare = bare_cap(64 + connections, connections)
        yield f"bare writes over {connections} connection(s): s", bare.seconds
        yield f"bare writes over {connections}: times faster than sacctmgr modify", theirs.seconds / bare.seconds
