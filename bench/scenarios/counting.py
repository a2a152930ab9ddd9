# SPDX-License-Identifier: GPL-2.0-or-later
"""What exact counts cost the program that is counted."""

from measure import BenchError, Cost
from setting import TOP, Setting
from table import Row, Table, seconds

HITS = 200_000
THREADS = 20


def microseconds(value: float) -> str:
    return f"{value * 1e6:.2f} us"


def counting(setting: Setting) -> Table:
    """The cost of each hit, and of each thread, under ocount's uprobes and watchpoints."""
    setting.run("make", "-s", "-C", setting.scratch, "-f", TOP / "tests/workloads/workloads.mk",
                "counted")

    def cost(option: str, rounds: int, *steps: str) -> Cost:
        result = setting.cheapest_of(3, "ocount", "-b", option, setting.scratch / "counted",
                                     str(rounds), *steps)
        if int(result.output.split(",")[1]) != rounds * (len(steps) - steps.count("join")):
            raise BenchError(f"ocount {option} miscounted:{result.output}")
        return result

    rows = []
    for option in ("--calls=tick", "--writes=total"):
        least = cost(option, 1, "work")
        busy = cost(option, HITS, "work")
        threaded = cost(option, 1, *["thread", "join"] * THREADS)
        rows += [Row(f"{option}: CPU for each hit", microseconds,
                     (busy.cpu_seconds - least.cpu_seconds) / HITS),
                 Row(f"{option}: wait for each thread", seconds,
                     max(threaded.wall_seconds - least.wall_seconds, 0) / THREADS)]
    return Table(rows, rival="")
