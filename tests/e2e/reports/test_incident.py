# SPDX-License-Identifier: GPL-2.0-or-later
"""The worked example of docs/who-and-when.md, on Debian's PostgreSQL under pgbench."""

import contextlib
import glob
import re
import signal
import time
from datetime import datetime
from pathlib import Path

import pytest

from support import machine
from support.stage import resume, wait_until_stopped

PAGE = (machine.SOURCE / "docs/who-and-when.md").read_text()
SERVERS = "/usr/lib/postgresql/*/bin/postgres"


def start_in(cgroup, owner, *command):
    """The shell becomes the command once it has been moved, so every child starts in the cgroup."""
    process = owner.start("sh", "-c", 'kill -STOP $$; exec "$@"', "sh", *command)
    wait_until_stopped(process)
    (cgroup / "cgroup.procs").write_text(str(process.pid))
    resume(process)
    return process


@contextlib.contextmanager
def postgresql(owner, cgroup):
    """A new server in the cgroup, which listens only on a socket in its owner's home.

    Yields a function that runs pgbench on it, in the same cgroup.
    """
    programs = Path(max(glob.glob(SERVERS))).parent
    owner.env |= {"PGDATA": str(owner.home / "data"), "PGHOST": str(owner.home),
                  "PGDATABASE": "postgres"}
    owner.run(programs / "initdb", "--no-sync", "--auth=peer")
    server = start_in(cgroup, owner, programs / "postgres", "-h", "", "-k", owner.home)
    try:
        machine.wait_until(lambda: not owner.run(programs / "pg_isready", status=None).returncode,
                           "PostgreSQL to start")
        yield lambda *words: owner.finish(start_in(cgroup, owner, programs / "pgbench", *words))
    finally:
        server.send_signal(signal.SIGQUIT)
        owner.finish(server, status=None)


@pytest.mark.full
def test_from_the_load_to_the_function_that_waited_for_the_log(cgroup, daemon, user, nobody):
    machine.require_file(SERVERS, "postgresql")
    if user.run("stat", "--file-system", "--format=%T", nobody.home).stdout == "tmpfs\n":
        pytest.skip("nothing waits for a log that is kept in memory")
    settings = re.search(r"opcontrol --start (.*) --cgroup=", PAGE)[1].split()
    commands = re.findall(r"```sh\n(.*?)\n```", PAGE, re.DOTALL)
    assert len("\n".join(commands).splitlines()) <= 4

    with postgresql(nobody, cgroup) as pgbench:
        pgbench("--initialize")
        daemon.start(*settings, f"--cgroup={cgroup}")
        began = time.time()
        pgbench("--builtin=simple-update", "--time=10", "--rate=300")
        machine.wait_until(lambda: time.time() > began + 120, "two minutes to pass")
        when, who, running, waiting = (user.run("sh", "-c", line).stdout for line in commands)
    print(when, who, running, waiting, sep="\n")

    intervals = [line.split() for line in when.splitlines() if re.match(r"\d{4}-", line)]
    start, *busiest = max(intervals, key=lambda words: int(words[2]))
    start = datetime.fromisoformat(f"{start}+00:00").timestamp()
    assert len(intervals) >= 4 and began - 30 < start < began + 10 and "postgres" in busiest

    assert re.findall(r"(?m)^ +[\d.]+ +[\d.]+ (\S+)$", who)[:2] == ["postgres", "pgbench"]
    assert re.search(r"(?m)^[\d.]+ +[\d.]+ +postgres +\w+$", running) and "pgbench" not in running

    # A wait for a lock lasts as long as its holder lacks a CPU, which depends on the machine.
    blocked = [(float(line.split()[0]), line) for line in waiting.splitlines()[1:]
               if "PGSemaphoreLock" not in line]
    for_the_log = sum(seconds for seconds, line in blocked
                      if re.search(r"(?i)xlog.* fdatasync > ", line))
    assert for_the_log > 0.5 * sum(seconds for seconds, _ in blocked)
