# SPDX-License-Identifier: GPL-2.0-or-later
"""Tracepoints, MIGRATIONS and MAJOR_FAULTS, on tests/workloads/syscalls.c."""

import os
import re
from collections import Counter

import pytest

from support import machine

WRITE = "syscalls:sys_enter_write"


def counted(user, *arguments, **options):
    said = user.run("ocount", "-b", *arguments, **options).stdout
    return {name: int(count) for name, count in re.findall(r"^(.*),(\d+),100.00$", said, re.M)}


def callers(user, names):
    """The samples whose stacks hold each of `names`."""
    totals = Counter()
    for line in user.run("opexport", "--format=folded").stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        totals.update({name: int(count) for name in names & set(stack.split(";"))})
    return totals


@pytest.fixture
def writes(workloads):
    machine.require_tracepoint(WRITE)
    return workloads("syscalls"), "write"


def test_every_write_is_counted(user, writes):
    assert counted(user, "-e", f"{WRITE},", *writes, 20000) == {WRITE: 100000}


@pytest.mark.parametrize("scope", [[], ["--per-task"]])
def test_every_write_is_sampled(user, writes, scope):
    report = user.operf(*scope, "-e", f"{WRITE},", *writes, 2000)
    assert report.samples == report.of(writes[0]).samples == 10000
    assert report.accounting["lost"] == 0
    assert user.report(f"event:{WRITE.upper()}").samples == 10000


def test_every_write_has_its_caller(user, writes):
    # All the copies of the stack fit in the smallest ring, however late it is read.
    user.run("operf", "-g", "--stack-copy=2048", "-e", WRITE, *writes, 50)
    assert callers(user, {"often", "seldom", "in_child"}) == {
        "often": 150, "seldom": 50, "in_child": 50}


def test_a_count_follows_the_name(user, writes):
    # Each CPU has a period of its own.
    cpu = min(os.sched_getaffinity(0))
    user.run("taskset", "-c", cpu, "operf", "-e", f"{WRITE.upper()}:10:0:1:1,TIMER", *writes, 200)
    report = user.report("-l", f"event:{WRITE}")
    assert (report.samples, report.totals("event", "weight")) == (100, {WRITE: 1000})


def test_a_hit_that_stands_for_many_events_has_their_weight(user, workloads):
    runtime = "sched:sched_stat_runtime"
    machine.require_tracepoint(runtime)
    report = user.operf("-e", runtime, workloads("split"), 50)
    assert report.accounting["throttled"] == 0
    assert sum(report.totals("event", "weight").values()) > 40e6 > 1000 * report.samples


def test_root_needs_no_mounted_tracefs(user, writes):
    hide = 'mount -t tmpfs none /sys/kernel/tracing && exec "$@"'
    said = user.run("unshare", "--mount", "sh", "-c", hide, "sh", "ocount", "-b", "-e", WRITE,
                    *writes, 1).stdout
    assert said == f"\n{WRITE},5,100.00\n"


def test_the_daemon_stores_and_samples_a_tracepoint(daemon, user, writes, cgroup):
    daemon.control(f"--event={WRITE}", "--precise=0", f"--cgroup={cgroup}")
    stored = (user.home / ".oprofile/daemonrc").read_text()
    assert f"CHOSEN_EVENTS_0={WRITE}\n" in stored and "PRECISE=0\n" in stored
    daemon.start()
    user.run("sh", "-c", f'echo $$ >{cgroup}/cgroup.procs; exec "$@"', "sh", *writes, 100)
    daemon.shutdown()
    assert user.report("-l").of(writes[0]).samples == 500


def test_tracepoints_are_listed_and_checked(user, writes):
    assert WRITE in user.run("ophelp", "--tracepoints").stdout.splitlines()
    assert user.run("ophelp", "-e", WRITE, "TIMER").stdout == "0 1\n"
    for command in ("operf", "-e"), ("ocount", "-e"):
        said = user.run(*command, "sched:nonsense", "true", status=1).stderr
        assert "sched:nonsense: this kernel has none of that name\n  ophelp --tracepoints" in said
    assert "none of that name" in user.run("opcontrol", "-e", "sched:nonsense", status=1).stderr


def test_a_tracepoints_name_may_be_too_long(user):
    for system in "sched", "timer":
        said = user.run("operf", "-e", f"{system}:a_{'b' * 200}", "true", status=1).stderr
        assert f"tracepoint {system}:a_bb" in said and "has over 127 characters" in said


def test_migrations(user, workloads):
    machine.require_root("count in the kernel")
    machine.require_two_cpus()
    hop = workloads("syscalls"), "hop", 40
    # The scheduler may add a few moves of its own, before the program has pinned itself.
    assert 40 <= counted(user, "-e", "MIGRATIONS", *hop)["MIGRATIONS"] < 60
    user.run("operf", "-g", "--stack-copy=2048", "-e", "MIGRATIONS", *hop)
    assert 40 <= callers(user, {"hop"})["hop"] < 50


def test_major_faults(operf, user, workloads):
    page = workloads("syscalls"), "page", 50
    if not int(user.run(*page).stdout):
        pytest.skip("the temporary directory is not on a disk")
    truth = int(user.run("operf", "--data-addresses", "-e", "MAJOR_FAULTS", *page).stdout)
    assert user.report("-l").totals("symbol")["read_pages"] == truth
    said = user.run("ocount", "-b", "-e", "MAJOR_FAULTS,PAGE_FAULTS", *page).stdout
    truth, major, every = map(int, re.findall(r"(?:^|,)(\d+)(?:,|$)", said, re.M))
    assert truth <= major < every - 10


def test_what_occurs_in_the_kernel_is_refused_rather_than_zero(nobody):
    machine.require_unprivileged_sampling()
    if machine.perf_event_paranoid() < 2:
        pytest.skip("ordinary users may count in the kernel")
    for command in "operf", "ocount":
        said = nobody.run(command, "-e", "MIGRATIONS", "true", status=1).stderr
        assert "occurs in the kernel" in said and "perf_event_paranoid=1" in said
