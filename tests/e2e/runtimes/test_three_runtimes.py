# SPDX-License-Identifier: GPL-2.0-or-later
"""One daemon on Python, Java and Node at once. The scenario `runtimes` measures its memory."""

import contextlib
import re
import sys
from pathlib import Path

import pytest

from support.conda import conda_program
from support.machine import cpu_seconds, require_bpf, wait_until
from support.stacks import folded, matching

FUNCTIONS = {"[python]": "Cart.total (shop.py)", "[java]": "Shop.main", "[node]": "main (shop.js)"}
ENTER = ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"')


@pytest.fixture
def commands(user, workloads):
    require_bpf()
    shop, java = workloads("shop"), conda_program("openjdk", "21")
    user.run(java.with_name("javac"), "-J-XX:TieredStopAtLevel=1", shop / "Shop.java")
    return [[sys.executable, shop / "shop.py", 600], [java, "-cp", shop, "Shop", 600],
            [conda_program("nodejs", "20"), shop / "shop.js", 600]]


def open_files(pid):
    files = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files.append(str(link.readlink()))
    return files


def images_so_far(daemon):
    daemon.dump()
    return set(daemon.report("-l", "--frames=runtime").totals("image"))


def run_for_a_while(daemon, processes, *settings, images=()):
    """Start the daemon once the processes run, and return the files that it then has open.

    The recording begins again once it has each of `images`. Until a runtime's library is hashed,
    which may take as long as the whole recording, its samples have only native frames.
    """
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    daemon.start("--event=TIMER", "--frequency=1000", *settings)
    if images:
        wait_until(lambda: set(images) <= images_so_far(daemon), "the runtimes' frames")
        daemon.control("--reset")
    began = [cpu_seconds(process.pid) for process in processes]
    wait_until(lambda: all(cpu_seconds(process.pid) > start + 1
                           for process, start in zip(processes, began)), "a second of each")
    daemon.dump()
    files = open_files(daemon.pid)
    daemon.shutdown()
    for process in processes:
        process.kill()
        process.wait()
    return files


@pytest.mark.full
def test_all_three_are_named_in_one_cgroup(cgroup, daemon, user, commands):
    outsider = user.start(*commands[1])
    processes = [user.start(*ENTER, cgroup, *command) for command in commands]
    files = run_for_a_while(daemon, [*processes, outsider], f"--cgroup={cgroup}", "--callgraph=127",
                            images=FUNCTIONS)
    assert f"/proc/{processes[1].pid}/mem" in files and f"/proc/{outsider.pid}/mem" not in files

    stacks = folded(user, "--frames=runtime")
    for function in FUNCTIONS.values():
        assert matching(stacks, f"(^|;){re.escape(function)}(;|$)") > 200, (function, stacks)
    report = daemon.report("-l", "--frames=runtime")
    assert sum(report.shares("image")[image] for image in FUNCTIONS) > 70
    assert report.samples == daemon.report("-l", "--frames=native").samples


@pytest.mark.full
def test_the_default_daemon_reads_none_of_them(cgroup, daemon, user, commands):
    processes = [user.start(*ENTER, cgroup, *command) for command in commands]
    files = run_for_a_while(daemon, processes, f"--cgroup={cgroup}")
    assert not [name for name in files if re.search("^/proc/.*/mem$|^anon_inode:bpf", name)]

    report = daemon.report("-l")
    assert report.samples > 1000 and not set(report.totals("image")) & set(FUNCTIONS)
    assert "Record with --runtimes=python as root" in report.stderr
    for program, name in ("java", "java, or run jcmd"), ("node", "node as root, or start node"):
        assert f"Record with --runtimes={name}" in daemon.report("-l", f"program:{program}").stderr
