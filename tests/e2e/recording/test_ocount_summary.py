# SPDX-License-Identifier: GPL-2.0-or-later
"""ocount --summary and --repeat."""

import csv
import os
import re
import signal
import statistics

import pytest

from support import machine

# Each run adds a line to the file `runs`, and has its number in $n.
NUMBERED = "echo >>runs; n=$(wc -l <runs); "


def rows(text):
    return {name: list(map(float, rest)) for name, *rest in
            filter(None, csv.reader(text.splitlines()))}


@pytest.fixture(autouse=True)
def may_count():
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()


@pytest.mark.parametrize("who", ["user", "nobody"])
def test_the_summary_of_known_work(request, who, workloads):
    if who == "nobody":
        machine.require_unprivileged_sampling()
    script = f"{workloads('split')} 100 >/dev/null; for i in 1 2 3 4 5; do sleep 0.02; done"
    said = request.getfixturevalue(who).run("ocount", "-b", "--summary", "sh", "-c", script).stdout
    found = {name: row[0] for name, row in rows(said).items()}
    # A hypervisor's pauses count in TIMER, but may be left out of the other two.
    assert 90e6 < found["USER_TIME"] + found["SYSTEM_TIME"] < found["TIMER"] + 50e6
    assert found["ELAPSED"] > 190e6 and found["TIMER"] > 90e6
    assert found["CONTEXT_SWITCHES"] >= 5
    assert found["PAGE_FAULTS"] > found["MAJOR_FAULTS"] + 100


def test_the_summary_has_units(user):
    said = user.run("ocount", "--summary", "sleep", "0.05").stdout
    elapsed, unit = re.search(r"\tElapsed time +([\d.]+) (m?s)\n", said).groups()
    cpu_row = re.search(r"\tCPU time +([\d.]+) ms +([\d.]+) CPUs used\n", said)
    cpu, used = map(float, cpu_row.groups())
    assert used == pytest.approx(cpu / float(elapsed) / (1 if unit == "ms" else 1000), abs=0.006)
    assert re.search(r"\tPage faults +[\d,]+ +[\d.]+ a second\n", said)


def test_an_ordinary_user_is_told_once_what_is_missing(nobody):
    if machine.perf_event_paranoid() != 2:
        pytest.skip("needs kernel.perf_event_paranoid=2")
    result = nobody.run("ocount", "--summary", "true")
    assert "Migrations" not in result.stdout and result.stderr.count("user space only") == 1


def test_a_summary_for_each_interval(user):
    sleeper = user.start("sleep", 1000)
    said = user.run("ocount", "--summary", "-i", "20:2", "-p", sleeper.pid).stdout
    assert said.count("Summary:\n") == said.count("CPUs used") == 2 and "User time" not in said


def test_the_spread_of_known_counts(user, workloads):
    write = "syscalls:sys_enter_write"
    machine.require_tracepoint(write)
    script = NUMBERED + f"exec {workloads('syscalls')} write $((n * n * 100))"
    # The script's echo and wc write once each.
    truth = [500 * n * n + 2 for n in (1, 2, 3, 4)]
    said = user.run("ocount", "-b", "--repeat=4", "-e", write, "sh", "-c", script).stdout
    assert rows(said)[write] == pytest.approx(
        [statistics.mean(truth), 100, statistics.stdev(truth), 502, 8002], abs=0.006)
    (user.home / "runs").unlink()
    said = user.run("ocount", "--repeat=4", "-e", write, "sh", "-c", script).stdout
    share = f"{100 * statistics.stdev(truth) / statistics.mean(truth):.2f}%"
    assert "Event counts of 4 runs:" in said
    assert said.splitlines()[-1].split() == [write, "3,752", share, "502", "8,002"]


def test_probes_are_placed_in_every_run(user, workloads):
    machine.require_uprobes()
    said = user.run("ocount", "-b", "--summary", "--repeat=3", "--calls=tick", workloads("counted"),
                    7, "work", "fork").stdout
    assert rows(said)["calls(tick)"] == [14, 100, 0, 14, 14] and "USER_TIME" in rows(said)


def test_every_run_starts_as_the_first_did(user):
    show = ["grep", "-hE", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"]
    limit = ["sh", "-c", 'ulimit -Sn 200; exec "$@"', "sh"]
    said = user.run(*limit, "ocount", "--repeat=3", "-f", "/dev/null", *show).stdout
    assert said == 3 * user.run(*limit, *show).stdout


def test_a_run_that_ends_otherwise_is_left_out(user):
    script = NUMBERED + "exit $((n / 3 + 1))"
    result = user.run("ocount", "--repeat=9", "sh", "-c", script, status=2)
    assert "Event counts of 2 runs:" in result.stdout and "run 3 is left out" in result.stderr


def test_an_interrupt_keeps_the_whole_runs(user):
    ocount = user.start("ocount", "--repeat=9", "sh", "-c",
                        NUMBERED + "[ $n -lt 3 ] || { : >waiting; exec sleep 1000; }")
    machine.wait_until((user.home / "waiting").exists, "the third run")
    ocount.send_signal(signal.SIGTERM)
    result = user.finish(ocount, status=128 + signal.SIGTERM)
    assert "of 2 runs:" in result.stdout and "stopped after 2 of 9 runs" in result.stderr


@pytest.mark.parametrize("words, complaint", [
    ("--repeat=0 true", "--repeat cannot be"),
    ("--repeat=2 -p 1", "needs a command"),
    ("--repeat=2 -i 10 true", "do not go together"),
    ("--summary -t true", "does not go with --separate-thread"),
    ("-e TIMER,,PAGE_FAULTS true", 'no event called ""'),
    ("-e , true", 'no event called ""'),
])
def test_mistakes(user, words, complaint):
    assert complaint in user.run("ocount", *words.split(), status=1).stderr
