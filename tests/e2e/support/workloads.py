# SPDX-License-Identifier: GPL-2.0-or-later
"""The programs in tests/workloads, built when first asked for."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from .machine import SOURCE, require_fuse, require_program, require_x86_64, require_zydis

SOURCES = SOURCE / "tests" / "workloads"
BUILT = Path(os.environ.get("OPSAMPLE_WORKLOADS") or SOURCE / "build" / "workloads")

SPLIT_TRUTH = {"fifty": 50, "thirty": 30, "twenty": 20}


class Workloads:
    """Each test runs copies of its own: their paths tell its samples from another test's."""

    def __init__(self, directory):
        self.dir = directory
        directory.mkdir()

    def __call__(self, name):
        """The path of a program, library or script, such as "split", "liba.so" or "mix.sh"."""
        if not (self.dir / name).exists():
            places = SOURCES / name, SOURCES / "stress" / name
            for original in [path for path in places if path.exists()] or build(name):
                copy = self.dir / original.name
                if original.is_dir():
                    shutil.copytree(original, copy)
                elif not copy.exists():
                    shutil.copyfile(original, copy)
                    copy.chmod(0o755)
        return self.dir / name


def build(name):
    """Returns the built file, and what belongs beside it."""
    if name in ("jit", "leaves", "load", "plt_ibt") or name.endswith("_i386"):
        require_x86_64()
    if name.endswith("_i386"):
        require_program("i686-linux-gnu-gcc", "gcc-i686-linux-gnu")
    if name == "leaves":
        require_program("go", "golang-go")
    if name.startswith(("no_rules", "switches")) or name in ("chain_bolt", "leaves_386"):
        require_x86_64()
    if name.startswith(("switches", "leaves_")):
        require_program("go", "golang-go")
    if name.endswith("_bolt"):
        require_program("llvm-bolt-16", "bolt-16")
    if name.endswith("_musl"):
        require_program("musl-gcc", "musl-tools")
    if name == "stallfs":
        require_fuse()
    if "_lld" in name:
        require_program("ld.lld", "lld")
    BUILT.mkdir(parents=True, exist_ok=True)
    with open(BUILT / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.check_call(["make", "-s", "-C", BUILT, "-f", SOURCES / "workloads.mk", name])
    return [BUILT / file for file in (name, *companions(name))]


def companions(name):
    if name.startswith("no_rules"):
        return ["libno_rules.so"]
    if name.startswith("plt"):
        return ["libnop.so"]
    if name.startswith("counted") and name != "counted_static":
        return ["libcounted.so", *([f"{name}.debug"] if name.endswith("_debuglink") else [])]
    if name.endswith("_debuglink"):
        return [f"{name}.debug"]
    return ["debug"] if name.endswith("_buildid") else []


def renew_build_id(*copies):
    """Give copies of one build a new build-id, so that no other file can supply their names."""
    notes = subprocess.run(["readelf", "-n", copies[0]], capture_output=True, text=True).stdout
    old = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    new = os.urandom(len(old))
    for copy in copies:
        copy.write_bytes(copy.read_bytes().replace(old, new))
    return new.hex()


def rename_functions(program, names, *objcopy_options):
    """Change the symbols in `program` from the keys of `names` to their values.

    The program gets a build-id of its own. Under the old one, another test's daemon would see
    two names for the code of its own workload, and report it as ambiguous.
    """
    renames = [f"--redefine-sym={old}={new}" for old, new in names.items()]
    subprocess.check_call(["objcopy", *objcopy_options, *renames, program])
    renew_build_id(program)
    return program


@functools.cache
def percent_after_stalled_load():
    require_zydis()
    return float(subprocess.check_output(build("skid")[0]))


def require_time_by_data():
    """Skip unless this machine's timer skids well within what operf accepts."""
    if (percent := percent_after_stalled_load()) < 98:
        pytest.skip(f"only {percent}% of a timer's interrupts land directly after a stalled load")
