# SPDX-License-Identifier: GPL-2.0-or-later
"""What mixed Python and native stacks cost, beside py-spy."""

import os
import shutil
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, Word
from setting import Setting
from table import Row, Table, seconds

HZ = 499
ROUNDS = 5
FUNCTIONS = ("fifty", "thirty", "twenty")

# It does a fixed amount of work once it is told to, and prints how long that took. The time that
# it queued for a CPU is left out, which leaves what it ran and what a profiler kept it stopped.
JOB = """import json, random, sys, time, zlib
def work(count):
    for _ in range(count):
        text = json.dumps({str(k): [k, k * .5] for k in range(random.randrange(100, 300))})
        zlib.compress(text.encode(), 1)
def fifty(): work(5)
def thirty(): work(3)
def twenty(): work(2)
def clock():
    with open("/proc/self/schedstat") as times:
        return time.monotonic() - int(times.read().split()[1]) / 1e9
random.seed(1)
print(flush=True)
sys.stdin.readline()
start = clock()
for _ in range(int(sys.argv[1])):
    fifty(), thirty(), twenty()
print(clock() - start, flush=True)
sys.stdin.readline()
"""


@dataclass(frozen=True)
class Profiler:
    command: Sequence[Word]
    """The job's pid is added to it."""
    greeting: str
    """It prints this once it is sampling."""


@dataclass(frozen=True)
class Run:
    job_seconds: float
    profiler_seconds: float = 0


def start(setting: Setting, *command: Word) -> "subprocess.Popen[str]":
    return subprocess.Popen(command, env=setting.env, text=True, stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def ask(job: "subprocess.Popen[str]") -> float:
    assert job.stdin and job.stdout
    print(file=job.stdin, flush=True)
    return float(job.stdout.readline())


def run_job(setting: Setting, steps: int, profiler: Profiler | None = None) -> Run:
    with start(setting, sys.executable, "-c", JOB, str(steps)) as job:
        assert job.stdout
        job.stdout.readline()
        if not profiler:
            return Run(ask(job))
        with start(setting, *profiler.command, str(job.pid)) as attached:
            assert attached.stdout
            if not any(profiler.greeting in line for line in attached.stdout):
                raise BenchError(f"{profiler.command[0]} could not attach to the job")
            try:
                job_seconds = ask(job)
            finally:
                attached.send_signal(signal.SIGINT)
            attached.stdout.read()
            usage = os.wait4(attached.pid, 0)[2]
            return Run(job_seconds, usage.ru_utime + usage.ru_stime)


def find_py_spy(setting: Setting) -> Word | None:
    if found := shutil.which("py-spy"):
        return found
    if not shutil.which("micromamba"):
        return None
    prefix = setting.scratch / "conda"
    subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
                    "--override-channels", "--channel", "conda-forge", "py-spy"], check=True)
    return prefix / "bin/py-spy"


def shares(folded: str) -> list[float]:
    """The percentage of each of FUNCTIONS, with what it calls, in stacks of the folded form."""
    counts = [sum(int(line.rpartition(" ")[2]) for line in folded.splitlines()
                  if f";{name} (" in line) for name in FUNCTIONS]
    if not all(counts):
        raise BenchError("a profile has no Python functions\n  See docs/runtimes.md.")
    return [100 * count / sum(counts) for count in counts]


def python(setting: Setting) -> Table:
    """A Python job's mixed stacks at 499 Hz, beside `py-spy record --native`."""
    if not (py_spy := find_py_spy(setting)):
        return Table([Row("Not run", str, 0, note="needs py-spy, or micromamba to install it")])
    session = f"--session-dir={setting.scratch / 'session'}"
    raw: Path = setting.scratch / "py-spy.txt"
    ours = Profiler(["operf", session, "--append", "--events=TIMER", "-g", f"--frequency={HZ}",
                     "--pid"], "Profiler started")
    theirs = Profiler([py_spy, "record", "--native", f"--rate={HZ}", "--format=raw",
                       f"--output={raw}", "--pid"], "Sampling process")
    steps = round(100 * setting.seconds / (3 * ROUNDS) / run_job(setting, 100).job_seconds) + 1
    rounds, their_stacks = [], ""
    # The runs alternate, so that all three see the same noise from the machine.
    for _ in range(ROUNDS):
        rounds.append([run_job(setting, steps, profiler) for profiler in (None, ours, theirs)])
        their_stacks += raw.read_text()

    def medians(measure: Callable[[Run, Run], float]) -> tuple[float, float]:
        return (statistics.median(measure(alone, run) for alone, run, _ in rounds),
                statistics.median(measure(alone, run) for alone, _, run in rounds))

    own = medians(lambda _, run: run.profiler_seconds)
    delay = medians(lambda alone, run: max(run.job_seconds - alone.job_seconds, 0))
    both = list(zip(shares(setting.run("opexport", session, "--format=folded").output),
                    shares(their_stacks)))
    return Table([
        Row("The job alone", seconds, *medians(lambda alone, _: alone.job_seconds)),
        Row("The job's slowdown", seconds, *delay),
        Row("The profiler's CPU", seconds, *own),
        Row("Both", seconds, own[0] + delay[0], own[1] + delay[1], 1 / 15),
        *(Row(f"Share of {name}", "{:.1f}%".format, *pair) for name, pair in zip(FUNCTIONS, both)),
        Row("Largest difference", "{:.1f} points".format, max(abs(a - b) for a, b in both), most=3),
    ], rival="py-spy")
