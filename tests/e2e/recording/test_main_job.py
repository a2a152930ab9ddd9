# SPDX-License-Identifier: GPL-2.0-or-later
"""Profile the system with opcontrol, or a command with operf, and read the truth with opreport."""

import math
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import machine
from support.report import SIGMAS, share_margin
from support.workloads import SPLIT_TRUTH

# Five sigma of a 50% share is within 3 points from 7,000 samples on; this gives 10,000.
FAST = "--frequency=5000"
SPLIT_MS = 2000


def own_copy(workloads, program):
    """A system program at a path that only this test runs."""
    return Path(shutil.copy(machine.require_program(program, program), workloads.dir))


def is_anonymous(row):
    return row["image"].startswith("anon ")


def test_the_five_commands(daemon, user, workloads):
    split = workloads("split")
    user.run("opcontrol", f"--session-dir={user.session_dir}", "--setup", "--separate=library")
    started = user.run("opcontrol", "--start").stdout
    assert re.search(r"Using default event: (CYCLES|TIMER)", started)
    assert "Profiler running." in started
    user.run(split, 2000)
    user.run("opcontrol", "--shutdown")
    assert "Daemon not running" in user.run("opcontrol", "--status").stdout

    summary = user.run("opreport", "-t", "5").stdout
    percents = [float(percent) for percent in re.findall(r"(?m)^ *\d+ +([\d.]+) \S", summary)]
    assert "samples|" in summary
    assert percents == sorted(percents, reverse=True) and all(5 <= each <= 100 for each in percents)

    # Whatever else the machine ran is in the reports too, so the rest is about split alone.
    report = user.report("-l")
    report.assert_complete()
    own = report.of(split)
    own.assert_shares(SPLIT_TRUTH)
    total = user.report(split).samples
    assert re.search(rf"(?m)^ *{total} +100.000 split$", user.run("opreport", split).stdout)
    assert re.search(r"(?m)^\d+ .* fifty$", user.run("opreport", "-l").stdout)
    symbols = user.run("opreport", "-l", split).stdout
    for name in SPLIT_TRUTH:
        assert re.search(rf"(?m)^{own.totals('symbol')[name]} .* {name}$", symbols)


def test_split_through_the_daemon(daemon, workloads):
    split = workloads("split")
    report = daemon.record(split, SPLIT_MS, settings=["--event=TIMER", FAST])
    report.assert_complete()
    report.of(split).assert_shares(SPLIT_TRUTH, points=3)


@pytest.mark.parametrize("who", ["user", "nobody"])
def test_split_through_operf(who, request, workloads):
    machine.require_unprivileged_sampling()
    split = workloads("split")
    report = request.getfixturevalue(who).operf("--events=TIMER", FAST, split, SPLIT_MS)
    report.assert_complete()
    report.of(split).assert_shares(SPLIT_TRUTH, points=3)
    assert report.of(split).samples > 0.98 * report.accounting["taken"]
    assert report.accounting["lost"] == 0


def test_weight_is_cpu_time(daemon, workloads):
    program = workloads("one_a")
    report = daemon.record(program, 1000, settings=["--event=TIMER", FAST])
    assert report.events["TIMER"]["unit"] == "nanoseconds"
    weight = report.of(program).totals("symbol", "weight")["work_a"]
    # The timer also runs while a hypervisor has the CPU, which the program's own clock leaves out.
    assert 0.85e9 < weight < 1.3e9


def image_class(name):
    """The name under which both tools' rows for one image meet."""
    if name.startswith(("anon ", "[JIT]", "//anon", "perf-")):
        return "anonymous"
    if name in ("vmlinux", "[kernel.kallsyms]", "[kernel.vmlinux]"):
        return "kernel"
    return "vdso" if "vdso" in name else Path(name).name


def perf_samples_by(user, key):
    rows = user.run("perf", "report", "--stdio", "--quiet", "--field-separator=\t",
                    f"--fields=sample,{key}").stdout
    cells = (line.split("\t") for line in rows.splitlines() if line.strip())
    return [(name.strip(), int(samples)) for samples, name in cells]


def test_shares_by_image_agree_with_perf(daemon, user, workloads):
    machine.require_program("perf", "linux-perf")
    mix = workloads("mix.sh")
    user.run(mix, 0, "mix")
    daemon.start("--event=TIMER", "--frequency=2999", "--separate=thread")
    user.run("perf", "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", 3500,
             "-o", "perf.data", mix, 4, "mix")
    daemon.shutdown()

    # perf followed the load alone, so its threads select the same work from our recording.
    threads = {name.split(":")[0] for name, _ in perf_samples_by(user, "pid")}
    report = daemon.report(f"tid:{','.join(threads)}", "--merge=tid,tgid")
    ours, theirs = Counter(), Counter()
    for image, samples in report.totals("image").items():
        ours[image_class(image)] += samples
    for image, samples in perf_samples_by(user, "dso"):
        theirs[image_class(image)] += samples

    assert min(ours.total(), theirs.total()) > 1000 and len(ours) >= 5
    for image in ours.keys() | theirs.keys():
        shares = [100 * counts[image] / counts.total() for counts in (ours, theirs)]
        margin = math.hypot(*(share_margin(sum(shares) / 2, counts.total())
                              for counts in (ours, theirs)))
        # A per-task timer misses the first instants of each process.
        assert abs(shares[0] - shares[1]) <= margin + 0.5, (image, ours, theirs)


