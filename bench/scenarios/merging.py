# SPDX-License-Identifier: GPL-2.0-or-later
"""Many hosts' archives in one report."""

import sys

from measure import Cost
from setting import TOP, Setting
from table import Row, Table, seconds, size

FEW, MANY = 100, 1000


def many_archives(setting: Setting) -> Table:
    """opreport -l on 1,000 hosts' archives of the same code, beside 100."""
    def cost(hosts: int) -> Cost:
        directory = setting.scratch / f"hosts{hosts}"
        setting.run("env", f"PYTHONPATH={TOP}/tests/e2e", sys.executable, "-Bm", "support.hosts",
                    directory, str(hosts))
        return setting.cheapest_of(5, "opreport", "-l", "--merge=all", f"archive:{directory}")

    few, many = cost(FEW), cost(MANY)
    return Table([Row("CPU", seconds, many.cpu_seconds, few.cpu_seconds, most_ratio=MANY / FEW),
                  Row("Peak RSS", size, many.peak_bytes, few.peak_bytes, most_ratio=1.5)],
                 rival=f"{FEW} archives")
