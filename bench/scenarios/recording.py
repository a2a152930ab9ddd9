# SPDX-License-Identifier: GPL-2.0-or-later
"""The cost of recording the whole system, and of the first reports on it."""

from collections.abc import Iterator

from recorders import (Recording, perf_call_graph_report, perf_report, record_with_opcontrol,
                       record_with_perf)
from setting import Setting
from table import Row, Table, count, seconds, size

HZ = 10_000
REPORT_RUNS = 3
# A row's name, opreport's options, perf's sort keys for the same report, and the targets without
# stacks and with them.
REPORTS: list[tuple[str, list[str], str, float, float]] = [
    ("Summary report CPU", [], "dso", 1 / 200, 1 / 30),
    ("Symbol report CPU", ["-l"], "dso,symbol", 1 / 50, 1 / 5),
]


def flat(setting: Setting) -> Table:
    """The whole system at 10 kHz, without stacks."""
    return compare(setting, [], [], 1 / 2.5)


def stacks(setting: Setting) -> Table:
    """The same, with frame-pointer stacks."""
    return compare(setting, ["--callgraph=127"], ["-g"], 1 / 1.5)


def compare(setting: Setting, our_options: list[str], perf_options: list[str],
            cpu_target: float) -> Table:
    setting.prepare_load()
    ours = record_with_opcontrol(setting, HZ, *our_options)
    perf = record_with_perf(setting, HZ, *perf_options)
    rows = [*recorder_rows(ours, perf, cpu_target),
            *report_rows(setting, ours, perf, "-g" in perf_options)]
    if "-g" in perf_options:
        rows += call_graph_rows(setting, ours, perf)
    else:
        rows += [source_line_row(setting, ours), *archive_rows(setting, ours)]
    return Table(rows)


def recorder_rows(ours: Recording, perf: Recording, cpu_target: float) -> Iterator[Row]:
    yield Row("Samples taken", count, ours.samples, perf.samples)
    yield Row("Samples lost", count, ours.lost, perf.lost, most=0)
    yield Row("Recorder CPU", seconds, ours.cpu_seconds, perf.cpu_seconds, cpu_target)
    yield Row("Of that, starting", seconds, ours.start_cpu_seconds)
    yield Row("Recorder peak RSS", size, ours.peak_bytes, perf.peak_bytes, 1 / 10)
    yield Row("Bytes on disk", size, ours.disk_bytes, perf.disk_bytes, 1 / 150)
    yield Row("Time to start", seconds, ours.start_seconds, perf.start_seconds, 1)
    yield Row("Time to stop", seconds, ours.stop_seconds, perf.stop_seconds, 1)


def report_rows(setting: Setting, ours: Recording, perf: Recording,
                with_stacks: bool) -> Iterator[Row]:
    for name, options, keys, flat_target, stacks_target in REPORTS:
        target = stacks_target if with_stacks else flat_target
        our_cost = setting.cheapest_of(REPORT_RUNS, "opreport", f"--session-dir={ours.path}",
                                       *options)
        perf_cost = setting.cheapest_of(REPORT_RUNS, *perf_report(perf.path, keys))
        yield Row(name, seconds, our_cost.cpu_seconds, perf_cost.cpu_seconds, target)


def source_line_row(setting: Setting, ours: Recording) -> Row:
    cost = setting.run("opreport", f"--session-dir={ours.path}", "-d", "-g")
    return Row("opreport -d -g, wall time", seconds, cost.wall_seconds, most=5)


def archive_rows(setting: Setting, ours: Recording) -> Iterator[Row]:
    command = ("oparchive", f"--session-dir={ours.path}", "-o")
    named, bare = setting.scratch / "named.opar", setting.scratch / "bare.opar"
    setting.run(*command, named)
    setting.run(*command, bare, "--samples-only")
    # The target is for a minute of the mix, and says nothing of a shorter or a longer run.
    judged = setting.load == "mix" and setting.seconds == 60
    yield Row("Archive", size, named.stat().st_size, most=600_000 if judged else None)
    yield Row("Archive with --samples-only", size, bare.stat().st_size)


def call_graph_rows(setting: Setting, ours: Recording, perf: Recording) -> Iterator[Row]:
    our_cost = setting.cheapest_of(REPORT_RUNS, "opreport", f"--session-dir={ours.path}",
                                   "--callgraph", "--inclusive")
    # Once is enough for a report that takes most of a minute.
    perf_cost = setting.run(*perf_call_graph_report(perf.path))
    yield Row("Call-graph report CPU", seconds, our_cost.cpu_seconds, perf_cost.cpu_seconds, 1 / 10)
    yield Row("Call-graph report peak RSS", size, our_cost.peak_bytes, perf_cost.peak_bytes, 1 / 10)
