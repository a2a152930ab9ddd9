# SPDX-License-Identifier: GPL-2.0-or-later
"""Hardware events through both sources, on QEMU's PMU, where a cycle is a nanosecond."""

import re

import pytest

from support.guests import make_guest
from support.machine import SOURCE
from support.workloads import SPLIT_TRUTH

pytestmark = pytest.mark.cross

# The PMU has 7 counters, so 8 events must take turns.
SCRIPT = (SOURCE / "tests/guest/driver/prelude.sh").read_text() + """
counted() {
    name=$1 settings=$2
    shift 2
    opcontrol --start --session-dir="/out/$name" --separate=kernel $settings >/dev/null
    "$@"
    opcontrol --shutdown >/dev/null
}
one=CYCLES:500000
eight=$one,$one,$one,$one,$one,$one,$one,$one
ophelp >/out/list
refused absent operf -e CACHE_MISSES true
operf -d /out/default split 300
operf -d /out/raw -e r11:500000 split 200
refused precise operf --precise=1 true
ocount -b -e CYCLES,r11 split 100 >/out/counts
operf -d /out/shared -e $eight split 200
opcontrol --init
for backend in perf driver; do
    counted $backend "--backend=$backend --event=CPU_CLK_UNHALTED:500000:0:1:1" split 500
    counted ${backend}_shared "--event=$eight" split 200
done
echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
for backend in perf driver; do
    counted ${backend}_throttled "--backend=$backend --event=CYCLES:100000" split 100
done
"""


@pytest.mark.full
@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_cycles_arrive_through_both_sources(user, scratch, series):
    guest = make_guest(scratch / "guest", "arm64", series, icount=True, pmu=True)
    guest.add_commands()
    guest.add_modules(SOURCE / "kmodule")
    split = guest.add_workload("split")
    files = guest.run(SCRIPT).files

    def report(name):
        return user.report("-l", session_dir=files / name).of(split)

    def running_share(accounting):
        return accounting["running_ns"] / accounting["enabled_ns"]

    listing = (files / "list").read_text()
    assert "\nCYCLES: " in listing and "CACHE_MISSES" not in listing
    assert "PMU has no counter for it\n  Use TIMER" in (files / "absent.error").read_text()
    assert list(report("default").events) == ["CYCLES"]
    assert "no precise form" in (files / "precise.error").read_text()
    # 0x11 is the Arm architecture's code for cycles.
    counts = dict(re.findall(r"(\w+),(\d+),100.00", (files / "counts").read_text()))
    assert int(counts["CYCLES"]) == pytest.approx(100e6, rel=0.1)
    assert int(counts["r11"]) == pytest.approx(int(counts["CYCLES"]), rel=0.001)

    for name, expected in (("default", 600), ("raw", 400), ("perf", 1000), ("driver", 1000)):
        cycles = report(name)
        assert cycles.samples == pytest.approx(expected, rel=0.05), name
        cycles.assert_shares(SPLIT_TRUTH)
        assert running_share(cycles.accounting) > 0.99, name
        assert "had a counter" not in cycles.stderr and "throttled" not in cycles.stderr

    for name in ("shared", "perf_shared", "driver_shared"):
        shared = report(name)
        assert running_share(shared.accounting) == pytest.approx(7 / 8, abs=0.03), name
        assert shared.samples == pytest.approx(7 * 400, rel=0.1), name
        assert "had a counter for only" in shared.stderr

    for name in ("perf_throttled", "driver_throttled"):
        assert "the kernel throttled sampling" in report(name).stderr, name
