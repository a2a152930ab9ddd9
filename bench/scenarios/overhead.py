# SPDX-License-Identifier: GPL-2.0-or-later
"""What being profiled costs a program."""

import re
import statistics
from pathlib import Path

from measure import BenchError, Word
from setting import TOP, Setting
from table import Row, Table

ROUNDS = 7


def workload(setting: Setting, name: str) -> Path:
    setting.run("make", "-C", setting.scratch, "-f", TOP / "tests/workloads/workloads.mk", name)
    return setting.scratch / name


def figure(setting: Setting, name: str, *command: Word) -> float:
    if not (found := re.search(rf"{name}=(-?[\d.]+)", setting.run(*command).output)):
        raise BenchError(f"{command[0]} printed no {name}")
    return float(found[1])


def floor(setting: Setting) -> Table:
    """A fixed job's slowdown under operf, beside that of the kernel's sampling alone."""
    fixed = workload(setting, "fixed")
    job: list[Word] = [fixed, "0", "0", "15"]
    rows = []
    for hz in (499, 1999, 10_000):
        operf = ["operf", f"--session-dir={setting.scratch}/session", "--events=TIMER",
                 f"--frequency={hz}"]
        ratios = [figure(setting, "median_ms", *operf, *job) / figure(setting, "median_ms", *job)
                  for _ in range(ROUNDS)]
        rows.append(Row(f"Slowdown at {hz:,} Hz", "{:.1f}%".format,
                        100 * (statistics.median(ratios) - 1),
                        figure(setting, "slowdown", fixed, str(hz))))
    return Table(rows, rival="kernel alone")


def regions(setting: Setting) -> Table:
    """A pair of region marks under operf, beside the same with no profiler."""
    job: list[Word] = [workload(setting, "regions"), "cost"]
    profiled = figure(setting, "pair_ns", "operf", f"--session-dir={setting.scratch}/session", *job)
    return Table([Row("A pair of marks", "{:.1f} ns".format, profiled,
                      figure(setting, "pair_ns", *job))], rival="unprofiled")
