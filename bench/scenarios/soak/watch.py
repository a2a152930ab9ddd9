# SPDX-License-Identifier: GPL-2.0-or-later
"""Watches the daemon from outside while the loads run, and kills it in its compactions."""

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from table import Row

from .daemon import FLUSH_SECONDS, MAX_SIZE, Daemon
from .journal import JournalTail


def allowance(largest_file: int) -> int:
    """The copies of sample files, which are most of the allowance that docs/history.md states."""
    return largest_file + MAX_SIZE // 32


@dataclass
class Worst:
    value: float = 0
    load: str = ""

    def see(self, value: float, load: str) -> None:
        if value > self.value:
            self.value, self.load = value, load

    def row(self, name: str, show: Callable[[float], str], most: float | None) -> Row:
        return Row(name, show, self.value, most=most, note=self.load)


class Watch:
    """Each measure has a thread, so that a slow --status hides no peak."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self.load = "start"
        self.disk, self.least_disk, self.rss = Worst(), Worst(), Worst()
        self.status, self.lateness, self.restart = Worst(), Worst(), Worst()
        self.disk_bound = MAX_SIZE
        self.disk_now = self.rss_now = self.kills = self.shrinks = 0
        self._may_kill = self._resting = False
        self._ending = threading.Event()
        # Held from a kill to the restart, when there is no daemon to measure.
        self._restarting = threading.Lock()
        self._journal = JournalTail(daemon.session / "journal")
        self._last_flush, self._load_at_flush = time.monotonic(), self.load
        self._pool = ThreadPoolExecutor(4)

    def __enter__(self) -> "Watch":
        periods = {self._see_disk: 0.2, self._see_rss: 0.1, self._see_flushes: 0.1,
                   self._ask_status: 0.1}
        self._tasks = [self._pool.submit(self._repeat, *each) for each in periods.items()]
        return self

    def __exit__(self, *_: object) -> None:
        self._ending.set()
        self._pool.shutdown()
        self._journal.close()
        self._raise_failure()

    def begin(self, load: str, may_kill: bool) -> None:
        """With `may_kill`, the daemon is killed in the next compaction that this load sees."""
        self._raise_failure()
        self.load, self._may_kill = load, may_kill

    def rest(self) -> None:
        """No more flushes are due, and nothing more is asked of the daemon."""
        self.begin("rest", may_kill=False)
        self._resting = True

    def _raise_failure(self) -> None:
        for task in self._tasks:
            if task.done():
                task.result()

    def _repeat(self, look: Callable[[], None], period: float) -> None:
        while not self._ending.wait(period):
            look()

    def _largest_file(self) -> int:
        largest = 0
        for path in self._daemon.session.glob("*.ops"):
            with contextlib.suppress(FileNotFoundError):
                largest = max(largest, 512 * os.stat(path).st_blocks)
        return largest

    def _see_disk(self) -> None:
        largest = self._largest_file()
        # du complains of a file that goes while it counts, and still gives the total.
        used = int(subprocess.run(["du", "-s", "--block-size=1", self._daemon.session],
                                  capture_output=True).stdout.split()[0])
        bound = MAX_SIZE + allowance(max(largest, self._largest_file()))
        if used / bound > self.disk.value / self.disk_bound:
            self.disk, self.disk_bound = Worst(used, self.load), bound
        if used < self.least_disk.value or (not self.least_disk.load and used > 0.75 * MAX_SIZE):
            self.least_disk = Worst(used, self.load)
        self.shrinks += used <= 0.75 * MAX_SIZE < self.disk_now
        self.disk_now = used

    def _see_rss(self) -> None:
        with self._restarting:
            self.rss_now = self._daemon.rss()
            self.rss.see(max(self.rss_now, self._daemon.own_peak_rss()), self.load)

    def _see_flushes(self) -> None:
        with self._restarting:
            now = time.monotonic()
            if not self._resting:
                during = " to ".join(dict.fromkeys((self._load_at_flush, self.load)))
                self.lateness.see(now - self._last_flush - FLUSH_SECONDS, during)
            if self._journal.has_new_flush():
                self._last_flush, self._load_at_flush = now, self.load

    def _ask_status(self) -> None:
        if self._resting:
            return
        began, load = time.monotonic(), self.load
        said = self._daemon.status()
        self.status.see(time.monotonic() - began, load)
        if self._may_kill and "(compacting)" in said:
            self._may_kill = False
            self._kill_and_restart()

    def _kill_and_restart(self) -> None:
        with self._restarting:
            began = time.monotonic()
            self.rss.see(self._daemon.own_peak_rss(), self.load)
            self._daemon.kill()
            self.kills += 1
            self._daemon.start()
            self._last_flush = time.monotonic()
            self.restart.see(self._last_flush - began, self.load)
