# SPDX-License-Identifier: GPL-2.0-or-later
"""ocount, on tests/workloads/counted.c. Probes go only on each test's own copies."""

import csv
import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import machine
from support.guests import make_guest

ROUNDS = 500
EVERYWHERE = ("work", "thread", "thread", "thread", "fork", "spawn")


def rows(text):
    assert text.startswith("\n")
    return [row for row in csv.reader(text.splitlines()) if row]


def totals(text):
    assert all(row[2] == "100.00" for row in rows(text))
    return {name: int(count) for name, count, _ in rows(text)}


def run_ocount(user, *arguments, **options):
    """Run ocount, or skip if the machine lacks the kind of probe that the arguments ask for."""
    asked = {str(argument).partition("=")[0] for argument in arguments}
    if "--calls" in asked:
        machine.require_uprobes()
    if asked & {"--writes", "--accesses"}:
        machine.require_watchpoints()
    return user.run("ocount", "-b", *arguments, **options)


@pytest.fixture
def ocount(user):
    machine.require_root("set uprobes, and count in the kernel")
    return lambda *arguments, **options: run_ocount(user, *arguments, **options)


@pytest.mark.parametrize("name", ["counted", "counted_nopie", "counted_static",
                                  "counted_debuglink"])
def test_counts_are_exact_across_threads_and_children(ocount, workloads, name):
    result = ocount("--calls=tick", "--writes=total", "--accesses=total", workloads(name), ROUNDS,
                    *EVERYWHERE)
    rounds = ROUNDS * len(EVERYWHERE)
    assert totals(result.stdout) == {
        "calls(tick)": rounds, "writes(total)": rounds, "accesses(total)": 3 * rounds}


def test_a_library_is_found_as_the_loader_finds_it(ocount, workloads):
    counted = workloads("counted")
    names = ["in_library", "in_library@libcounted.so", f"in_library@{workloads('libcounted.so')}"]
    result = ocount(*(f"--calls={name}" for name in names), counted, ROUNDS, "thread", "spawn")
    assert totals(result.stdout) == {f"calls({name})": 2 * ROUNDS for name in names}
    assert f"counting in_library in {workloads('libcounted.so')}" in result.stderr


def test_a_script_needs_the_image_named(ocount, workloads, scratch):
    counted, script = workloads("counted"), scratch / "script"
    script.write_text(f"#!/bin/sh\n{counted} 3 work\n{counted} 4 work\n")
    script.chmod(0o755)
    assert "tick@PATH" in ocount("--calls=tick", script, status=1).stderr
    result = ocount(f"--writes=total@{counted}", "--calls=in_library@libcounted.so", script,
                    env={"LD_LIBRARY_PATH": str(workloads.dir)})
    assert list(totals(result.stdout).values()) == [7, 7]


def test_namesakes_and_pieces_are_summed_and_said(ocount, workloads):
    result = ocount("--calls=twin", "--writes=pair", workloads("counted"), ROUNDS, "work")
    assert totals(result.stdout) == {"calls(twin)": 2 * ROUNDS, "writes(pair)": 2 * ROUNDS}
    assert "2 functions called twin" in result.stderr and "takes 2 watchpoints" in result.stderr


def test_another_program_at_the_same_address_is_not_counted(ocount, workloads):
    counted = workloads("counted_nopie")
    other = counted.with_name("other")
    other.write_bytes(counted.read_bytes())
    other.chmod(0o755)
    result = ocount("--writes=total", "--calls=tick", counted, 1, "work", "exec", other, 10, "work",
                    "exec", counted, 100, "work")
    assert totals(result.stdout) == {"writes(total)": 101, "calls(tick)": 101}


def test_a_program_that_nothing_ran_is_not_a_silent_zero(ocount, workloads):
    counted = workloads("counted")
    measures = (f"--calls=tick@{counted}", f"--writes=total@{counted}")
    assert ocount(*measures, "true").stderr.count(f"no process had {counted} as its program") == 2
    assert not ocount(*measures, "sh", "-c", f"{counted} 0; true").stderr


@pytest.mark.parametrize("function, name", [("tick", "counted"), ("in_library", "libcounted.so")])
def test_a_file_that_is_rebuilt_meanwhile_is_named(ocount, workloads, function, name):
    counted, file = workloads("counted"), workloads(name)
    result = ocount(f"--calls={function}@{file}", "sh", "-c",
                    f"{counted} 3 work; cp -p {file} {file}.new; mv {file}.new {file}; "
                    f"{counted} 4 work")
    assert list(totals(result.stdout).values()) == [3]
    assert f"{file} has changed" in result.stderr


