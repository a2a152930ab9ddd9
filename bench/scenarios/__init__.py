# SPDX-License-Identifier: GPL-2.0-or-later
"""Each scenario is a function with a one-line docstring, listed here in the order they run."""

from collections.abc import Callable

from setting import Setting
from table import Table

from . import (budgets, call_graphs, counting, endurance, interpreters, labels, live_view,
               long_sessions, merging, optimising, overhead, page, recording, replays, scaling,
               soak, three_runtimes, time_by_data)

SCENARIOS: dict[str, Callable[[Setting], Table]] = {
    "flat": recording.flat,
    "stacks": recording.stacks,
    "labels": labels.labels,
    "unwind": call_graphs.unwind,
    "daemon-unwind": call_graphs.daemon_unwind,
    "slowdown": call_graphs.slowdown,
    "python": interpreters.python,
    "runtimes": three_runtimes.runtimes,
    "top": live_view.top,
    "floor": overhead.floor,
    "regions": overhead.regions,
    "hot-path": replays.hot_path,
    "growth": replays.growth,
    "scaling": scaling.scaling,
    "many-archives": merging.many_archives,
    "page": page.page,
    "full-session": long_sessions.full_session,
    "churn": endurance.churn,
    "idle": endurance.idle,
    "compaction": endurance.compaction,
    "small-disk": budgets.small_disk,
    "flood": budgets.flood,
    "counting": counting.counting,
    "pgo": optimising.pgo,
    "time-by-data": time_by_data.time_by_data,
    "soak": soak.soak,
}

DEFAULT_SECONDS = 60
# These run only when they are named, and by default for this many seconds.
LONG_SCENARIOS = {"soak": 1800}
