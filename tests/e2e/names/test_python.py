# SPDX-License-Identifier: GPL-2.0-or-later
"""CPython's functions, which the BPF program copies. --full adds conda-forge's versions."""

import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from support import machine
from support.conda import conda_program
from support.stacks import complete_share, folded, matching
from support.workloads import SOURCES

SYSTEM = "/usr/bin/python3"
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.14"]
SCRIPTS = SOURCES / "python"


@pytest.fixture(autouse=True)
def bpf():
    machine.require_bpf()


@pytest.fixture(params=["system", *(pytest.param(name, marks=pytest.mark.full)
                                    for name in VERSIONS)])
def python(request):
    return SYSTEM if request.param == "system" else conda_program("python", request.param)


def split_truth(python):
    qualified = subprocess.run([python, "-c", "(lambda: 0).__code__.co_qualname"],
                               capture_output=True).returncode == 0
    return {"fifty (split.py)": 50, "thirty (split.py)": 30,
            f"{'Tax.' if qualified else ''}twenty (split.py)": 20}


def functions(user, *arguments):
    return user.report("-l", "--frames=runtime", *arguments)


def share_in(report, file):
    return report.select(lambda row: f"({file})" in str(row["symbol"])).samples / report.samples


def start_working(user, *command):
    process = user.start(*command)
    assert process.stdout.readline() == "working\n"
    return process


def wait_for_cpu(pid, seconds):
    end = machine.cpu_seconds(pid) + seconds
    machine.wait_until(lambda: machine.cpu_seconds(pid) >= end, "the program to work")


def attach(user, pid, *options):
    operf = user.start("operf", f"--pid={pid}", *options)
    assert any("Profiler started" in line for line in operf.stderr)
    return operf


def stop(user, operf):
    operf.send_signal(signal.SIGINT)
    user.finish(operf)


def test_a_running_program_comes_out_within_three_points(user, python):
    job = start_working(user, python, SCRIPTS / "split.py", 600)
    operf = attach(user, job.pid, "--events=TIMER", "--frequency=9000")
    wait_for_cpu(job.pid, 1.2)
    stop(user, operf)
    print(functions(user).shares().most_common(4))
    functions(user).assert_shares(split_truth(python), points=3)


@pytest.mark.parametrize("place, scope", [("thread", []), ("fork", ["--per-task"])])
def test_threads_and_forked_workers(user, python, place, scope):
    # The shell has started the interpreter by the time that the recorder hears of it.
    user.run("operf", *scope, "-g", "sh", "-c", '"$0" "$@"; exit', python, SCRIPTS / "split.py",
             0.4, place)
    report = functions(user, "--focus=work")
    report.assert_shares(split_truth(python))
    assert matching(folded(user, "--frames=runtime"), r"work \(split.py\);fifty") > 100
    assert complete_share(user) >= 95


def test_stacks_are_whole_through_c_and_the_kernel(user, python):
    user.run("operf", "-g", "--frequency=2000", python, SCRIPTS / "mixed.py", 0.8)
    print(complete_share(user))
    assert complete_share(user) >= 98
    assert user.report().accounting["skipped"] < 16
    mixed = Counter({stack.replace(" (mixed.py)", ""): count
                     for stack, count in folded(user).items()})
    assert matching(mixed, r"^_start;.*;main;.*checksum;.*crc32.*;handle_mm_fault") > 10
    # Each of these functions has one way to it, and what lies between them is native code.
    paths = {"key_of": r"main;(.+;)?sort;.+;key_of", "numbers": r"main;.+;numbers",
             "größe": "main;(.+;)?𠀀;(.+;)?大小;(.+;)?größe"}
    for name, path in paths.items():
        assert matching(mixed, path) == matching(mixed, f";{name}(;|$)") > 10, name
    runtime = folded(user, "--frames=runtime")
    made = {stack.replace(" (mixed.py)", "") for stack in runtime if "__init__ (" in stack
            and "main (mixed.py)" in stack and "descend" not in stack and "sort" not in stack}
    assert made in ({"<module>;main;Cart.__init__"}, {"<module>;main;__init__"})


def test_no_name_is_wrong_when_functions_are_freed_before_the_recorder_looks(user, python):
    job = start_working(user, python, SCRIPTS / "churn.py", 600)
    operf = attach(user, job.pid, "-g", "--stack-copy=4096", "--frequency=2000")
    wait_for_cpu(job.pid, 0.1)
    end = machine.cpu_seconds(job.pid) + 0.6
    while machine.cpu_seconds(job.pid) < end:
        operf.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        operf.send_signal(signal.SIGCONT)
        time.sleep(0.1)
    stop(user, operf)
    named, wrong = Counter(), []
    for stack, count in folded(user, "--frames=runtime").items():
        if made := re.search(r"made_(\d+)", stack):
            n = int(made[1])
            named[n] += count
            if not re.fullmatch(rf"<module> \(churn.py\);caller_{n % 7} \(<string>\);(Made\.)?made_"
                                rf"{n} \(churn_{n}.py\)(;callee_{n % 5} \(<string>\))?", stack):
                wrong.append(stack)
        elif "callee_" in stack:
            wrong.append(stack)
    print(f"{named.total()} samples in {len(named)} functions, {len(wrong)} wrong")
    assert not wrong and len(named) > 100