def test_a_process_that_was_already_running(daemon, user, workloads):
    program = workloads("one_a")
    running = user.start(*machine.FAVOURED, program, 600_000)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > 0.05, "the program to start")
    daemon.start("--event=TIMER", FAST)
    before = machine.cpu_seconds(running.pid)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > before + 0.4, "it to run")
    daemon.shutdown()
    daemon.report("-l").of(program).assert_shares({"work_a": 100}, bias=5)


def test_kernel_functions_are_named_without_vmlinux(daemon, workloads):
    dd = own_copy(workloads, "dd")
    report = daemon.record(dd, "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=150",
                           settings=["--event=TIMER", FAST]).of(dd)
    report.assert_shares({"vmlinux": 100}, key="image", bias=5)
    names = report.where(image="vmlinux").shares()
    assert names[None] < 1
    kallsyms = {line.split()[2] for line in Path("/proc/kallsyms").read_text().splitlines()}
    assert names.keys() - {None} <= kallsyms
    # The kernel makes random bytes with ChaCha.
    assert sum(share for name, share in names.items() if "chacha" in (name or "")) > 30, names


def test_the_vdso_is_an_image(daemon, workloads):
    source = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource").read_text()
    if source.strip() not in ("tsc", "kvm-clock", "arch_sys_counter"):
        pytest.skip(f"the vdso cannot read the clock source {source.strip()}")
    program = workloads("vdso")
    report = daemon.record(program, 400, settings=["--event=TIMER", FAST]).of(program)
    (image, share), = report.shares("image").most_common(1)
    assert "vdso" in Path(image).name and image != str(program)
    assert share > 50


def test_anonymous_code_is_shown_by_range(daemon, user, workloads):
    jit = workloads("jit")
    daemon.start("--event=TIMER", FAST, "--separate=library")
    running = user.start(jit, "anon", 500)
    user.finish(running)
    daemon.shutdown()

    report = daemon.report("-l").of(jit)
    (image,) = report.select(is_anonymous).totals("image")
    report.assert_shares({image: 100}, key="image", bias=5)
    pid, first, last = re.fullmatch(r"anon \(tgid:(\d+) range:(0x\w+)-(0x\w+)\)", image).groups()
    assert int(pid) == running.pid
    assert int(last, 16) - int(first, 16) in (4095, 4096)
    assert image in user.run("opreport", jit).stdout


def test_several_events_at_once(daemon, user, workloads):
    pages, period = 30_000, 10
    touch_pages = f"""if True:
        import mmap
        memory = mmap.mmap(-1, {pages} * mmap.PAGESIZE, mmap.MAP_PRIVATE)
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range({pages}):
            memory[page * mmap.PAGESIZE] = 1"""
    python, split = own_copy(workloads, "/usr/bin/python3"), workloads("split")
    daemon.start("--event=TIMER", f"--event=PAGE_FAULTS:{period}", FAST)
    user.run(python, "-I", "-S", "-c", touch_pages)
    user.run(split, 500)
    daemon.shutdown()

    report = daemon.report("-l")
    report.assert_complete()
    assert report.events.keys() == {"TIMER", "PAGE_FAULTS"}
    report.where(event="TIMER").of(split).assert_shares(SPLIT_TRUTH)
    faults = report.where(event="PAGE_FAULTS").totals("app", "weight")
    margin, start_up = SIGMAS * math.sqrt(pages * period), 1500
    assert pages - margin < faults[str(python)] < pages + start_up + margin
    assert faults[str(split)] < start_up
    assert daemon.report("event:PAGE_FAULTS").totals("event").keys() == {"PAGE_FAULTS"}


def test_reading_while_the_daemon_writes(daemon, user, workloads):
    program = workloads("one_a")
    daemon.start("--event=TIMER", FAST, "--flush-interval=1")
    user.run(program, 50)
    daemon.dump()
    user.start(program, 600_000)
    dumper = user.start("sh", "-c", 'until [ -e enough ]; do opcontrol "$0" --dump || exit; done',
                        f"--session-dir={daemon.session_dir}")
    totals = []

    def saw_many_flushes():
        report = daemon.report()
        report.assert_complete()
        assert report.accounting["damaged"] == 0
        totals.append(report.of(program).samples)
        return len(set(totals)) >= 10

    machine.wait_until(saw_many_flushes, "ten different totals")
    (user.home / "enough").touch()
    user.finish(dumper)
    daemon.shutdown()
    totals.append(daemon.report().of(program).samples)
    assert totals[0] > 0 and totals == sorted(totals)
