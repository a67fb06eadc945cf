"""Runs the rows inside a sandbox, and prints their figures. tests/bench/run starts it."""

import argparse
import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import rows_changes
import rows_generated
import rows_queue
import rows_steady
from large_site import Figure, Site

Row = Callable[[Site], Iterator[Figure]]

# Each call of a row is one run, with all its sides, so that a ratio compares neighbors in time.
ROWS: dict[str, Row] = {
    "hook": rows_generated.hook,
    "scale": rows_generated.scale,
    "submit": rows_steady.submit,
    "beside-lua": rows_steady.beside_lua,
    "first": rows_changes.first,
    "burst": rows_changes.burst,
    "wide-burst": rows_changes.wide_burst,
    "enroll": rows_changes.enroll,
    "cap": rows_changes.cap,
    "pool": rows_changes.pool,
    "accounts": rows_changes.new_accounts,
    "outside": rows_steady.outside,
    "idle": rows_steady.idle,
    "memory": rows_steady.memory,
    "reports": rows_steady.reports,
    "assoc-memory": rows_queue.assoc_memory,
    "queue-memory": rows_queue.queue_memory,
    "queue-reports": rows_queue.queue_reports,
    "verbs": rows_queue.verbs,
}
# These take long, so they run once, and only when named.
LONG_ROWS: dict[str, Row] = {
    "churn": rows_steady.churn,
    "stock-churn": rows_steady.stock_churn,
    "queue-wait": rows_queue.queue_wait,
}
ALL_ROWS = ROWS | LONG_ROWS


def number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def report(name: str, site: Site, runs: int) -> None:
    figures: dict[str, list[float]] = defaultdict(list)
    loads = []
    for _ in range(runs):
        for label, value in ALL_ROWS[name](site):
            figures[label].append(value)
        loads.append(os.getloadavg()[0])
    print(f"\n{name}: Slurm {os.environ['SANDBOX_SLURM']}, {runs} run(s), "
          f"load {statistics.mean(loads):.1f} on {os.cpu_count()} cores")
    for label, values in figures.items():
        spread = f"  ({' '.join(map(number, sorted(values)))})" if len(values) > 1 else ""
        print(f"  {label:<66}{number(statistics.median(values)):>9}{spread}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run")
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--users", type=int, default=10_000)
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--nss-ms", type=float, default=2)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    options = parser.parse_args()
    for name in options.rows:
        if name not in ALL_ROWS:
            parser.error(f"no row {name}: choose from {', '.join(ALL_ROWS)}")
    if options.users < 200 or options.runs < 1 or options.minutes < 1 or not 0 <= options.nss_ms < 1000:
        parser.error("it takes at least 200 users, one run and one minute, and --nss-ms below 1000")

    site = Site(options.users, options.cache, options.minutes, options.plot, options.nss_ms)
    for name in options.rows or ROWS:
        report(name, site, 1 if name in LONG_ROWS else options.runs)
    others = sorted(path.name for path in Path(__file__).parent.iterdir()
                    if path.is_file() and os.access(path, os.X_OK) and path.name != "run")
    if others and not options.rows:
        print(f"\nAlso in tests/bench, each run by itself: {', '.join(others)}")


if __name__ == "__main__":
    main()
