# SPDX-License-Identifier: GPL-2.0-or-later
"""A small kernel that checks its locking, which Debian's do not. It takes minutes to build."""

import shutil
from pathlib import Path

from cross.host import cached, make, run
from cross.targets import TARGETS

from .kernels import Kernel

SOURCE_PACKAGE = "linux-source-6.12"
# These options are enabled on top of the kernel's tinyconfig.
OPTIONS = """
    64BIT SMP PREEMPT HIGH_RES_TIMERS NO_HZ_IDLE MODULES MODULE_UNLOAD KALLSYMS BUG PRINTK
    DEBUG_KERNEL PROVE_LOCKING PROVE_RAW_LOCK_NESTING DEBUG_ATOMIC_SLEEP DEBUG_LIST
    FTRACE ENABLE_DEFAULT_TRACERS UNWINDER_FRAME_POINTER
    TTY SERIAL_8250 SERIAL_8250_CONSOLE BLK_DEV_INITRD BINFMT_ELF BINFMT_SCRIPT MULTIUSER
    PROC_FS PROC_SYSCTL SYSFS DEVTMPFS SHMEM TMPFS FILE_LOCKING CGROUPS NET INET UNIX
    FUTEX SIGNALFD POSIX_TIMERS X86_MPPARSE
""".split()


def lockdep_kernel() -> Kernel:
    """Return an x86_64 kernel with lockdep. It is built once, and cached."""
    target = TARGETS["x86_64"]

    def build(tree: Path) -> None:
        target.repository.unpack(tree, SOURCE_PACKAGE)
        run("tar", "-C", tree, "-xf", tree / f"usr/src/{SOURCE_PACKAGE}.tar.xz",
            "--exclude=drivers/gpu/drm/amd/include", "--exclude=Documentation/devicetree")
        shutil.rmtree(tree / "usr")
        source = tree / SOURCE_PACKAGE
        make(source, "tinyconfig")
        run("scripts/config", *(word for name in OPTIONS for word in ("--enable", name)),
            cwd=source)
        make(source, "olddefconfig")
        make(source, "bzImage", "modules")

    source = cached("kernels/x86_64-lockdep", build) / SOURCE_PACKAGE
    release = (source / "include/config/kernel.release").read_text().strip()
    return Kernel(target, release, source / "arch/x86/boot/bzImage", source)
