# SPDX-License-Identifier: GPL-2.0-or-later
"""How large the exported page gets, and how quickly it answers."""

import json
import sys
from pathlib import Path

from measure import Cost, Word
from setting import TOP, Setting
from table import Row, Table, seconds, size

STACKS, GROWTH = 100_000, 10
WEEK_HOURS = 7 * 24
# Sorting, and tables that outgrow the caches, cost a little more than linear time.
MOST_RATIO = 12
MOST_BYTES = 10e6


def run_support(setting: Setting, module: str, *arguments: Word) -> Cost:
    return setting.run("env", f"PYTHONPATH={TOP}/tests/e2e", sys.executable, "-Bm",
                       f"support.{module}", *arguments)


def export_week(setting: Setting, stacks: int) -> tuple[Path, Cost]:
    archive, html = (setting.scratch / f"{stacks}.{suffix}" for suffix in ("opar", "html"))
    run_support(setting, "history", archive, str(stacks), str(WEEK_HOURS))
    return html, setting.run("opexport", "-o", html, f"archive:{archive}")


def page(setting: Setting) -> Table:
    """The page of a week with 100,000 stacks, in Chromium, beside one with a tenth."""
    (large, cost), (small, small_cost) = (export_week(setting, stacks)
                                          for stacks in (STACKS, STACKS // GROWTH))
    times, small_times = json.loads(run_support(setting, "page_timing", large, small).output)
    return Table([
        Row("The file", size, large.stat().st_size, small.stat().st_size, most=MOST_BYTES),
        Row("opexport's CPU", seconds, cost.cpu_seconds, small_cost.cpu_seconds),
        Row("opexport's peak RSS", size, cost.peak_bytes, small_cost.peak_bytes),
        *(Row(step, seconds, times[step], small_times[step], MOST_RATIO) for step in times),
    ], rival="a tenth")
