# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport { old } { new }, on recordings of real programs."""

import json
import re
import shutil

import pytest

from support.machine import require_root

FAST = ("--events=TIMER", "--frequency=5000")
SIDES = ("{", "session:previous", "}", "{", "session:current", "}")


def compare(user, *arguments, status=0):
    return json.loads(user.run("opreport", "--json", *arguments, status=status).stdout)


def by_symbol(document):
    return {row["symbol"]: row for row in document["rows"]}


@pytest.fixture
def slower(operf, workloads):
    """second() goes from 40 ms to 240, and so from a quarter of the time to two thirds."""
    operf(*FAST, workloads("shift"), 120, 40)
    operf(*FAST, workloads("shift"), 120, 240)


def test_json_gives_shares_and_time(user, slower):
    document = compare(user, "-l", "-i", "first,second", *SIDES)
    first, second = (by_symbol(document)[name] for name in ("first", "second"))
    assert document["comparison"]["significant"] and not document["comparison"]["failed"]
    assert first["significant"] and second["significant"]
    assert 0 < second["change"]["low"] < second["change"]["points"] < second["change"]["high"]
    assert second["change"]["points"] == pytest.approx(41.7, abs=10)
    assert first["change"]["points"] == pytest.approx(-second["change"]["points"])
    assert second["change"]["time_ns"] == pytest.approx(200e6, rel=0.3)
    assert abs(first["change"]["time_ns"]) < 50e6
    for side, session in (("old", "previous"), ("new", "current")):
        alone = user.report("-l", "-i", "first,second", f"session:{session}")
        assert {row["symbol"]: row[side]["samples"] for row in document["rows"]} == (
            alone.totals("symbol"))
        assert document[side]["accounting"]["shown"] == alone.samples


def test_fail_over(user, slower):
    failed = user.run("opreport", "-l", "--fail-over=10", *SIDES, status=2)
    assert re.search(r"(?m)^! +\+\d.* second in shift$", failed.stderr)
    assert re.search(r"(?m)^  +-\d.* first in shift$", failed.stderr)
    assert re.search(r"(?m)^\d+ +[\d.]+ +\+\d[\d.]+ .*second$", failed.stdout)
    user.run("opreport", "-l", "--fail-over=60", *SIDES)
    user.run("opreport", "--fail-over=10", *SIDES)
    rows = by_symbol(compare(user, "-l", "--fail-over=10", *SIDES, status=2))
    assert rows["second"]["failed"] and not rows["first"]["failed"]
    hidden = user.run("opreport", "-l", "-i", "first,second", "-t", 100, *SIDES)
    assert "first" not in hidden.stdout and "first in shift" in hidden.stderr


def test_a_rebuilt_and_moved_program_is_the_same_program(user, operf, workloads):
    for build, folder in (("split", "v1"), ("split_nopie", "v2")):
        (user.home / folder).mkdir()
        operf(*FAST, shutil.copy(workloads(build), user.home / folder / "split"), 100)
    rows = compare(user, "-l", "-i", "fifty,thirty,twenty", "--fail-over=5", *SIDES)["rows"]
    assert len(rows) == 3
    for row in rows:
        assert row["image"] == str(user.home / "v2" / "split")
        assert row["old"]["samples"] and row["new"]["samples"]
        assert row["old"]["build_id"] != row["new"]["build_id"]


def test_summaries_compare_images(user, operf, workloads):
    operf(*FAST, workloads("one_a"), 80)
    operf(*FAST, workloads("one_b"), 80)
    result = user.run("opreport", "-x", *SIDES)
    assert result.stdout.splitlines()[3] == "  samples|      %|   diff %|"
    assert re.search(r"(?m)^ +\d+ 100.000       \+\+\+ one_b$", result.stdout)
    assert re.search(r"(?m)^ +\d+     ---       --- one_a$", result.stdout)
    document = compare(user, *SIDES)
    assert len(document["apps"]) == 2
    for side in ("old", "new"):
        for level in ("apps", "rows"):
            assert sum(row[side]["samples"] for row in document[level]) == document[side]["samples"]


def test_a_profile_equals_itself(user, operf, workloads):
    operf(*FAST, "--separate-thread", "--separate-cpu", workloads("mainexit"), 30)
    result = user.run("opreport", "-l", "-n", "--fail-over=0", "{", "since:1h", "}", "{}")
    assert {line.split()[2] for line in result.stdout.splitlines()} == {"0"}
    assert "No change exceeds sampling noise" in result.stderr


def test_a_profile_without_the_kernel_is_refused_with_its_likely_cause(user, operf, workloads):
    require_root("sample the kernel")
    operf(*FAST, workloads("shift"), 10, 10)
    operf("--events=TIMER:::0:1", workloads("shift"), 10, 10)
    assert "Record both as one user" in user.run("opreport", *SIDES, status=1).stderr


def test_refusals(user, operf, workloads):
    operf("--events=PAGE_FAULTS:1", workloads("shift"), 1, 1)
    operf(*FAST, workloads("shift"), 10, 10)
    for arguments, message in [
        (SIDES, "the old profile has PAGE_FAULTS"),
        (("{", "session:absent", "}", "{}"), "the old profile: "),
        (("{", "session:current", "}", "{", "image:/absent", "}"), "the new profile: "),
        (("--fail-over=1",), "--fail-over needs two profiles"),
        (("--fail-over=nan", *SIDES), '--fail-over cannot be "nan"'),
        *(((option, *SIDES), f"{option} cannot be used") for option in
          ("--xml", "--details", "--stats")),
    ]:
        result = user.run("opreport", *arguments, status=1)
        assert message in result.stderr and not result.stdout
