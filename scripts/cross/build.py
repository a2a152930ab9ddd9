# SPDX-License-Identifier: GPL-2.0-or-later
"""One incremental build tree for each target, under build/cross/."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from .host import SOURCE, fingerprint, locked, make, replace_directory, run
from .libraries import build_libraries
from .targets import TARGETS, Target, native

TREES = SOURCE / "build" / "cross"
# The features behind configure's conditionals.
FEATURES = {
    "HAVE_DW": "the unwinder (libdw), so stacks need frame pointers",
    "HAVE_PFM": "the names of each CPU model's events (libpfm); generic events and raw codes work",
    "HAVE_LZMA": "names from MiniDebugInfo (liblzma); the host's reports read them",
    "HAVE_BPF": "Python's and Node's functions in stacks (x86_64 with clang and libbpf)",
    "REPORT": "opreport; add --enable-device-report",
}
WITHOUT_UNWINDER = ("mipsel", "s390x")


class Build:
    def __init__(self, target: Target, options: Sequence[str] = ()) -> None:
        self.target = target
        self._options = options
        name = target.name
        if options or target != TARGETS[name]:
            name += f"-{fingerprint([*target.packages, *options])}"
        self.directory = TREES / name
        self._objects = self.directory / "objects"

    def stage(self) -> Path:
        """Builds and strips the commands. Returns a directory to copy over the device's root."""
        stage = self.directory / "stage"
        # One lock for all trees, since any of them may regenerate the source's Makefile.in.
        with locked(TREES):
            self._make("all")
            built = max(path.lstat().st_mtime_ns for path in self._objects.rglob("*"))
            if not stage.is_dir() or stage.stat().st_mtime_ns < built:
                replace_directory(stage, lambda to: self._make("install-strip", f"DESTDIR={to}"))
                stage.touch()
        return stage

    def left_out(self) -> list[str]:
        """What the staged commands cannot do, though a build on an analysis host can."""
        # automake's variable for a conditional that holds is empty.
        log = (self._objects / "config.log").read_text(errors="replace")
        defined = set(re.findall(r"(?m)^(\w+)_TRUE=''$", log))
        lacks = [feature for name, feature in FEATURES.items() if name not in defined]
        if "HAVE_DW" in defined and self.target.debian in WITHOUT_UNWINDER:
            lacks.append(f"whole stacks: there is no unwinder for {self.target.name}")
        return lacks

    def program(self, name: str) -> Path:
        """Builds one of the Makefile's programs, such as one that is not installed."""
        with locked(TREES):
            self._make(name)
        return self._objects / name

    def workload(self, name: str) -> Path:
        """Builds a program of tests/workloads/."""
        directory = self.directory / "workloads"
        with locked(directory):
            directory.mkdir(exist_ok=True)
            make(directory, "-f", SOURCE / "tests/workloads/workloads.mk",
                 f"CC={' '.join(self.target.compiler())}", name)
        return directory / name

    def _make(self, *arguments: str) -> None:
        self._configure()
        make(self._objects, *arguments)

    def _library_options(self) -> list[str]:
        if not self.target.builds_libraries:
            return []
        libraries = build_libraries(self.target)
        # A static library does not name those that it needs.
        return [f"CPPFLAGS=-isystem {libraries}/include", f"LDFLAGS=-L{libraries}/lib",
                "LIBS=-lelf -lz"]

    def _configure(self) -> None:
        command = ["../../../../configure", f"--build={native().triplet}",
                   f"--host={self.target.triplet}", "--prefix=/usr", "--enable-collector-only",
                   "--enable-werror", f"CC={' '.join(self.target.compiler())}",
                   *self.target.configure_options, *self._library_options(), *self._options]
        record = self._objects / "configured"
        if record.exists() and record.read_text().splitlines() == command:
            return
        if not (SOURCE / "configure").exists():
            run("autoreconf", "--install", cwd=SOURCE)
        shutil.rmtree(self._objects, ignore_errors=True)
        self._objects.mkdir(parents=True)
        run(*command, cwd=self._objects)
        record.write_text("\n".join(command))
