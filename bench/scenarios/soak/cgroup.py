# SPDX-License-Identifier: GPL-2.0-or-later
"""A cgroup of the scenario's own, in the hierarchy that perf_event follows."""

import contextlib
import os
import re
import signal
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, Word

EMPTYING_SECONDS = 10


def mount_point() -> str:
    mounts = Path("/proc/mounts").read_text()
    for kind in (r"cgroup \S*\bperf_event\b", "cgroup2 "):
        if match := re.search(rf"^\S+ (\S+) {kind}", mounts, re.MULTILINE):
            return match[1]
    raise BenchError("no cgroup hierarchy has perf_event\n  Mount cgroup2.")


@dataclass(frozen=True)
class Cgroup:
    path: Path

    @staticmethod
    @contextlib.contextmanager
    def create() -> Iterator["Cgroup"]:
        """Whatever still runs in the cgroup at the end is killed."""
        cgroup = Cgroup(Path(tempfile.mkdtemp(prefix="opsample-soak-", dir=mount_point())))
        try:
            yield cgroup
        finally:
            deadline = time.monotonic() + EMPTYING_SECONDS
            while (pids := cgroup.pids()) and time.monotonic() < deadline:
                for pid in pids:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                time.sleep(0.05)
            cgroup.path.rmdir()

    def pids(self) -> list[int]:
        return [int(word) for word in (self.path / "cgroup.procs").read_text().split()]

    def enclose(self, *command: Word) -> list[Word]:
        """A command that runs `command` in this cgroup."""
        return ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', self.path, *command]
