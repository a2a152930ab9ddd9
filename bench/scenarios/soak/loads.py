# SPDX-License-Identifier: GPL-2.0-or-later
"""The hard loads. Each keeps about one CPU busy in the sampled cgroup until a deadline."""

import contextlib
import os
import shutil
import signal
import struct
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import BenchError, Word
from setting import TOP, Setting

from .cgroup import Cgroup

BUILD_ID_SIZE = 20
BUILD_ID_NOTE = struct.pack("=III4s", 4, BUILD_ID_SIZE, 3, b"GNU")
PROGRAMS_IN_A_BATCH = 100


def copy_as_new_build(program: Path, copy: Path) -> None:
    content = program.read_bytes()
    at = content.index(BUILD_ID_NOTE) + len(BUILD_ID_NOTE)
    copy.write_bytes(content[:at] + os.urandom(BUILD_ID_SIZE) + content[at + BUILD_ID_SIZE:])
    copy.chmod(0o755)


def sleep_until(deadline: float) -> None:
    time.sleep(max(0, deadline - time.monotonic()))


class Loads:
    def __init__(self, setting: Setting, cgroup: Cgroup) -> None:
        if not shutil.which("clang"):
            raise BenchError("clang is not installed\n  Run scripts/install-deps bench.")
        self._setting, self._cgroup = setting, cgroup
        self._load, self._stallfs, self._small, self.marker = map(
            setting.workload, ("load", "stallfs", "one_a", "one_b"))

    def all(self) -> dict[str, Callable[[float], None]]:
        return {"programs": self.programs, "stacks": self.stacks, "jit": self.jit,
                "maps": self.maps, "stalled": self.stalled, "huge": self.huge}

    def _run(self, *command: Word) -> None:
        subprocess.run(self._cgroup.enclose(*command), env=self._setting.env, check=True)

    def _repeat(self, deadline: float, *command: Word) -> None:
        while time.monotonic() < deadline:
            self._run(*command)

    @contextlib.contextmanager
    def _running(self, *command: Word) -> Iterator[subprocess.Popen[bytes]]:
        """A command that is meant to outlast the block, at whose end it is killed."""
        process = subprocess.Popen(self._cgroup.enclose(*command), env=self._setting.env,
                                   start_new_session=True)
        try:
            yield process
            if process.poll() is not None:
                raise BenchError(f"{' '.join(map(str, command))} ended early")
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def heartbeat(self) -> contextlib.AbstractContextManager[object]:
        """A trickle of samples, so that every flush has something to write."""
        return self._running("sh", "-ec", 'while :; do "$0" 5; sleep 0.25; done', self._small)

    def mark(self, seconds: int) -> None:
        """Run `marker`, which no load does."""
        self._run(self.marker, str(1000 * seconds))

    def stacks(self, deadline: float) -> None:
        self._repeat(deadline, self._load, "stacks", "50", "1")

    def jit(self, deadline: float) -> None:
        """Three JITs at once, so that the daemon holds all their names together."""
        script = 'for _ in 1 2 3; do "$0" jit 100000 0.3 & pids="$pids $!"; done; wait $pids'
        one_cpu = str(max(os.sched_getaffinity(0)))
        self._repeat(deadline, "taskset", "-c", one_cpu, "sh", "-c", script, self._load)

    def maps(self, deadline: float) -> None:
        self._repeat(deadline, self._load, "maps", "50000", "1")

    def programs(self, deadline: float) -> None:
        """Small programs that each run once, for 3 ms, and have a build-id of their own."""
        batch = self._setting.scratch / "programs"
        while time.monotonic() < deadline:
            batch.mkdir()
            for number in range(PROGRAMS_IN_A_BATCH):
                copy_as_new_build(self._small, batch / f"small-{number}")
            self._run("sh", "-ec", 'for program in "$0"/*; do "$program" 3; done', batch)
            shutil.rmtree(batch)

    def stalled(self, deadline: float) -> None:
        """A program runs on while its file system, in a namespace of its own, answers nothing."""
        source, mount, flag = (self._setting.scratch / name for name in ("far", "mount", "stall"))
        for directory in (source, mount):
            directory.mkdir(exist_ok=True)
        copy_as_new_build(self._load, source / "load")
        with self._running("unshare", "--mount", self._stallfs, source, mount, flag) as server:
            while server.poll() is None and not os.path.exists(
                    f"/proc/{server.pid}/root{mount}/load"):
                time.sleep(0.02)
            with self._running("nsenter", f"--mount=/proc/{server.pid}/ns/mnt", mount / "load",
                               "stacks", "3", "3600"):
                time.sleep(0.5)
                try:
                    flag.touch()
                    sleep_until(deadline)
                finally:
                    flag.unlink()

    def huge(self, deadline: float) -> None:
        """clang, whose libraries are over 150 MB."""
        self._repeat(deadline, "clang", "-O2", "-g", "-c", f"-I{TOP}", "-o", os.devnull,
                     TOP / "tests/workloads/stress/load.c")