def test_lines(user, python):
    user.run("operf", "--events=TIMER", "--frequency=4000", python, SCRIPTS / "split.py", 0.2)
    source = (SCRIPTS / "split.py").read_text().splitlines()
    annotated = user.run("opannotate", "-s", "--frames=runtime", "-i", "fifty,thirty").stdout
    counts = {text: int(count) for count, text
              in re.findall(r"^ *(\d+) +[\d.]+ +:(.*)", annotated, re.MULTILINE)}
    loops = {line for line in source if re.match(r" {4}for _ in|^ {8}count \^=", line)}
    assert len(loops) == 3 and all(counts[line] > 10 for line in loops), annotated
    assert sum(counts[line] for line in loops) > 0.97 * sum(counts.values()), annotated


def test_a_short_script_is_caught_from_its_start(user, scratch, python):
    script = scratch / "short"
    script.write_text("#!/usr/bin/env python3\nimport time\nend = time.process_time() + 0.1\n"
                      "while time.process_time() < end: sum(range(1000))\n")
    script.chmod(0o755)
    user.run("operf", "--events=TIMER", "--frequency=2000", script,
             env={"PATH": user.env["PATH"].split(":")[0] + f":{Path(python).parent}"})
    assert functions(user).where(symbol="<module> (short)").samples > 0.85 * 200


def test_waiting_has_python_frames(user, python):
    user.run("operf", "--events=TIMER,OFF_CPU", python, SCRIPTS / "waits.py")
    blocked = functions(user, "event:OFF_CPU", "state:blocked").totals("symbol", "weight")
    assert blocked["nap (waits.py)"] > 0.28e9, blocked


def test_a_container_on_an_overlay(user, scratch):
    for name in ("upper", "work", "root"):
        (scratch / name).mkdir()
    enter = (f"mount -t tmpfs tmpfs {scratch}/upper && mkdir {scratch}/upper/u {scratch}/upper/w &&"
             f" mount -t overlay -o lowerdir=/usr,upperdir={scratch}/upper/u,"
             f"workdir={scratch}/upper/w overlay /usr")
    unshare = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c"]
    if subprocess.run([*unshare, enter], capture_output=True).returncode:
        pytest.skip("cannot mount an overlay in new namespaces")
    user.run("operf", "-g", *unshare, f"{enter} && {SYSTEM} {SCRIPTS}/split.py 0.4")
    functions(user, "--focus=work").assert_shares(split_truth(SYSTEM))


def test_the_daemon_learns_of_python_at_its_first_sample(daemon, user):
    mount = machine.require_cgroup_v2()
    cgroup = Path(mount, f"opsample-test-{os.getpid()}-python")
    cgroup.mkdir()
    try:
        job = start_working(user, SYSTEM, SCRIPTS / "split.py", 600)
        (cgroup / "cgroup.procs").write_text(str(job.pid))
        daemon.start("--event=TIMER", "--frequency=1000", "--callgraph=64", f"--cgroup={cgroup}")
        machine.wait_until(lambda: "bpf-prog" in open_files(daemon.pid), "the BPF program")
        assert "libbpf" not in Path(f"/proc/{daemon.pid}/maps").read_text()
        wait_for_cpu(job.pid, 0.4)
        daemon.shutdown()
    finally:
        job.kill()
        job.wait()
        cgroup.rmdir()
    functions(user, "--focus=work").assert_shares(split_truth(SYSTEM))


def open_files(pid):
    return subprocess.run(["ls", "-l", f"/proc/{pid}/fd"], capture_output=True, text=True).stdout


def test_the_time_to_load_the_bpf_program_is_not_missed_from_the_command(user):
    assert "CPU seconds are missing" not in user.run("operf", SYSTEM, "-c", "pass").stderr


def files_open_at_the_start(user, *words):
    """What operf has open as it starts a shell that is given `words`, and runs none of them."""
    machine.require_cgroup_v2()
    # operf is stopped meanwhile, since ls fails if a descriptor is closed as it lists them.
    script = "trap 'kill -CONT $PPID' EXIT; kill -STOP $PPID; ls -l /proc/$PPID/fd"
    return user.run("operf", "-g", "sh", "-c", script, *words).stdout


def test_a_native_command_gets_no_bpf_program(user):
    listing = files_open_at_the_start(user)
    assert "perf_event" in listing and "bpf-" not in listing


def test_an_interpreter_that_is_named_after_java_gets_the_bpf_program_at_once(user):
    machine.require_program("java", "default-jdk-headless")
    assert "bpf-prog" in files_open_at_the_start(user, "java", SYSTEM)


