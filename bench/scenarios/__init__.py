# SPDX-License-Identifier: GPL-2.0-or-later
"""Each scenario is a function with a one-line docstring, listed here in the order they run."""

from collections.abc import Callable

from setting import Setting
from table import Table

from . import archive, endurance, recording

SCENARIOS: dict[str, Callable[[Setting], Table]] = {
    "flat": recording.flat,
    "stacks": recording.stacks,
    "archive": archive.archive,
    "churn": endurance.churn,
    "idle": endurance.idle,
}
