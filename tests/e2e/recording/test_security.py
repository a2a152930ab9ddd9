# SPDX-License-Identifier: GPL-2.0-or-later
"""Running as root or with a few capabilities: whose directory, who reads, and the service."""

import contextlib
import fcntl
import grp
import os
import pwd
import re
import shutil
import signal
import socket
import stat

import pytest

from support import hosts, machine
from support.daemon import Daemon
from support.workloads import rename_functions

TIMER = ("--event=TIMER", "--frequency=2000")
NOBODY = pwd.getpwnam("nobody")
SUDO = {"SUDO_UID": str(NOBODY.pw_uid), "SUDO_GID": str(NOBODY.pw_gid)}
CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\udc80-\udcff]")


def make(path, mode=0o755, owner=0, group=0):
    path.mkdir()
    os.chown(path, owner, group)
    path.chmod(mode)
    return path


def link(path, target, owner):
    path.symlink_to(target)
    os.lchown(path, owner, -1)
    return path


def tree(directory):
    return sorted(directory.rglob("*"))


# Each case has a function that makes `place` unsafe, the session's path below it, and the advice.
UNSAFE = {
    "writable ancestor": (lambda place: make(place, 0o777), "a/b", "chmod go-w"),
    "group's ancestor": (lambda place: make(place, 0o775, 0, NOBODY.pw_gid), "a", "chmod go-w"),
    "another's ancestor": (lambda place: make(place, owner=NOBODY.pw_uid), "a", "its owner"),
    "writable itself": (lambda place: make(place, 0o777), "", "chmod go-w"),
    "sticky itself": (lambda place: make(place, 0o1777), "", "chmod go-w"),
    "writable samples": (lambda place: make(make(place) / "samples", 0o777), "", "chmod go-w"),
    "planted in a sticky one":
        (lambda place: make(make(place, 0o1777) / "a", owner=NOBODY.pw_uid), "a", "its owner"),
    "another's link": (lambda place: link(place, "home", NOBODY.pw_uid), "a", "its owner"),
    "a link to a writable one":
        (lambda place: make(link(place, "open", 0).with_name("open"), 0o777), "a", "chmod go-w"),
}


@pytest.mark.parametrize("case", UNSAFE)
def test_a_directory_that_others_could_swap_is_refused(daemon, user, scratch, case):
    prepare, below, remedy = UNSAFE[case]
    culprit = prepare(scratch / "place")
    daemon.session_dir = scratch / "place" / below
    (user.home / ".oprofile").mkdir()
    before = tree(scratch)
    for said in (daemon.control("--start", status=1).stderr,
                 user.run("operf", "-s", f"--session-dir={daemon.session_dir}", status=1).stderr):
        assert str(culprit) in said.partition("is not safe: ")[2] and remedy in said
    assert tree(scratch) == before


def test_sticky_ancestors_private_groups_and_own_links_are_fine(daemon, scratch):
    make(make(scratch / "sticky", 0o1777) / "mine", 0o775)
    daemon.session_dir = link(scratch / "link", "sticky/../sticky/mine", 0) / "new" / "session"
    daemon.start()
    assert (scratch / "sticky/mine/new/session/samples/current").is_dir()


def test_under_sudo_the_users_own_home_and_group_serve(daemon, user, nobody, workloads):
    program = workloads("split")
    daemon.session_dir = nobody.session_dir
    daemon.control("--start", *TIMER, env=SUDO, umask=0o077)
    user.run(program, 100)
    daemon.dump()
    assert nobody.report().of(program).samples > 20
    assert "starts" in nobody.run("cat", daemon.session_dir / "samples/oprofiled.log").stdout


def test_roots_operf_works_in_anothers_directory_but_follows_no_link_of_theirs(user, nobody):
    machine.require_root("act for another user")
    user.run("operf", "true", cwd=nobody.home)
    shutil.rmtree(nobody.session_dir)
    link(nobody.session_dir, user.home, NOBODY.pw_uid)
    assert "the link" in user.run("operf", "true", cwd=nobody.home, status=1).stderr
    assert not tree(user.home)


def test_the_daemon_keeps_to_the_directory_that_it_checked(daemon, user):
    daemon.start()
    first, decoy = daemon.session_dir, make(user.home / "decoy")
    daemon.session_dir = first.rename(user.home / "moved")
    first.symlink_to(decoy)
    for action in ("--reset", "--save=kept", "--dump"):
        daemon.control(action)
    assert not tree(decoy) and (daemon.session_dir / "samples/current/journal").exists()


@pytest.mark.parametrize("name", ["samples", "samples/current", "samples/.lock.current"])
def test_no_link_is_followed_to_the_samples(daemon, user, name):
    place = daemon.session_dir / name
    place.parent.mkdir(parents=True)
    place.symlink_to(make(user.home / "decoy"))
    assert "link" in daemon.control("--start", status=1).stderr.lower()
    assert not tree(user.home / "decoy")


