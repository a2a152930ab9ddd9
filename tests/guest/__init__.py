# SPDX-License-Identifier: GPL-2.0-or-later
"""Running our commands and the driver in QEMU guests, under software emulation, with no network.

    guest = Guest(debian_kernel("arm64", "6.12"), directory, cpus=2, icount=True)
    guest.add_commands()
    guest.add_workload("split")
    outcome = guest.run("operf split && oparchive -o /out/split.opar")
    archive = outcome.files / "split.opar"
"""

from .kernels import DEBIAN_KERNELS, Kernel, debian_kernel
from .lockdep import lockdep_kernel
from .machine import Guest
from .outcome import Outcome

__all__ = ["DEBIAN_KERNELS", "Guest", "Kernel", "Outcome", "debian_kernel", "lockdep_kernel"]
