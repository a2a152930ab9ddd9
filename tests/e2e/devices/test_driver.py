# SPDX-License-Identifier: GPL-2.0-or-later
"""The kernel driver, which is only ever loaded in guests. One boot shows as much as it can."""

import math
import os

import pytest

from guest import Guest, lockdep_kernel
from support.guests import make_guest
from support.machine import SOURCE
from support.report import SIGMAS
from support.stacks import folded, matching

pytestmark = pytest.mark.cross

FILES = SOURCE / "tests/guest/driver"
PRELUDE = (FILES / "prelude.sh").read_text()
SPLIT = {"fifty": 50, "thirty": 30, "twenty": 20}


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def equip(guest, *workloads):
    guest.add_commands(static=guest.kernel.target.name == "armhf")
    guest.add_modules(SOURCE / "kmodule")
    for name in workloads:
        guest.add_workload(name)
    return guest


def report_of(user, outcome, name, *arguments):
    report = user.report("-l", *arguments, session_dir=outcome.files / name)
    assert report.accounting["lost"] == 0
    return report


def said(outcome, name):
    return (outcome.files / name).read_text()


def assert_count(report, expected, bias):
    assert abs(report.samples - expected) <= SIGMAS * math.sqrt(expected) + bias * expected


EVERYDAY_USE = """
refused unloaded opcontrol --start --backend=driver
record unloaded '' true
opcontrol --init
record driver --frequency=4000 split 500
record perf '--frequency=4000 --backend=perf' split 500
record faults --event=PAGE_FAULTS true
record stacks '--frequency=2000 --callgraph=32 --unwind=fp' chain_fp 100

rest() {
    before=$(timer_interrupts)
    sleep 4
    echo $(($(timer_interrupts) - before)) >"/out/$1.interrupts"
}
record idle --frequency=1000 rest idle
record awake '--frequency=1000 --include-idle' rest awake
record bursty --frequency=1000 bursty 1000

awkward() {
    /usr/bin/short 100 >/out/short.truth
    cp /usr/bin/one_a /tmp/doomed
    sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec /tmp/doomed 100' &
    echo $! >/out/doomed.pid
    until [ "$(cat /proc/$!/comm)" = doomed ]; do :; done
    sleep 0.01
    rm /tmp/doomed
    wait
    modprobe hot
    echo 300 >/sys/module/hot/parameters/spin_ms
    [ ! -e /usr/bin/split_i386 ] || split_i386 300
}
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job
# The ring must outlast the reading of kallsyms for the new module, which is slow here.
record awkward '--frequency=2000 --cpu-buffer-size=20000' awkward

refused blocked without_perf opcontrol --start --backend=perf
without_perf opcontrol --start --session-dir=/out/blocked --backend=auto >/dev/null
one_a 100
opcontrol --deinit >/dev/null
[ ! -e /sys/module/opsample ]
"""


def check_choice_of_backend(outcome):
    assert "the driver is not loaded" in said(outcome, "unloaded.error")
    assert "Backend: perf (the driver is not loaded)" in said(outcome, "unloaded.status")
    assert "Backend: driver (it is loaded)" in said(outcome, "driver.status")
    assert "Backend: perf (it was asked for)" in said(outcome, "perf.status")
    assert "Backend: perf (the driver cannot sample PAGE_FAULTS)" in said(outcome, "faults.status")
    assert "perf_event_open is not permitted" in said(outcome, "blocked.error")


def check_sources_agree(user, outcome):
    for source in ("driver", "perf"):
        report = report_of(user, outcome, source).where(image="/usr/bin/split")
        report.assert_shares(SPLIT)
        assert_count(report, 2000, bias=0.05)
    assert report_of(user, outcome, "blocked").where(symbol="work_a").samples > 150
    assert report_of(user, outcome, "stacks").where(symbol="leaf").samples > 150


def check_idle(user, outcome, architecture):
    # Debian's i386 kernel is built with a periodic tick, which nothing can stop.
    ticks = 4 * 250 if architecture == "i386" else 0
    interrupts = int(said(outcome, "idle.interrupts"))
    print(f"timer interrupts in 4 idle seconds: {interrupts}")
    assert interrupts - ticks < 400 and int(said(outcome, "awake.interrupts")) > 3500
    assert report_of(user, outcome, "awake").where(image="vmlinux").samples > 3500
    bursty = report_of(user, outcome, "bursty").where(image="/usr/bin/bursty")
    bursty.assert_shares({"in_bursts": 50, "steadily": 50})


