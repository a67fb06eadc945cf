"""The large site that the rows run on: its users, its cached database, and who hooks its jobs."""

import json
import os
import shutil
import subprocess
import time
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

import stopwatch

HERE = Path(__file__).parent
ACCOUNTS, FIRST_UID, FIRST_GID = 200, 100_000, 50_000  # as in nss_bench.c
SLOW = Path("/tmp/slow-name-service")  # as there too
CAP = 32
DAEMONS = ("slurmctld", "slurmdbd", "mariadb")
Side = Literal["none", "lua", "steward", "steward_early,lua,steward"]
Figure = tuple[str, float]
BUILD = Path(os.environ["STEWARD_BUILD"])


def name_of(user: int) -> str:
    return f"u{user:06d}"


def account_of(user: int) -> str:
    return f"a{user % ACCOUNTS:03d}"


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} {command[1]} failed: {done.stderr or done.stdout}")
    return done.stdout


def timed(*command: str | Path) -> float:
    began = time.monotonic()
    run(*command)
    return time.monotonic() - began


def wait_until(condition: Callable[[], object], pause: float = 0.05, patience: float = 1200) -> None:
    deadline = time.monotonic() + patience
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the site did not get there in {patience} s")
        time.sleep(pause)


def as_user(user: int) -> tuple[str, ...]:
    """Through setpriv, so that Python need not fork itself, which takes longer than sbatch."""
    return "setpriv", f"--reuid={FIRST_UID + user}", f"--regid={FIRST_GID + user % ACCOUNTS}", "--clear-groups"


