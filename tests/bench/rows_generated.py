"""Rows on generated data, with no daemon: sizes that a sandbox cannot load in minutes."""

import statistics
from collections.abc import Iterator

from large_site import BUILD, Figure, Site, run


def probe(*words: str | int) -> list[float]:
    return [float(word) for word in run(BUILD / "tests/bench/generated", *map(str, words)).split()]


def hook(site: Site) -> Iterator[Figure]:
    for job in ("default", "chosen"):
        small, large = probe(job, 100), probe(job, site.users * 10)
        for place, name in enumerate(("median", "p99")):
            yield f"{job} account, {site.users * 10} users: {name}, ns", large[place]
            yield f"{job} account: {name} / that at 100 users", large[place] / small[place]


def scale(site: Site) -> Iterator[Figure]:
    """Ten small runs stand around the large one, so that the machine's drift meets both sides alike."""
    for step in ("parse", "snapshot", "plan"):
        before = [probe(step, site.users) for _ in range(5)]
        large = probe(step, site.users * 10)
        after = [probe(step, site.users) for _ in range(5)]
        small = [statistics.mean(values) for values in zip(*before, *after)]
        for place, (name, unit) in enumerate((("CPU time", "ms"), ("user time", "ms"), ("memory", "MB"))):
            yield f"{step}, {site.users * 10} users: {name}, {unit}", large[place]
            yield f"{step}: {name} / that at a tenth", large[place] / max(small[place], 1e-3)
