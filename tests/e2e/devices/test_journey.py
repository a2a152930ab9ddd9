# SPDX-License-Identifier: GPL-2.0-or-later
"""A device profiles itself, and the host reads its archive with no conversion."""

import re

import pytest

from support.guests import make_guest
from support.workloads import SPLIT_TRUTH

pytestmark = pytest.mark.cross

ON_THE_DEVICE = """
opcontrol --setup --separate=library --frequency=2000
opcontrol --start
split 1000
dd if=/dev/zero of=/dev/null bs=1M count=400
opcontrol --shutdown
oparchive -o /out/device.opar
oparchive --samples-only -o - >/out/samples.opar
uname -m >/out/machine
"""


def test_from_a_small_device_to_a_report_on_the_host(user, scratch):
    guest = make_guest(scratch / "guest", "i386", memory_mb=128, icount=True)
    guest.add_commands()
    split = guest.add_workload("split")
    files = guest.run(ON_THE_DEVICE).files
    assert (files / "machine").read_text() == "i686\n"
    named = [f"archive:{files}/device.opar"]
    bare = [f"archive:{files}/samples.opar"]
    rooted = [*bare, f"--root={guest.root}"]

    report = user.report("-l", *named)
    report.assert_complete()
    report.of(split).assert_shares(SPLIT_TRUTH)
    kernel = report.where(image="vmlinux")
    hottest, _ = kernel.totals("symbol").most_common(1)[0]
    assert hottest == "clear_user", "that is where a read of /dev/zero spends its time"
    assert kernel.where(symbol=None).samples <= kernel.samples / 100

    summary = user.run("opreport", "-t", "5", *named).stdout
    assert "Pentium III" in summary
    in_user_mode = report.of(split).samples - kernel.of(split).samples
    assert re.search(rf"(?m)^ +{in_user_mode} +[\d.]+ split$", summary), summary
    assert re.search(rf"(?m)^ +{kernel.samples} +[\d.]+ vmlinux$", summary), summary
    symbols = user.run("opreport", "-l", *named).stdout
    assert {*SPLIT_TRUTH, hottest} <= set(symbols.split())

    assert not set(SPLIT_TRUTH) & set(user.report("-l", *bare).totals("symbol"))
    assert user.run("opreport", "-t", "5", *rooted).stdout == summary
    assert user.run("opreport", "-l", *rooted).stdout == symbols


@pytest.mark.full
def test_operf_on_arm64(user, scratch):
    guest = make_guest(scratch / "guest", "arm64", "6.12", cpus=2, icount=True)
    guest.add_commands()
    split = guest.add_workload("split")
    files = guest.run("operf split && oparchive -o /out/split.opar").files
    user.report("-l", f"archive:{files}/split.opar").of(split).assert_shares(SPLIT_TRUTH)
