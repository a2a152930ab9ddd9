# SPDX-License-Identifier: GPL-2.0-or-later
"""OFF_CPU, and the worked example of docs/waiting.md."""

import json
import re
import textwrap
from pathlib import Path

import pytest

from support import machine


def wall_ms(ran):
    return float(re.search(r"wall_ms=([\d.]+)", ran.stdout)[1])


def ms(report, measure="weight"):
    return sum(row[measure] for row in report.rows) / 1e6


def inclusive_ms(user, symbol, *words):
    return ms(user.report("--inclusive", *words).where(symbol=symbol), "inclusive_weight")


@pytest.mark.parametrize("scope", [[], ["--per-task"]])
def test_running_and_waiting_add_up_to_the_wall_time(user, workloads, scope):
    machine.require_root("sample the kernel")
    ran = user.run("operf", *scope, "--events=TIMER,OFF_CPU", workloads("naps"), 100)
    wall, computed = wall_ms(ran), float(re.search(r"computed_ms=([\d.]+)", ran.stdout)[1])
    computing = inclusive_ms(user, "compute", "event:TIMER")
    napping = inclusive_ms(user, "nap", "event:OFF_CPU")
    running = ms(user.report("event:TIMER"))
    waiting = ms(user.report("event:OFF_CPU"))
    print(f"wall {wall}, running {running:.1f}, waiting {waiting:.1f}")
    assert inclusive_ms(user, "main", "event:TIMER") + inclusive_ms(user, "main", "event:OFF_CPU") \
        == pytest.approx(wall, rel=0.05)
    assert computing == pytest.approx(computed, rel=0.1) and computing > 0.9 * running
    assert napping >= 895
    assert inclusive_ms(user, "nap", "state:blocked") > 0.95 * ms(user.report("state:blocked"))


def test_waits_name_the_programs_function_and_what_it_called(user, workloads):
    machine.require_root("sample the kernel")
    user.run("operf", "--events=TIMER,OFF_CPU", workloads("naps"), 30, 1)
    waits = user.report("--waits")
    waits.assert_complete()
    for state in ("blocked", "runnable"):
        assert sum(row[f"{state}_ns"] for row in waits.rows) == sum(
            row["weight"] for row in user.report("event:OFF_CPU").where(state=state).rows)
    nap = max(waits.rows, key=lambda row: row["blocked_ns"])
    assert nap["symbol"] == "nap" and nap["blocked_ns"] > 0.8 * 270e6
    assert nap["named_caller"] is None
    assert "nanosleep" in nap["call"] and "nanosleep" in nap["kernel"]

    heading, *lines = user.run("opreport", "--waits").stdout.splitlines()
    blocked = user.run("opreport", "--waits", "state:blocked").stderr
    assert "The selected waits add up to" in blocked and "and 0.000 s runnable" in blocked
    assert heading.split() == "blocked s runnable s % symbol name waited in".split()
    assert [f"{nap['blocked_ns'] / 1e9:.3f}", f"{nap['runnable_ns'] / 1e9:.3f}", "nap",
            nap["call"], ">", nap["kernel"]] in [line.split()[:2] + line.split()[3:]
                                                 for line in lines]
    awake = user.run("opreport", "--waits", "--ignore=nap", status=None)
    assert " nap " not in awake.stdout
    assert "leaves out" in user.run("opreport", "--waits", "event:TIMER", status=1).stderr
    user.run("operf", "--events=TIMER", workloads("naps"), 1)
    assert "--events=TIMER,OFF_CPU" in user.run("opreport", "--waits", status=1).stderr


def test_a_nameless_function_that_waits_is_placed_by_its_caller(user, workloads):
    machine.require_root("sample the kernel")
    user.run("strip", "--strip-symbol=nap", workloads("naps"))
    user.run("operf", "--events=OFF_CPU", workloads("naps"), 10, 1)
    nap = max(user.report("--waits").rows, key=lambda row: row["blocked_ns"])
    assert nap["unnamed"] and nap["named_caller"] == "main"
    assert f" main > {nap['symbol']} " in user.run("opreport", "--waits").stdout


def test_a_thread_that_could_run_is_told_from_a_blocked_one(user, workloads):
    machine.require_root("sample the kernel")
    a, b = workloads("one_a"), workloads("one_b")
    user.run("operf", "--events=OFF_CPU", "taskset", "1", "sh", "-c", f"{a} 300 & {b} 300; wait")
    for program in (a, b):
        assert ms(user.report("state:runnable").of(program)) > 200
    blocked = user.report("state:blocked")
    assert ms(blocked) > 550 and ms(blocked.of(a, b)) < 0.2 * ms(blocked)
    assert "Waiting while runnable" in user.run("opreport", "-l").stdout


