# SPDX-License-Identifier: GPL-2.0-or-later
"""Many hosts' archives in one report."""

import statistics
import sys
from operator import attrgetter

from measure import Cost
from setting import TOP, Setting
from table import Row, Table, seconds, size

FEW, MANY = 100, 1000
ROUNDS = 7


def many_archives(setting: Setting) -> Table:
    """opreport -l on 1,000 hosts' archives of the same code, beside 100."""
    for hosts in (FEW, MANY):
        setting.run("env", f"PYTHONPATH={TOP}/tests/e2e", sys.executable, "-Bm", "support.hosts",
                    setting.scratch / f"hosts{hosts}", str(hosts))

    def cost(hosts: int) -> Cost:
        """Average enough runs to read MANY archives, so both sizes meet as much noise."""
        runs = [setting.run("opreport", "-l", "--merge=all",
                            f"archive:{setting.scratch}/hosts{hosts}")
                for _ in range(MANY // hosts)]
        return Cost(statistics.mean(run.cpu_seconds for run in runs), runs[0].peak_bytes)

    rounds = [(cost(FEW), cost(MANY)) for _ in range(ROUNDS)]
    few, many = (min(costs, key=attrgetter("cpu_seconds")) for costs in zip(*rounds))
    return Table([Row("CPU", seconds, many.cpu_seconds, few.cpu_seconds, most_ratio=MANY / FEW),
                  Row("Peak RSS", size, many.peak_bytes, few.peak_bytes, most_ratio=1.5)],
                 rival=f"{FEW} archives")
