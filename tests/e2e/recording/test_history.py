# SPDX-License-Identifier: GPL-2.0-or-later
"""A daemon that is left on: spans of time, budgets, crashes and disks that fail."""

import contextlib
import errno
import re
import subprocess
import time
from datetime import datetime, timezone

import pytest

from support.machine import wait_until

TIMER = ("--event=TIMER", "--frequency=2000")
# The maze workload fills this budget, since nearly every one of its samples has a new stack.
LITTLE_MEMORY = ("--event=TIMER", "--frequency=10000", "--callgraph=32", "--unwind=fp",
                 "--max-memory=512K", "--flush-interval=86400")
KB = 1024


@pytest.fixture
def program(workloads):
    return workloads("one_a")


@pytest.fixture
def disk(daemon):
    """A tmpfs of 4 MB under the daemon."""
    disk = daemon.session_dir
    disk.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", "size=4m,mode=755", "tmpfs", disk]
    if subprocess.run(mount, check=False).returncode:
        pytest.skip("cannot mount a tmpfs")
    try:
        with contextlib.closing(daemon):
            yield disk
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def samples_of(daemon, program, *spec):
    report = daemon.report("-l", *spec)
    report.assert_balanced()
    assert report.accounting["damaged"] == 0 and "damaged" not in report.stderr
    return report.of(program).samples


def current(daemon):
    return daemon.session_dir / "samples/current"


def next_second():
    time.sleep(1 - time.time() % 1)
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S")


def fill(disk):
    with pytest.raises(OSError) as failure:
        (disk / "filler").write_bytes(bytes(5000 * KB))
    assert failure.value.errno == errno.ENOSPC


def test_spans_divide_a_session_and_archives_of_them_add_up(user, daemon, workloads):
    first, second = workloads("one_a"), workloads("one_b")
    daemon.record(first, 200, settings=TIMER)
    middle = next_second()
    whole = daemon.record(second, 200)
    early, late = (daemon.report("-l", f"{tag}:{middle}") for tag in ("until", "since"))
    assert early.of(first).samples == whole.of(first).samples and not early.of(second).samples
    assert early.samples + late.samples == whole.samples
    assert "This covers" in late.stderr and "This covers" not in whole.stderr

    place = f"--session-dir={daemon.session_dir}"
    user.run("oparchive", place, "-o", "early.opar", f"until:{middle}")
    user.run("oparchive", place, "-o", "late.opar", f"since:{middle}")
    assert user.report("archive:late.opar").samples == late.samples
    assert user.report("archive:early.opar,late.opar").samples == whole.samples
    for command in (["opreport"], ["oparchive", "-o", "none.opar"]):
        said = user.run(*command, place, "until:2001-01-01", status=1).stderr
        assert "What was recorded lies between 20" in said


def test_sigkill_costs_nothing_that_was_flushed(user, daemon, program):
    flushed = 0
    for delay in (0, 0.002, 0.005, 0.01, 0.03):
        daemon.start(*TIMER)
        user.run(program, 50)
        daemon.dump()
        before, flushed = flushed, samples_of(daemon, program)
        assert flushed > before
        dump = user.start("opcontrol", f"--session-dir={daemon.session_dir}", "--dump")
        time.sleep(delay)
        daemon.kill()
        user.finish(dump, status=None)
        assert samples_of(daemon, program) == flushed
    daemon.record(program, 10)
    assert {path.suffix or path.name for path in current(daemon).iterdir()} == {"journal", ".ops"}


@pytest.mark.parametrize("fault", ["full", "read-only"])
def test_counting_goes_on_while_the_disk_refuses(user, daemon, disk, workloads, fault):
    first, second = workloads("one_a"), workloads("one_b")
    daemon.start(*TIMER)
    user.run(first, 100)
    daemon.dump()
    flushed = samples_of(daemon, first)
    if fault == "full":
        fill(disk)
    else:
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
    user.run(second, 300)
    cause = "No space left" if fault == "full" else "Read-only"
    assert cause in daemon.control("--dump", status=1).stderr
    assert cause in daemon.control("--status").stderr
    assert samples_of(daemon, first) == flushed

    if fault == "full":
        (disk / "filler").unlink()
    else:
        subprocess.run(["mount", "-o", "remount,rw", disk], check=True)
    daemon.dump()
    assert cause not in daemon.control("--status").stderr
    assert samples_of(daemon, second) > 400


def test_a_full_memory_is_flushed_early(user, daemon, workloads):
    maze = workloads("maze_fp")
    daemon.start(*LITTLE_MEMORY)
    hour = time.time() // 3600
    user.run(maze, 500)
    # A report on a session's path asks for no flush.
    place = f"session:{current(daemon)}"
    wait_until(lambda: user.run("opreport", place, maze, status=None).returncode == 0,
               "a flush that nobody asked for")
    daemon.shutdown()
    assert "over_budget" not in daemon.report().accounting["dropped"]
    log = (daemon.session_dir / "samples/oprofiled.log").read_text()
    # The shutdown is a flush, and so is the end of an hour.
    assert int(re.search(r"(\d+) flushes", log)[1]) > 1 + time.time() // 3600 - hour


