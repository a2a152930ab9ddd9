# SPDX-License-Identifier: GPL-2.0-or-later
"""The progress bar."""

import os
import pty
import re
import select
import time
from pathlib import Path

from support import hosts

HOURS = [(hour, hour) for hour in range(4)]


def read_rest(main, terminal):
    """A terminal passes its output on in pieces and with a delay, so a last byte marks the end."""
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(main, 65536)
    return shown[:-1]


def test_a_terminal_gets_a_progress_bar_after_a_second(user):
    (user.home / "first.opar").write_bytes(hosts.archive(0, *HOURS))
    for pause in (1.5, 0):
        main, terminal = pty.openpty()
        start = time.monotonic()
        source, feed = os.pipe()
        process = user.start("opreport", "archive:first.opar,-", stdin=source, stderr=terminal)
        os.write(feed, hosts.archive(1, *HOURS))
        while pause and Path(f"/proc/{process.pid}/stat").read_text().split()[2] != "S":
            time.sleep(0.01)
        time.sleep(pause)
        os.close(feed)
        user.finish(process)
        shown = read_rest(main, terminal)
        for fd in (main, terminal, source):
            os.close(fd)
        if pause:
            assert b"Reading [##########          ] 1 of 2\r\033[K" in shown
        else:
            assert b"Reading" not in shown or time.monotonic() - start > 1


def test_so_does_long_work_on_one_input(user):
    """The input comes slowly enough to take seconds, and fast enough to keep opimport busy."""
    main, terminal = pty.openpty()
    source, feed = os.pipe()
    process = user.start("opimport", "--image=/bin/sh", "-", stdin=source, stderr=terminal)
    shown = b""
    while not re.search(rb"Working \[ *### *\] \d+ s", shown):
        assert process.poll() is None, shown
        for _ in range(2000):
            os.write(feed, b"\n")
        shown += os.read(main, 65536) if select.select([main], [], [], 0)[0] else b""
    os.close(feed)
    user.finish(process, status=1)
    shown += read_rest(main, terminal)
    assert b"\r\033[Kopimport: " in shown and shown.endswith(b"\n"), shown
    for fd in (main, terminal, source):
        os.close(fd)
