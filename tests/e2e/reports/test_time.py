# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport --time, comparisons of time and of inclusive samples, and --lines."""

import json
import math
import re
import shutil

import pytest

from support.machine import SOURCE

FAST = ("--events=TIMER", "--frequency=5000")
SIDES = ("{", "session:previous", "}", "{", "session:current", "}")
SWAPPED = ("{", "session:current", "}", "{", "session:previous", "}")
MS = 1e6


def compare(user, *arguments, status=0):
    return json.loads(user.run("opreport", "--json", *arguments, status=status).stdout)


def by_symbol(document):
    return {row["symbol"]: row for row in document["rows"]}


def figures(stdout, name):
    """The words of the one line of a report that ends with this name."""
    line, = (line for line in stdout.splitlines() if line.endswith(f" {name}"))
    return line.split()


def test_time_takes_the_place_of_samples(user, operf, workloads):
    operf("--events=TIMER:200000,PAGE_FAULTS:1", workloads("shift"), 60, 20)
    report = user.report("-l", "--time")
    first, = report.where(symbol="first", event="TIMER").rows
    assert first["time_ns"] == first["weight"] == pytest.approx(60 * MS, rel=0.4)
    assert {row["time_ns"] for row in report.where(event="PAGE_FAULTS").rows} == {None}
    assert "time_ns" not in user.report("-l").rows[0]

    listed = user.run("opreport", "-l", "--time").stdout
    assert re.search(r"(?m)^samples +% +ms +% ", listed)
    assert figures(listed, "first")[2] == f"{first['time_ns'] / MS:.1f}"
    summary = user.run("opreport", "--time", "event:TIMER").stdout
    assert "       ms|      %|\n" in summary
    total = report.events["TIMER"]["weight"]
    assert re.search(rf"(?m)^ +{total / MS:.1f} 100.000 shift$", summary)
    assert "PAGE_FAULTS does not" in user.run(
        "opreport", "--time", "event:PAGE_FAULTS", status=1).stderr
    assert "Add event:TIMER" in user.run("opreport", "--time", "{", "since:1h", "}", "{}",
                                         status=1).stderr


def test_a_speed_up_passes_and_a_slow_down_fails(user, operf, workloads):
    operf(*FAST, workloads("shift"), 300, 100)
    operf(*FAST, workloads("shift"), 60, 100)
    # second() is untouched, yet its share goes from 25% to 62%.
    by_share = user.run("opreport", "-l", "--fail-over=5", *SIDES, status=2)
    assert "--fail-over-time" in by_share.stderr
    faster = user.run("opreport", "-l", "--fail-over-time=5", *SIDES)
    assert re.search(r"(?m)^old ms +new ms +change +low +high +diff % ", faster.stdout)
    assert re.search(r"(?m)^ +-\d.* ms: first in shift$", faster.stderr)

    document = compare(user, "-l", "--fail-over-time=5", *SIDES)
    first, second = (by_symbol(document)[name] for name in ("first", "second"))
    change = first["change"]
    assert document["rows"][0] == first and first["significant"]
    assert not document["comparison"]["failed"] and document["comparison"]["fail_over_time"] == 5
    assert change["time_low_ns"] < change["time_ns"] < change["time_high_ns"] < 0
    assert change["time_ns"] == pytest.approx(-240 * MS, rel=0.3)
    assert change["time_relative"] == pytest.approx(-80, abs=10)
    assert abs(second["change"]["time_ns"]) < 40 * MS
    shown = [first["old"]["time_ns"], first["new"]["time_ns"], change["time_ns"],
             change["time_low_ns"], change["time_high_ns"]]
    assert [float(word) for word in figures(faster.stdout, "first")[:5]] == pytest.approx(
        [value / MS for value in shown], abs=0.06)
    total, = document["comparison"]["totals"]
    assert total["time_ns"] == sum(row["change"]["time_ns"] for row in document["rows"])
    assert list(by_symbol(compare(user, "-l", "--time", "-t", 20, *SIDES))) == ["first"]

    # The other way round, first() grows by 240 ms, which is 150% of the old total.
    slower = user.run("opreport", "-l", "--fail-over-time=50", *SWAPPED, status=2)
    assert re.findall(r"(?m)^! .* ms: (.*)", slower.stderr) == ["first in shift"]
    rows = by_symbol(compare(user, "-l", "--fail-over-time=50", *SWAPPED, status=2))
    assert rows["first"]["failed"] and not rows["second"]["failed"]
    summary = user.run("opreport", "--fail-over-time=50", *SWAPPED, status=2).stdout
    assert "   old ms|   new ms|   change|      low|     high|   diff %|\n" in summary


def test_the_limit_is_a_part_of_the_old_total(user, operf, workloads):
    """second() becomes five times as slow, which adds 40% to the whole."""
    operf(*FAST, workloads("shift"), 180, 20)
    operf(*FAST, workloads("shift"), 180, 100)
    user.run("opreport", "-l", "--fail-over-time=15", *SIDES, status=2)
    user.run("opreport", "-l", "--fail-over-time=60", *SIDES)


@pytest.mark.full
def test_at_most_5_percent_of_200_equal_pairs_fail(user, workloads):
    """No recording is used twice, and the limit is the strictest that there is."""
    failures = []
    for _ in range(200):
        for _ in range(2):
            user.run("operf", *FAST, workloads("shift"), 15, 5)
        result = user.run("opreport", "-l", "--fail-over-time=0", *SIDES, status=None)
        assert result.returncode in (0, 2), result.stderr
        if result.returncode:
            failures.append(result.stderr)
    print(f"{len(failures)} of 200 equal pairs failed")
    assert len(failures) <= 10, failures


