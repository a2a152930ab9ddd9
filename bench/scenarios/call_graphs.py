# SPDX-License-Identifier: GPL-2.0-or-later
"""What whole stacks of programs without frame pointers cost, beside perf and Callgrind."""

import json
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Word, bytes_in, reap
from recorders import daemon_pid, number_after
from setting import Setting
from table import Row, Table, count, seconds, size

from .soak.cgroup import Cgroup

HZ = 1000
COPY_BYTES = 32768
PLAIN_RUNS = 21
JOB_ROUNDS = 60

# Runs the rest of its arguments, and writes the CPU time that they took to the file named first.
TIMED = """import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as out:
    print(usage.ru_utime + usage.ru_stime, file=out)
sys.exit(os.waitstatus_to_exitcode(status))
"""

# A fixed amount of work for Debian's python3. It prints the CPU time that the work took.
JOB = """import json, re, sys, time
start = time.process_time()
for _ in range(int(sys.argv[1])):
    text = json.dumps({str(k): [k, k * .5, "x%d" % k] for k in range(2000)})
    sorted(json.loads(text).items())
    re.findall(r"x\\d+", text)
print(time.process_time() - start)
"""


@dataclass(frozen=True)
class Recorded:
    cpu_seconds: float
    disk_bytes: int


def operf(session: Path) -> list[Word]:
    return ["operf", f"--session-dir={session}", "--events=TIMER", "-g", f"--frequency={HZ}",
            f"--stack-copy={COPY_BYTES}"]


def record(setting: Setting, recorder: list[Word], output: Path) -> Recorded:
    """Run the load under a recorder, and subtract the load's CPU time to get the recorder's."""
    note = setting.scratch / "load-seconds"
    both = setting.run(*recorder, sys.executable, "-c", TIMED, note,
                       *setting.load_command(setting.seconds))
    return Recorded(both.cpu_seconds - float(note.read_text()), bytes_in(output))


def unwind(setting: Setting) -> Table:
    """operf -g and opreport -c, beside perf's --call-graph dwarf and its report, at 1 kHz."""
    session, data = setting.scratch / "session", setting.scratch / "perf.data"
    setting.prepare_load()
    ours = record(setting, operf(session), session / "samples/current")
    perf = record(setting, ["perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", f"-F{HZ}",
                            f"--call-graph=dwarf,{COPY_BYTES}", "-o", data], data)
    report = ("opreport", f"--session-dir={session}")
    our_report = setting.run(*report, "-c").cpu_seconds
    # perf is spared inlined calls, for which it asks an addr2line process about every address.
    perf_report = setting.run("perf", "report", "-i", data, "--stdio", "--no-inline")
    totals = setting.run("perf", "report", "-i", data, "--stats").output
    accounting = json.loads(setting.run(*report, "--json").output)["accounting"]
    return Table([
        Row("Samples taken", count, accounting["taken"], number_after(" SAMPLE events:", totals)),
        Row("Samples lost", count, accounting["lost"],
            number_after("Total Lost Samples:", perf_report.output)),
        Row("Bytes on disk", size, ours.disk_bytes, perf.disk_bytes, 1 / 200),
        Row("Recorder CPU", seconds, ours.cpu_seconds, perf.cpu_seconds),
        Row("Report CPU", seconds, our_report, perf_report.cpu_seconds),
        Row("Total CPU", seconds, ours.cpu_seconds + our_report,
            perf.cpu_seconds + perf_report.cpu_seconds, 1 / 5),
    ])


def ring_bytes(pid: int) -> int:
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    ranges = [line.split()[0].split("-") for line in lines if "[perf_event]" in line]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)


def daemon_unwind(setting: Setting) -> Table:
    """The daemon at its default rate with --callgraph=127, on a cgroup that runs the load."""
    place = f"--session-dir={setting.scratch}/session"
    setting.prepare_load()
    with Cgroup.create() as cgroup:
        start = setting.run("opcontrol", place, "--start", "--event=TIMER", "--backend=perf",
                            "--callgraph=127", f"--cgroup={cgroup.path}")
        try:
            pid = daemon_pid(setting, place)
            rings = ring_bytes(pid)
            load = setting.run(*cgroup.enclose(*setting.load_command(setting.seconds)))
        finally:
            stop = setting.run("opcontrol", place, "--shutdown")
        daemon = reap(pid)
    ours = start.cpu_seconds + daemon.cpu_seconds + stop.cpu_seconds
    accounting = json.loads(setting.run("opreport", place, "--json").output)["accounting"]
    return Table([
        Row("Samples taken", count, accounting["taken"]),
        Row("Samples lost", count, accounting["lost"], most=0),
        Row("Share of the busy time", "{:.2%}".format, ours / (ours + load.cpu_seconds),
            most=0.003),
        Row("Peak RSS", size, daemon.peak_bytes, most=14e6),
        Row("Rings for each CPU", size, rings / (os.cpu_count() or 1), most=2.5e6),
    ])


def slowdown(setting: Setting) -> Table:
    """A fixed job in python3, under operf -g and under Callgrind."""
    job = [sys.executable, "-c", JOB, str(JOB_ROUNDS)]

    def job_seconds(*profiler: Word) -> float:
        return float(setting.run(*profiler, *job).output)

    # The runs alternate, so that both sides see the same noise from the machine.
    pairs = [(job_seconds(), job_seconds(*operf(setting.scratch / "session")))
             for _ in range(PLAIN_RUNS)]
    alone = statistics.median(pair[0] for pair in pairs)
    ours = alone * statistics.median(pair[1] / pair[0] for pair in pairs)
    theirs = job_seconds("valgrind", "--tool=callgrind",
                         f"--callgrind-out-file={setting.scratch}/callgrind.out")
    return Table([Row("The job's CPU alone", seconds, alone, alone),
                  Row("The job's CPU, profiled", seconds, ours, theirs),
                  Row("Slowdown", "{:.2f}x".format, ours / alone, theirs / alone)],
                 rival="Callgrind")
