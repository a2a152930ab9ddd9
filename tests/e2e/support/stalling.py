# SPDX-License-Identifier: GPL-2.0-or-later
"""A FUSE mount that can be made to answer nothing, in a mount namespace of the test's own."""

import contextlib
from pathlib import Path

from . import machine


class StallingMount:
    """`point` shows the workloads' directory, but only to commands that begin with `enter`."""

    def __init__(self, user, workloads, point):
        machine.require_root("mount a file system")
        self.point = point
        self._flag = point.with_name("stalled")
        point.mkdir()
        self.server = user.start("unshare", "--mount", "--propagation=private",
                                 workloads("stallfs"), workloads.dir, point, self._flag)
        self.enter = ["nsenter", f"--target={self.server.pid}", "--mount", f"--wd={user.home}"]
        mounts = Path(f"/proc/{self.server.pid}/mountinfo")
        machine.wait_until(lambda: str(point) in mounts.read_text(), "the mount")

    @contextlib.contextmanager
    def stalled(self):
        self._flag.touch()
        try:
            yield
        finally:
            self._flag.unlink()
