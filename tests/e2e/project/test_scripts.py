# SPDX-License-Identifier: GPL-2.0-or-later
"""The scripts that build and test hide routine output, but no warning, failure or skip."""

import pytest

from support.machine import SOURCE


@pytest.mark.parametrize("status, outcome", [(0, "done"), (1, "FAILED")])
def test_a_step_takes_one_line_and_keeps_its_stderr(user, status, outcome):
    step = f"seq 25; echo warning >&2; exit {status}"
    result = user.run("sh", "-euc", '. "$0"; quietly Making sh -c "$1"',
                      SOURCE / "scripts/quiet.sh", step, status=status)
    assert (result.stdout, result.stderr) == ("", f"Making ..... {outcome}\nwarning\n")


CMOCKA_LOG = """[ RUN      ] adds
[       OK ] adds
[ RUN      ] links
Skipped: lld is not installed
[  SKIPPED ] links
[  PASSED  ] 1 test(s).
[  SKIPPED ] 1 test(s), listed below:
[  SKIPPED ] links
"""
JUNIT = """<testsuites><testsuite>
<testcase classname="test_b" name="test_one"/>
<testcase classname="test_b" name="test_two[x]"><skipped message="needs root"/></testcase>
<testcase classname="test_b" name="test_two[y]"><skipped message="needs root"/></testcase>
<testcase classname="test_b" name="test_three"><error/></testcase>
</testsuite></testsuites>"""


def test_every_skip_and_failure_is_counted_and_listed(user):
    script = SOURCE / "scripts/test-results"
    (user.home / "tests").mkdir()
    for name, text in {"tests/test_a.log": CMOCKA_LOG, "tests/test_a.trs": ":test-result: PASS\n",
                       "tests/crash.log": "[ RUN      ] dies\n",
                       "tests/crash.trs": ":test-result: FAIL\n", "junit.xml": JUNIT}.items():
        (user.home / name).write_text(text)
    (user.home / "results").write_text(user.run(script, "cmocka", ".").stdout
                                       + user.run(script, "junit", "junit.xml").stdout)
    assert user.run(script, "summary", "results", status=1).stdout.splitlines() == [
        "Skipped: lld is not installed", "     1  tests/test_a::links",
        "Skipped: needs root", "     2  test_b::test_two",
        "Failed: tests/crash", "Failed: test_b::test_three",
        "2 passed, 2 failed, 3 skipped"]


def test_a_build_that_ran_no_unit_test_fails(user):
    refused = user.run(SOURCE / "scripts/test-results", "cmocka", ".", status=1)
    assert "no test ran" in refused.stderr
