# SPDX-License-Identifier: GPL-2.0-or-later
"""A device profiles itself, and the host reads its archive with no conversion."""

import re
import shutil

import pytest

from cross.build import Build
from cross.host import SOURCE, run
from support.guests import make_guest, require_target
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


# The guest's own root cannot be made read-only while its results are being written to it.
WITH_A_READ_ONLY_ROOT = """
mount -t tmpfs none /mnt
cp -a /bin /etc /usr /mnt
mkdir -p /mnt/root /mnt/var/lib
for folder in dev out proc sys; do mkdir /mnt/$folder; mount --bind /$folder /mnt/$folder; done
for folder in run tmp; do mkdir /mnt/$folder; mount -t tmpfs none /mnt/$folder; done
mount -o remount,ro /mnt
env -i PATH=$PATH chroot /mnt sh -eu /etc/journey
"""
WITH_THE_STATIC_FILE = """
touch /root/file 2>/dev/null && exit 9
opcontrol --setup --separate=library
opcontrol --start
split 2000
opcontrol --dump
cat /proc/$(cat /tmp/oprofile/lock)/status >/out/status
opcontrol --shutdown
opreport -t 5 >/out/summary
opreport -l >/out/symbols
oparchive -o /out/device.opar

opcontrol --reset
/etc/init.d/S90oprofiled status >/dev/null || echo "status $?" >/out/init
HOME=/ /etc/init.d/S90oprofiled start >>/out/init
/etc/init.d/S90oprofiled restart >>/out/init
/etc/init.d/S90oprofiled status >/out/init-status
split 500
/etc/init.d/S90oprofiled stop >>/out/init
pidof oprofiled && exit 9
opreport -t 5 >/out/init-summary
"""


@pytest.mark.full
def test_on_a_read_only_arm_device_with_one_static_file(user, scratch):
    guest = make_guest(scratch / "guest", "armhf", memory_mb=128, icount=True, slowness=2)
    musl = require_target("armhf-musl")
    shutil.copytree(Build(musl).stage() / "usr/bin", guest.root / "usr/bin", symlinks=True,
                    dirs_exist_ok=True)
    guest.add(SOURCE / "embedded/daemonrc", "/etc/oprofile/daemonrc")
    guest.add(SOURCE / "embedded/oprofiled.init", "/etc/init.d/S90oprofiled")
    (guest.root / "etc/journey").write_text(WITH_THE_STATIC_FILE)
    original = scratch / "originals/usr/bin/split"
    original.parent.mkdir(parents=True)
    run(*musl.compiler(), "-O2", "-g", "-fno-ipa-icf", "-Wl,--build-id=none", f"-I{SOURCE}",
        "-o", original, SOURCE / "tests/workloads/split.c")
    run(f"{musl.triplet}-strip", "-o", scratch / "split", original)
    split = guest.add(scratch / "split")
    assert not list(guest.root.rglob("*.so*"))

    files = guest.run(WITH_A_READ_ONLY_ROOT).files
    peak_kb = int(re.search(r"VmHWM:\s+(\d+) kB", (files / "status").read_text())[1])
    print(f"The daemon held at most {peak_kb} kB.")
    assert peak_kb * 1024 < 4_000_000
    archive = f"archive:{files}/device.opar"
    summary = (files / "summary").read_text()
    assert re.search(r"(?m)^ +\d+ +\d\d+\.\d+ split$", summary), summary
    assert summary == user.run("opreport", "-t", "5", archive).stdout
    assert (files / "symbols").read_text() == user.run("opreport", "-l", archive).stdout

    assert not set(SPLIT_TRUTH) & set(user.report("-l", archive).totals("symbol"))
    report = user.report("-l", archive, f"--root={scratch}/originals")
    report.assert_complete()
    report.of(split).assert_shares(SPLIT_TRUTH)

    assert (files / "init").read_text().splitlines() == ["status 3", *2 * [
        "Starting oprofiled: OK", "Stopping oprofiled: OK"]]
    assert "Separate options: library" in (files / "init-status").read_text()
    assert re.search(r"(?m) split$", (files / "init-summary").read_text())