@pytest.mark.parametrize("scope", [pytest.param([], marks=pytest.mark.full), ["--per-task"]])
def test_the_samples_that_the_kernel_skips_are_counted(user, scope):
    ran = user.run("operf", *scope, "--events=TIMER", "--frequency=1000", SYSTEM,
                   SCRIPTS / "bpf_calls.py")
    report = user.report()
    taken, skipped = report.accounting["taken"], report.accounting["skipped"]
    print(f"{taken} taken and {skipped} skipped in {ran.stdout}")
    assert skipped > 100 and 0.9 < (taken + skipped) / (1000 * float(ran.stdout)) < 1.3
    assert "the kernel skipped" in report.stderr and "--runtimes=none" in report.stderr


def test_damaged_objects_give_no_false_name(user):
    if sys.version_info[:2] != (3, 11):
        pytest.skip("the workload knows only Python 3.11's layout")
    user.run("operf", "-g", "--frequency=2000", sys.executable, SCRIPTS / "damaged.py")
    stacks = folded(user, "--frames=runtime")
    assert matching(stacks, r"^<module> \(damaged.py\);(long){256}\.\.\. \(damaged.py\);spin") > 20
    assert not matching(stacks, "not a str")
    # The other three cases take as long, and have frames that fail a check, or no end.
    assert 10 < complete_share(user) < 50


REFUSE_BPF = """
import ctypes, os, struct, sys
load_number, skip_unless_bpf, refuse, allow = (0x20, 0, 0, 0), (0x15, 0, 1, 321), \\
    (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7fff0000)
rules = ctypes.create_string_buffer(b"".join(
    struct.pack("HBBI", *rule) for rule in (load_number, skip_unless_bpf, refuse, allow)))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", 4, ctypes.addressof(rules))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"""


@pytest.mark.parametrize("wrapper, reason", [
    ([SYSTEM, "-c", REFUSE_BPF], "this kernel has no BPF"),
    (["setpriv", "--bounding-set=-bpf,-sys_admin"], "needs CAP_BPF"),
    pytest.param(["unshare", "--mount", "sh", "-c", 'mount -t tmpfs no /sys/kernel/btf; "$@"', "-"],
                 "CONFIG_DEBUG_INFO_BTF", marks=pytest.mark.full),
], ids=["no_bpf", "no_capability", "no_btf"])
def test_without_bpf_the_native_stacks_are_recorded(user, wrapper, reason):
    ran = user.run(*wrapper, "operf", "-g", "--frequency=2000", SYSTEM, SCRIPTS / "split.py", 0.2)
    assert ran.stderr.count(reason) == 1, ran.stderr
    stacks = folded(user)
    assert matching(stacks, "_PyEval_EvalFrameDefault") > 200 and not matching(stacks, "split.py")
    assert complete_share(user) >= 98


@pytest.mark.full
def test_two_capabilities_are_enough(user):
    user.run("setpriv", "--bounding-set=-all,+bpf,+perfmon", "operf", "--per-task", "-g", SYSTEM,
             SCRIPTS / "split.py", 0.3)
    functions(user, "--focus=work").assert_shares(split_truth(SYSTEM))


@pytest.mark.full
def test_an_interpreter_in_a_library(user, scratch):
    machine.require_program("python3-config", "python3-dev")
    flags = subprocess.check_output(["/usr/bin/python3-config", "--embed", "--cflags", "--ldflags"])
    host = scratch / "host"
    subprocess.run(["gcc", "-o", host, "-xc", "-", *flags.split()], check=True, text=True, input=(
        "#include <Python.h>\n"
        "int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }"))
    user.run("operf", "-g", host, SCRIPTS / "split.py", 1, "fork")
    functions(user, "--focus=work").assert_shares(split_truth(SYSTEM))


@pytest.mark.full
def test_the_thread_state_is_found_with_musl_or_else_missed_aloud(user, scratch):
    machine.require_program("musl-gcc", "musl-tools")
    # musl's headers have none of the kernel's.
    subprocess.check_call(["musl-gcc", "-O1", "-rdynamic", f"-I{machine.SOURCE}", "-idirafter",
                           "/usr/include", "-idirafter", "/usr/include/x86_64-linux-gnu", "-o",
                           scratch / "python3.11", SCRIPTS / "pretend.c"])
    assert "no frames" not in user.run("operf", "-g", scratch / "python3.11").stderr
    assert share_in(functions(user), "pretend.py") > 0.9
    assert "finds no frames" in user.run("operf", "-g", scratch / "python3.11", "hide").stderr


@pytest.mark.full
def test_an_old_version_is_left_native_with_a_notice(user):
    ran = user.run("operf", "-g", conda_program("python", "3.8"), SCRIPTS / "split.py", 0.3)
    assert "not one of the versions from 3.9 to 3.14" in ran.stderr
    assert share_in(functions(user), "split.py") == 0


@pytest.mark.full
def test_the_tables_are_those_of_the_headers():
    made = subprocess.check_output([machine.SOURCE / "scripts/python-tables",
                                    *(conda_program("python", name) for name in VERSIONS)])
    assert made == (machine.SOURCE / "libcollect/runtimes/python/tables.inc").read_bytes()
