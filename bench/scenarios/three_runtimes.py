# SPDX-License-Identifier: GPL-2.0-or-later
"""The memory that the daemon needs to name Python, Java and Node functions at once."""

import json
import shutil
import sys
from collections import Counter
from dataclasses import dataclass

from measure import BenchError, Measured, Word, reap
from recorders import daemon_pid
from setting import TOP, Setting
from table import Row, Table, size

from .soak.cgroup import Cgroup
from .soak.daemon import memory_of

SOURCES = TOP / "tests/workloads/shop"
IMAGES = {"Python": "[python]", "Java": "[java]", "Node": "[node]"}
MOST_EXTRA_BYTES = 6e6


@dataclass(frozen=True)
class Outcome:
    peak_bytes: int
    named_percent: dict[str, float]
    """By runtime's image: the share of its program's samples that have one of its functions."""


def programs(setting: Setting) -> list[list[Word]]:
    for name in "java", "node":
        if not shutil.which(name):
            raise BenchError(f"{name} is not installed\n  Put Java 17 and Node 20, or later "
                             "long-term releases, on PATH.")
    # Python counts CPU time, and shares the machine with the others. Java compiles its source.
    return [[sys.executable, SOURCES / "shop.py", str(setting.seconds / 3)],
            ["java", SOURCES / "Shop.java", str(setting.seconds)],
            ["node", SOURCES / "shop.js", str(setting.seconds)]]


def named_percent(setting: Setting, place: str) -> dict[str, float]:
    rows = json.loads(setting.run("opreport", place, "--json", "-l", "--frames=runtime").output)
    by_app: Counter[str] = Counter()
    named: Counter[tuple[str, str]] = Counter()
    for row in rows["rows"]:
        by_app[row["app"]] += row["samples"]
        if row["image"] in IMAGES.values():
            named[row["image"], row["app"]] += row["samples"]
    return {image: 100 * samples / by_app[app] for (image, app), samples in named.items()}


def record(setting: Setting, runtimes: str, depth: int) -> Outcome:
    commands = programs(setting)
    place = f"--session-dir={setting.scratch}/{runtimes}-{depth}"
    with Cgroup.create() as cgroup:
        setting.run("opcontrol", place, "--start", "--event=TIMER", "--backend=perf",
                    f"--cgroup={cgroup.path}", f"--callgraph={depth}", f"--runtimes={runtimes}",
                    "--separate=lib,kernel")
        try:
            pid = daemon_pid(setting, place)
            for running in [Measured(cgroup.enclose(*each), setting.env) for each in commands]:
                running.finish()
            setting.run("opcontrol", place, "--dump")
            peak_bytes = memory_of(pid, "VmHWM")
        finally:
            setting.run("opcontrol", place, "--shutdown")
        reap(pid)
    return Outcome(peak_bytes, named_percent(setting, place))


def runtimes(setting: Setting) -> Table:
    """The daemon on Python, Java and Node in one cgroup, with --runtimes=all and with none."""
    rows = []
    for depth, label in (0, "Without stacks"), (127, "With stacks"):
        ours, plain = record(setting, "all", depth), record(setting, "none", depth)
        rows += [Row(f"{label}: peak RSS", size, ours.peak_bytes, plain.peak_bytes),
                 Row("  more than with none", size, ours.peak_bytes - plain.peak_bytes,
                     most=MOST_EXTRA_BYTES)]
        rows += [Row(f"  {name} samples in a function", "{:.0f}%".format,
                     ours.named_percent.get(image, 0), least=50) for name, image in IMAGES.items()]
    return Table(rows, rival="none")
