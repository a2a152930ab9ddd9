# SPDX-License-Identifier: GPL-2.0-or-later
"""A sample goes to what was mapped at its address, in its process, at its time."""

import os
import re
import signal

import pytest

from support import machine
from support.report import share_margin
from support.stage import (Case, assert_all_named, each_recorder, in_programs, resume,
                           wait_until_stopped)

# The name that has all of the case's time, and the application that it belongs to.
ONE_NAME = {
    "fork": ("in_child", "spaces"),
    "thread": ("work_a", "one_a"),
    "move": ("movable", "spaces"),
    "loader": ("work_a", "one_a"),
}
CASES = {
    "fork": Case("spaces", "./spaces fork 300 | cat"),
    "thread": Case("spaces one_a", "./spaces thread 300 ./one_a"),
    "move": Case("spaces", "./spaces move 400"),
    "loader": Case("one_a", """
        $(readelf -l one_a | sed -n 's/.*interpreter: \\(.*\\)]/\\1/p') ./one_a 300"""),
    "reuse": Case("spaces one_a_static one_b_static",
                  "./spaces reuse 200 ./one_a_static ./one_b_static", root=True),
    "dlswap": Case("dlswap liba.so libb.so", "./dlswap ./liba.so ./libb.so 30"),
    "mainexit": Case("mainexit", "./mainexit 200"),
    "anon": Case("jit", "./jit anon 400"),
    "mremap": Case("jit", "./jit mremap 1000"),
}


@each_recorder
@pytest.mark.parametrize("case", ONE_NAME)
def test_the_time_goes_to_the_program_that_spent_it(stage, recorder, case):
    symbol, app = ONE_NAME[case]
    result = stage.result(recorder, case)
    assert_all_named(in_programs(result).where(app=result.place / app), symbol)


@each_recorder
def test_a_pid_that_is_used_again_is_another_process(stage, recorder):
    result = stage.result(recorder, "reuse")
    for letter in "ab":
        rows = in_programs(result).where(app=result.place / f"one_{letter}_static")
        assert_all_named(rows, f"work_{letter}")


@each_recorder
def test_a_library_loaded_where_another_was(stage, recorder):
    result = stage.result(recorder, "dlswap")
    libraries = result.select(lambda row: row["image"].endswith(("liba.so", "libb.so")))
    libraries.assert_shares({"work_a": 70, "work_b": 30})


@each_recorder
def test_threads_outlive_the_main_one(stage, recorder):
    rows = in_programs(stage.result(recorder, "mainexit"))
    rows.assert_shares({"thread_one": 50, "thread_two": 50})


@each_recorder
@pytest.mark.parametrize("case, truth", [("anon", [100]), ("mremap", [70, 30])])
def test_anonymous_code_has_a_range_for_each_place(stage, recorder, case, truth):
    rows = stage.result(recorder, case).select(lambda row: row["image"].startswith("anon"))
    ranges = [image for image, _ in rows.totals("image").most_common()]
    rows.assert_shares(dict(zip(ranges, truth, strict=True)), key="image")
    assert list(rows.totals("symbol")) == [None]


def test_a_main_thread_that_exited_before_the_profiler_started(daemon, nobody, workloads):
    machine.require_unprivileged_sampling()
    program = workloads("mainexit")
    running = nobody.start(program, 100_000)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > 0.02, "the threads to run")
    running.send_signal(signal.SIGSTOP)
    daemon.start()
    operf = nobody.start("operf", f"--pid={running.pid}")
    assert "operf: Profiler started\n" in iter(operf.stderr.readline, "")
    resume(running)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > 0.5, "the threads to run")
    running.kill()
    nobody.finish(running, status=None)
    nobody.finish(operf)
    daemon.shutdown()
    for report in (daemon.report("-l"), nobody.report("-l")):
        totals = report.where(app=program, image=program).totals("symbol")
        assert min(totals["thread_one"], totals["thread_two"]) > 20, totals


def test_lost_records_leave_no_old_mapping_behind(daemon, user, workloads):
    old, new = workloads("liba.so"), workloads("libb.so")
    daemon.start()
    running = user.start(workloads("spaces"), "flood", 400, old, new)
    wait_until_stopped(running)
    daemon.dump()
    os.kill(daemon.pid, signal.SIGSTOP)
    try:
        resume(running)
        wait_until_stopped(running)
    finally:
        os.kill(daemon.pid, signal.SIGCONT)
    resume(running)
    user.finish(running)
    daemon.shutdown()
    logs = "".join(path.read_text() for path in daemon.session_dir.rglob("*.log"))
    assert "too fast to follow" in logs
    rows = daemon.report("-l").of(workloads.dir)
    # A library that another test runs meanwhile is shown under the busier of the two paths.
    assert not rows.select(lambda row: row["image"].endswith(old.name)).samples
    assert_all_named(rows.select(lambda row: row["image"].endswith(new.name)), "work_b")


def test_thousands_of_short_processes_get_their_share(daemon, user, workloads):
    program = workloads("short")
    daemon.start()
    said = user.run(program, 2000, 2000).stdout
    daemon.shutdown()
    report = daemon.report("-l")
    period_ms = report.events["TIMER"]["period"] / 1e6
    expected = int(re.search(r"short_work_ms=(\d+)", said)[1]) / period_ms
    found = report.where(app=program, symbol="short_work").samples
    # The workload spends up to 5% of its measured time reading the clock, outside short_work().
    assert abs(100 * found / expected - 100) < 5 + 2 * share_margin(50, expected), (found, expected)


def test_a_build_drops_next_to_nothing(daemon, nobody, workloads):
    machine.require_unprivileged_sampling()
    machine.require_program("gcc", "gcc")
    build = (workloads("build.sh"), 3, nobody.home / "build")
    daemon.start()
    own = nobody.operf(*build)
    daemon.shutdown()
    for counts in (own.accounting, daemon.report().accounting):
        assert counts["stored"] > 500
        assert counts["dropped"].get("no_mapping", 0) < 0.001 * counts["stored"], counts