def test_a_readers_locks_hold_up_no_writer(daemon):
    daemon.start()
    daemon.dump()
    daemon.kill()
    with contextlib.ExitStack() as held:
        for path in (daemon.session_dir, *tree(daemon.session_dir)):
            if path.stat().st_mode & stat.S_IRGRP and not path.is_socket():
                held.callback(os.close, fd := os.open(path, os.O_RDONLY))
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        daemon.start()
        for action in ("--dump", "--save=kept", "--reset"):
            daemon.control(action)


def access(daemon):
    samples = daemon.session_dir / "samples"
    paths = samples / "oprofiled.log", samples / "current", *tree(samples / "current")
    return {(stat.filemode(path.stat().st_mode), path.stat().st_gid) for path in paths}


def test_the_group_applies_to_what_the_session_already_holds(daemon, user, nobody, workloads):
    def only(group):
        return {("drwxr-x---", group), ("-rw-r-----", group)}

    program = workloads("split")
    place = f"--session-dir={daemon.session_dir}"
    user.run("operf", program, 50)
    nobody.run("opreport", place)
    daemon.record("true")
    assert access(daemon) == only(0)
    assert "Permission denied" in nobody.run("opreport", place, status=1).stderr

    name = grp.getgrgid(NOBODY.pw_gid).gr_name
    daemon.record("true", settings=[f"--group={name}"])
    assert access(daemon) == only(NOBODY.pw_gid)
    assert f"Group: {name}\n" in daemon.control("--status").stdout
    nobody.run("opreport", place)

    daemon.record(workloads("one_a"), 50, settings=["--group=default"])
    assert access(daemon) == only(NOBODY.pw_gid)
    daemon.control("--start", "--group=54321", env=SUDO)
    daemon.dump()
    assert access(daemon) == only(54321)


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_an_import_keeps_the_sessions_readers(daemon, user, nobody, umask):
    daemon.record("true", settings=[f"--group={NOBODY.pw_gid}"])
    before = access(daemon)
    (user.home / "a.opar").write_bytes(hosts.archive(0, (0, 0)))
    # The first import appends to the session, and the second rewrites it.
    for _ in range(2):
        user.run("opimport", "a.opar", umask=umask)
        assert access(daemon) == before
        nobody.run("opreport", f"--session-dir={daemon.session_dir}")


def test_roots_import_leaves_a_session_to_its_owner(user, nobody):
    machine.require_root("give files to another user")
    shared = nobody.home / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    for host in (0, 1):
        (nobody.home / f"{host}.opar").write_bytes(hosts.archive(host, (0, 0)))
    nobody.run("opimport", f"--session-dir={shared}", "0.opar", umask=0o077)
    # The first import appends to the session, and the second rewrites it.
    for _ in range(2):
        user.run("opimport", f"--session-dir={shared}", nobody.home / "1.opar")
        assert {path.stat().st_uid for path in shared.rglob("*")} == {NOBODY.pw_uid}
        nobody.run("opreport", f"--session-dir={shared}")


def test_an_import_that_would_lock_the_group_out_is_refused(nobody):
    machine.require_root("give files to another group")
    (nobody.home / "a.opar").write_bytes(hosts.archive(0, (0, 0)))
    journal = nobody.session_dir / "samples/current/journal"
    nobody.run("opimport", "a.opar", umask=0o022)
    os.chown(journal, -1, 54321)
    nobody.run("opimport", "a.opar")
    os.chown(journal, -1, 54321)
    journal.chmod(0o640)
    assert "group 54321" in nobody.run("opimport", "a.opar", status=1).stderr


def test_an_unknown_group_is_not_stored(user):
    assert 'no group "no-such"' in user.run("opcontrol", "--group=no-such", status=1).stderr
    assert not (user.home / ".oprofile/daemonrc").exists()


@pytest.mark.parametrize("companions", [(), ("sys_ptrace", "dac_read_search", "syslog")])
def test_with_capabilities_in_place_of_root(user, nobody, workloads, companions):
    machine.require_root("grant capabilities")
    machine.require_program("setpriv", "util-linux")
    program = workloads("split")
    granted = ",".join(f"+{name}" for name in ("perfmon", *companions))
    become = ("setpriv", f"--reuid={NOBODY.pw_uid}", f"--regid={NOBODY.pw_gid}", "--clear-groups",
              f"--inh-caps={granted}", f"--ambient-caps={granted}")
    if user.run(*become, "true", status=None).returncode:
        pytest.skip("these capabilities cannot be granted here")
    with contextlib.closing(Daemon(nobody)) as daemon:
        said = user.run(*become, "opcontrol", "--start", *TIMER,
                        f"--session-dir={daemon.session_dir}", env={"HOME": str(nobody.home)})
        if companions:
            program.chmod(0o700)
        user.run(program, 300)
        daemon.dump()
        assert daemon.report("-l").of(program).totals("symbol")["fifty"] > 50
    for name in ("CAP_SYS_PTRACE", "CAP_DAC_READ_SEARCH"):
        assert (f"without {name}" in said.stderr) == (not companions)
    assert "without CAP_CHECKPOINT_RESTORE" in said.stderr


