# SPDX-License-Identifier: GPL-2.0-or-later
"""What a daemon that is left on costs."""

import contextlib
import os
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measure import BenchError, bytes_in, reap
from recorders import daemon_pid, number_after
from setting import Setting
from table import Row, Table, count, seconds, size

PROCESSES = 100_000
MOST_BYTES = 16_000_000
FLUSHES = 300
# Starting ocount wakes the daemon too, so the first seconds of its counts are ignored.
STARTING_SECONDS = 3
# This is longer than the daemon keeps a file open after its last mapping has gone.
SETTLING_SECONDS = 21


@contextlib.contextmanager
def daemon(setting: Setting) -> Iterator[Path]:
    """A daemon with the default settings; yields its directory in /proc."""
    place = f"--session-dir={setting.scratch / 'session'}"
    setting.run("opcontrol", place, "--start")
    pid = daemon_pid(setting, place)
    try:
        yield Path(f"/proc/{pid}")
    finally:
        setting.run("opcontrol", place, "--shutdown")
        reap(pid)


def status_field(process: Path, name: str) -> int:
    return number_after(f"\n{name}:", (process / "status").read_text())


def status_of(setting: Setting, place: str) -> str:
    """All that --status prints, on both of its streams."""
    return subprocess.run(["opcontrol", place, "--status"], env=setting.env, check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def run_processes(number: int) -> None:
    for _ in range(number):
        os.waitpid(os.posix_spawn("/bin/true", ["true"], os.environ), 0)


def holdings(process: Path) -> tuple[int, int]:
    """Return the process's resident bytes and its number of open descriptors."""
    time.sleep(SETTLING_SECONDS)
    return 1024 * status_field(process, "VmRSS"), len(os.listdir(process / "fd"))


def churn(setting: Setting) -> Table:
    """The daemon after 100,000 short processes, beside itself after the first 1,000."""
    with daemon(setting) as process:
        run_processes(PROCESSES // 100)
        early_bytes, early_descriptors = holdings(process)
        run_processes(PROCESSES - PROCESSES // 100)
        late_bytes, late_descriptors = holdings(process)
        peak = 1024 * status_field(process, "VmHWM")
    return Table([Row("Peak RSS", size, peak, most=MOST_BYTES),
                  Row("RSS", size, late_bytes, early_bytes),
                  Row("Descriptors", count, late_descriptors, early_descriptors, 1)], rival="early")


def idle(setting: Setting) -> Table:
    """How often the daemon wakes while nothing runs. The machine must be idle."""
    with daemon(setting) as process:
        # Count calls of poll(), since context switches would include a flush's waits for the disk.
        counted = setting.run("ocount", "-b", "-p", process.name, "--calls=poll@libc.so.6",
                              f"--time-interval=1000:{STARTING_SECONDS + setting.seconds}").output
    wakes = sum(map(int, re.findall(r"\),(\d+),", counted)[STARTING_SECONDS:]))
    return Table([Row("Wake-ups", count, wakes, most=setting.seconds // 5)], rival="")


def compaction(setting: Setting) -> Table:
    """The daemon compacts a full session of stacks that rarely repeat, beside a tenth of one."""
    def compact(flushes: int) -> tuple[int, float, int]:
        session = setting.scratch / f"session-{flushes}"
        place = f"--session-dir={session}"
        setting.run(setting.build("bench/grow"), session, "flushes", str(flushes))
        before = bytes_in(session)
        setting.run("opcontrol", place, "--start-daemon", f"--max-size={before}")
        try:
            pid = daemon_pid(setting, place)
            while "(compacting)" in status_of(setting, place):
                time.sleep(0.1)
        finally:
            setting.run("opcontrol", place, "--shutdown")
        cost = reap(pid)
        if bytes_in(session) > 0.75 * before:
            raise BenchError(f"{session} was not compacted")
        return before, cost.cpu_seconds, cost.peak_bytes

    small, large = compact(FLUSHES // 10), compact(FLUSHES)
    return Table([Row("Session", size, large[0], small[0]),
                  Row("The daemon's CPU", seconds, large[1], small[1]),
                  Row("Its peak RSS", size, large[2], small[2])], rival="a tenth")
