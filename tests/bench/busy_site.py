"""The site of rows_queue.py. Each user has three accounts, one in 20 has an exception, and the first tenth have 50 jobs
waiting each. Its database and slurmctld's state are made once, and kept in the cache."""

import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from large_site import (ACCOUNTS, BUILD, DAEMONS, SLOW, Site, account_of, as_user, empty_database, name_of, run,
                        sql, status, wait_until, write_policy)

USERS_PER_EXCEPTION, USERS_PER_OWNER, JOBS_PER_OWNER = 20, 10, 50
FOLDERS = ("/var/lib/mysql", os.environ["STATE_SAVE"])


def accounts_of(user: int) -> list[str]:
    return [account_of(user + step) for step in (0, 67, 134)]


def write_exceptions(site: Site, first: int = 0, path: str = os.environ["POLICY"]) -> None:
    write_policy(path=path, more="".join(f"UserName={name_of(user)} UserCap=cpu=64\n"
                                         for user in range(first, site.users, USERS_PER_EXCEPTION)))


def insert_users(site: Site) -> None:
    """Straight into slurmdbd's tables, which takes seconds where sacctmgr takes many minutes. A release places an
    association in the tree by a range of numbers, by a path, or by both."""
    columns = sql("SHOW COLUMNS FROM c1_assoc_table").split()
    parents = dict(map(str.split, sql("SELECT acct, id_assoc FROM c1_assoc_table WHERE user=''").splitlines()))
    members: dict[str, list[int]] = {account_of(number): [] for number in range(ACCOUNTS)}
    for user in range(site.users):
        for account in accounts_of(user):
            members[account].append(user)
    lines = [f"INSERT INTO user_table (creation_time, name) VALUES (1, '{name_of(user)}')" for user in range(site.users)]
    ranges, edge = {"user='root'": (2, 3)}, 4
    for account, users in members.items():
        ranges[f"user='' AND acct='{account}'"] = edge, edge + 2 * len(users) + 1
        for at, user in enumerate(users):
            values = {"creation_time": 1, "user": name_of(user), "acct": account,
                      "is_def": int(account == account_of(user)), "lft": edge + 2 * at + 1, "rgt": edge + 2 * at + 2,
                      "id_parent": parents[account], "lineage": f"/{account}/0-{name_of(user)}/"}
            known = {name: repr(value) for name, value in values.items() if name in columns}
            lines.append(f"INSERT INTO c1_assoc_table ({', '.join(known)}) VALUES ({', '.join(known.values())})")
        edge += 2 * len(users) + 2
    ranges["user='' AND acct='root'"] = 1, edge
    if "lft" in columns:
        lines[:0] = [f"UPDATE c1_assoc_table SET lft={left}, rgt={right} WHERE {which}"
                     for which, (left, right) in ranges.items()]
    subprocess.run(["mariadb", "slurm_acct_db"], input=";\n".join(["BEGIN", *lines, "COMMIT"]), text=True, check=True)


def stop_all() -> None:
    SLOW.unlink(missing_ok=True)
    for daemon in DAEMONS:
        run("site", "kill", daemon)
    wait_until(lambda: subprocess.run(["pidof", "-q", "stewardd"], check=False).returncode)


def start_controller() -> None:
    run("site", "start", "slurmctld")
    wait_until(lambda: status().get("policy", {}).get("applied"), pause=0.3)


def save(copy: Path) -> None:
    """Without the jobs' scripts, which slurmctld would read only to start them."""
    for daemon in DAEMONS:
        run("site", "stop", daemon)
    run("tar", "--sparse", "--absolute-names", "--exclude=job.*/*", "-cf", f"{copy}.new", *FOLDERS)
    os.rename(f"{copy}.new", copy)


def restore(copy: Path) -> None:
    stop_all()
    run("find", *FOLDERS, "-mindepth", "1", "-delete")
    run("tar", "--absolute-names", "-xf", copy)
    run("site", "start", "mariadb")
    # Else slurmdbd would roll up every hour that has passed since the copy was made.
    sql("UPDATE c1_last_ran_table SET hourly_rollup=UNIX_TIMESTAMP(), daily_rollup=UNIX_TIMESTAMP(), "
        "monthly_rollup=UNIX_TIMESTAMP(); DELETE FROM c2_last_ran_table")
    run("site", "start", "slurmdbd")


def make_site(site: Site) -> None:
    SLOW.unlink(missing_ok=True)
    empty_database()
    run("find", os.environ["STATE_SAVE"], "-mindepth", "1", "-delete")
    run("sacctmgr", "-i", "add", "account", ",".join(map(account_of, range(ACCOUNTS))), "cluster=c1")
    run("sacctmgr", "-i", "add", "qos", "steward-c1")
    run("site", "stop", "slurmdbd")
    insert_users(site)
    run("site", "start", "slurmdbd")
    start_controller()
    run("steward", "apply", "--adopt")
    site.await_rest()


def submit_jobs(user: int) -> None:
    run(*as_user(user), BUILD / "tests/bench/submit", str(JOBS_PER_OWNER - 1), "released")


def make_queue(site: Site) -> None:
    """One allocation takes the cluster's only place for a job, so a limit holds all others."""
    start_controller()
    run("sacctmgr", "-i", "modify", "account", "root", "where", "cluster=c1", "set", "GrpJobs=1")
    run("salloc", "--no-shell")
    # Without "defer", slurmctld compares each new job with the whole queue.
    run("site", "conf", "set", "SchedulerParameters=defer", "MessageTimeout=100")
    run("site", "stop", "slurmctld")
    start_controller()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(submit_jobs, range(site.users // USERS_PER_OWNER)))
    wait_until(lambda: "DBD Agent queue size: 0\n" in run("sdiag"), pause=1)
    wait_until(lambda: set(run("squeue", "-h", "-t", "pending", "-o", "%r").split()) == {"AssocGrpJobsLimit"}, pause=5)
    run("site", "conf", "unset", "SchedulerParameters", "MessageTimeout")


@contextmanager
def busy_site(site: Site, with_queue: bool) -> Iterator[None]:
    """With an agent that has just started. Afterwards slurm.conf is as the other rows need it."""
    idle, queued = (site.copy.with_suffix(f".{name}.tar") for name in ("three-accounts", "queue"))
    conf = Path(os.environ["SLURM_CONF"])
    before = conf.read_text(encoding="ascii")
    run("site", "conf", "set", "JobSubmitPlugins=steward", "PartitionName=regular Nodes=n1 Default=YES QOS=steward-c1",
        "PartitionName=amd Nodes=n1 QOS=steward-c1")
    write_exceptions(site)
    if not idle.exists():
        make_site(site)
        save(idle)
    if with_queue and not queued.exists():
        restore(idle)
        make_queue(site)
        save(queued)
    restore(queued if with_queue else idle)
    start_controller()
    SLOW.touch()
    site.side = "none"  # so that the next row resets it
    yield
    conf.write_text(before, encoding="ascii")