def test_inclusive_comparisons_count_a_stack_once(user, operf, workloads):
    """The new side is three times as slow, and middle() recurses in it."""
    operf(*FAST, "-g", workloads("chain_fp"), 60)
    operf(*FAST, "-g", workloads("chain_fp"), 180, 3)
    document = compare(user, "--inclusive", "--fail-over-time=50", *SIDES, status=2)
    rows = by_symbol(document)
    for side, session in (("old", "previous"), ("new", "current")):
        alone = user.report("--inclusive", "--no-inline", f"session:{session}")
        for name in ("main", "via_a", "via_b", "middle", "leaf"):
            row, = alone.where(symbol=name).rows
            for key in ("samples", "inclusive", "inclusive_weight", "inclusive_percent"):
                assert rows[name][side][key] == row[key]
    assert rows["via_a"]["failed"] and rows["via_a"]["new"]["samples"] < 5
    assert rows["via_a"]["change"]["time_ns"] == pytest.approx(90 * MS, rel=0.4)
    assert "spin" not in rows

    shares = user.run("opreport", "--inclusive", "--fail-over=10", *SIDES).stdout
    assert re.search(r"(?m)^inclusive +incl. % +diff % ", shares)
    assert figures(shares, "via_a")[:2] == [str(rows["via_a"]["new"]["inclusive"]),
                                            f"{rows['via_a']['new']['inclusive_percent']:.4f}"]


def test_a_focus_that_only_one_side_has(user, operf, workloads):
    for folder, (name, *arguments) in enumerate([("shift", 10, 10), ("chain_fp", 100)]):
        (user.home / str(folder)).mkdir()
        operf(*FAST, "-g", shutil.copy(workloads(name), user.home / f"{folder}/app"), *arguments)
    below = user.report("--focus=via_a").samples
    for view in ([], ["-l"], ["--inclusive"]):
        document = compare(user, *view, "--focus=via_a", "--fail-over-time=5", *SIDES, status=2)
        assert (document["old"]["samples"], document["new"]["samples"]) == (0, below)
        gone = user.run("opreport", *view, "--focus=via_a", "--fail-over-time=5", *SWAPPED)
        assert re.search(r"(?m)^ *[\d.]+ +0.0 +-[\d.]+ +-[\d.]+ +-[\d.]+ +--- ", gone.stdout)
        assert "leave the new profile no samples" in gone.stderr
    shares = user.run("opreport", "-l", "--focus=via_a", *SIDES)
    assert figures(shares.stdout, "leaf")[2] == "+++" and "--time can judge" in shares.stderr
    neither = user.run("opreport", "-l", "--focus=frist", *SIDES, status=1)
    assert "Did you mean first?" in neither.stderr and not neither.stdout


def test_a_focus_on_an_inlined_call_of_a_build_that_is_gone_is_doubted(user, operf, workloads):
    for name in ("chain_nofp", "chain_fp"):
        operf(*FAST, "-g", workloads(name), 20)
    workloads("chain_nofp").unlink()
    assert "may not be real" in user.run("opreport", "--time", "--focus=spin", *SIDES).stderr


def test_lines(user, operf, workloads):
    whole = operf(*FAST, workloads("split"), 100)
    report = user.report("--lines")
    assert report.totals("symbol") == whole.totals("symbol")
    expected = {}
    for row in user.report("-d", "-g").where(symbol="fifty").rows:
        for detail in row["details"]:
            place = detail["file"], detail["line"]
            expected[place] = expected.get(place, 0) + detail["samples"]
    assert {(row["file"], row["line"]): row["samples"]
            for row in report.where(symbol="fifty").rows} == expected

    hottest = report.rows[0]
    source = (SOURCE / "tests/workloads/burn.h").read_text().splitlines()
    assert hottest["file"].endswith("burn.h")
    assert re.search("rounds|state", source[hottest["line"] - 1])
    listed = user.run("opreport", "--lines", "-n", "-t", 5).stdout.splitlines()
    assert listed[0].split()[::2][:2] == [str(hottest["samples"]), f"burn.h:{hottest['line']}"]
    assert len(listed) == sum(row["percent"] >= 5 for row in report.rows)
    assert math.isclose(sum(row["percent"] for row in report.rows), 100, abs_tol=0.01)

    workloads("split").unlink()
    assert "have no source line" in user.report("--lines").stderr


def test_lines_of_generated_code_get_no_advice_to_build_with_g(user, operf, workloads):
    operf("--events=TIMER:200000:0:0:1", workloads("jit"), "anon", 200)
    said = user.report("--lines").stderr
    assert "in generated code" in said and "-g" not in said


@pytest.mark.parametrize("words, message", [
    ("--fail-over-time=5", "needs two profiles"),
    ("--fail-over-time=-1 { since:1h } {}", "--fail-over-time cannot be"),
    ("--time --xml", "XML holds plain counts"),
    ("--time -l -a { since:1h } {}", "--accumulated cannot"),
    ("--lines { since:1h } {}", "Lines move"),
    ("--lines -c", "--lines cannot"),
    ("--waits -i main", "--focus and --ignore"),
    ("--waits { since:1h } {}", "event:OFF_CPU"),
])
def test_options_that_do_not_go_together(user, words, message):
    assert message in user.run("opreport", *words.split(), status=1).stderr
