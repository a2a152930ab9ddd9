# SPDX-License-Identifier: GPL-2.0-or-later
"""How much faster a program gets when it is built with an exported profile."""

import random
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import BenchError, Word
from setting import TOP, Setting
from table import Row, Table

sys.path.append(str(TOP / "scripts"))

from cross.debian import Sources  # noqa: E402
from cross.host import Failure  # noqa: E402

WORKLOADS = TOP / "tests/workloads/compiled"
KINDS = ["plain", "sampled", "counted", "bolted"]
ROUNDS = 31


@dataclass(frozen=True)
class Program:
    name: str
    package: str
    training_runs: int
    training: list[Word]
    trial: list[Word]


PROGRAMS = [
    Program("lua", "lua5.4", 1, [WORKLOADS / "mix.lua", "1000", "3000", "1"],
            [WORKLOADS / "mix.lua", "40", "5000", "7"]),
    Program("sqlite", "sqlite3", 16, ["--memdb", "--verify", "--size", "20"],
            ["--memdb", "--verify", "--size", "12"]),
]


def percent(value: float) -> str:
    return f"{value:.1%}"


def build_all_kinds(setting: Setting, program: Program) -> dict[str, Path]:
    stem = setting.scratch / program.name
    try:
        source = Sources().unpacked(program.package)
    except Failure as failure:
        raise BenchError(str(failure)) from None

    def build(kind: str) -> Path:
        setting.run("make", "-C", setting.scratch, "-f", WORKLOADS / "programs.mk",
                    f"SOURCE={source}", f"{program.name}.{kind}")
        return stem.with_suffix(f".{kind}")

    plain, session = build("plain"), f"--session-dir={stem}.session"
    for _ in range(program.training_runs):
        setting.run("operf", session, "--append", "-g", "--stack-copy=1024", "--frequency=10000",
                    plain, *program.training)
    for suffix in (".afdo", ".fdata"):
        setting.run("opexport", session, "-o", stem.with_suffix(suffix))
    setting.run("env", f"LLVM_PROFILE_FILE={stem}.profraw", build("instrumented"),
                *program.training)
    return {kind: build(kind) for kind in KINDS}


def time_saved(setting: Setting, program: Program, builds: dict[str, Path]) -> dict[str, float]:
    """The median share of the plain build's CPU time that each saves, over shuffled rounds."""
    savings: dict[str, list[float]] = {kind: [] for kind in KINDS}
    for _ in range(ROUNDS):
        costs = {kind: setting.run(builds[kind], *program.trial)
                 for kind in random.sample(KINDS, len(KINDS))}
        if len({cost.output.splitlines()[-1] for cost in costs.values()}) != 1:
            raise BenchError(f"the builds of {program.name} print different checksums")
        for kind, cost in costs.items():
            savings[kind].append(1 - cost.cpu_seconds / costs["plain"].cpu_seconds)
    return {kind: statistics.median(values) for kind, values in savings.items()}


def pgo(setting: Setting) -> Table:
    """The CPU time that exported profiles save Lua and SQLite, beside instrumented PGO."""
    rows = []
    for program in PROGRAMS:
        saved = time_saved(setting, program, build_all_kinds(setting, program))
        rows += [Row(f"{program.name}: saved by llvm-profile", percent, saved["sampled"],
                     saved["counted"], least=saved["counted"] / 2),
                 Row(f"{program.name}: saved by bolt", percent, saved["bolted"])]
    return Table(rows, rival="instrumented")
