# SPDX-License-Identifier: GPL-2.0-or-later
"""A daemon in a session directory of the test's own."""

import contextlib
import os
import re
import select
import signal

from .machine import PATIENCE_SECONDS


class Daemon:
    def __init__(self, user, session_dir=None):
        self.user = user
        self.session_dir = session_dir or user.session_dir
        self.pid = None
        self._pidfd = None

    def control(self, *arguments, **options):
        """Run opcontrol on this daemon's session directory."""
        words = " ".join(map(str, arguments))
        assert "--callgraph" not in words or "--unwind=fp" in words or "--cgroup" in words, (
            "this would copy the stacks of processes that are not the test's")
        place = f"--session-dir={self.session_dir}"
        return self.user.run("opcontrol", place, *arguments, **options)

    def start(self, *settings):
        result = self.control("--start", *settings)
        assert self._find(), "opcontrol --start left no daemon"
        return result

    def dump(self):
        return self.control("--dump")

    def shutdown(self):
        """Returns once the process is gone, since leaks are reported only as it exits."""
        result = self.control("--shutdown")
        self._wait()
        return result

    def kill(self, number=signal.SIGKILL):
        """Send a signal that ends the daemon, and wait for that."""
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(self._pidfd, number)
        self._wait()

    def report(self, *arguments):
        return self.user.report(*arguments, session_dir=self.session_dir)

    def record(self, *command, settings=()):
        """Profile the system while a command runs, and return the report by symbol."""
        self.start(*settings)
        self.user.run(*command)
        self.shutdown()
        return self.report("-l")

    def close(self):
        """Shut down a daemon however it was started, and kill it if that fails."""
        try:
            if self._find():
                self.shutdown()
        finally:
            if self._pidfd is not None:
                self.kill()

    def _find(self):
        status = self.control("--status", status=None).stdout
        if match := re.search(r"^Daemon \w+: pid (\d+)", status, re.MULTILINE):
            self._forget()
            self.pid = int(match[1])
            self._pidfd = os.pidfd_open(self.pid)
        return bool(match)

    def _wait(self):
        if self._pidfd is not None:
            ended, _, _ = select.select([self._pidfd], [], [], PATIENCE_SECONDS)
            assert ended, f"the daemon, pid {self.pid}, did not exit"
            self._forget()

    def _forget(self):
        if self._pidfd is not None:
            os.close(self._pidfd)
        self.pid = self._pidfd = None
