# SPDX-License-Identifier: GPL-2.0-or-later
"""Measures the time and memory that a process uses."""

import ctypes
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36

Word = str | Path


class BenchError(Exception):
    """An error whose text says what failed, and what to do about it."""


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_bytes: int
    wall_seconds: float = 0
    output: str = ""


class Measured:
    """A running command; finish() gives its cost."""

    def __init__(self, command: Sequence[Word], env: Mapping[str, str],
                 pass_fds: Sequence[int] = ()) -> None:
        self._command = " ".join(map(str, command))
        self._stdout = tempfile.TemporaryFile("w+", errors="replace")
        self._stderr = tempfile.TemporaryFile("w+", errors="replace")
        self._peak = tempfile.NamedTemporaryFile("r")
        # A child's peak RSS starts at its parent's, so a small parent must stand in for Python.
        launcher = shutil.which("time")
        if not launcher:
            raise BenchError("GNU time is not installed\n  Run scripts/install-deps bench.")
        self._began = time.monotonic()
        self._process = subprocess.Popen(
            [launcher, "--format=%M", f"--output={self._peak.name}", *command], env=env,
            stdin=subprocess.DEVNULL, stdout=self._stdout, stderr=self._stderr, pass_fds=pass_fds)

    def finish(self) -> Cost:
        _, status, usage = os.wait4(self._process.pid, 0)
        wall_seconds = time.monotonic() - self._began
        self._process.returncode = os.waitstatus_to_exitcode(status)
        with self._stdout, self._stderr, self._peak:
            self._stdout.seek(0)
            self._stderr.seek(0)
            if status != 0:
                raise BenchError(f"{self._command} failed:\n{self._stderr.read()}")
            return Cost(usage.ru_utime + usage.ru_stime, 1024 * int(self._peak.read()),
                        wall_seconds, self._stdout.read())


def adopt_orphans() -> None:
    """Make daemons our children, so that reap() can learn all that they cost."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) != 0:
        raise BenchError("cannot become the parent of daemons: prctl failed")


def reap(pid: int) -> Cost:
    _, status, usage = os.wait4(pid, 0)
    if status != 0:
        raise BenchError(f"the daemon ended with status {os.waitstatus_to_exitcode(status)}")
    return Cost(usage.ru_utime + usage.ru_stime, 1024 * usage.ru_maxrss)


def bytes_in(place: Path) -> int:
    return sum(path.stat().st_size for path in (place, *place.rglob("*")) if path.is_file())
