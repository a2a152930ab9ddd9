# SPDX-License-Identifier: GPL-2.0-or-later
"""operf --data-addresses and opreport --data. Every fault is sampled, so counts are exact."""

import os
import re
import signal
from collections import Counter

import pytest

from support import machine
from support.stage import wait_until_stopped


@pytest.fixture(autouse=True)
def small_pages():
    if os.sysconf("SC_PAGESIZE") != 4096:
        pytest.skip("the workload counts pages of 4 KB")
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()


def command(user, workloads, name="touch"):
    return workloads(name), workloads("libtouch.so"), user.home / "mapped file"


def assert_truth(user, program, library, file):
    report = user.report("--data")
    found = Counter()
    for row in report.rows:
        assert "symbol" not in row
        assert row["samples"] == sum(function["samples"] for function in row["functions"])
        for function in row["functions"]:
            if (function["symbol"] or "").startswith("fill_"):
                found[function["symbol"], row["variable"], row["mapping"]] += function["samples"]
    # Fetching a function's own code can fault too, as it does after a fork.
    for key in [key for key in found if key[1:] in ((None, str(program)), (None, str(library)))]:
        assert found.pop(key) == 1
    assert 390 <= found.pop(("fill_stack", None, "[stack]")) <= 402
    assert found == {
        ("fill_globals", "large", str(program)): 300,
        ("fill_globals", "small", str(program)): 100,
        ("fill_library", "ns::table", str(library)): 80,
        ("fill_reused", None, "[anonymous heap]"): 40,
        ("fill_heap", None, "[heap]"): 20,
        ("fill_anonymous", None, "[anonymous heap]"): 120,
        ("fill_file", None, str(file)): 60,
    }
    return report


@pytest.mark.parametrize("name", ["touch", "touch_nopie", "touch_debuglink"])
def test_each_page_is_charged_to_its_variable_or_mapping(user, workloads, name):
    words = command(user, workloads, name)
    by_code = user.operf("--data-addresses", *words)
    words[0].unlink()
    assert assert_truth(user, *words).samples == by_code.samples
    assert by_code.events["PAGE_FAULTS"]["period"] == 1
    assert [row["samples"] for row in by_code.where(symbol="fill_globals").rows] == [400]


def test_an_ordinary_user_follows_an_exec_and_a_fork(nobody, workloads):
    machine.require_unprivileged_sampling()
    words = command(nobody, workloads)
    nobody.run("operf", "--data-addresses", "-e", "page_faults", "env", *words, "fork")
    assert_truth(nobody, *words)


def test_stacks_and_threads_can_be_recorded_too(user, workloads):
    words = command(user, workloads)
    user.run("operf", "--data-addresses", "-gt", "--stack-copy=512", *words)
    assert_truth(user, *words)
    folded = user.run("opexport", "--format=folded").stdout
    assert re.findall(r"fill_globals (\d+)$", folded, re.M) == ["400"]


def test_a_running_process_is_read_from_proc(user, workloads):
    words = command(user, workloads)
    process = user.start(*words, "wait")
    wait_until_stopped(process)
    operf = user.start("operf", "--data-addresses", "--pid", process.pid)
    assert any("Profiler started" in line for line in operf.stderr)
    process.send_signal(signal.SIGCONT)
    user.finish(process)
    user.finish(operf)
    assert_truth(user, *words)


def test_the_text_nests_functions_below_what_they_touched(user, workloads):
    user.run("operf", "--data-addresses", *command(user, workloads))
    lines = user.run("opreport", "--data", "-n", "-i", "fill_globals").stdout.splitlines()
    assert lines == ["      300 75.0000 large in touch",
                     "\t      300 100.000 fill_globals in touch",
                     "      100 25.0000 small in touch",
                     "\t      100 100.000 fill_globals in touch"]
    above = user.run("opreport", "--data", "-t", "15").stdout
    assert "large in touch" in above and "[stack]" in above and "small" not in above


def test_what_has_no_address_is_refused(user, workloads):
    said = user.run("operf", "--data-addresses", "-e", "OFF_CPU", "true", status=1).stderr
    assert "OFF_CPU carries no data address" in said and "PAGE_FAULTS" in said
    user.run("operf", "-e", "PAGE_FAULTS", *command(user, workloads))
    assert "operf --data-addresses" in user.run("opreport", "--data", status=1).stderr
    assert "cannot be used" in user.run("opreport", "--data", "-c", status=1).stderr
    without = user.report().samples
    user.run("operf", "--append", "--data-addresses", *command(user, workloads))
    assert user.report("--data").where(mapping="[not recorded]").samples == without
