# SPDX-License-Identifier: GPL-2.0-or-later
"""How a running daemon's CPU time grows with what the profiled programs do."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

from measure import BenchError, reap
from recorders import daemon_pid
from setting import TOP, Setting
from table import Row, Table, seconds

RUNS = 3
GROWTH = 10
# Sorting, and tables that outgrow the caches, cost a little more than linear time.
MOST_RATIO = 12
# The note's three header words end with its type, 3. Its owner's name and the build-id follow.
BUILD_ID_NOTE = re.compile(rb"(\x03\0\0\0|\0\0\0\x03)GNU\0")


def cpu_seconds(pid: int) -> float:
    """The time of every thread of the process and of its live children, to the nanosecond."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    own = sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9
    children = [int(child) for task in tasks for child in (task / "children").read_text().split()]
    return own + sum(map(cpu_seconds, children))


def daemon_cost(setting: Setting, load: Callable[[], object]) -> float:
    """The daemon's CPU time for following the load and flushing it, without its start."""
    place = f"--session-dir={setting.scratch / 'session'}"
    setting.run("opcontrol", place, "--reset")
    setting.run("opcontrol", place, "--start")
    pid = daemon_pid(setting, place)
    try:
        setting.run("opcontrol", place, "--dump")
        before = cpu_seconds(pid)
        load()
        setting.run("opcontrol", place, "--dump")
        return cpu_seconds(pid) - before
    finally:
        setting.run("opcontrol", place, "--shutdown")
        reap(pid)


def distinct_binaries(directory: Path, number: int) -> list[Path]:
    """Copies of /bin/true that differ in their build-ids."""
    content = Path("/bin/true").read_bytes()
    note = BUILD_ID_NOTE.search(content)
    if not note:
        raise BenchError("/bin/true has no build-id")
    directory.mkdir()
    paths = [directory / str(index) for index in range(number)]
    for index, path in enumerate(paths):
        path.write_bytes(content[:note.end()] + index.to_bytes(4, "big") + content[note.end() + 4:])
        path.chmod(0o755)
    return paths


def scaling(setting: Setting) -> Table:
    """The daemon's CPU at ten times the mappings, JIT functions or distinct binaries."""
    subprocess.run(["make", "--silent", "-C", setting.scratch, "-f",
                    TOP / "tests/workloads/workloads.mk", "load"], check=True)
    binaries = distinct_binaries(setting.scratch / "binaries", GROWTH * 500)

    def stress(mode: str) -> Callable[[int], object]:
        return lambda number: setting.run(setting.scratch / "load", mode, str(number), "0")

    def run_binaries(number: int) -> None:
        for path in binaries[:number]:
            os.waitpid(os.posix_spawn(path, [str(path)], os.environ), 0)

    def cheapest(load: Callable[[int], object], number: int) -> float:
        return min(daemon_cost(setting, lambda: load(number)) for _ in range(RUNS))

    loads = [("mappings", 5_000, stress("maps")), ("JIT functions", 20_000, stress("jit")),
             ("binaries", len(binaries) // GROWTH, run_binaries)]
    return Table([Row(f"{GROWTH * number:,} {what}", seconds, cheapest(load, GROWTH * number),
                      cheapest(load, number), MOST_RATIO) for what, number, load in loads],
                 rival="a tenth")
