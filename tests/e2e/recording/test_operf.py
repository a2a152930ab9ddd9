# SPDX-License-Identifier: GPL-2.0-or-later
"""operf: what it follows, how it ends, and what it does to earlier profiles."""

import fcntl
import os
import resource
import signal
import subprocess
import termios

import pytest

from support import machine


@pytest.fixture(autouse=True)
def can_sample():
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()


@pytest.fixture
def program(workloads):
    return workloads("one_a")


def start_operf(user, *arguments, **options):
    running = user.start("operf", *arguments, **options)
    assert "operf: Profiler started\n" in iter(running.stderr.readline, "")
    return running


def let_run(pid, seconds=0.1):
    goal = machine.cpu_seconds(pid) + seconds
    machine.wait_until(lambda: machine.cpu_seconds(pid) > goal, "the program to run")


def stored_files(user):
    return {path: path.read_bytes() for path in user.session_dir.glob("samples/*/*")}


def test_help_and_version(user):
    assert "--system-wide" in user.run("operf", "--help", status=1).stderr
    assert "opsample" in user.run("operf", "--version").stdout


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -TERM $$", 143)])
def test_the_status_is_the_commands(user, script, status):
    said = user.run("operf", "sh", "-c", script, status=status).stderr
    assert "Using default event: " in said and "Profiling done." in said


def test_the_command_runs_as_it_would_alone(user):
    script = 'cat; echo "$@"; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    command = ("sh", "-c", script, "sh", "--pid", "-g")
    alone = user.run(*command, input="in\n").stdout
    assert user.run("operf", *command, input="in\n").stdout == alone


def test_an_ordinary_user_profiles_children(nobody, workloads, program):
    machine.require_unprivileged_sampling()
    other = workloads("one_b")
    report = nobody.operf("-e", "TIMER", "sh", "-c", '"$0" 300 & "$1" 100; wait', program, other)
    report.assert_shares({program: 75, other: 25}, key="app", bias=5)


def test_it_ends_with_the_command_not_with_what_that_left_behind(user):
    left = int(user.run("operf", "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!").stdout)
    os.kill(left, signal.SIGKILL)


def test_rotation_and_append(user, operf, workloads, program):
    other = workloads("one_b")
    first = operf(program, 100).of(program).samples
    assert operf(other, 100).of(program).samples == 0
    assert user.report("session:previous").of(program).samples == first > 0
    both = operf("--append", program, 100)
    assert both.of(program).samples > 0 and both.of(other).samples > 0
    assert user.report("session:previous").of(program).samples == first
    operf(program, 50)
    assert user.report("session:previous").samples == both.samples


def test_refusals_are_explained_and_touch_no_profile(user, operf, program):
    operf(program, 30)
    operf(program, 30)
    before = stored_files(user)
    (user.home / "plain").touch()
    (user.home / "dos").write_bytes(b"#!/bin/sh\r\n")
    (user.home / "dos").chmod(0o755)
    for arguments, cause in [
        ("", "nothing to profile"),
        ("--pid=1 true", "--duration"),
        ("--duration=soon true", "--duration"),
        ("--pid=1,me", "--pid"),
        ("--frobnicate true", "unknown option"),
        ("-e NO_SUCH true", "NO_SUCH"),
        ("--frequency=0 true", "--frequency"),
        ("-V loud true", '"loud"'),
        ("-k missing true", "missing"),
        ("-d plain true", "Not a directory"),
        ("--pid=me", "--pid"),
        ("--pid=2147483647", "2147483647"),
        ("no-such-command", "command not found"),
        ("dos", "Write ./ before"),
        ("A=1 true", "put env before"),
        ("./plain", "Permission denied"),
        ("./dos", "line endings"),
        ("/", "Is a directory"),
    ]:
        said = user.run("operf", *arguments.split(), status=1).stderr
        assert cause in said and "\n  " in said, said
        assert stored_files(user) == before


def test_an_exec_that_fails_late_touches_no_profile(user, operf, program):
    foreign = user.home / "foreign"
    foreign.write_bytes(b"\x7fELF" + bytes(60))
    foreign.chmod(0o755)
    for sessions in (["current"], ["current", "previous"], ["current", "previous"]):
        operf(program, 30)
        before = stored_files(user)
        assert sorted({path.parent.name for path in before}) == sessions
        with open(program, "ab"):
            assert "busy" in user.run("operf", program, status=1).stderr
        assert "another kind of machine" in user.run("operf", foreign, status=1).stderr
        assert stored_files(user) == before


def test_an_ordinary_user_cannot_profile_others(user, nobody):
    machine.require_root("be another user")
    theirs = user.start("sleep", 600)
    assert str(theirs.pid) in nobody.run("operf", "--pid", theirs.pid, status=1).stderr
    if machine.perf_event_paranoid() > 0:
        assert "CAP_PERFMON" in nobody.run("operf", "--system-wide", status=1).stderr
    assert not nobody.session_dir.exists()


