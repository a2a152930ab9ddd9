# SPDX-License-Identifier: GPL-2.0-or-later
"""Records many cases at once: with the daemon, with operf as root, and with operf as nobody."""

import contextlib
import os
import pwd
import signal
import tempfile
from pathlib import Path

import pytest

from . import machine
from .daemon import Daemon
from .user import User
from .workloads import Workloads, renew_build_id

RECORDERS = ("daemon", "root", "nobody")
each_recorder = pytest.mark.parametrize("recorder", RECORDERS)


def wait_until_stopped(process):
    _, status = os.waitpid(process.pid, os.WUNTRACED)
    assert os.WIFSTOPPED(status), process.stderr.read()


def resume(process):
    process.send_signal(signal.SIGCONT)


class Case:
    """A shell script, and the workloads that it finds in its own directory."""

    def __init__(self, programs, script, root=False):
        self.programs, self.script, self.root = programs.split(), script, root

    def lay_out(self, directory):
        """Returns the build-ids of the programs, by name."""
        workloads = Workloads(directory)
        directory.chmod(0o777)
        ids = {}
        for name in self.programs:
            path = workloads(name)
            if not name.endswith((".sh", "_debuglink", "_buildid")):
                ids[name] = renew_build_id(path)
        return ids


class Stage:
    """Runs every case, on first need, under the recorder that is asked for."""

    def __init__(self, bin_dir, cases):
        self._bin_dir, self._cases = bin_dir, cases
        self._directory = tempfile.TemporaryDirectory(prefix="opsample-test-")
        self._top = Path(self._directory.name).resolve()
        self._top.chmod(0o755)
        self._users = contextlib.ExitStack()
        self._runs = {}

    def close(self):
        with self._directory:
            self._users.close()

    def result(self, recorder, name):
        """The case's rows. `place` is its directory, and `user` can report on the recording."""
        if recorder != "nobody":
            machine.require_root("sample the whole system")
        elif self._cases[name].root:
            pytest.skip("the case needs root")
        else:
            machine.require_unprivileged_sampling()
        if recorder not in self._runs:
            self._record(recorder == "nobody")
        report, user, outcomes = self._runs[recorder]
        if isinstance(outcomes[name], BaseException):
            raise outcomes[name]
        place, ids = outcomes[name]
        assert (place / "done").exists(), (place / "log").read_text()
        rows = report.select(lambda row: row["app"].startswith(f"{place}/")
                             or row["app_build_id"] in ids.values())
        rows.place, rows.ids, rows.user = place, ids, user
        return rows

    def _user(self, name, account=None):
        return self._users.enter_context(
            contextlib.closing(User(self._bin_dir, self._top / name, account)))

    def _record(self, ordinary):
        account = pwd.getpwnam("nobody") if ordinary and os.geteuid() == 0 else None
        user = self._user("nobody" if ordinary else "root", account)
        if user.run("/bin/sh", "-c", 'test -x "$0"', self._bin_dir, status=None).returncode:
            pytest.skip(f"an ordinary user cannot enter {self._bin_dir}")
        outcomes, script = {}, ""
        for name, case in self._cases.items():
            if ordinary and case.root:
                continue
            place = user.home / name
            try:
                outcomes[name] = place, case.lay_out(place)
            except pytest.skip.Exception as skipped:
                outcomes[name] = skipped
                continue
            (place / "script").write_text(f"{case.script}\n: >done\n")
            script += f"(cd {name}; sh -e script >log 2>&1) &\n"
        command = ("sh", "-c", script + "wait")
        if ordinary:
            self._runs["nobody"] = user.operf(*command), user, outcomes
            return
        owner = self._user("daemon")
        with contextlib.closing(Daemon(owner)) as daemon:
            daemon.start()
            self._runs["root"] = user.operf(*command), user, outcomes
            daemon.shutdown()
            self._runs["daemon"] = daemon.report("-l"), owner, outcomes


def in_programs(report):
    """The rows in the applications' own code."""
    return report.select(lambda row: row["image"] == row["app"])


def assert_all_named(report, name, least=40):
    """The rows are nearly all `name`, and none has the name of the look-alike workload."""
    totals = report.totals("symbol")
    assert totals[name] >= max(least, 0.9 * report.samples), totals
    assert {symbol for symbol in totals if str(symbol).startswith("work_")} <= {name}, totals
