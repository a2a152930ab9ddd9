# SPDX-License-Identifier: GPL-2.0-or-later
"""operf --data-addresses -e TIMER, and what opreport --data makes of it."""

import os
import re
import signal
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import machine
from support.workloads import require_time_by_data

RECORD = ("operf", "--data-addresses", "-e", "TIMER")


@pytest.fixture(autouse=True)
def suitable_machine():
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()
    require_time_by_data()


def shares_in(report, symbol):
    """Percent of one function's samples, by (variable or mapping, direction) or by reason."""
    found = Counter()
    for row in report.rows:
        assert row["measure"] == "time"
        assert (row["mapping"] == "[no address]") == bool(row["reason"]) != bool(row["direction"])
        what = row["reason"] or (row["variable"] or row["mapping"], row["direction"])
        found[what] += sum(each["samples"] for each in row["functions"] if each["symbol"] == symbol)
    assert found.total() >= 50, (symbol, found)
    return Counter({what: 100 * count / found.total() for what, count in found.items() if count})


def places(shares):
    return {what[0] for what in shares if isinstance(what, tuple)}


def test_the_load_after_a_stall_is_not_blamed(user, workloads):
    user.run(*RECORD, "--frequency=5000", workloads("chase"), 200)
    report = user.report("--data")
    report.assert_complete()
    assert shares_in(report, "by_copy")["big", "read"] > 90
    for symbol in ("by_pointer", "by_index"):
        shares = shares_in(report, symbol)
        assert shares["overwritten"] > 90 and places(shares) <= {"hot", "[stack]"}


def test_reads_and_writes_are_apart_and_survive_an_archive(nobody, workloads):
    machine.require_unprivileged_sampling()
    program = workloads("directions")
    nobody.run(*RECORD, "--frequency=5000", program, 100)
    program.unlink()
    report = nobody.report("--data")
    for symbol, direction in (("reading", "read"), ("writing", "write"),
                              ("updating", "read-write")):
        of_large = [what for what in shares_in(report, symbol) if what[0] == "large"]
        assert of_large == [("large", direction)]
    assert shares_in(report, "reading")["large", "read"] > 80

    nobody.run("oparchive", "-o", "time.opar")
    nobody.run("opimport", "--session-dir=imported", "time.opar")
    assert nobody.report("--data", "archive:time.opar").rows == report.rows
    assert nobody.report("--data", session_dir=nobody.home / "imported").rows == report.rows

    text = nobody.run("opreport", "--data").stdout
    assert "Time by data" in text and not re.search("access|miss", text)
    for words in ("reading", "writing", "reading and writing"):
        assert re.search(rf" large in directions: {words}$", text, re.M)


def test_what_is_not_proven_has_a_reason(user, workloads):
    user.run(*RECORD, "--frequency=5000", workloads("reasons"), 60)
    report = user.report("--data")
    assert shares_in(report, "string_fill")["many-addresses"] > 50
    own = shares_in(report, "thread_local_sum")
    assert own["thread-local"] and places(own) <= {"[stack]"}
    assert report.where(reason="generated-code").samples > 100
    if re.search(r"\bavx\b", Path("/proc/cpuinfo").read_text()):
        assert shares_in(report, "masked_within")["second", "read"] > 50
        across = shares_in(report, "masked_across")
        assert across["many-addresses"] > 50 and places(across) <= {"[stack]"}
    assert "[no address]: generated code\n" in user.run("opreport", "--data").stdout


@pytest.mark.parametrize("unwind", ["cfi", "fp"])
def test_stacks_and_faults_can_be_recorded_too(user, workloads, unwind):
    user.run(*RECORD, "-e", "PAGE_FAULTS:101", "-g", f"--unwind={unwind}", "--stack-copy=512",
             workloads("directions"), 100)
    assert shares_in(user.report("--data", "event:TIMER"), "reading")["large", "read"] > 60
    faults = user.report("--data", "event:PAGE_FAULTS")
    assert faults.rows and not any("measure" in row for row in faults.rows)
    if unwind == "cfi":
        assert ";main;reading " in user.run("opexport", "--format=folded", "event:TIMER").stdout


@pytest.mark.full
def test_a_running_process_is_read_from_proc(user, workloads):
    process = user.start(workloads("directions"), 60000)
    machine.wait_until(lambda: machine.cpu_seconds(process.pid) > 0.2, "the workload to start")
    operf = user.start(*RECORD, "--pid", process.pid)
    assert any("Profiler started" in line for line in operf.stderr)
    enough = machine.cpu_seconds(process.pid) + 0.3
    machine.wait_until(lambda: machine.cpu_seconds(process.pid) > enough, "samples")
    operf.send_signal(signal.SIGINT)
    user.finish(operf)
    assert shares_in(user.report("--data"), "reading")["large", "read"] > 60


def test_a_32_bit_program_gets_no_addresses(user, workloads):
    user.run(*RECORD, workloads("split_i386"), 200)
    assert shares_in(user.report("--data"), "fifty") == {"unknown-code": 100}


def test_the_daemon_does_not_load_the_decoder(bin_dir):
    def loads_zydis(command):
        return "libZydis" in subprocess.check_output(["ldd", bin_dir / command], text=True)

    assert loads_zydis("operf") and not loads_zydis("oprofiled")


@pytest.mark.full
def test_hot_data_beside_a_stall_gets_under_two_percent(user, workloads):
    user.run(*RECORD, "--frequency=5000", workloads("chase"), 1000)
    report = user.report("--data")
    for symbol in ("by_copy", "by_pointer", "by_index"):
        assert shares_in(report, symbol)["hot", "read"] < 2
    user.run(*RECORD, "--frequency=5000", workloads("heap"), 1000)
    report = user.report("--data")
    assert shares_in(report, "by_link")["owners", "read"] < 2
    assert shares_in(report, "by_field")["[heap]", "read"] > 90


@pytest.mark.full
@pytest.mark.parametrize("program", ["sqlite3", "xz", "python3"])
def test_real_programs_get_the_addresses_of_single_stepping(user, bin_dir, workloads, program):
    machine.require_plain_build(bin_dir / "operf")
    machine.require_program(program, "xz-utils" if program == "xz" else program)
    if "OPSAMPLE_BUILD" not in os.environ:
        pytest.skip("needs OPSAMPLE_BUILD, the build tree in which to make compare_steps")
    tree, compare = Path(os.environ["OPSAMPLE_BUILD"]).resolve(), "tests/unit/access/compare_steps"
    subprocess.check_call(["flock", tree, "make", "--silent", "-C", tree, compare])
    job = (machine.SOURCE / "tests/workloads/data/real_job.sh", program)
    result = user.run(tree / compare, 30000, *job)
    _, addressed, wrong = map(int, result.stdout.split())
    assert addressed > 5000 and wrong < addressed / 1000, result.stderr
