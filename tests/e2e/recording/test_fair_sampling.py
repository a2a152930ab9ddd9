# SPDX-License-Identifier: GPL-2.0-or-later
"""Loads that a naive sampler gets wrong: periodic ones, and very short processes."""

import re
from pathlib import Path

import pytest

from support import machine
from support.report import share_margin


# Each preemption shifts the samples' phase, which makes their noise up to twice a binomial's. So it
# takes this many times the samples to stay within a binomial's margin.
PHASE_VARIANCE = 4


def assert_even_phases(report):
    phases = report.select(lambda row: row["symbol"] in ("phase_a", "phase_b"))
    assert phases.samples >= 100 * PHASE_VARIANCE
    assert abs(phases.shares()["phase_a"] - 50) <= share_margin(50, phases.samples / PHASE_VARIANCE)


def own_cgroup(user):
    """The directory of the cgroup that operf gives a command."""
    mount = machine.require_cgroup_v2()
    inside = user.run("operf", "cat", "/proc/self/cgroup").stdout
    found = re.search(r"^0::(.*/operf-\d+)$", inside, re.MULTILINE)
    assert found, f"operf made no cgroup for its command:\n{inside}"
    return Path(mount + found[1])


@pytest.mark.parametrize("options", [
    "--frequency=1000", "--frequency=994", "--frequency=1006 --per-task",
    "--frequency=500 --per-task", "--events=TIMER:1000000"])
def test_a_load_at_the_sampling_period_gets_its_true_shares(operf, workloads, options):
    assert_even_phases(operf(*options.split(), *machine.FAVOURED, workloads("periodic"),
                             1000 * PHASE_VARIANCE))


def test_the_daemon_keeps_no_step_with_it_either(daemon, user, workloads):
    periodic = workloads("periodic")
    daemon.control("--start", "--event=TIMER", "--frequency=1000")
    user.run(*machine.FAVOURED, periodic, 1000 * PHASE_VARIANCE)
    daemon.control("--shutdown")
    assert_even_phases(user.report("-l").of(periodic))


def test_short_processes_get_their_time_in_a_cgroup_that_is_then_removed(user, workloads):
    cgroup = own_cgroup(user)
    assert not cgroup.exists()
    ran = user.run("operf", "--events=TIMER", "--frequency=199", workloads("short"), 1000)
    worked_ms = int(re.search(r"short_work_ms=(\d+)", ran.stdout)[1])
    report = user.report("-l")
    expected = worked_ms * 1e6 / report.events["TIMER"]["period"]
    found = report.where(symbol="short_work").samples
    assert abs(found - expected) <= 5 * expected ** 0.5 + 0.05 * expected
    assert "under-counted" not in ran.stderr
    assert not any("operf" in row["app"] for row in report.rows)


def test_without_a_cgroup_short_processes_bring_a_warning(nobody, workloads):
    machine.require_unprivileged_sampling()
    said = nobody.run("operf", "--frequency=99", workloads("short"), 100).stderr
    assert "101 short processes or threads ran, and are under-counted" in said
    assert "under-counted" not in nobody.run("operf", workloads("split"), 100).stderr


def test_a_command_that_leaves_its_cgroup_is_noticed(user, workloads):
    script = f"echo $$ >{own_cgroup(user).parent}/cgroup.procs; exec {workloads('one_a')} 500"
    assert "it moved to another cgroup" in user.run("operf", "sh", "-c", script).stderr
    assert user.operf("--per-task", "sh", "-c", script).shares()["work_a"] > 90


def test_children_from_before_an_exec_of_operf_are_not_missed(user, workloads):
    own_cgroup(user)
    script = f"{workloads('one_a')} 200; exec operf true"
    assert "CPU seconds are missing" not in user.run("sh", "-c", script).stderr


def test_what_a_command_leaves_running_goes_back_to_its_old_cgroup(user):
    parent = own_cgroup(user).parent
    pid = user.run("operf", "sh", "-c", "sleep 2 >&- 2>&- & echo $!").stdout.strip()
    assert pid in (parent / "cgroup.procs").read_text().split()
