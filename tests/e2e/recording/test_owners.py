# SPDX-License-Identifier: GPL-2.0-or-later
"""The names and pids that samples are recorded with, and reports on a recording that goes on."""

import os
import signal
from pathlib import Path

import pytest

from support.machine import cpu_seconds, require_unprivileged_sampling, wait_until

THREADS = {"heavy": 75, "light": 25}


def session_bytes(user):
    return sum(path.stat().st_size for path in (user.session_dir / "samples/current").iterdir())


@pytest.mark.parametrize("options", [[], ["-g"], ["--separate-thread"]])
def test_threads_and_processes(user, operf, workloads, options):
    named = workloads("named")
    operf(*options, "sh", "-c", '"$0" 150 & echo $! >pids; "$0" 50 & echo $! >>pids; wait', named)
    user.report("--by=thread", "program:named").assert_shares(THREADS, key="name")
    first, second = map(int, (user.home / "pids").read_text().split())
    processes = user.report("--by=process", "program:named")
    processes.assert_complete()
    shares = processes.where(name="named").totals("pid")
    assert set(shares) == {first, second} and shares[first] > 2 * shares[second]


def test_an_ordinary_user_gets_the_names_too(nobody, workloads):
    require_unprivileged_sampling()
    nobody.operf(workloads("named"), 200)
    nobody.report("--by=thread").assert_shares(THREADS, key="name")
    assert nobody.report("--by=process").rows[0]["name"] == "named"


def test_threads_that_were_running_already(user, operf, workloads):
    process = user.start(workloads("named"), 60_000)
    tasks = Path(f"/proc/{process.pid}/task")
    wait_until(lambda: {path.read_text() for path in tasks.glob("*/comm")}
               >= {"heavy\n", "light\n"}, "the threads' names")
    operf("--pid", process.pid, "--duration=1")
    assert set(user.report("--by=thread").totals("name")) == set(THREADS)
    assert set(user.report("--by=process").totals("pid")) == {process.pid}


def test_waiting_has_names_and_pids(user, operf):
    operf("-e", "OFF_CPU", "sh", "-c", "echo $$ >pid; exec sleep 0.3")
    row = user.report("--by=process").rows[0]
    assert (row["name"], row["pid"]) == ("sleep", int((user.home / "pid").read_text()))


@pytest.mark.full
def test_names_that_never_repeat_are_bounded(user, operf, workloads):
    named = workloads("named")
    operf(named, 500, 1500)
    report = user.report("--by=thread")
    report.assert_complete()
    samples = report.totals("name")
    assert 128 <= len(samples) < 200 and samples["[other]"] > 0.6 * report.samples
    report.select(lambda row: row["name"] in THREADS).assert_shares(THREADS, key="name", bias=3)
    assert session_bytes(user) < 40_000


def test_a_report_asks_operf_for_its_newest_samples(user, operf, workloads):
    one = workloads("one_a")
    process = user.start(one, 60_000)
    recorder = user.start("operf", "--flush-interval=3600", "--pid", process.pid)
    while "Profiler started" not in (line := recorder.stderr.readline()):
        assert line
    seen = 0
    for _ in range(2):
        began = cpu_seconds(process.pid)
        wait_until(lambda: cpu_seconds(process.pid) > began + 0.1, "more work")
        seen, before = user.report("since:1h").samples, seen
        assert seen > before
    place = f"--session-dir={user.session_dir}"
    assert "\033" not in user.run("opreport", place).stderr
    user.run("opcontrol", place, "--dump")
    assert "Daemon not running" in user.run("opcontrol", place, "--status").stdout

    recorder.send_signal(signal.SIGINT)
    user.finish(recorder)
    assert not (user.session_dir / "control").exists()


def test_only_a_report_on_recent_time_causes_a_flush(daemon, user, workloads):
    one = workloads("one_a")
    daemon.start("--flush-interval=3600")
    user.run(one, 100)
    assert daemon.report().of(one).samples > 20
    journal = user.session_dir / "samples/current/journal"
    size = journal.stat().st_size
    user.run("opreport", "until:1h", status=1)
    assert journal.stat().st_size == size


@pytest.mark.full
def test_a_report_does_not_wait_long_for_a_stopped_daemon(daemon):
    daemon.start()
    daemon.dump()
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        assert "the newest samples may be missing" in daemon.report("--stats").stderr
    finally:
        os.kill(daemon.pid, signal.SIGCONT)