@pytest.mark.parametrize("scope", [[], ["--per-task"]])
def test_a_woken_thread_is_runnable_until_it_has_a_cpu(user, workloads, scope):
    machine.require_wakeup_tracepoint()
    naps, rival = workloads("naps"), workloads("one_a")
    # A batch thread never preempts on waking, so it queues behind its rivals after each nap. The
    # lower its weight, the longer.
    ran = user.run("operf", *scope, "--events=OFF_CPU", "taskset", "1", "sh", "-c",
                   f"for i in 1 2 3; do {rival} 100000 & all=\"$all $!\"; done; "
                   f"chrt --batch 0 nice -n 19 {naps} 200 0; kill $all")
    assert "blocked until it runs" not in ran.stderr
    queued = float(re.search(r"queued_ms=([\d.]+)", ran.stdout)[1])
    if not queued:
        pytest.skip("this kernel does not time its run queues")
    assert queued > 30
    # The kernel's figure covers the naps, and some of the preemptions in the rest of main().
    assert 30 < inclusive_ms(user, "nap", "state:runnable") < 1.05 * queued + 10
    assert inclusive_ms(user, "main", "state:runnable") > 0.95 * queued - 10
    assert inclusive_ms(user, "nap", "state:blocked") > 1700


def test_wakeups_that_name_other_ids_are_not_used(user, workloads):
    machine.require_root("make a pid namespace")
    ran = user.run("unshare", "-pfm", "--mount-proc", "operf", "--events=OFF_CPU",
                   workloads("naps"), 20)
    assert "blocked until it runs: this is a pid namespace" in ran.stderr
    assert inclusive_ms(user, "nap", "state:blocked") > 150


def test_a_wait_is_counted_at_each_flush_while_it_lasts(daemon, user, workloads):
    sleeper = workloads.dir / "sleeper"
    workloads("naps")
    sleeper.write_bytes(Path("/usr/bin/sleep").read_bytes())
    sleeper.chmod(0o755)
    daemon.start("--event=OFF_CPU")
    user.start(sleeper, 100)
    user.run("sleep", "0.6")
    daemon.dump()
    first = ms(daemon.report().of(sleeper))
    daemon.control("--stop")
    stopped = ms(daemon.report().of(sleeper))
    user.run("sleep", "0.2")
    daemon.shutdown()
    assert 400 < first <= stopped == ms(daemon.report().of(sleeper))


def test_an_ordinary_user_gets_the_time_and_is_told_why_not_more(nobody, workloads):
    machine.require_unprivileged_sampling()
    if machine.perf_event_paranoid() < 2:
        pytest.skip("anyone may sample this kernel")
    ran = nobody.run("operf", "--events=TIMER,OFF_CPU", workloads("naps"), 100)
    assert "OFF_CPU gives how long threads wait, but no stacks" in ran.stderr
    report = nobody.report()
    assert ms(report) == pytest.approx(wall_ms(ran), rel=0.05)
    assert report.where(event="OFF_CPU").totals("image").keys() == {"[waiting]"}
    assert "could not be" not in nobody.report("-l").stderr
    waits = nobody.report("--waits")
    assert waits.totals("symbol").keys() == {None} and "root or CAP_PERFMON" in waits.stderr


def test_every_export_has_the_reports_total(user, operf, workloads):
    total = operf("--events=OFF_CPU", workloads("naps"), 20).samples
    folded = user.run("opexport", "--format=folded").stdout.splitlines()
    assert sum(int(line.rpartition(" ")[2]) for line in folded) == total > 300
    assert f" {total}" in user.run("opexport", "--format=callgrind").stdout


def test_a_virtual_machine_is_recorded_as_one(user, operf, workloads):
    described = operf(workloads("split"), 50).document["machine"]
    if "\nflags" in (cpus := Path("/proc/cpuinfo").read_text()):
        assert bool(described["hypervisor"]) == (" hypervisor" in cpus)
    assert described["busy_ns"] > 0 and described["steal_ns"] >= 0


def test_the_worked_example(user):
    machine.require_root("sample the kernel")
    machine.require_program("sqlite3", "sqlite3")
    page = (machine.SOURCE / "docs/waiting.md").read_text()
    script = textwrap.dedent(re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1])
    printed = user.run("sh", "-ec", script).stdout
    assert "libsqlite3" in printed and "vmlinux" in printed

    sides = "{ session:previous } { session:current }".split()
    compared = json.loads(user.run("opreport", "--json", "event:TIMER", *sides).stdout)
    kernel, = (row for row in compared["rows"] if row["image"] == "vmlinux")
    assert kernel["significant"] and kernel["new"]["time_ns"] < kernel["old"]["time_ns"] / 2
