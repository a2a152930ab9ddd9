# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing that another program's files do holds up sampling, flushing or control."""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from support import machine
from support.daemon import Daemon
from support.stacks import folded, matching
from support.stage import wait_until_stopped
from support.stalling import StallingMount
from support.workloads import SPLIT_TRUTH

SETTINGS = "--flush-interval=1", "--frequency=1000"
LONG = 60000  # milliseconds; the test ends such a program itself


@pytest.fixture
def mount(user, workloads, scratch):
    """The server is killed with the test's other processes, which fails whatever waits for it."""
    return StallingMount(user, workloads, scratch / "mount")


def start_from(user, mount, path, *arguments):
    """Start a program in the mount's namespace, and wait until its code is in memory."""
    running = user.start(*mount.enter, path, *arguments)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > 0.1, "the program to run")
    return running


def log_of(daemon):
    return next(daemon.session_dir.glob("**/oprofiled.log")).read_text()


def await_notice(daemon, subject):
    machine.wait_until(lambda: f"{subject} does not answer" in log_of(daemon), "the notice")


def await_symbol(daemon, path, symbol):
    """A report on a session's path asks for no flush, so the daemon must flush by itself."""
    session = f"session:{daemon.session_dir}/samples/current"

    def is_flushed():
        listed = daemon.user.run("opreport", session, "-l", "--json", status=None)
        return (not listed.returncode
                and daemon.report("-l", session).of(path).where(symbol=symbol).samples)
    machine.wait_until(is_flushed, f"{symbol} in the session")


def share_of_true_stacks(user):
    """Of the samples in the leaf of a `chain` workload, the share with exactly its callers."""
    folded = user.run("opexport", "--format=folded", "--no-inline").stdout
    in_leaf = re.findall(r"^(.*);leaf (\d+)$", folded, re.MULTILINE)
    total = sum(int(count) for _, count in in_leaf)
    assert total > 100
    return sum(int(count) for callers, count in in_leaf
               if re.search(";_start;.*;main;via_[ab];middle$", callers)) / total


def assert_others_are_recorded(daemon, user, workloads):
    """The program is removed, so that its names can only come from the daemon."""
    other = user.home / "other"
    other.write_bytes(workloads("split_nopie").read_bytes())
    other.chmod(0o755)
    user.run(other, 400)
    other.unlink()
    await_symbol(daemon, other, "twenty")
    assert "Daemon running" in daemon.control("--status").stdout
    daemon.dump()
    report = daemon.report("-l")
    assert report.accounting["lost"] == 0
    assert report.of(other).samples > 300
    report.of(other).assert_shares(SPLIT_TRUTH)


@pytest.mark.parametrize("opened_first", [pytest.param(True, marks=pytest.mark.full), False])
def test_a_stalled_program_lacks_only_its_own_names(daemon, user, workloads, mount, opened_first):
    """With `opened_first`, the stall begins after the file is opened and before it is named."""
    original = workloads("split")
    program = mount.point / "split"
    if opened_first:
        daemon.start(*SETTINGS, "--flush-interval=2")
    running = start_from(user, mount, program, LONG)
    with mount.stalled():
        if not opened_first:
            daemon.start(*SETTINGS)
        await_notice(daemon, program)
        assert_others_are_recorded(daemon, user, workloads)
        assert daemon.report("-l").of(program).samples > 100
    await_symbol(daemon, program, "fifty")
    running.kill()
    daemon.shutdown()
    original.unlink()
    assert daemon.report("-l").of(program).where(symbol="fifty").samples > 0
    assert log_of(daemon).count(f"{program} does not answer") == 1


@pytest.mark.full
@pytest.mark.parametrize("end", [Daemon.shutdown, lambda daemon: daemon.kill(signal.SIGTERM),
                                 Daemon.kill], ids=["shutdown", "SIGTERM", "SIGKILL"])
def test_the_daemon_ends_and_starts_again_during_a_stall(daemon, user, workloads, mount, end):
    workloads("split")
    start_from(user, mount, mount.point / "split", LONG)
    with mount.stalled():
        daemon.start(*SETTINGS)
        await_notice(daemon, mount.point / "split")
        end(daemon)
        assert "Daemon started" in daemon.start(*SETTINGS).stdout
        daemon.shutdown()


def test_samples_taken_during_a_short_stall_get_their_names(user, workloads, mount):
    original = workloads("split")
    running = start_from(user, mount, mount.point / "split", LONG)
    with mount.stalled():
        recording = user.start("operf", f"--pid={running.pid}")
        said = ""
        while "does not answer" not in said or "Profiler started" not in said:
            said += next(recording.stderr)
        goal = machine.cpu_seconds(running.pid) + 0.2
        machine.wait_until(lambda: machine.cpu_seconds(running.pid) > goal, "samples")
    next(line for line in recording.stderr if "answers again" in line)
    recording.send_signal(signal.SIGINT)
    user.finish(recording)
    original.unlink()
    code = user.report("-l").where(image=str(mount.point / "split"))
    assert code.where(symbol="fifty").samples == code.samples > 100


@pytest.mark.full
def test_a_stalled_debug_file_holds_nothing_up(daemon, user, workloads, mount):
    program = user.home / "split_debuglink"
    workloads("split_debuglink").rename(program)
    (user.home / "split_debuglink.debug").symlink_to(mount.point / "split_debuglink.debug")
    daemon.start(*SETTINGS)
    with mount.stalled():
        start_from(user, mount, program, LONG)
        await_notice(daemon, f"the debug file of {program}")
        assert_others_are_recorded(daemon, user, workloads)
    await_symbol(daemon, program, "fifty")


