# SPDX-License-Identifier: GPL-2.0-or-later
"""What perf_event can show only in a guest: CPUs that come and go, and other cgroup mounts."""

import pytest

from support.guests import make_guest
from support.machine import SOURCE

pytestmark = [pytest.mark.cross, pytest.mark.full]

SCRIPT = (SOURCE / "tests/guest/driver/prelude.sh").read_text() + """
cpu() { echo "${name:-} cpu1=$1" >/dev/console; echo "$1" >/sys/devices/system/cpu/cpu1/online; }
inside() { sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$@"; }
# The daemon is slow under emulation, but has seen the new CPU by the time it answers --dump.
arrive_and_return() {
    cpu 1; opcontrol --dump; "$@" taskset 2 one_a 400
    cpu 0; cpu 1; opcontrol --dump; "$@" taskset 2 one_b 400
    cpu 0
}
echo +pids >/sys/fs/cgroup/cgroup.subtree_control
mkdir /sys/fs/cgroup/job
cpu 0
record system --separate=cpu arrive_and_return
record cgroup '--separate=cpu --cgroup=job' arrive_and_return inside /sys/fs/cgroup/job
job='online=/sys/devices/system/cpu/cpu1/online
    echo 1 >$online; sleep $0; taskset 2 one_a 400
    echo 0 >$online; echo 1 >$online; sleep $0; taskset 2 one_b 400; echo 0 >$online'
operf -c -d /out/tasks --per-task sh -c "$job" 0
# Kernel samples would keep operf busy for seconds, reading kallsyms under emulation.
operf -c -d /out/command -e TIMER::0:0:1 sh -c "$job" 2

# Wake-ups are heard on each CPU, even where the other events follow tasks.
operf -d /out/woken --per-task -e OFF_CPU sh -c 'online=/sys/devices/system/cpu/cpu1/online
    echo 1 >$online; echo 0 >$online; echo 1 >$online; sleep 6
    for rival in 1 2; do taskset 2 one_a 100000 & rivals="$rivals $!"; done
    renice -n 19 -p $$; taskset 2 naps 50 0; kill $rivals; echo 0 >$online' >/out/naps

# As in a container, no uevent reaches a network namespace that another user namespace owns.
unshare -Un sleep 1000 &
sleep 1
nsenter -t $! -n opcontrol --start --session-dir=/out/deaf --separate=cpu --cgroup=all
cpu 1; sleep 6; opcontrol --dump; taskset 2 one_a 400
cpu 0; cpu 1; sleep 6; opcontrol --dump; taskset 2 one_b 400
opcontrol --shutdown

rmdir /sys/fs/cgroup/job
mkdir '/mnt/v 1'
until mount -t cgroup -o perf_event none '/mnt/v 1'; do sleep 1; done
mkdir '/mnt/v 1/old'
both() { inside '/mnt/v 1/old' one_a 400; one_b 400; }
record v1 --cgroup=old both
record v1_apart --separate=cgroup both
opcontrol --init
record driver '--separate=cgroup --backend=driver' both
record auto --separate=cgroup true
"""


@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_late_cpus_and_v1_cgroups_are_sampled(user, scratch, series):
    guest = make_guest(scratch / "guest", "x86_64", series, cpus=2)
    guest.add_commands()
    guest.add_modules(SOURCE / "kmodule")
    programs = [guest.add_workload(name) for name in ("one_a", "one_b")]
    naps = guest.add_workload("naps")
    outcome = guest.run(SCRIPT, timeout=400)

    def report(name, *words):
        return user.report(*words, session_dir=outcome.files / name)

    # Without instruction counting, a busy host costs a guest most of its samples.
    for name in ("system", "cgroup", "tasks", "command", "deaf"):
        images = report(name, "cpu:1").totals("image")
        assert all(images[program] >= 10 for program in programs), (name, images)
    queued = report("woken", "-l", "state:runnable").of(naps).totals("symbol")
    # The leaf is the first caller outside the scheduler's text, which holds do_nanosleep.
    assert queued["hrtimer_nanosleep"] >= 10, (queued, (outcome.files / "naps").read_text())
    assert set(report("v1").totals("image")) & set(programs) == {programs[0]}
    for name in ("v1_apart", "driver"):
        cgroups = [set(report(name).where(image=image).totals("cgroup")) for image in programs]
        assert cgroups == [{"/old"}, {"/"}], name
    assert "Backend: perf (the driver does not" in (outcome.files / "auto.status").read_text()
