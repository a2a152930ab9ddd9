# SPDX-License-Identifier: GPL-2.0-or-later
"""The guests themselves: each kernel boots and takes a module, and no failure goes unnoticed."""

import random

import pytest

from cross.host import Failure
from guest import DEBIAN_KERNELS
from support.guests import make_guest
from support.machine import SOURCE

pytestmark = [pytest.mark.cross, pytest.mark.full]

EXAMPLE_MODULE = SOURCE / "tests/guest/example_module"


@pytest.mark.parametrize("architecture, series", DEBIAN_KERNELS)
def test_a_guest_runs_programs_and_modules_and_returns_files(scratch, architecture, series):
    guest = make_guest(scratch, architecture, series, cpus=2)
    noise = scratch / "noise"
    noise.write_bytes(random.randbytes(100_000))
    guest.add(noise, "/noise")
    guest.add_workload("plt")
    guest.add_modules(EXAMPLE_MODULE)
    outcome = guest.run("plt 10 >&2; modprobe example; uname -r; nproc; cp /noise /out")
    assert outcome.stdout.split() == [guest.kernel.release, "2"]
    assert guest.kernel.release.startswith(f"{series}.")
    assert "example: loaded" in outcome.dmesg
    assert (outcome.files / "noise").read_bytes() == noise.read_bytes()


@pytest.mark.parametrize("script, complaint", [
    ("false; true", "ended with 1, not 0"),
    ("modprobe example warn=1", "kernel complained"),
    ("sleep 1000", "ran out of time"),
    ("echo c >/proc/sysrq-trigger", "did not reach its end marker"),
])
def test_a_guest_that_goes_wrong_fails_the_test(scratch, script, complaint):
    guest = make_guest(scratch, "arm64", icount=True, pmu=True)
    if "modprobe" in script:
        guest.add_modules(EXAMPLE_MODULE)
    with pytest.raises(Failure, match=complaint):
        guest.run(script, timeout=5)
