# SPDX-License-Identifier: GPL-2.0-or-later
"""The architectures, with their compilers and sysroots."""

import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from .debian import Repository
from .host import Failure, Word, cached, fingerprint, run

# These are all the packages that a build with --enable-collector-only can use.
COLLECTOR_PACKAGES = ("libc6-dev", "libdw-dev", "libelf-dev", "liblzma-dev", "libpfm4-dev",
                      "libpopt-dev", "libzstd-dev")


@dataclass(frozen=True)
class Target:
    """An architecture for which Debian has glibc and all the libraries."""

    name: str
    debian: str
    triplet: str
    multiarch: str
    qemu: str
    packages: tuple[str, ...] = COLLECTOR_PACKAGES

    builds_libraries: ClassVar[bool] = False
    """The libraries are built from source, and linked into the program."""
    configure_options: ClassVar[tuple[str, ...]] = ()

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
        words = [self.gcc, *self._flags(sysroot)]
        return ["ccache", *words] if shutil.which("ccache") else words

    def _flags(self, sysroot: Path) -> list[str]:
        # Debian's cross compilers would look at a C library of their own before the sysroot's.
        words = [f"--sysroot={sysroot}"]
        for folder in (f"usr/include/{self.multiarch}", "usr/include"):
            words += ["-isystem", str(sysroot / folder)]
        for directory in self.library_directories():
            words += [f"-L{directory}", f"-Wl,-rpath-link,{directory}"]
        return words

    def emulator(self) -> list[Word]:
        """The words that run one of this target's programs on the host, with its own libraries."""
        libraries = ":".join(map(str, self.library_directories()))
        return [f"qemu-{self.qemu}-static", "-L", self.sysroot(),
                "-E", f"LD_LIBRARY_PATH={libraries}"]


@dataclass(frozen=True)
class MuslTarget(Target):
    """Programs are linked statically, with Debian's musl and its ordinary cross compiler."""

    packages: tuple[str, ...] = ("linux-libc-dev", "musl-dev")

    builds_libraries = True
    configure_options = ("--enable-device-report", "--disable-shared")

    def _flags(self, sysroot: Path) -> list[str]:
        musl = self.multiarch.replace("gnu", "musl")
        words = [f"--sysroot={sysroot}", "-static", "-fno-pie", "-no-pie", "-nostdinc"]
        for folder in (sysroot / "usr/include" / musl,
                       run(self.gcc, "-print-file-name=include").strip(),
                       sysroot / "usr/include" / self.multiarch, sysroot / "usr/include"):
            words += ["-isystem", str(folder)]
        # -B finds musl's start-up files, and -L its libraries, before the compiler's own glibc.
        return [*words, *(f"{option}{sysroot}/usr/lib/{musl}" for option in ("-B", "-L"))]


@dataclass(frozen=True)
class UnportedTarget(Target):
    """An architecture for which Debian 12 has only a cross compiler and its glibc."""

    packages: tuple[str, ...] = ()

    builds_libraries = True

    def sysroot(self) -> Path:
        return Path("/usr", self.triplet)

    def library_directories(self) -> list[Path]:
        return [self.sysroot() / "lib"]

    def _flags(self, sysroot: Path) -> list[str]:
        # The compiler would also look in /usr/include, which has the host's libraries.
        return ["-nostdinc", "-isystem", run(self.gcc, "-print-file-name=include").strip(),
                "-isystem", str(sysroot / "include")]


TARGETS = {target.name: target for target in (
    Target("x86_64", "amd64", "x86_64-linux-gnu", "x86_64-linux-gnu", "x86_64"),
    Target("i386", "i386", "i686-linux-gnu", "i386-linux-gnu", "i386"),
    Target("armhf", "armhf", "arm-linux-gnueabihf", "arm-linux-gnueabihf", "arm"),
    Target("arm64", "arm64", "aarch64-linux-gnu", "aarch64-linux-gnu", "aarch64"),
    Target("mipsel", "mipsel", "mipsel-linux-gnu", "mipsel-linux-gnu", "mipsel"),
    Target("s390x", "s390x", "s390x-linux-gnu", "s390x-linux-gnu", "s390x"),
    UnportedTarget("riscv64", "riscv64", "riscv64-linux-gnu", "riscv64-linux-gnu", "riscv64"),
    MuslTarget("x86_64-musl", "amd64", "x86_64-linux-gnu", "x86_64-linux-gnu", "x86_64"),
    MuslTarget("armhf-musl", "armhf", "arm-linux-gnueabihf", "arm-linux-gnueabihf", "arm"),
    MuslTarget("arm64-musl", "arm64", "aarch64-linux-gnu", "aarch64-linux-gnu", "aarch64"),
)}
NAME_OF_MACHINE = {"i686": "i386", "armv7l": "armhf", "armv8l": "armhf", "aarch64": "arm64"}


def native() -> Target:
    machine = os.uname().machine
    if target := TARGETS.get(NAME_OF_MACHINE.get(machine, machine)):
        return target
    raise Failure(f"this machine is {machine}, not one of {', '.join(TARGETS)}\n"
                  "  Use ./configure --enable-collector-only --host=TRIPLET.")
