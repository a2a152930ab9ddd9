# SPDX-License-Identifier: GPL-2.0-or-later
"""Python's functions without privileges, through the trampolines of -X perf and -X perf_jit."""

import re
from pathlib import Path

import pytest

from support.conda import conda_program
from support.machine import require_unprivileged_sampling, require_x86_64
from support.report import share_margin
from support.stacks import complete_share, folded, matching


@pytest.mark.full
@pytest.mark.parametrize("version, option", [
    ("3.12", "perf"), ("3.13", "perf"), ("3.13", "perf_jit"), ("3.14", "perf"),
    ("3.14", "perf_jit"),
])
def test_stacks_pass_through_trampolines(nobody, workloads, scratch, version, option):
    require_x86_64()
    require_unprivileged_sampling()
    python = conda_program("python", version, readable_in=scratch)
    # Stacks are cut until the interpreter's file is identified, so the run must be much longer.
    said = nobody.run("operf", "-g", "sh", "-c", 'echo $$; exec "$@"', "sh", python, "-X", option,
                      workloads("shop") / "shop.py", 4)
    pid = said.stdout.split()[0]
    for left in f"perf-{pid}.map", f"jit-{pid}.dump":
        Path("/tmp", left).unlink(missing_ok=True)

    assert complete_share(nobody) >= 98
    stacks = folded(nobody)
    in_main = matching(stacks, r"^_start;.*;py::<module>:[^;]*shop.py;.*py::main:")
    for function, percent in {"Cart.total": 50, "discount": 30, "pack": 20}.items():
        found = matching(stacks, rf"^_start;.*;py::main:.*;py::{re.escape(function)}:")
        assert abs(100 * found / in_main - percent) < share_margin(percent, in_main) + 2
    # The user has done what the advice would ask for.
    assert "-X perf" not in said.stderr + nobody.report("-l").stderr
