# SPDX-License-Identifier: GPL-2.0-or-later
"""One daemon under every hard load in turn, with its budgets watched from outside."""

import json
import sys
import time
from collections.abc import Callable

from setting import Setting
from table import Row, Table, count, seconds, size

from .cgroup import Cgroup
from .daemon import FLUSH_SECONDS, FREQUENCY, MAX_RSS, MAX_SIZE, Daemon
from .loads import Loads
from .watch import Watch

TURN_SECONDS = 20
SETTLING_SECONDS = 120
MOST_SETTLED_RSS = 16_000_000
MOST_STATUS_SECONDS = 1
# The program that marks the newest data runs this long.
MARK_SECONDS = 1


def tell(watch: Watch, began: float) -> None:
    print(f"{time.monotonic() - began:5.0f} s  {watch.load:9} disk {size(watch.disk_now)}, "
          f"RSS {size(watch.rss_now)}; worst RSS {size(watch.rss.value)}, "
          f"--status {seconds(watch.status.value)}, flush {seconds(watch.lateness.value)} late; "
          f"{watch.kills} kills", file=sys.stderr, flush=True)


def mark_newest(loads: Loads, watch: Watch) -> None:
    """Run the marker just before a compaction that has to drop samples, and must keep its."""
    def fill_until(condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 3 * TURN_SECONDS
        while not condition() and time.monotonic() < deadline:
            loads.stacks(time.monotonic() + 0.1)

    fill_until(lambda: watch.disk_now > 0.75 * MAX_SIZE)
    shrinks = watch.shrinks
    loads.mark(MARK_SECONDS)
    fill_until(lambda: watch.shrinks > shrinks)


def run_loads(setting: Setting, loads: Loads, watch: Watch) -> None:
    began = time.monotonic()
    turns = loads.all()
    rounds = max(2, round(setting.seconds / (TURN_SECONDS * len(turns))))
    for number in range(rounds):
        for name, load in turns.items():
            # A restart would hide a leak, so the last daemon lives through a third of the run,
            # unless the run is so short that it has seen no compaction by then.
            watch.begin(name, may_kill=number < rounds * 2 // 3 or not watch.kills)
            load(time.monotonic() + setting.seconds / (rounds * len(turns)))
            tell(watch, began)
    watch.begin("newest", may_kill=False)
    mark_newest(loads, watch)
    tell(watch, began)


def session_rows(setting: Setting, daemon: Daemon, loads: Loads) -> list[Row]:
    report = json.loads(setting.run("opreport", daemon.place, "--json").output)
    counts = report["accounting"]
    dropped = sum(counts["dropped"].values())
    imbalance = (counts["unaccounted"] + counts["excess"]
                 + abs(counts["taken"] - counts["stored"] - counts["idle"] - dropped)
                 + abs(counts["stored"] - counts["shown"] - counts["expired"] - counts["damaged"]))
    marked = sum(row["samples"] for row in report["rows"] if row["app"] == str(loads.marker))
    reasons = ", ".join(f"{reason} {number:,}" for reason, number in counts["dropped"].items())
    return [Row("Samples taken", count, counts["taken"]),
            Row("Lost by the kernel", count, counts["lost"]),
            Row("Dropped", count, dropped, note=reasons),
            Row("Expired", count, counts["expired"]),
            Row("Damaged", count, counts["damaged"], most=0),
            Row("Out of balance", count, imbalance, most=0),
            Row("Kept of the newest program's", count, marked,
                least=0.9 * FREQUENCY * MARK_SECONDS)]


def soak(setting: Setting) -> Table:
    """One daemon under every hard load in turn, and killed while it compacts (30 minutes)."""
    with Cgroup.create() as sampled, Cgroup.create() as own:
        loads = Loads(setting, sampled)
        with Daemon(setting, sampled, own) as daemon, Watch(daemon) as watch:
            with loads.heartbeat():
                run_loads(setting, loads, watch)
                watch.rest()
            print(f"waiting {SETTLING_SECONDS} s for the daemon to settle", file=sys.stderr)
            time.sleep(SETTLING_SECONDS)
            settled = daemon.rss()
        return Table([
            watch.disk.row("Disk, nearest to its bound", size, watch.disk_bound),
            Row("Least disk once full", size, watch.least_disk.value, least=MAX_SIZE / 2,
                note=watch.least_disk.load),
            watch.rss.row("Peak RSS", size, MAX_RSS),
            Row("RSS two minutes after", size, settled, most=MOST_SETTLED_RSS),
            watch.status.row("Slowest --status", seconds, MOST_STATUS_SECONDS),
            watch.lateness.row("Latest flush, late by", seconds, 2 * FLUSH_SECONDS),
            Row("SIGKILLs in compactions", count, watch.kills, least=1),
            watch.restart.row("Slowest restart", seconds, None),
            *session_rows(setting, daemon, loads)], rival="", binding=True)
