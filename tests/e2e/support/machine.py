# SPDX-License-Identifier: GPL-2.0-or-later
"""Where things are, and skips for what this machine or this user lacks."""

import os
import shutil
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[3]
SHARED = Path(os.environ.get("OPSAMPLE_SHARED") or SOURCE.parent / "shared")

# Only a hang should ever reach this, however busy the machine is.
PATIENCE_SECONDS = 180


def perf_event_paranoid():
    try:
        return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    except FileNotFoundError:
        pytest.skip("this kernel has no perf_event")


def require_root(purpose):
    if os.geteuid() != 0:
        pytest.skip(f"needs root to {purpose}")


def require_unprivileged_sampling():
    if (level := perf_event_paranoid()) > 2:
        pytest.skip(f"kernel.perf_event_paranoid is {level}: ordinary users cannot sample")


def require_program(name, package):
    return shutil.which(name) or pytest.skip(f"needs {name}, from the package {package}")


def require_x86_64():
    if os.uname().machine != "x86_64":
        pytest.skip("needs an x86-64 machine")


def wait_until(condition, what):
    """Poll until condition() is true, and return its value. No fixed sleep is long enough."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def cpu_seconds(pid):
    """The CPU time that a live process has used so far."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
