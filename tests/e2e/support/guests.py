# SPDX-License-Identifier: GPL-2.0-or-later
"""Cross builds and guests, with skips for what this machine lacks."""

import re
import shutil
import subprocess

from cross.targets import TARGETS
from guest import Guest, debian_kernel

from .machine import require_program


def require_target(architecture):
    target = TARGETS[architecture]
    require_program("apt-get", "apt")
    require_program(target.gcc, f"gcc-{target.triplet.replace('_', '-')}")
    return target


def make_guest(directory, architecture, series="6.1", **options):
    """A guest with busybox alone. tests/guest/machine.py lists the options."""
    target = require_target(architecture)
    require_program(f"qemu-system-{target.qemu}",
                    "qemu-system-arm" if architecture.startswith("arm") else "qemu-system-x86")
    require_program("cpio", "cpio")
    return Guest(debian_kernel(architecture, series), directory, **options)


def copy_with_libraries(guest, program):
    """Give the guest a program of this machine, and its libraries, at the same paths."""
    linked = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    for path in (program, *re.findall(r"/\S+", linked)):
        copy = guest.root / path.lstrip("/")
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