def test_what_fits_neither_memory_nor_disk_is_accounted_for(user, daemon, disk, workloads, cgroup):
    maze = workloads("maze_fp")
    in_cgroup = ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup)
    # On a busy machine, other programs' samples would fill the memory first.
    daemon.start(*LITTLE_MEMORY, f"--cgroup={cgroup}")
    fill(disk)
    user.run(*in_cgroup, maze, 1000)
    wait_until(lambda: "--max-memory is used up" in daemon.control("--status").stderr,
               "the memory to fill")
    user.run(*in_cgroup, maze, 50)
    (disk / "filler").unlink()
    daemon.dump()
    assert samples_of(daemon, maze) and daemon.report().accounting["dropped"]["over_budget"]
    assert "--max-memory is used up" not in daemon.control("--status").stderr


@pytest.mark.full
def test_an_interval_larger_than_the_budget_keeps_its_newest_part(user, daemon, workloads, cgroup):
    maze, last = workloads("maze_fp"), workloads("one_a")
    daemon.start("--event=TIMER", "--frequency=20000", "--callgraph=32", "--unwind=fp",
                 "--max-size=256K", "--flush-interval=86400", f"--cgroup={cgroup}")
    user.run("sh", "-c", 'echo $$ >"$0/cgroup.procs" && "$1" 3000 && "$2" 20', cgroup, maze, last)
    daemon.dump()
    wait_until(lambda: "(compacting)" not in daemon.control("--status").stderr, "the compaction")
    used = sum(512 * path.stat().st_blocks for path in current(daemon).iterdir())
    assert 128 * KB <= used <= 256 * KB
    assert daemon.report().accounting["expired"]
    assert samples_of(daemon, maze) and samples_of(daemon, last)


def test_the_status_tells_when_the_last_flush_was(daemon):
    def age():
        return float(re.search(r"Last flush: (\S+) s ago", daemon.control("--status").stderr)[1])

    daemon.start(*TIMER, "--flush-interval=86400")
    began = time.monotonic()
    daemon.dump()
    assert age() <= time.monotonic() - began + 0.05
    wait_until(lambda: age() >= 0.3, "the flush to age")


def test_a_start_sets_aside_what_it_cannot_add_to(daemon, program):
    daemon.record(program, 50, settings=TIMER)
    (current(daemon) / "journal").write_bytes(b"not a journal at all")
    before = {path.name: path.read_bytes() for path in current(daemon).iterdir()}
    assert daemon.record(program, 50).of(program).samples
    aside = current(daemon).with_name("damaged-1")
    assert {path.name: path.read_bytes() for path in aside.iterdir()} == before


@pytest.mark.parametrize("removed", ["samples", "samples/current", "samples/current/*"])
def test_it_goes_on_after_the_session_is_removed(user, daemon, program, removed):
    daemon.start(*TIMER)
    user.run(program, 100)
    daemon.dump()
    subprocess.run(f"rm -r {removed}", shell=True, cwd=daemon.session_dir, check=True)
    user.run(program, 100)
    daemon.shutdown()
    assert "was removed" in (daemon.session_dir / "samples/oprofiled.log").read_text()
    assert samples_of(daemon, program) > 20
    assert daemon.report("-l").of(program).select(lambda row: row["symbol"]).samples > 20


def test_it_ends_when_its_directory_is_removed(daemon):
    daemon.start(*TIMER, "--flush-interval=1")
    # A flush may create a file while rm runs, so repeat rm until it succeeds.
    wait_until(lambda: not subprocess.run(["rm", "-rf", daemon.session_dir]).returncode,
               "the directory to go")
    daemon.kill(0)  # sends nothing, and fails unless the daemon exits


def test_sizes_are_checked_and_kept(user):
    place = f"--session-dir={user.session_dir}"
    user.run("opcontrol", place, "--max-size=2048k", "--max-memory=1.5M")
    shown = user.run("opcontrol", "--status").stdout.splitlines()
    assert {"Max size: 2M", "Max memory: 1536K"} <= set(shown)
    for bad in ("", "64", "1,5M", "-1M", "1T", "99999999999999999999G"):
        assert "from 256K to 1G" in user.run("opcontrol", f"--max-size={bad}", status=1).stderr


@pytest.mark.full
def test_readers_and_requests_are_safe_while_it_compacts(user, daemon, program):
    """Each flush adds a little to the session, so many flushes fill the smallest budget."""
    daemon.start(*TIMER, "--max-size=256K", "--callgraph=32", "--unwind=fp", "--separate=all")
    user.run(program, 100)
    daemon.control("--save=kept")
    saved = current(daemon).with_name("kept")
    before = {path.name: path.read_bytes() for path in saved.iterdir()}
    place = f"--session-dir={daemon.session_dir}"
    user.start("sh", "-c", f"while :; do '{program}' 2; opcontrol '{place}' --dump; done",
               stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    journal = current(daemon) / "journal"
    lengths = [0]

    def has_shrunk():
        if user.run("opreport", place, status=None).returncode == 0:
            samples_of(daemon, program)
            user.run("oparchive", place, "-o", "now.opar")
            user.report("archive:now.opar").assert_balanced()
            lengths.append(journal.stat().st_size)
        return lengths[-1] < max(lengths)

    wait_until(has_shrunk, "a compaction")
    daemon.control("--save=again")
    samples_of(daemon, program, "session:again")
    daemon.control("--reset")
    assert {path.name: path.read_bytes() for path in saved.iterdir()} == before
