# SPDX-License-Identifier: GPL-2.0-or-later
"""Reports on a session that the daemon has been filling for hours."""

import json
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path

from measure import bytes_in
from setting import Setting
from table import Row, Table, seconds, size

# The default budget of 64M is compacted when it reaches 56M.
FULL_MIB, SMALL_MIB = 50, 5
SPAN_SECONDS = 600
RECENT_RUNS = 9
# The cost should be the same, and this allows for noise.
MOST_RATIO = 1.25


def last_ten_minutes(setting: Setting, session: Path) -> str:
    """What since:10m meant at the moment of the session's last flush."""
    report = json.loads(setting.run("opreport", f"--session-dir={session}", "--json").output)
    since = datetime.fromtimestamp(report["span"]["end_ns"] / 1e9 - SPAN_SECONDS - 1, timezone.utc)
    return f"since:{since:%Y-%m-%dT%H:%M:%S%z}"


def full_session(setting: Setting) -> Table:
    """Reports on a full session of 64M and on its last ten minutes, beside a small session."""
    sessions = [setting.scratch / "full", setting.scratch / "small"]
    for session, mebibytes in zip(sessions, (FULL_MIB, SMALL_MIB)):
        setting.run(setting.build("bench/grow"), session, "history", str(mebibytes))
    spans = [last_ten_minutes(setting, session) for session in sessions]

    def rows(name: str, *options: str) -> Iterator[Row]:
        commands = [("opreport", f"--session-dir={session}", *options) for session in sessions]
        whole = [setting.run(*command) for command in commands]
        recent = [setting.cheapest_of(RECENT_RUNS, *command, span)
                  for command, span in zip(commands, spans)]
        yield Row(f"{name}, CPU", seconds, whole[0].cpu_seconds, whole[1].cpu_seconds)
        yield Row(f"{name}, peak RSS", size, whole[0].peak_bytes, whole[1].peak_bytes)
        yield Row(f"{name} since:10m, CPU", seconds, recent[0].cpu_seconds, recent[1].cpu_seconds,
                  most_ratio=MOST_RATIO)

    full, small = (bytes_in(session / "samples/current") for session in sessions)
    return Table([Row("Session", size, full, small), *rows("Summary"),
                  *rows("Symbol report", "-l")], rival="a small one")
