# SPDX-License-Identifier: GPL-2.0-or-later
"""Recording the load system-wide, with opcontrol or with perf."""

import json
import os
import re
import time
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, Measured, bytes_in, reap
from setting import Setting


@dataclass(frozen=True)
class Recording:
    path: Path
    cpu_seconds: float
    peak_bytes: int
    disk_bytes: int
    samples: int
    lost: int
    start_seconds: float
    stop_seconds: float
    start_cpu_seconds: float = 0  # known only for our own recorder


def number_after(label: str, text: str) -> int:
    match = re.search(rf"{label}\s*(\d+)", text)
    if not match:
        raise BenchError(f"no number after '{label}' in:\n{text[:1000]}")
    return int(match[1])


def daemon_pid(setting: Setting, place: str) -> int:
    return number_after(r"Daemon \w+: pid", setting.run("opcontrol", place, "--status").output)


def cpu_seconds_so_far(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def record_with_opcontrol(setting: Setting, hz: int, *options: str) -> Recording:
    """Record with opcontrol. The cost covers --start, --shutdown and the daemon's whole life."""
    session = setting.scratch / "session"
    place = f"--session-dir={session}"
    start = setting.run("opcontrol", place, "--start", "--event=TIMER", f"--frequency={hz}",
                        "--backend=perf", "--unwind=fp", *options)
    try:
        pid = daemon_pid(setting, place)
        start_cpu_seconds = start.cpu_seconds + cpu_seconds_so_far(pid)
        setting.run_load()
    finally:
        stop = setting.run("opcontrol", place, "--shutdown")
    costs = (start, stop, reap(pid))
    accounting = json.loads(setting.run("opreport", place, "--json").output)["accounting"]
    return Recording(session, sum(cost.cpu_seconds for cost in costs),
                     max(cost.peak_bytes for cost in costs), bytes_in(session / "samples/current"),
                     accounting["taken"], accounting["lost"], start.wall_seconds, stop.wall_seconds,
                     start_cpu_seconds)


def record_with_perf(setting: Setting, hz: int, *options: str) -> Recording:
    """perf has started once it answers on its control pipe, and has stopped once it exits."""
    data = setting.scratch / "perf.data"
    (its_orders, orders), (answers, its_answers) = os.pipe(), os.pipe()
    began = time.monotonic()
    perf = Measured(["perf", "record", "-N", "--no-bpf-event", "-a", "-e", "cpu-clock", f"-F{hz}",
                     f"--control=fd:{its_orders},{its_answers}", "-o", data, *options],
                    setting.env, pass_fds=(its_orders, its_answers))
    os.close(its_answers)
    try:
        os.write(orders, b"ping\n")
        running = os.read(answers, 16)
        start_seconds = time.monotonic() - began
        if running:
            setting.run_load()
    finally:
        began = time.monotonic()
        os.write(orders, b"stop\n")
        cost = perf.finish()
        for end in (its_orders, orders, answers):
            os.close(end)
    stop_seconds = time.monotonic() - began
    totals = setting.run("perf", "report", "-i", data, "--stats").output
    summary = setting.run(*perf_report(data, "comm")).output
    return Recording(data, cost.cpu_seconds, cost.peak_bytes, bytes_in(data),
                     number_after(" SAMPLE events:", totals),
                     number_after("Total Lost Samples:", summary), start_seconds, stop_seconds)


def perf_report(data: Path, keys: str) -> list[str]:
    """A flat perf report, without the work on stacks and inlining that opreport also omits."""
    return ["perf", "report", "-i", str(data), "--stdio", "--no-children", "--no-inline",
            "--call-graph=none", f"--sort={keys}"]


def perf_call_graph_report(data: Path) -> list[str]:
    """perf's default for a recording with stacks: children, callers and inlined calls."""
    return ["perf", "report", "-i", str(data), "--stdio"]
