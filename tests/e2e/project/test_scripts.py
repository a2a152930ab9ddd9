# SPDX-License-Identifier: GPL-2.0-or-later
"""The build steps of scripts/ hide routine output, but no warning and no failure."""

import pytest

from support.machine import SOURCE


@pytest.mark.parametrize("status, outcome", [(0, "done"), (1, "FAILED")])
def test_a_step_takes_one_line_and_keeps_its_stderr(user, status, outcome):
    step = f"seq 25; echo warning >&2; exit {status}"
    result = user.run("sh", "-euc", '. "$0"; quietly Making sh -c "$1"',
                      SOURCE / "scripts/quiet.sh", step, status=status)
    assert (result.stdout, result.stderr) == ("", f"Making ..... {outcome}\nwarning\n")
