# SPDX-License-Identifier: GPL-2.0-or-later
"""What it costs to watch the machine."""

import fcntl
import os
import re
import struct
import termios
import threading
import time

from measure import BenchError, Cost, Measured, Word
from setting import Setting
from table import Row, Table, seconds, size

HZ = 1999
COLUMNS, LINES = 120, 40
SHARE = re.compile(rb"\d\.\d\d%")


class Screen(threading.Thread):
    """Reads all that a program writes to its terminal, and notes when the first share appears."""

    def __init__(self, terminal: int) -> None:
        super().__init__(daemon=True)
        self._terminal = terminal
        self._began = time.monotonic()
        self.first_share: float | None = None

    def run(self) -> None:
        try:
            while written := os.read(self._terminal, 1 << 16):
                if self.first_share is None and SHARE.search(written):
                    self.first_share = time.monotonic() - self._began
        except OSError:
            pass  # The terminal has been closed.


def watch(setting: Setting, *command: Word) -> tuple[Cost, float]:
    """Run a viewer on a terminal while the load runs. Also returns when it first showed a share."""
    keyboard, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    screen = Screen(keyboard)
    screen.start()
    on_terminal = f'exec setsid --ctty "$@" <>{os.ttyname(terminal)} >&0'
    viewer = Measured(["sh", "-c", on_terminal, "sh", *command],
                      setting.env | {"TERM": "xterm-256color"})
    try:
        setting.run_load()
    finally:
        # perf top may have a warning on its screen, which takes a key of its own.
        os.write(keyboard, b"qqq")
        cost = viewer.finish()
        os.close(terminal)
        screen.join()
        os.close(keyboard)
    if screen.first_share is None:
        raise BenchError(f"{command[0]} showed no samples")
    return cost, screen.first_share


def top(setting: Setting) -> Table:
    """optop beside perf top: the whole system at 1,999 Hz, with a new screen every 2 s."""
    setting.prepare_load()
    ours, our_start = watch(setting, "optop", "--events=TIMER", f"--frequency={HZ}",
                            "--view=functions")
    theirs, their_start = watch(setting, "perf", "top", "-e", "cpu-clock", f"-F{HZ}")
    return Table([Row("CPU", seconds, ours.cpu_seconds, theirs.cpu_seconds, most_ratio=1 / 3),
                  Row("Peak RSS", size, ours.peak_bytes, theirs.peak_bytes, most_ratio=1 / 4),
                  Row("First samples on screen", seconds, our_start, their_start, most=2)],
                 rival="perf top")
