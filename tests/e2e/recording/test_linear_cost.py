# SPDX-License-Identifier: GPL-2.0-or-later
"""Ten times as many of anything cost the collector about ten times the instructions."""

import os
import re
import subprocess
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
