# SPDX-License-Identifier: GPL-2.0-or-later
"""How the instructions of the collector, and of a report on a span, grow with their input."""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support import machine

# Sorting and searching add a logarithm. A quadratic step of any weight adds far more.
MOST_RATIO = 12.5


@pytest.fixture(scope="module")
def grow(bin_dir):
    machine.require_plain_build(bin_dir / "oprofiled")
    if "OPSAMPLE_BUILD" not in os.environ:
        pytest.skip("needs OPSAMPLE_BUILD, the build tree in which to make bench/grow")
    tree = Path(os.environ["OPSAMPLE_BUILD"]).resolve()
    subprocess.check_call(["flock", tree, "make", "--silent", "-C", tree, "bench/grow"])
    return tree / "bench/grow"


@pytest.mark.parametrize("what, count", [("maps", 1000), ("jit", 2000), ("binaries", 100),
                                         ("threads", 2000)])
def test_instructions_grow_linearly(user, grow, what, count):
    valgrind = machine.require_program("valgrind", "valgrind")

    def instructions(number):
        said = user.run(valgrind, "--tool=callgrind", "--callgrind-out-file=/dev/null", grow,
                        user.home / str(number), what, number).stderr
        return int(re.search(r"Collected : (\d+)", said)[1])

    start = instructions(1)
    assert instructions(10 * count) - start < MOST_RATIO * (instructions(count) - start)


@pytest.mark.full
def test_the_last_ten_minutes_cost_the_same_in_a_larger_session(user, grow):
    valgrind = machine.require_program("valgrind", "valgrind")

    def instructions(mebibytes):
        place = user.home / str(mebibytes)
        user.run(grow, place, "history", mebibytes)
        end = user.report(session_dir=place).document["span"]["end_ns"] // 10**9
        since = time.strftime("since:%Y-%m-%dT%H:%M:%S", time.gmtime(end - 601))
        recent = user.report("-l", since, session_dir=place)
        # Several inputs are read whole, without the help of checkpoints.
        whole = user.report("-l", since, f"session:current,{place}/samples/current",
                            session_dir=place)
        assert recent.rows == whole.rows and recent.document["span"]["windows"] == 20
        assert all(row["symbol"] for row in recent.rows if row["image"] == "vmlinux")
        said = user.run(valgrind, "--tool=callgrind", "--callgrind-out-file=/dev/null", "opreport",
                        f"--session-dir={place}", since).stderr
        return int(re.search(r"Collected : (\d+)", said)[1])

    assert instructions(12) < 1.1 * instructions(2)
