# SPDX-License-Identifier: GPL-2.0-or-later
"""The daemon stays within --max-rss and its cgroup's limit, and gives memory back."""

import contextlib
import re
import tempfile
from pathlib import Path

import pytest

from support import machine

MB = 1 << 20
# The load spends its last seconds in the first function that it generated.
HOT_FUNCTION = "generated_function_with_a_name_of_the_usual_length_0"


@pytest.fixture
def load(bin_dir, workloads):
    machine.require_x86_64()
    machine.require_plain_build(bin_dir / "oprofiled")
    return workloads("load")


@pytest.fixture
def start_in_cgroup(bin_dir, daemon, user):
    """start_in_cgroup(BYTES) starts the daemon alone in a cgroup with that much memory."""
    machine.require_plain_build(bin_dir / "oprofiled")
    parent, limit_file = machine.require_memory_cgroup()
    cgroup = Path(tempfile.mkdtemp(prefix="opsample-test-", dir=parent))

    def start(limit, status=0):
        (cgroup / limit_file).write_text(str(limit))
        result = user.run("sh", "-c", 'echo $$ >"$0" && exec "$@"', cgroup / "cgroup.procs",
                          "opcontrol", f"--session-dir={daemon.session_dir}", "--start",
                          status=status)
        if status == 0:
            daemon.start()  # finds the running daemon
        return result

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(cgroup.rmdir)
        cleanup.callback(daemon.close)
        yield start


def memory(daemon, field):
    status = Path(f"/proc/{daemon.pid}/status").read_text()
    return 1024 * int(re.search(rf"^{field}:\s*(\d+)", status, re.MULTILINE)[1])


def run_three_jits(user, load, seconds):
    jits = [user.start(load, "jit", 100000, seconds) for _ in range(3)]
    for jit in jits:
        user.finish(jit)
    return [jit.pid for jit in jits]


def assert_jits_are_named(daemon, pids):
    report = daemon.report("-l")
    for pid in pids:
        names = report.select(lambda row: f"tgid:{pid} " in row["image"]).totals("symbol")
        assert names.most_common(1)[0][0] == HOT_FUNCTION
        assert all(name and name.startswith(HOT_FUNCTION[:-1]) for name in names), names


@pytest.mark.full
def test_three_jits_beside_a_daemon_in_a_small_cgroup(start_in_cgroup, daemon, user, load):
    start_in_cgroup(32 * MB)
    pids = run_three_jits(user, load, 5)
    daemon.dump()
    said = daemon.control("--status").stderr
    assert "(limited by the cgroup)" in said and "caches were shed" in said
    daemon.shutdown()
    assert_jits_are_named(daemon, pids)


def test_a_cgroup_that_is_too_small_is_refused(start_in_cgroup):
    said = start_in_cgroup(11 * MB, status=1).stderr
    assert "the cgroup's memory limit allows" in said and "this recording needs" in said


def test_perf_maps_that_do_not_fit_keep_their_names(daemon, user, load):
    daemon.start("--max-rss=20M", "--flush-interval=1")
    pids = run_three_jits(user, load, 0.3)
    daemon.dump()
    assert memory(daemon, "VmHWM") <= 20 * MB
    assert "caches were shed" in daemon.control("--status").stderr
    daemon.shutdown()
    assert "caches were shed" in (daemon.session_dir / "samples/oprofiled.log").read_text()
    assert_jits_are_named(daemon, pids)


@pytest.mark.full
def test_stacks_that_never_repeat_are_flushed_in_time(daemon, user, load):
    daemon.start("--max-rss=24M", "--callgraph=64", "--unwind=fp", "--frequency=5000")
    user.run(load, "stacks", 50, 5)
    daemon.dump()
    assert memory(daemon, "VmHWM") <= 24 * MB
    daemon.shutdown()
    accounting = daemon.report().accounting
    assert sum(accounting["dropped"].values()) < accounting["stored"] / 10


@pytest.mark.full
def test_memory_goes_back_after_a_busy_spell(daemon, user, load):
    daemon.start("--flush-interval=1")
    quiet = memory(daemon, "RssAnon")
    run_three_jits(user, load, 1)
    assert memory(daemon, "VmHWM") > quiet + 10 * MB
    machine.wait_until(lambda: memory(daemon, "RssAnon") < quiet + 3 * MB, "the heap to shrink")


def test_rings_that_do_not_fit_are_made_smaller(daemon):
    said = daemon.start("--max-rss=32M", "--cpu-buffer-size=4000000").stderr
    assert re.search(r"the rings get .* to stay within --max-rss", said), said


def test_the_setting_is_stored_and_its_default_follows_max_memory(daemon, user):
    def limit(*settings):
        daemon.start(*settings)
        shown = re.search(r"Memory: .* of (\S+) MB", daemon.control("--status").stderr)[1]
        daemon.shutdown()
        return float(shown)

    assert limit() == 64
    assert limit("--max-rss=48M") == limit() == 48
    assert "MAX_RSS=48M" in (user.home / ".oprofile/daemonrc").read_text()
    assert limit("--max-rss=default", "--max-memory=50M") == 90
    assert "from 16M" in daemon.control("--max-rss=1M", status=1).stderr
