# SPDX-License-Identifier: GPL-2.0-or-later
"""How much of real programs' time gets a data address, and whether those addresses are right."""

import json
from collections import Counter
from typing import Any

from measure import Word
from setting import TOP, Setting
from table import Row, Table

STEPS = 200_000


def percent(value: float) -> str:
    return f"{value:.2f}%"


def record(setting: Setting, *command: Word) -> list[dict[str, Any]]:
    """The rows of --data, without the kernel's."""
    place = f"--session-dir={setting.scratch / 'session'}"
    setting.run("operf", place, "--data-addresses", "-e", "TIMER", "--frequency=5000", *command)
    rows = json.loads(setting.run("opreport", place, "--data", "--json").output)["rows"]
    return [row for row in rows if row["reason"] != "kernel"]


def shares(rows: list[dict[str, Any]], key: str) -> dict[str | None, float]:
    counts: Counter[str | None] = Counter()
    for row in rows:
        counts[row[key]] += row["samples"]
    return {value: 100 * count / counts.total() for value, count in counts.most_common()}


def time_by_data(setting: Setting) -> Table:
    """The user samples that get a data address, and those that differ from single-stepping."""
    compare_steps = setting.build("tests/unit/access/compare_steps")
    rows = []
    for program in ("sqlite3", "xz", "python3"):
        job = (TOP / "tests/workloads/data/real_job.sh", program)
        reasons = shares(record(setting, *job), "reason")
        with_address = reasons.pop(None, 0)
        rest = ", ".join(f"{name} {share:.0f}%" for name, share in reasons.items() if share >= 1)
        _, addressed, wrong = map(int, setting.run(compare_steps, str(STEPS), *job).output.split())
        rows += [Row(f"{program}: with an address", percent, with_address, least=60, note=rest),
                 Row(f"{program}: wrong", percent, 100 * wrong / addressed, most=0.1,
                     note=f"{wrong} of {addressed:,} steps")]
    for name, variable in (("chase", "hot"), ("heap", "owners")):
        found = shares(record(setting, setting.workload(name), "1000"), "variable")
        rows.append(Row(f"{name}: {variable}", percent, found.get(variable, 0), most=2))
    return Table(rows, rival="")
