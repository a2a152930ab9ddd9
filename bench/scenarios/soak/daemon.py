# SPDX-License-Identifier: GPL-2.0-or-later
"""The daemon under test: its settings, and how to start, ask and kill it."""

import os
import re
import signal
import subprocess
from pathlib import Path

from measure import BenchError, reap
from recorders import daemon_pid
from setting import Setting

from .cgroup import Cgroup

FREQUENCY = 6000
# Stacks are unwound by their rules, from copies small enough for a ring of 4 MB on each CPU.
STACK_COPY = 2048
FLUSH_SECONDS = 1
# A window expires whole, and one second of 50,000 mappings can take 1 MB: an eighth of this.
MAX_SIZE = 8 << 20
MAX_MEMORY = 8 << 20
MAX_RSS = 48 << 20
# A hung daemon must not hang the scenario, so the wait for --status ends here.
STATUS_PATIENCE_SECONDS = 30


def memory_of(pid: int, fields: str, file: str = "status") -> int:
    """The bytes in the matching fields of a process's file, or 0 if it has ended."""
    try:
        text = Path(f"/proc/{pid}/{file}").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return 1024 * sum(map(int, re.findall(rf"^(?:{fields}):\s*(\d+)", text, re.MULTILINE)))


class Daemon:
    """It samples the cgroup `sampled`, and lives in `own`, where any helper of its is found."""

    def __init__(self, setting: Setting, sampled: Cgroup, own: Cgroup) -> None:
        self._setting, self._sampled, self._own = setting, sampled, own
        self.place = f"--session-dir={setting.scratch / 'session'}"
        self.session = setting.scratch / "session/samples/current"
        self.pid = 0

    def __enter__(self) -> "Daemon":
        self.start()
        # A session has no journal to watch until its first flush.
        self._setting.run("opcontrol", self.place, "--dump")
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        # After an error, the end of its cgroup ends the daemon.
        if not error:
            self._setting.run("opcontrol", self.place, "--shutdown")
            reap(self.pid)

    def start(self) -> None:
        self._setting.run(*self._own.enclose(
            "opcontrol", self.place, "--start", "--event=TIMER", f"--frequency={FREQUENCY}",
            f"--cgroup={self._sampled.path}", "--callgraph=64", f"--stack-copy={STACK_COPY}",
            f"--flush-interval={FLUSH_SECONDS}", f"--max-size={MAX_SIZE}",
            f"--max-memory={MAX_MEMORY}", f"--max-rss={MAX_RSS}"))
        self.pid = daemon_pid(self._setting, self.place)

    def kill(self) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)

    def status(self) -> str:
        """What --status says, or "" if it gives no answer in time."""
        try:
            said = subprocess.run(["opcontrol", self.place, "--status"], env=self._setting.env,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                  timeout=STATUS_PATIENCE_SECONDS).stdout
        except subprocess.TimeoutExpired:
            return ""
        if f"Daemon running: pid {self.pid}\n" not in said:
            raise BenchError(f"the daemon has ended by itself. opcontrol --status says:\n{said}")
        return said

    def rss(self) -> int:
        """With its helpers, which are forks of it, so the pages that they share count once."""
        pids = self._own.pids()
        if len(pids) == 1:
            return memory_of(self.pid, "VmRSS")
        # Pss divides each page among its users, but a file's users include other programs.
        return (sum(memory_of(pid, "Pss_Anon|Pss_Shmem", "smaps_rollup") for pid in pids)
                + max((memory_of(pid, "RssFile") for pid in pids), default=0))

    def own_peak_rss(self) -> int:
        return memory_of(self.pid, "VmHWM")
