# SPDX-License-Identifier: GPL-2.0-or-later
"""The daemon's budgets under stacks that never repeat, which no compaction can merge."""

import contextlib
import re
import subprocess
import time

from measure import BenchError, reap
from recorders import daemon_pid
from setting import Setting
from table import Row, Table, count, seconds, size

from .endurance import status_of
from .soak.cgroup import Cgroup
from .soak.daemon import memory_of
from .soak.journal import JournalTail

LOAD_CPU_SECONDS = 25
FLUSH_SECONDS = 1
DEFAULT_MAX_RSS = 64 << 20


def strain(setting: Setting, max_size: int, depth: int, *options: str) -> Table:
    place = f"--session-dir={setting.scratch / 'session'}"
    session = setting.scratch / "session/samples/current"
    load = setting.workload("load")
    sizes: list[int] = []
    slowest_status = longest_gap = 0.0
    with Cgroup.create() as cgroup:
        setting.run("opcontrol", place, "--start", "--event=TIMER", f"--cgroup={cgroup.path}",
                    "--callgraph=64", "--unwind=fp", f"--flush-interval={FLUSH_SECONDS}",
                    f"--max-size={max_size}", *options)
        try:
            pid = daemon_pid(setting, place)
            setting.run("opcontrol", place, "--dump")
            with contextlib.closing(JournalTail(session / "journal")) as journal:
                running = subprocess.Popen(
                    cgroup.enclose(load, "stacks", str(depth), str(LOAD_CPU_SECONDS)))
                last_flush = time.monotonic()
                while running.poll() is None:
                    time.sleep(0.1)
                    began = time.monotonic()
                    status_of(setting, place)
                    now = time.monotonic()
                    slowest_status = max(slowest_status, now - began)
                    longest_gap = max(longest_gap, now - last_flush)
                    if journal.has_new_flush():
                        last_flush = now
                    # du complains of a file that goes while it counts, and still gives the total.
                    used = subprocess.run(["du", "-s", "--block-size=1", session],
                                          capture_output=True).stdout
                    sizes.append(int(used.split()[0]))
            peak, status = memory_of(pid, "VmHWM"), status_of(setting, place)
        finally:
            setting.run("opcontrol", place, "--shutdown")
    cost = reap(pid)
    full = [at for at, used in enumerate(sizes) if used > 0.75 * max_size]
    if not full:
        raise BenchError(f"the load did not fill {session}")
    missed = sum(int(number.replace(",", ""))
                 for number in re.findall(r"([\d,]+) (?:dropped|lost)", status))
    return Table([Row("Least disk, once full", size, min(sizes[full[0]:]), max_size),
                  Row("Most disk", size, max(sizes), max_size, 2),
                  Row("Peak RSS", size, peak, most=DEFAULT_MAX_RSS),
                  Row("Slowest --status", seconds, slowest_status, most=1),
                  Row("Longest time between flushes", seconds, longest_gap, most=3 * FLUSH_SECONDS),
                  Row("Samples dropped or lost", count, missed),
                  Row("The daemon's CPU", seconds, cost.cpu_seconds)], rival="--max-size")


def small_disk(setting: Setting) -> Table:
    """Stacks that never repeat fill a budget of 512K every five seconds."""
    return strain(setting, 512 << 10, 40, "--frequency=2000")


def flood(setting: Setting) -> Table:
    """25,000 such stacks a second, with 2M of memory for counts and a budget of 16M."""
    return strain(setting, 16 << 20, 50, "--frequency=25000", "--max-memory=2M")