def start_sbatch(user: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen([*as_user(user), "sbatch", "--hold", "--output=/dev/null", "--wrap=true"],
                            cwd="/tmp", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def sbatch_error(user: int) -> str | None:
    """Submits a held job, and gives the last words of an sbatch that fails."""
    client = start_sbatch(user)
    words = client.communicate()[1].decode()
    return words[-300:] or "no message" if client.returncode else None


def sql(query: str) -> str:
    return run("mariadb", "-N", "slurm_acct_db", "-e", query).strip()


def status() -> Any:
    return json.loads(subprocess.run(["steward", "status", "--json"], capture_output=True,
                                     check=False).stdout or "{}")


def pid_of(daemon: str) -> int:
    return int(run("site", "pid", daemon))


def cpu_seconds(pid: int) -> float:
    """The process's CPU-time clock, which has nanoseconds where /proc has ticks."""
    return time.clock_gettime(~pid << 3 | 2)


def megabytes(pid: int, field: str = "VmRSS") -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def controller_has(user: int) -> bool:
    rows = run("scontrol", "-o", "show", "assoc_mgr", "flags=assoc", f"users={name_of(user)}",
               f"accounts={account_of(user)}")
    return f"UserName={name_of(user)}(" in rows


def add_users(users: Iterable[int], account: str) -> None:
    run("sacctmgr", "-i", "add", "user", ",".join(map(name_of, users)), "cluster=c1",
        f"account={account}", f"GrpTRES=cpu={CAP}")


def add_one_by_one(users: list[int]) -> None:
    for user in users:
        add_users([user], account_of(user))
    wait_until(lambda: controller_has(users[-1]))


def write_policy(cap: int = CAP, path: str = os.environ["POLICY"], more: str = "") -> None:
    Path(path).write_text(f"ClusterName=DEFAULT UserCap=cpu={cap}\nGroupName=DEFAULT Account=%g\n{more}")


def empty_database() -> None:
    """Whatever an earlier row has left. slurmctld stays down."""
    run("site", "kill", "slurmctld")
    run("site", "kill", "slurmdbd")
    sql("DROP DATABASE slurm_acct_db")
    run("site", "start", "slurmdbd")
    for cluster in ("c1", "c2"):
        run("sacctmgr", "-i", "add", "cluster", cluster)


class Site:
    def __init__(self, users: int, cache: Path, minutes: int, plot: Path | None, nss_ms: float) -> None:
        self.users, self.minutes, self.plot = users, minutes, plot
        self.next_round = 0
        self.side: Side | None = None
        self.wrapper: tuple[str, ...] = ()
        daemons = [Path("/usr/sbin", name).stat() for name in ("mariadbd", "slurmdbd")]
        key = zlib.crc32(repr([(file.st_size, int(file.st_mtime)) for file in daemons]).encode())
        self.copy = cache / f"{os.environ['SANDBOX_SLURM']}-{users}-{key}.tar"
        run("gcc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", f"-DDELAY_US={round(nss_ms * 1000)}",
            "-o", "/usr/lib/libnss_bench.so.2", HERE / "nss_bench.c")
        run("sed", "-i", "-E", r"/^(passwd|group):/s/$/ bench/", "/etc/nsswitch.conf")
        stopwatch.install()
        shutil.copy(HERE / "job_submit.lua", "/etc/slurm")
        run("site", "conf", "set", "MaxJobCount=100000")

    def load_database(self) -> None:
        lines = ["Cluster - 'c1'", "Parent - 'root'"]
        lines += [f"Account - '{account_of(number)}'" for number in range(ACCOUNTS)]
        for first in range(ACCOUNTS):
            lines.append(f"Parent - '{account_of(first)}'")
            lines += [f"User - '{name_of(user)}':DefaultAccount='{account_of(user)}':GrpTRES=cpu={CAP}"
                      for user in range(first, self.users, ACCOUNTS)]
        Path("/tmp/site.cfg").write_text("\n".join(lines) + "\n")
        empty_database()
        run("sacctmgr", "-i", "load", "/tmp/site.cfg")
        run("site", "stop", "slurmdbd")
        # Else slurmdbd would roll up every hour that has passed since the copy was made.
        sql("DELETE FROM c1_last_ran_table; DELETE FROM c2_last_ran_table")
        run("site", "stop", "mariadb")
        run("tar", "-C", "/var/lib/mysql", "--sparse", "-cf", f"{self.copy}.new", ".")
        os.rename(f"{self.copy}.new", self.copy)

    def reset(self, side: Side) -> None:
        """The site as it was loaded, with no job and no state."""
        SLOW.unlink(missing_ok=True)
        if not self.copy.exists():
            self.load_database()
        for daemon in DAEMONS:
            run("site", "kill", daemon)
        run("find", "/var/lib/mysql", "-mindepth", "1", "-delete")
        run("tar", "-C", "/var/lib/mysql", "-xf", self.copy)
        run("site", "start", "mariadb")
        run("site", "start", "slurmdbd")
        self.switch(side)

    def switch(self, side: Side, wrapper: tuple[str, ...] = stopwatch.WRAPPER) -> None:
        """A new slurmctld, with no job and no state, on the database as it is. Its start looks up
        every user and is in no figure, so the name service is quick meanwhile."""
        SLOW.unlink(missing_ok=True)
        run("site", "kill", "slurmctld")
        wait_until(lambda: subprocess.run(["pidof", "-q", "stewardd"], check=False).returncode)
        run("find", os.environ["STATE_SAVE"], "-mindepth", "1", "-delete")
        write_policy()
        run("site", "conf", *(["unset", "JobSubmitPlugins"] if side == "none" else
                              ["set", f"JobSubmitPlugins={side}"]))
        run("site", "start", "slurmctld", "--", *wrapper)
        self.side, self.wrapper = side, wrapper
        if side.endswith("steward"):
            wait_until(lambda: status().get("policy", {}).get("applied"), pause=0.3)
            run("steward", "apply", "--adopt")  # the caps that were loaded become steward's
            self.await_rest()
        SLOW.touch()

    def use_steward(self) -> None:
        """For the rows that can do with the site as the last one left it."""
        if (self.side != "steward" or self.wrapper != stopwatch.WRAPPER
                or status()["snapshot"]["users"] > self.users * 1.01):
            self.reset("steward")

    @staticmethod
    def await_rest(seconds: float = 7) -> None:
        """Until the agent has stopped reading again after a change."""
        before, now = -1, status()["counters"]["reloads"]
        while now != before:
            time.sleep(seconds)
            before, now = now, status()["counters"]["reloads"]

    def newcomers(self, count: int, accounts: int = ACCOUNTS) -> list[int]:
        """Users whom nobody has enrolled yet, spread evenly over that many accounts."""
        first = (self.users // ACCOUNTS + 1 + self.next_round) * ACCOUNTS
        self.next_round += count // accounts + 1
        return [first + i // accounts * ACCOUNTS + i % accounts for i in range(count)]
