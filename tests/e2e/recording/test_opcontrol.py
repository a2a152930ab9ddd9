# SPDX-License-Identifier: GPL-2.0-or-later
"""opcontrol's actions and settings, and the life of the daemon."""

import contextlib
import fcntl
import os
import pwd
import signal
import socket
from pathlib import Path

import pytest

from support import machine
from support.daemon import Daemon

TIMER = ("--event=TIMER", "--frequency=2000")


@pytest.fixture
def daemonrc(user):
    """The user's daemonrc, which names a session directory in their home."""
    user.run("opcontrol", f"--session-dir={user.session_dir}")
    return user.home / ".oprofile" / "daemonrc"


@pytest.fixture
def program(workloads):
    return workloads("one_a")


def status(user):
    return user.run("opcontrol", "--status").stdout.splitlines()


def test_help_and_version(user):
    for arguments in ([], ["--help"], ["-?"]):
        result = user.run("opcontrol", *arguments)
        assert not result.stdout and "--shutdown" in result.stderr
    assert "opsample" in user.run("opcontrol", "-v").stdout


def test_events_are_listed(user):
    machine.require_unprivileged_sampling()
    assert "TIMER: (counter: all)\n\t" in user.run("opcontrol", "-l").stdout


def test_settings_last_and_are_shown(user, daemonrc, program):
    user.run("opcontrol", "-p", "kernel,cpu", "-c", 12, "--image", program, "--no-vmlinux")
    user.run("opcontrol", "--setup", "--buffer-size=9000", "--kernel-range=c000,0xd000")
    assert status(user) == [
        "Daemon not running", f"Session-dir: {user.session_dir}",
        "Separate options: library kernel cpu", "vmlinux file: none", f"Image filter: {program}",
        "Call-graph depth: 12", "Buffer size: 9000", "Kernel range: c000,d000", "Frequency: 499",
        "Flush interval: 30"]
    assert "SEPARATE_KERNEL=1\n" in daemonrc.read_text()
    user.run("opcontrol", "--separate=thread", "--image=all")
    assert {"Separate options: thread", "Image filter: none"} <= set(status(user))


def test_the_first_event_replaces_the_stored_ones(user, daemonrc):
    machine.require_unprivileged_sampling()
    user.run("opcontrol", "-e", "TIMER", "-e", "PAGE_FAULTS:100")
    assert {"Event 0: TIMER", "Event 1: PAGE_FAULTS:100"} <= set(status(user))
    user.run("opcontrol", "-e", "PAGE_FAULTS:50")
    assert [line for line in status(user) if "Event" in line] == ["Event 0: PAGE_FAULTS:50"]
    user.run("opcontrol", "--event=default")
    assert "EVENTS" not in daemonrc.read_text()


@pytest.mark.parametrize("arguments, cause", [
    ("--frobnicate", "unknown option"),
    ("start", '"start" is not an option\n  Write --start.'),
    ("make", "use operf"),
    ("--setup", "no setting"),
    ("--start --stop", "both actions"),
    ("--dump --callgraph=3", "--callgraph cannot go with --dump"),
    ("--status --verbose", "--verbose is for"),
    ("--start --verbose=loud", '"loud"'),
    ("--callgraph=3 --event=NO_SUCH", "NO_SUCH"),
    ("--separate=process", "Choose from: none, library"),
    ("--frequency=0", "from 1 to"),
    ("--session-dir=", "Give a path"),
    ("--session-dir=/dev/null", "Not a directory"),
    ("--vmlinux=missing", "No such file"),
    ("--kernel-range=10", "START,END"),
    ("--buffer-size=10 --buffer-watershed=20", "does not fit"),
    ("--xen=/boot/xen", "Xen"),
    ("--active-domains=1", "Xen"),
    ("--s390hwsampbufsize=4", "System z"),
    ("--dump", "no daemon is running"),
])
def test_bad_input_is_explained_and_changes_nothing(user, daemonrc, arguments, cause):
    before = daemonrc.read_bytes()
    result = user.run("opcontrol", *arguments.split(), status=1)
    assert cause in result.stderr and "\n  " in result.stderr and not result.stdout
    assert daemonrc.read_bytes() == before and not user.session_dir.exists()


def test_a_bad_daemonrc_line_is_named_and_can_be_overridden(user, daemonrc):
    daemonrc.write_text(f"\ufeff# mine\r\nSESSION_DIR = '{user.session_dir}'\r\nFREQUENCY=fast\r\n")
    assert f"{daemonrc}, line 3" in user.run("opcontrol", "--status", status=1).stderr
    user.run("opcontrol", "--frequency=99")
    assert "Frequency: 99" in status(user) and daemonrc.read_text().startswith("# mine\n")