@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_an_interrupt_ends_the_command_and_saves_the_profile(user, program, how):
    keyboard, terminal = os.openpty()
    running = start_operf(user, "sh", "-c", 'echo $$; exec "$0" 600000', program, stdin=terminal,
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
    let_run(int(running.stdout.readline()))
    if how == "kill":
        running.send_signal(signal.SIGINT)
    else:
        os.write(keyboard, b"\x03")
    user.finish(running, status=128 + signal.SIGINT)
    os.close(keyboard)
    os.close(terminal)
    assert user.report().of(program).samples > 50


@pytest.mark.parametrize("end", ["interrupt", "exit"])
def test_attaching_to_a_process(user, program, end):
    target = user.start(*machine.FAVOURED, program, 600_000)
    running = start_operf(user, "--pid", target.pid)
    let_run(target.pid, 0.3)
    if end == "exit":
        target.kill()
    else:
        running.send_signal(signal.SIGINT)
    user.finish(running)
    assert end == "exit" or target.poll() is None
    user.report("-l").assert_shares({"work_a": 100}, bias=5)


def test_system_wide(user, program):
    machine.require_root("sample the whole system")
    running = start_operf(user, "--system-wide")
    assert f"pid {running.pid}" in user.run("operf", "true", status=1).stderr
    user.run(*machine.FAVOURED, program, 200)
    running.send_signal(signal.SIGINT)
    user.finish(running)
    user.report("-l").of(program).assert_shares({"work_a": 100}, bias=5)


def test_the_other_options(user, program):
    place = user.home / "made" / "on demand"
    result = user.run("operf", "-d", place, "-gtcl", "-V", "all", "-e", "TIMER:500000",
                      "sh", "-c", 'echo $$; exec "$0" 100', program)
    report = user.report(f"tid:{int(result.stdout)}", "--merge=all", session_dir=place)
    assert report.samples > 100 and report.events["TIMER"]["period"] == pytest.approx(5e5, rel=0.1)
    assert " flushes" in result.stderr
    assert " taken, " in (place / "samples" / "operf.log").read_text()


def test_more_mapped_files_than_descriptors_cost_no_samples(user, workloads):
    plugin = workloads("libregions.so").read_bytes()
    for number in range(400):
        (user.home / f"{number}.so").write_bytes(plugin)
    script = """
import mmap, os, sys, time
files = (open(f"{number}.so") for number in range(400))
maps = [mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC) for file in files]
time.sleep(0.5)
os.system(sys.argv[1] + " 200")
"""
    program = workloads("one_a")
    limited = 'ulimit -n 256; exec operf --pid "$0"'
    running = user.start("/usr/bin/python3", "-c", "input()\n" + script, program,
                         stdin=subprocess.PIPE)
    operf = user.start("sh", "-c", limited, running.pid)
    assert "operf: Profiler started\n" in iter(operf.stderr.readline, "")
    user.finish(running, input="\n")
    assert "more files are mapped than can be held open" in user.finish(operf).stderr
    assert user.report("-l").of(program).totals("symbol")["work_a"] > 50


def test_sigquit_is_left_to_the_command(user, operf, workloads):
    program = workloads("one_a")
    assert operf("sh", "-c", f"kill -QUIT $PPID; {program} 100").of(program).samples


def test_it_says_when_a_set_user_id_program_ends_sampling(nobody, program):
    machine.require_unprivileged_sampling()
    if os.statvfs(program).f_flag & os.ST_NOSUID:
        pytest.skip("the scratch directory is mounted nosuid")
    assert "set-user-ID" not in nobody.run("operf", "sh", "-c", f"{program} 20; true").stderr
    os.chown(program, 54321, -1)
    program.chmod(0o4755)
    for command in ([program, 20], ["sh", "-c", f"{program} 20; true"]):
        assert "1 process at the start of a set-user-ID" in nobody.run("operf", *command).stderr


def test_it_says_when_locked_memory_shrinks_its_rings(loner):
    machine.require_unprivileged_sampling()
    said = loner.run("sh", "-c", "ulimit -l 0; operf -g --frequency=10000 true").stderr
    assert "to fit the limit on locked memory" in said and "ulimit -l" in said


def test_rings_that_shrink_but_stay_ample_get_no_notice(loner):
    machine.require_unprivileged_sampling()
    # Each CPU's ring would take 16 MB, and this leaves room for 2 MB.
    kilobytes = 3072 * os.cpu_count()
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < kilobytes << 10:
        pytest.skip("the hard limit on locked memory is too low")
    command = f"ulimit -l {kilobytes} && operf -g --events=TIMER true"
    assert "locked memory" not in loner.run("sh", "-c", command).stderr