def test_control_characters_are_never_raw(daemon, user, workloads, bin_dir):
    odd = "a\x1b[2J\x07\r\x9b\x7fz"
    program = workloads("split").rename(user.home / odd)
    rename_functions(program, {"fifty": odd})
    daemon.session_dir = user.home / f"data{odd}"
    place = f"--session-dir={daemon.session_dir}"
    started = daemon.start(*TIMER, "--verbose", f"--image={program},/{odd}")
    user.run(program, 100)
    commands = [
        *(("opcontrol", place, word) for word in (
            "--status", f"--save={odd}", f"--save={odd}", "--shutdown", "--status", f"--{odd}",
            f"--group={odd}", f"--event={odd}", f"--vmlinux={odd}")),
        ("operf", place, "--verbose=all", program, 100), ("operf", place, f"./no{odd}"),
        *(("opreport", place, f"session:{odd}", word) for word in (
            "-f", "-l", "-d", "-g", "-X", "--json", "--stats", f"{odd}:", f"image:no{odd}")),
        ("opreport", place, "session:absent"),
        ("opreport", place, "-l", "{", f"session:{odd}", "}", "{", "session:current", "}"),
        ("oparchive", place, "--list-files"),
        ("oparchive", place, "--with-binaries", "-o", f"{odd}.opar"),
        ("opimport", f"--session-dir=in{odd}", f"{odd}.opar"),
        ("opimport", f"--session-dir=in{odd}", program),
    ]
    commands += [(path.name, f"--{odd}") for path in bin_dir.iterdir()]
    texts = [started.stdout + started.stderr]
    for command in commands:
        result = user.run(*command, status=None, text=False)
        texts.append(os.fsdecode(result.stdout + result.stderr))
    texts += [os.fsdecode(log.read_bytes()) for log in daemon.session_dir.glob("samples/*.log")]
    assert not [text for text in texts if CONTROL_CHARACTER.search(text)]
    assert sum("\\x1b[2J" in text for text in texts) > len(texts) / 2


@pytest.fixture
def unit(bin_dir):
    return bin_dir.parent / "lib/systemd/system/oprofiled.service"


def test_systemd_accepts_the_unit(user, unit, bin_dir):
    machine.require_program("systemd-analyze", "systemd")
    assert f"ExecStart={bin_dir}/oprofiled " in unit.read_text()
    assert "oprofiled" not in user.run("systemd-analyze", "verify", "--man=no", unit).stderr
    user.run("systemd-analyze", "security", "--offline=true", "--threshold=45", unit)


def test_as_the_unit_runs_it(daemon, user, nobody, unit, workloads):
    """With the unit's capabilities, and nothing writable but the session directory."""
    machine.require_program("setpriv", "util-linux")
    if user.run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    lines = re.findall("^CapabilityBoundingSet=(.*)", unit.read_text(), re.MULTILINE)
    bound = ",".join(["-all", *" ".join(lines).lower().replace("cap_", "+").split()])
    confine = ('mount --bind "$0" "$0"; mount -o remount,bind,ro /; '
               'mount -o remount,bind,ro "$(stat -c %m "$HOME")"; exec "$@"')
    program = workloads("split")
    os.chown(program, NOBODY.pw_uid, NOBODY.pw_gid)
    program.chmod(0o700)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(user.home / "notify"))
        manager.settimeout(machine.PATIENCE_SECONDS)
        running = user.start(
            "unshare", "--mount", "sh", "-ec", confine, make(daemon.session_dir), "setpriv",
            f"--bounding-set={bound}", "--no-new-privs", "oprofiled", *TIMER,
            f"--session-dir={daemon.session_dir}", f"--group={NOBODY.pw_gid}",
            env={"NOTIFY_SOCKET": manager.getsockname()}, umask=0o027)
        assert manager.recv(100) == b"READY=1"
    nobody.run(program, 300)
    running.send_signal(signal.SIGTERM)
    assert "without CAP_" not in user.finish(running).stderr
    report = nobody.report("-l", session_dir=daemon.session_dir)
    assert report.of(program).totals("symbol")["fifty"] > 50