def test_calls_equal_callgrinds(ocount, user, workloads):
    valgrind = machine.require_program("valgrind", "valgrind")
    command = (workloads("counted"), ROUNDS, "work", "thread", "thread")
    user.run(valgrind, "--tool=callgrind", "--compress-strings=no", "--callgrind-out-file=out",
             *command)
    theirs = Counter()
    for name, calls in re.findall(r"^cfn=(.*)\ncalls=(\d+)", (user.home / "out").read_text(), re.M):
        theirs[f"calls({name})"] += int(calls)
    ours = totals(ocount(*(f"--calls={name}" for name in ("tick", "twin", "in_library", "main")),
                         *command).stdout)
    assert ours == {name: theirs[name] for name in ours} and all(ours.values())


@pytest.mark.parametrize("option, message", [
    ("--calls=absent", "no function called absent"),
    ("--calls=inlined", "inlined everywhere"),
    ("--calls=a::b", "mangled"),
    ("--calls=chosen", "is an IFUNC"),
    ("--calls=total", "is not a function"),
    ("--calls=tick@libabsent.so", "cannot find a library called libabsent.so"),
    ("--calls=tick@", "NAME@IMAGE"),
    ("--writes=tick", "is not a variable"),
    ("--writes=per_thread", "is thread-local"),
    ("--writes=huge", "too large"),
    ("--writes=library_variable", "is a library's"),
    ("--events=TIMER:0:0:1", "kernel and user time apart"),
    ("--events=PAGE_FAULTS:1000", "has no COUNT"),
    ("--time-interval=0", "--time-interval"),
    ("--system-wide", "more than one thing"),
    ("--output-file=absent/out", "cannot write absent/out"),
])
def test_a_refusal_comes_before_the_command_runs(user, workloads, option, message):
    result = user.run("ocount", option, workloads("counted"), 1, "wait", status=1)
    assert message in result.stderr and not result.stdout


def test_what_the_machine_cannot_probe_is_refused(ocount, workloads):
    machine.require_x86_64()
    counted = workloads("counted")
    assert "first instruction" in ocount("--calls=locked", counted, status=1).stderr
    assert "too few watchpoint" in ocount(*["--writes=pair"] * 3, counted, status=1).stderr
    assert "whole CPUs" in ocount("-s", f"--calls=tick@{counted}", status=1).stderr


@pytest.mark.parametrize("target, shares", [("-p", 3), ("-r", 1)])
def test_a_running_process(ocount, user, workloads, target, shares):
    ocount("--calls=tick", "--writes=total", workloads("counted"))
    process = user.start(workloads("counted"), ROUNDS, "work", "wait", "work", "thread", "fork",
                         stdin=subprocess.PIPE)
    process.stdout.readline()
    counter = user.start("ocount", "-b", "--calls=in_library@libcounted.so", "--writes=total",
                         target, process.pid)
    assert "Ctrl-C" in counter.stderr.readline()
    user.finish(process, input="\n")
    assert list(totals(user.finish(counter).stdout).values()) == [shares * ROUNDS] * 2


def test_a_process_whose_main_thread_has_exited(ocount, user, workloads):
    ocount("--calls=tick", workloads("counted"))
    process = user.start(workloads("counted"), ROUNDS, "leave", stdin=subprocess.PIPE)
    process.stdout.readline()
    machine.wait_until(lambda: ") Z " in Path(f"/proc/{process.pid}/stat").read_text(), "its exit")
    counter = user.start("ocount", "-b", "--calls=tick", "--calls=in_library@libcounted.so",
                         "-p", process.pid)
    assert "Ctrl-C" in counter.stderr.readline()
    user.finish(process, input="\n")
    assert list(totals(user.finish(counter).stdout).values()) == [ROUNDS] * 2


def test_a_process_outlives_its_counting(ocount, user, workloads):
    process = user.start(workloads("counted"), 1, "wait", "thread", stdin=subprocess.PIPE)
    process.stdout.readline()
    lines = rows(ocount("--calls=tick", "-i", "100:2", "-p", process.pid).stdout)
    assert [line[0] for line in lines] == ["timestamp", "calls(tick)"] * 2
    user.finish(process, input="\n")


def test_threads_and_cpus_apart(ocount, workloads):
    command = (workloads("counted"), ROUNDS, "thread", "thread")
    by_thread = rows(ocount("-t", "--writes=total", *command).stdout)
    assert sorted(int(row[2]) for row in by_thread) == [0, ROUNDS, ROUNDS]
    cpu = max(os.sched_getaffinity(0))
    by_cpu = rows(ocount("-c", "--writes=total", *command,
                         preexec_fn=lambda: os.sched_setaffinity(0, {cpu})).stdout)
    assert {int(row[0]): int(row[2]) for row in by_cpu if row[2] != "0"} == {cpu: 2 * ROUNDS}


def test_intervals_add_up(ocount, workloads):
    lines = rows(ocount("-i", 5, "--writes=total", workloads("counted"), 20000, "work",
                        "thread").stdout)
    counts = [int(line[1]) for line in lines if line[0] != "timestamp"]
    assert len(counts) > 1 and sum(counts) == 40000


