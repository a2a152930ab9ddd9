# SPDX-License-Identifier: GPL-2.0-or-later
"""What each scenario is given: the commands, a load, and a directory of its own."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Cost, Measured, Word

TOP = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Setting:
    bin_dir: Path
    scratch: Path
    load: str
    seconds: int

    @property
    def env(self) -> dict[str, str]:
        """Neither tool sees the user's settings, caches or debuginfod servers."""
        path = f"{self.bin_dir}:{os.environ['PATH']}"
        return {"HOME": str(self.scratch), "PATH": path, "LC_ALL": "C.UTF-8"}

    def run(self, *command: Word) -> Cost:
        return Measured(command, self.env).finish()

    def build(self, target: str) -> Path:
        """A program of bench/local.mk, from the tree that $OPSAMPLE_BUILD names or our own."""
        tree = Path(os.environ.get("OPSAMPLE_BUILD", TOP / "build/release")).resolve()
        subprocess.run(["make", "--silent", "-C", tree, target], stdout=sys.stderr, check=True)
        return tree / target

    def workload(self, name: str) -> Path:
        """A program of tests/workloads/workloads.mk, built in the scratch directory."""
        rules = TOP / "tests/workloads/workloads.mk"
        subprocess.run(["make", "--silent", "-C", self.scratch, "-f", rules, name],
                       stdout=sys.stderr, check=True)
        return self.scratch / name

    def cheapest_of(self, runs: int, *command: Word) -> Cost:
        """Keep the cheapest of several runs: noise only adds time, so that is the best estimate."""
        return min((self.run(*command) for _ in range(runs)), key=lambda cost: cost.cpu_seconds)

    def prepare_load(self) -> None:
        self.run(*self.load_command(0))

    def run_load(self) -> None:
        self.run(*self.load_command(self.seconds))

    def load_command(self, seconds: int) -> list[Word]:
        return [TOP / f"tests/workloads/{self.load}.sh", str(seconds), self.scratch / "load"]
