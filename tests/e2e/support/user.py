# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the installed commands as a user with a private home."""

import contextlib
import json
import os
import re
import signal
import subprocess

from .machine import PATIENCE_SECONDS
from .report import Report, filters

SANITIZER_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|: runtime error: ")


class User:
    """Commands run in `home`, which is also $HOME, with the installed ones first on $PATH."""

    def __init__(self, bin_dir, home, account=None):
        self.home = home
        self.session_dir = home / "oprofile_data"
        self._sanitizer_logs = home.with_name(f"{home.name}-sanitizers")
        self.has_cut_archive = False  # later reports may then count samples as filtered
        self._started = []
        self._identity = {}
        if account:
            self._identity = dict(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        for directory in (home, self._sanitizer_logs):
            directory.mkdir()
            if account:
                os.chown(directory, account.pw_uid, account.pw_gid)
        # Reports go to files, so that those of a daemon are seen too. GCC's UBSan writes only to
        # stderr, so it aborts, and ASan logs the abort.
        log = f"log_path={self._sanitizer_logs}/report"
        self.env = {
            "HOME": str(home),
            "PATH": f"{bin_dir}:{os.environ['PATH']}",
            "LC_ALL": "C.UTF-8",
            "TZ": "UTC",
            "ASAN_OPTIONS": f"{log}:exitcode=99:handle_abort=1",
            "UBSAN_OPTIONS": f"{log}:print_stacktrace=1:abort_on_error=1",
        }

    def start(self, *command, env=None, text=True, **options):
        """Start a command in the background. It and its children end with the test."""
        defaults = dict(cwd=self.home, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, start_new_session=True, **self._identity)
        if text:
            defaults.update(encoding="utf-8", errors="surrogateescape")
        words = [word if isinstance(word, bytes) else str(word) for word in command]
        if words[0] == "oparchive" and filters(words[1:]):
            self.has_cut_archive = True
        process = subprocess.Popen(words, env=self.env | (env or {}), **(defaults | options))
        self._started.append(process)
        return process

    def finish(self, process, status=0, input=None, timeout=PATIENCE_SECONDS):
        """Wait for a started command, which must exit with `status` (None for any)."""
        stdout, stderr = process.communicate(input, timeout)
        said = os.fsdecode(stderr or "")
        assert not SANITIZER_REPORT.search(said), said
        assert status in (None, process.returncode), (
            f"{process.args} exited with {process.returncode}, not {status}:\n{said}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, *command, status=0, input=None, timeout=PATIENCE_SECONDS, **options):
        """start(), then finish(). The result has `stdout`, `stderr` and `returncode`."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start(*command, **options), status, input, timeout)

    def report(self, *arguments, session_dir=None):
        """`opreport --json ARGUMENTS`, whose accounting must balance."""
        place = f"--session-dir={session_dir or self.session_dir}"
        result = self.run("opreport", place, "--json", *arguments)
        report = Report(json.loads(result.stdout), result.stderr)
        report.assert_balanced(may_filter=self.has_cut_archive or filters(arguments))
        return report

    def operf(self, *arguments, **options):
        """Run `operf ARGUMENTS`, and return the report by symbol."""
        self.run("operf", *arguments, **options)
        return self.report("-l")

    def close(self):
        """End what still runs, and fail if a sanitizer found anything."""
        for process in self._started:
            # Until the group's leader is reaped, no other process can reuse the group's id.
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                pass
        logs = [log.read_text(errors="replace") for log in self._sanitizer_logs.iterdir()]
        findings = [log for log in logs if SANITIZER_REPORT.search(log)]
        assert not findings, "\n".join(findings)