@pytest.mark.full
def test_a_stalled_perf_map_holds_nothing_up(daemon, user, workloads, mount):
    """The program has a namespace of its own, since the server must keep the real /tmp."""
    running = start_from(user, mount, "unshare", "--mount", workloads("jit"), "anon", LONG)
    pid = running.pid
    start = re.search(r"^(\w+)-\w+ rwx", Path(f"/proc/{pid}/maps").read_text(), re.MULTILINE)[1]
    (workloads.dir / f"perf-{pid}.map").write_text(f"{start} 1000 generated\n")
    user.run("nsenter", f"--target={pid}", "--mount", "mount", "--bind", mount.point, "/tmp")
    with mount.stalled():
        daemon.start(*SETTINGS)
        machine.wait_until(lambda: re.search(rf"\b{pid}\b\S* does not answer", log_of(daemon)),
                           "the notice")
        assert_others_are_recorded(daemon, user, workloads)
    await_symbol(daemon, workloads.dir, "generated")


@pytest.mark.full
def test_a_process_that_hangs_in_exec_holds_nothing_up(daemon, user, workloads, mount):
    """It closes a file of the stopped server with its lock held, and /proc/PID/maps needs that."""
    code = ("import os, sys; os.open(sys.argv[1], os.O_RDONLY); print(flush=True); input();"
            "print(flush=True); os.execv('/bin/true', ['true'])")
    hung = user.start(*mount.enter, sys.executable, "-c", code, mount.point / "stallfs",
                      stdin=subprocess.PIPE)
    hung.stdout.readline()
    mount.server.send_signal(signal.SIGSTOP)
    wait_until_stopped(mount.server)
    print(file=hung.stdin, flush=True)
    hung.stdout.readline()
    # Reading wchan or stat would need the lock too.
    status = Path(f"/proc/{hung.pid}/status")
    machine.wait_until(lambda: "S (sleeping)" in status.read_text(), "the exec to hang")
    reader = user.start("cat", f"/proc/{hung.pid}/maps")
    try:
        reader.wait(0.3)
        pytest.skip("this kernel closes the files of an exec without the lock")
    except subprocess.TimeoutExpired:
        pass
    daemon.start(*SETTINGS)
    await_notice(daemon, f"/proc/{hung.pid}")
    assert_others_are_recorded(daemon, user, workloads)
    daemon.shutdown()


def test_a_mount_that_answers_gives_stacks_and_debug_files(user, workloads, mount):
    """The mount is not there for the reports, so every name is the recorder's."""
    workloads("chain_nofp"), workloads("split_debuglink")
    user.run(*mount.enter, "operf", "-g", mount.point / "chain_nofp", 400)
    assert share_of_true_stacks(user) > 0.9
    user.run(*mount.enter, "operf", mount.point / "split_debuglink", 400)
    user.report("-l").of(mount.point).assert_shares(SPLIT_TRUTH)


@pytest.mark.full
def test_vast_rules_are_copied_once_there_is_room_for_them(user, workloads, mount):
    """They take 8 MB, so the first job only measures them. Stacks are cut until the second ends."""
    workloads("chain_vast")
    user.run(*mount.enter, "operf", "-g", mount.point / "chain_vast", 2000)
    assert share_of_true_stacks(user) > 0.3


def test_it_gives_the_stacks_of_go_too(user, workloads, mount):
    workloads("leaves")
    user.run(*mount.enter, "operf", "-g", mount.point / "leaves")
    stacks = folded(user)
    whole = matching(stacks, "^runtime.goexit.*;main.main;main.middle;main.leaf$")
    assert whole > matching(stacks, "main.leaf$") / 2, stacks


def test_local_files_need_no_helper(user, operf, workloads):
    mounts = Path("/proc/self/mountinfo").read_text()
    if re.search(r" - (fuse|nfs|autofs|9p|cifs|virtiofs)", mounts):
        pytest.skip("this machine has remote mounts")
    listed = user.run("operf", "sh", "-c",
                      f"{workloads('split')} 200; grep -sl opsample-helper /proc/[0-9]*/comm"
                      " | sed 's/comm$/status/' | xargs -r grep -sx \"PPid:.$PPID\"; true")
    assert listed.stdout == ""


@pytest.mark.parametrize("name", ["chain_vast", "chain_vast_no_id"])
def test_a_vast_binary_is_not_read_between_two_rounds(user, operf, workloads, name):
    """Its code and its rules are 8 MB each, and the recorder itself reads neither."""
    def bytes_read(program):
        output = user.run("operf", "-g", "sh", "-c",
                          f"{program} 1000; cat /proc/$PPID/task/$PPID/io").stdout
        return int(re.search(r"rchar: (\d+)", output)[1])

    usual = bytes_read(workloads("chain_nofp"))
    assert bytes_read(workloads(name)) - usual < 2 << 20
    workloads(name).unlink()
    # There are no rules for the samples that are taken while a helper hashes the file.
    assert share_of_true_stacks(user) > (0.3 if name.endswith("no_id") else 0.99)


@pytest.mark.parametrize("paused", [(), ("--paused",)])
def test_the_watchdog_is_pinged(daemon, user, paused):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(user.home / "notify"))
        manager.settimeout(machine.PATIENCE_SECONDS)
        running = user.start("oprofiled", f"--session-dir={daemon.session_dir}", *paused,
                             env={"NOTIFY_SOCKET": manager.getsockname(),
                                  "WATCHDOG_USEC": "100000"})
        assert [manager.recv(100) for _ in range(4)] == [b"READY=1"] + 3 * [b"WATCHDOG=1"]
        os.kill(running.pid, signal.SIGTERM)
        user.finish(running)