def test_timer_is_cpu_time_and_faults_are_pages(ocount):
    script = ("import mmap, sys, time; time.sleep(0.5); area = mmap.mmap(-1, 20000 * mmap.PAGESIZE)"
              "\narea.madvise(mmap.MADV_NOHUGEPAGE)"
              "\nfor page in range(20000): area[page * mmap.PAGESIZE] = 1"
              "\nwhile time.process_time() < 0.3: pass")
    counts = totals(ocount("-e", "timer,PAGE_FAULTS:0:0:1", "sh", "-c", '"$@"; true', "sh",
                           "/usr/bin/python3", "-c", script).stdout)
    assert 0.27e9 < counts["TIMER"] < 0.75e9
    assert 20000 <= counts["PAGE_FAULTS:0:0:1"] < 25000


def test_whole_cpus(ocount):
    cpu = min(os.sched_getaffinity(0))
    _, row = rows(ocount("-C", cpu, "-c", "-e", "TIMER", "-i", "100:1").stdout)
    # The event's clock is not slewed as the interval's is, which can be by 0.05%.
    assert row[:2] == [str(cpu), "TIMER"] and int(row[2]) >= 0.1e9 * 0.9995
    assert len(rows(ocount("-s", "-c", "-i", "100:1").stdout)) == 1 + os.cpu_count()


@pytest.mark.parametrize("options", [(), ("-t",), ("-i", "1:1")])
def test_the_status_is_the_commands(ocount, options):
    ocount(*options, "sh", "-c", "sleep 0.05; exit 7", status=7)
    ocount(*options, "sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)


def test_job_control_works_under_tracing(ocount, user):
    counter = user.start("ocount", "-t", "sh", "-c", "echo $$; kill -STOP $$; exit 3")
    pid = int(counter.stdout.readline())
    machine.wait_until(lambda: ") t " in Path(f"/proc/{pid}/stat").read_text(), "the stop")
    with pytest.raises(subprocess.TimeoutExpired):
        counter.wait(0.2)
    machine.wait_until(lambda: os.killpg(counter.pid, signal.SIGCONT) or counter.poll(), "the end")
    user.finish(counter, status=3)


def test_the_table_goes_to_a_file(ocount, user, workloads):
    ocount("--writes=total", workloads("counted"))
    assert not user.run("ocount", "-f", "out", "--writes=total", workloads("counted"), 1234,
                        "work").stdout
    assert re.search(r"\twrites\(total\) +1,234 +100.00\n", (user.home / "out").read_text())


def test_an_ordinary_user(nobody, workloads):
    machine.require_unprivileged_sampling()
    counts = totals(run_ocount(nobody, "-e", "TIMER", "--writes=total", workloads("counted"),
                               ROUNDS, *EVERYWHERE).stdout)
    assert counts["writes(total)"] == ROUNDS * len(EVERYWHERE) and counts["TIMER"] > 0
    refused = nobody.run("ocount", "--calls=tick", workloads("counted"), status=1)
    assert "Run as root" in refused.stderr


@pytest.mark.cross
def test_hardware_events_are_scaled_when_they_take_turns(scratch):
    """On QEMU's PMU a cycle is a nanosecond, and 8 events share 7 counters."""
    guest = make_guest(scratch / "guest", "arm64", "6.1", icount=True, pmu=True)
    guest.add_commands()
    guest.add_workload("split")
    events = ",".join(["TIMER"] + ["CYCLES"] * 8)
    files = guest.run(f"""ocount -b -f /out/default split 10
                          ocount -b -f /out/shared -e {events} split 300 2>/out/said
                          ocount -b -c -f /out/by_cpu -e TIMER,CYCLES split 50""").files
    assert list(totals((files / "default").read_text())) == ["CYCLES"]
    timer, *cycles = rows((files / "shared").read_text())
    for _, count, percent in cycles:
        assert int(count) == pytest.approx(int(timer[1]), rel=0.03) and float(percent) < 99
    assert "scaled estimates" in (files / "said").read_text()
    assert all(float(row[3]) > 99 for row in rows((files / "by_cpu").read_text()))


def test_a_go_function_counts_once_when_its_stack_grows(ocount, user):
    machine.require_x86_64()
    (user.home / "deep.go").write_text("""package main
        //go:noinline
        func deep(n int) int { var b [200]int; b[n] = n; if n == 0 { return 0 }
                               return deep(n - 1) + b[3] }
        func main() { done := make(chan int)
                      for i := 0; i < 10; i++ { go func() { done <- deep(9) }(); <-done } }""")
    user.run(machine.require_program("go", "golang-go"), "build", "deep.go",
             env={"GOPROXY": "off", "GOTOOLCHAIN": "local"})
    assert totals(ocount("--calls=main.deep", "./deep").stdout) == {"calls(main.deep)": 100}
