# SPDX-License-Identifier: GPL-2.0-or-later
# The kernel's build system makes the driver; see docs/driver.md.
EXTRA_DIST += kmodule/Kbuild
EXTRA_DIST += kmodule/counter.c
EXTRA_DIST += kmodule/device.c
EXTRA_DIST += kmodule/dkms.conf
EXTRA_DIST += kmodule/opsample.h
EXTRA_DIST += kmodule/opsample_abi.h
EXTRA_DIST += kmodule/pins.c
EXTRA_DIST += kmodule/record.c
EXTRA_DIST += kmodule/ring.c
EXTRA_DIST += kmodule/sampling.c
EXTRA_DIST += kmodule/timer.c
EXTRA_DIST += kmodule/.clang-format