def check_names(user, outcome, architecture):
    report = report_of(user, outcome, "awkward")
    worked_ms = int(said(outcome, "short.truth").split()[0].removeprefix("short_work_ms="))
    assert_count(report.where(image="/usr/bin/short", symbol="short_work"), 2 * worked_ms, 0.1)
    assert_count(report.where(image="/tmp/doomed", symbol="work_a"), 200, 0.05)
    # These have ended before the daemon can look them up, so the driver must have named them.
    threads = user.report("--by=thread", "program:short", session_dir=outcome.files / "awkward")
    assert threads.shares("name")["short"] > 95
    owners = [user.report(f"--by={kind}", "program:doomed", session_dir=outcome.files / "awkward")
              for kind in ("process", "cgroup")]
    assert owners[0].rows[0]["name"] == "doomed"
    assert owners[0].rows[0]["pid"] == int(said(outcome, "doomed.pid"))
    assert owners[1].shares("name")["/job"] > 90
    assert_count(report.where(image="hot", symbol="hot_function"), 600, 0.05)
    if architecture == "x86_64":
        report.where(image="/usr/bin/split_i386").assert_shares(SPLIT)
    assert report.accounting["dropped"].keys() <= {"mapping_busy"}


@pytest.mark.parametrize("architecture, series", [
    ("x86_64", "6.1"), full("x86_64", "6.12"), full("arm64", "6.1"), full("arm64", "6.12"),
    full("i386", "6.1")])
def test_the_driver_in_everyday_use(user, scratch, architecture, series):
    guest = make_guest(scratch / "guest", architecture, series, icount=True, slowness=1)
    equip(guest, "split", "short", "one_a", "chain_fp",
          *(["split_i386"] if architecture == "x86_64" else []))
    guest.add_modules(FILES / "hot_module")
    guest.add_c_program(FILES / "bursty.c")
    guest.add_c_program(FILES / "without_perf.c")
    outcome = guest.run(PRELUDE + EVERYDAY_USE)
    check_choice_of_backend(outcome)
    check_sources_agree(user, outcome)
    check_idle(user, outcome, architecture)
    check_names(user, outcome, architecture)


TEN_IDLE_SECONDS = """
rest() {
    before=$(timer_interrupts)
    sleep 10
    echo $(($(timer_interrupts) - before)) >/out/interrupts
}
opcontrol --init
record idle --backend=driver rest
"""

ON_TWO_CPUS = """
on_both() {
    taskset 1 one_a 300 &
    taskset 2 one_b 300
    wait
}
opcontrol --init
record busy '--backend=driver --callgraph=16' on_both
opcontrol --deinit >/dev/null
[ ! -e /sys/module/opsample ]
[ ! -e /dev/opsample ]
"""


@pytest.mark.full
def test_a_small_arm_device_sleeps_and_unloads(user, scratch):
    guest = equip(make_guest(scratch / "guest", "armhf", memory_mb=128, icount=True),
                  "one_a", "one_b")
    interrupts = int(said(guest.run(PRELUDE + TEN_IDLE_SECONDS), "interrupts"))
    print(f"timer interrupts in 10 idle seconds: {interrupts}")
    assert interrupts < 200

    guest.cpus, guest.icount = 2, False
    outcome = guest.run(PRELUDE + ON_TWO_CPUS, timeout=600)
    stacks = folded(user, f"--session-dir={outcome.files / 'busy'}")
    # ARM's frames have no fixed layout, so the driver must give these functions no caller.
    assert stacks["work_a"] and stacks["work_b"] and not matching(stacks, ";work_[ab]$")


def put_through_ordeal(user, guest):
    equip(guest, "short", "one_a", "one_b")
    guest.add_c_program(FILES / "misuse.c")
    outcome = guest.run(PRELUDE + (FILES / "ordeal.sh").read_text(), timeout=600)
    assert "Permission denied" in said(outcome, "unprivileged.error")
    assert "busy" in said(outcome, "pinned.error")
    # Without -icount a busy host costs samples, so only their presence is certain.
    hotplug = report_of(user, outcome, "hotplug")
    assert hotplug.where(symbol="work_a").samples and hotplug.where(symbol="work_b").samples
    return outcome


@pytest.mark.full
@pytest.mark.parametrize("architecture, series", [
    ("x86_64", "6.1"), ("x86_64", "6.12"), ("arm64", "6.12"), ("i386", "6.1")])
def test_no_misuse_upsets_the_kernel(user, scratch, architecture, series):
    put_through_ordeal(user, make_guest(scratch / "guest", architecture, series, cpus=2))


@pytest.mark.skipif(not os.environ.get("OPSAMPLE_LOCKDEP"),
                    reason="builds a kernel: set OPSAMPLE_LOCKDEP=1")
def test_lockdep_has_no_complaint(user, scratch):
    guest = Guest(lockdep_kernel(), scratch / "guest", cpus=2)
    assert "Lock dependency validator" in put_through_ordeal(user, guest).dmesg
