# SPDX-License-Identifier: GPL-2.0-or-later
"""The architectures, with their compilers and sysroots."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from .debian import Repository
from .host import Failure, Word, cached, fingerprint

# These are all the packages that a build with --enable-collector-only needs.
COLLECTOR_PACKAGES = ("libc6-dev", "libelf-dev", "libpopt-dev", "libzstd-dev")


@dataclass(frozen=True)
class Target:
    name: str
    debian: str
    triplet: str
    multiarch: str
    qemu: str
    packages: tuple[str, ...] = COLLECTOR_PACKAGES

    def with_packages(self, *packages: str) -> "Target":
        return replace(self, packages=tuple(sorted({*self.packages, *packages})))

    @property
    def repository(self) -> Repository:
        return Repository(self.debian)

    @property
    def gcc(self) -> str:
        return f"{self.triplet}-gcc"

    def sysroot(self) -> Path:
        def fetch(tree: Path) -> None:
            self.repository.unpack(tree, *self.packages, dependencies=True)
            for unused in ("usr/share", f"usr/lib/{self.multiarch}/gconv"):
                shutil.rmtree(tree / unused, ignore_errors=True)

        return cached(f"sysroots/{self.name}-{fingerprint(self.packages)}", fetch)

    def library_directories(self) -> list[Path]:
        sysroot = self.sysroot()
        return [sysroot / folder / self.multiarch for folder in ("usr/lib", "lib")]

    def compiler(self) -> list[str]:
        """The words of a command that compiles and links against the sysroot."""
        if not shutil.which(self.gcc):
            raise Failure(f"{self.gcc} is not installed\n  Run scripts/install-deps cross.")
        sysroot = self.sysroot()
        if len(str(sysroot).split()) > 1:
            raise Failure(f"make cannot use {sysroot}, which has a space in it\n"
                          "  Set XDG_CACHE_HOME to another directory.")
        # Debian's cross compilers would look at a C library of their own before the sysroot's.
        words = [self.gcc, f"--sysroot={sysroot}"]
        for folder in (f"usr/include/{self.multiarch}", "usr/include"):
            words += ["-isystem", str(sysroot / folder)]
        for directory in self.library_directories():
            words += [f"-L{directory}", f"-Wl,-rpath-link,{directory}"]
        return ["ccache", *words] if shutil.which("ccache") else words

    def emulator(self) -> list[Word]:
        """The words that run one of this target's programs on the host, with its own libraries."""
        libraries = ":".join(map(str, self.library_directories()))
        return [f"qemu-{self.qemu}-static", "-L", self.sysroot(),
                "-E", f"LD_LIBRARY_PATH={libraries}"]


TARGETS = {target.name: target for target in (
    Target("x86_64", "amd64", "x86_64-linux-gnu", "x86_64-linux-gnu", "x86_64"),
    Target("i386", "i386", "i686-linux-gnu", "i386-linux-gnu", "i386"),
    Target("armhf", "armhf", "arm-linux-gnueabihf", "arm-linux-gnueabihf", "arm"),
    Target("arm64", "arm64", "aarch64-linux-gnu", "aarch64-linux-gnu", "aarch64"),
    Target("s390x", "s390x", "s390x-linux-gnu", "s390x-linux-gnu", "s390x"),
)}
NAME_OF_MACHINE = {"i686": "i386", "armv7l": "armhf", "armv8l": "armhf", "aarch64": "arm64"}


def native() -> Target:
    machine = os.uname().machine
    if target := TARGETS.get(NAME_OF_MACHINE.get(machine, machine)):
        return target
    raise Failure(f"this machine is {machine}, not one of {', '.join(TARGETS)}\n"
                  "  Use ./configure --enable-collector-only --host=TRIPLET.")