def test_a_linked_daemonrc_stays_a_link(user, daemonrc):
    target = daemonrc.rename(user.home / "dotfile")
    daemonrc.symlink_to("../dotfile")
    user.run("opcontrol", "--frequency=77")
    assert daemonrc.is_symlink() and "FREQUENCY=77\n" in target.read_text()


def test_without_a_daemon(user, daemonrc):
    for action in ("--stop", "-h"):
        assert user.run("opcontrol", action).stderr == "Daemon not running\n"
    user.run("opcontrol", "--reset")
    assert "No samples" in user.run("opcontrol", "--save=x").stderr
    user.run("opcontrol", "--status", "--session-dir=for-this-call")
    assert f"Session-dir: {user.session_dir}" in status(user) and not user.session_dir.exists()


def test_start_pause_and_shut_down(daemon, user, program):
    # Modules are loaded and unloaded only in guests.
    user.run("opcontrol", "--backend=perf")
    assert "perf_event" in daemon.control("--init").stderr
    started = daemon.control("--start-daemon").stdout.splitlines()
    assert started[0].startswith("Using default event: ") and started[1:] == ["Daemon started."]
    assert status(user)[0].startswith("Daemon paused: pid ")
    user.run(program, 100)
    assert daemon.start().stdout == "Profiler running.\n"
    assert status(user)[0] == f"Daemon running: pid {daemon.pid}"
    assert (daemon.session_dir / "lock").read_text() == f"{daemon.pid}\n"
    daemon.dump()
    assert " taken, " in daemon.control("--status").stderr

    user.run(program, 200)
    assert daemon.control("--stop").stdout == "Stopping profiling.\n"
    samples = daemon.report().of(program).samples
    assert samples > 20
    user.run(program, 100)
    assert daemon.control("--shutdown").stdout == "Stopping profiling.\nKilling daemon.\n"
    with open(daemon.session_dir / "lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert daemon.report().of(program).samples == samples
    assert " taken, " in (daemon.session_dir / "samples" / "oprofiled.log").read_text()


def test_the_daemon_keeps_nothing_of_its_callers(daemon, user):
    with open(user.home / "held", "w") as held:
        daemon.control("--start", pass_fds=[held.fileno()])
    daemon.start()
    opened = {os.readlink(fd) for fd in Path(f"/proc/{daemon.pid}/fd").iterdir()
              if int(fd.name) <= 2 or fd.resolve().is_relative_to(user.home)}
    assert {name for name in opened if "oprofile_data" not in name} == {"/dev/null"}
    assert os.readlink(f"/proc/{daemon.pid}/cwd") == "/" and os.getsid(daemon.pid) == daemon.pid


def test_changes_wait_for_the_shutdown(daemon, user):
    daemon.start(*TIMER)
    assert "--shutdown" not in daemon.start(*TIMER).stderr
    changed = user.run("opcontrol", "--frequency=77", "--session-dir=next")
    assert "after opcontrol --shutdown" in changed.stderr
    assert {"Frequency: 2000", f"Session-dir: {daemon.session_dir}"} <= set(status(user))
    assert "Killing daemon." in user.run("opcontrol", "--shutdown").stdout
    assert {"Frequency: 77", f"Session-dir: {user.home}/next"} <= set(status(user))


def test_the_daemons_own_error_is_shown_and_nothing_is_stored(daemon, user, daemonrc, program):
    before = daemonrc.read_bytes()
    assert str(program) in daemon.control("--start", f"--vmlinux={program}", status=1).stderr
    assert daemonrc.read_bytes() == before and not daemon.session_dir.exists()


def test_an_ordinary_user_is_told_what_is_missing(nobody):
    if machine.perf_event_paranoid() <= 0:
        pytest.skip("anyone may sample this whole system")
    with contextlib.closing(Daemon(nobody)) as daemon:
        said = daemon.control("--start", status=1).stderr
    assert "perf_event_paranoid" in said and "CAP_PERFMON" in said
    assert not nobody.session_dir.exists() and not (nobody.home / ".oprofile/daemonrc").exists()
    nobody.run("opcontrol", "--backend=perf")
    assert said == nobody.run("opcontrol", "--init", status=1).stderr


@pytest.mark.parametrize("live", [True, False])
def test_save_and_reset(daemon, user, program, live):
    def record():
        daemon.start(*TIMER)
        user.run(program, 100)
        daemon.control("--stop" if live else "--shutdown")

    record()
    daemon.control("--save=first")
    saved = daemon.report("session:first").of(program).samples
    assert saved > 100
    record()
    assert "already exists" in daemon.control("--save=first", status=1).stderr
    daemon.control("--save=../outside", status=1)
    assert daemon.report().of(program).samples > 100
    assert daemon.control("--reset").stdout == ("Signalling daemon... done\n" if live else "")
    user.run("opreport", program, status=1)
    assert daemon.report("session:first").of(program).samples == saved


def test_a_crash_needs_no_cleaning_up(daemon, user, program):
    daemon.start(*TIMER)
    user.run(program, 100)
    daemon.dump()
    samples = daemon.report().of(program).samples
    daemon.kill()
    bystander = user.start("sleep", 600)
    (daemon.session_dir / "lock").write_text(f"{bystander.pid}\n")
    assert daemon.control("--shutdown").stderr == "Daemon not running\n"
    assert daemon.record(program, 100).of(program).samples > samples > 0
    assert bystander.poll() is None


def test_one_recorder_to_a_directory(daemon, user):
    daemon.start()
    for command in (["oprofiled"], ["operf", "true"]):
        assert f"pid {daemon.pid}" in user.run(*command, status=1).stderr
    daemon.dump()


def test_starts_at_the_same_moment_share_a_daemon(daemon, user):
    calls = [user.start("opcontrol", "--start", f"--session-dir={daemon.session_dir}")
             for _ in range(4)]
    assert sum("Daemon started." in user.finish(call).stdout for call in calls) == 1


def test_a_long_and_awkward_session_directory(daemon, user, program):
    daemon.session_dir = user.home / ("x" * 200) / "it's \"new\", #1 \\ é\n"
    daemon.start(*TIMER)
    user.run(program, 100)
    user.run("opcontrol", "--dump")
    assert daemon.report().of(program).samples > 100


def test_others_may_only_dump(daemon, nobody):
    daemon.start()
    place = f"--session-dir={daemon.session_dir}"
    nobody.run("opcontrol", place, "--dump")
    for action in ("--start", "--stop", "--shutdown", "--reset", "--save=mine", "--status",
                   "--start-daemon"):
        assert "only root or the owner" in nobody.run("opcontrol", place, action, status=1).stderr
    assert "Daemon running" in daemon.control("--status").stdout


def test_the_directorys_owner_controls_the_daemon(daemon, nobody):
    daemon.session_dir.mkdir()
    os.chown(daemon.session_dir, pwd.getpwnam("nobody").pw_uid, -1)
    daemon.start()
    stopped = nobody.run("opcontrol", f"--session-dir={daemon.session_dir}", "--stop")
    assert stopped.stdout == "Stopping profiling.\n"


def test_silent_and_garbled_clients_hold_nobody_up(daemon):
    daemon.start()
    with contextlib.ExitStack() as clients:
        for number in range(60):
            client = clients.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
            client.connect(str(daemon.session_dir / "control"))
            if number % 4 == 0:
                client.send(b"status\0\0" if number % 8 else b"x" * 5000)
        daemon.dump()


@pytest.mark.parametrize("name", ["lock", "samples/oprofiled.log"])
def test_no_link_is_followed(daemon, user, name):
    target = user.home / "precious"
    target.write_text("kept")
    (daemon.session_dir / "samples").mkdir(parents=True)
    (daemon.session_dir / name).symlink_to(target)
    assert "link" in daemon.control("--start", status=1).stderr
    assert target.read_text() == "kept"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_in_the_foreground(daemon, user, daemonrc, program, number):
    running = user.start("oprofiled", "--verbose", *TIMER)
    assert "Daemon started.\n" in iter(running.stderr.readline, "")
    assert status(user)[0] == f"Daemon running: pid {running.pid}"
    user.run(program, 100)
    running.send_signal(number)
    user.finish(running)
    assert daemon.report().of(program).samples > 100
    assert "uid 0: status" in (daemon.session_dir / "samples" / "oprofiled.log").read_text()


def test_shutdowns_at_once_all_succeed(user, daemon):
    daemon.start()
    place = f"--session-dir={daemon.session_dir}"
    calls = [user.start("opcontrol", place, "--shutdown") for _ in range(6)]
    assert ["Killing daemon" in user.finish(call).stdout for call in calls].count(True) == 1
