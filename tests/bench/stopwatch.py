"""Times from inside slurmctld and the agent, which stopwatch.c writes down."""

import subprocess
from pathlib import Path
from typing import NamedTuple

LIBRARY, LOG = Path("/usr/lib/libstopwatch.so"), Path("/tmp/stopwatch/events")
WRAPPER = ("env", f"LD_PRELOAD={LIBRARY}", f"STOPWATCH={LOG}")


class Event(NamedTuple):
    began: float
    ended: float
    detail: str


def install() -> None:
    here = Path(__file__).parent
    subprocess.run(["gcc", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-I", here.parent.parent, "-o", LIBRARY,
                    here / "stopwatch.c"], check=True)
    LOG.parent.mkdir()
    LOG.touch()
    LOG.chmod(0o666)


def events(kind: str, since: float = 0) -> list[Event]:
    lines = (line.split() for line in LOG.read_text(encoding="ascii").splitlines())
    return [Event(float(began), float(ended), detail) for name, began, ended, detail in lines
            if name == kind and float(began) >= since]


def longest_update(since: float) -> Event:
    """Of no length if there was none."""
    return max(events("update", since), key=lambda event: event.ended - event.began,
               default=Event(since, since, ""))


def longest_commit(since: float) -> float:
    """The seconds for which one commit held slurmctld's lock: for its new users, and then its rows."""
    steps = sorted((*event, kind) for kind in ("users", "update") for event in events(kind, since))
    longest = held = 0.0
    for began, ended, _, kind in steps:
        held += ended - began
        if kind == "update":
            longest, held = max(longest, held), 0.0
    return longest
