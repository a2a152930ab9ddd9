# SPDX-License-Identifier: GPL-2.0-or-later
"""Java's frames, read from running JVMs: the system's JDK, and with --full those of conda-forge."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from support import machine, stacks
from support.conda import conda_program
from support.workloads import SOURCES, SPLIT_TRUTH

FULL = pytest.mark.full
EVERY_JDK = pytest.mark.parametrize(
    "java", ["system", pytest.param("21", marks=FULL), pytest.param("25", marks=FULL)],
    indirect=True)

# The three functions stay apart, and their callers are compiled into one method.
SPLIT = ["-Xbatch", "-XX:CompileCommand=quiet",
         *(f"-XX:CompileCommand=dontinline,shop.Split::{name}" for name in [*SPLIT_TRUTH, "round"]),
         "shop.Split"]
SPLIT_SHARES = {f"shop.Split.{name}": percent for name, percent in SPLIT_TRUTH.items()}
SPLIT_CALLERS = {"fifty": "shop.Split.outer;shop.Split$Kasse.zähle;",
                 "thirty": "shop.Split.outer;", "twenty": ""}


@pytest.fixture
def java(request, scratch):
    machine.require_x86_64()
    machine.require_program("javac", "default-jdk-headless")
    if os.geteuid() != 0:
        machine.require_unprivileged_tracing()
    version = getattr(request, "param", "system")
    if version == "system":
        return Path(shutil.which("javac")).resolve().with_name("java")
    return conda_program("openjdk", version,
                         readable_in=scratch if "nobody" in request.fixturenames else None)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    machine.require_program("javac", "default-jdk-headless")
    directory = tmp_path_factory.mktemp("classes")
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "--release", "11",
                    "-d", directory, *(SOURCES / "java").glob("*.java")], check=True)
    return directory


@pytest.fixture
def classes(compiled, scratch):
    """A copy that every user can read."""
    copy = shutil.copytree(compiled, scratch / "classes")
    copy.chmod(0o755)
    return copy


def start(user, java, classes, *arguments):
    """Returns the JVM, and the first line that it prints."""
    jvm = user.start(java, "-cp", classes, *arguments, stdin=subprocess.PIPE)
    line = jvm.stdout.readline()
    assert line, jvm.stderr.read()
    return jvm, line


def attach(user, jvm, *options):
    recorder = user.start("operf", *options, "--pid", jvm.pid)
    assert any("Profiler started" in line for line in recorder.stderr)
    return recorder


def let_run(jvm, cpu_seconds):
    end = machine.cpu_seconds(jvm.pid) + cpu_seconds
    machine.wait_until(lambda: machine.cpu_seconds(jvm.pid) >= end, "the JVM to run")


def stop(user, recorder):
    recorder.send_signal(signal.SIGINT)
    return user.finish(recorder).stderr


def record(user, java, classes, arguments, *options, cpu_seconds=1.0):
    """Attach to a JVM once it is warm. Returns what the recorder said."""
    jvm, _ = start(user, java, classes, *arguments)
    recorder = attach(user, jvm, *options)
    let_run(jvm, cpu_seconds)
    said = stop(user, recorder)
    user.finish(jvm, input="\n")
    return said


def in_java(user, *arguments):
    """The stacks that run Java code, without those of the compilers and collectors."""
    return Counter({stack: count for stack, count in stacks.folded(user, *arguments).items()
                    if not re.search(r"Thread::call_run\b(?!.*JavaCalls::call_helper)", stack)})


def whole_share(found):
    return 100 * stacks.matching(found, r"start_thread;") / found.total()


def line_of(comment):
    lines = (SOURCES / "java" / "Split.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def call_lines(user):
    """The lines from which each function was called, as {callee: {(caller's file, line)}}."""
    names, current, found = {}, {}, {}
    lines = iter(user.run("opexport", "--format=callgrind").stdout.splitlines())
    for line in lines:
        if match := re.fullmatch(r"(c?)(fn|fl|fi|fe)=(\(\d+\)) ?(.*)", line):
            kind = "function" if match[2] == "fn" else "file"
            current[match[1], kind] = names.setdefault((kind, match[3]), match[4])
        elif line.startswith("calls="):
            place = current["", "file"], int(next(lines).split()[1])
            found.setdefault(current["c", "function"], set()).add(place)
    return found


def assert_split_callers(user):
    found = in_java(user)
    for name, callers in SPLIT_CALLERS.items():
        chain = f"shop.Split.main;shop.Split.round;{callers}shop.Split.{name}"
        stacks.assert_all_through(found, f"shop.Split.{name}",
                                  rf".*;start_thread;.*;\[call stub\];{re.escape(chain)}")
    assert whole_share(found) >= 98
    lines = call_lines(user)
    for caller, callee in (("main", ".round"), ("round", ".outer"), ("round", ".twenty"),
                           ("outer", "$Kasse.zähle"), ("outer", ".thirty"), ("zähle", ".fifty")):
        line = line_of(f"{caller} calls {callee.partition('.')[2]}")
        assert lines[f"shop.Split{callee}"] == {("shop/Split.java", line)}


def assert_split_shares(user, **limits):
    # On a busy machine, a few percent are spent in the scheduler.
    report = user.report("-l").select(lambda row: row["image"] != "vmlinux")
    print(report.samples, report.shares().most_common(4))
    report.assert_shares(SPLIT_SHARES, **limits)


def own_lines(user, function):
    rows = user.report("--details", "--debug-info").where(symbol=function).rows
    lines = Counter()
    for detail in (detail for row in rows for detail in row["details"]):
        lines[detail["line"]] += detail["samples"]
    return lines


@EVERY_JDK
def test_attached_to_compiled_code(user, java, classes):
    record(user, java, classes, SPLIT, "-g", "--frequency=7000", "--stack-copy=4096",
           cpu_seconds=1.3)
    assert_split_shares(user, points=3)
    assert_split_callers(user)
    assert not any(own_lines(user, "shop.Split.fifty"))


@FULL
def test_a_recorder_in_a_time_namespace_names_methods(user, java, classes):
    shifted = ("unshare", "--time", "--monotonic=-10", "--fork")
    if user.run(*shifted, "true", status=None).returncode:
        pytest.skip("a time namespace cannot be made")
    jvm, _ = start(user, java, classes, *SPLIT)
    user.run(*shifted, "operf", "--pid", jvm.pid, "--duration=3")
    user.finish(jvm, input="\n")
    assert_split_shares(user, bias=2)


@EVERY_JDK
def test_an_ordinary_user_attaches_to_the_interpreter(nobody, java, classes):
    machine.require_unprivileged_sampling()
    machine.require_unprivileged_tracing()
    record(nobody, java, classes, ["-Xint", "shop.Split", 2000], "-g", "--stack-copy=4096",
           cpu_seconds=0.4)
    assert_split_shares(nobody)
    assert_split_callers(nobody)
    assert own_lines(nobody, "shop.Split.fifty").most_common(1)[0][0] == line_of("in fifty")


@FULL
@EVERY_JDK
@pytest.mark.parametrize("arguments, options", [
    (SPLIT, []),
    (["-Xint", "shop.Split", 2000], []),
    (["-XX:+PreserveFramePointer", *SPLIT], ["-g", "--unwind=fp"]),
    (["-XX:-UsePerfData", "-Xshare:off", "-XX:+UseZGC", *SPLIT], []),
], ids=["flat", "flat-interpreted", "frame-pointers", "unusual-options"])
def test_without_a_whole_copy_of_the_stack(user, java, classes, arguments, options):
    record(user, java, classes, arguments, *options, cpu_seconds=0.5)
    assert_split_shares(user, bias=2)


@FULL
@EVERY_JDK
def test_compiled_code_has_lines_if_the_jvm_keeps_them(user, java, classes):
    record(user, java, classes, ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints",
                                 "-Xbatch", "shop.Split"], cpu_seconds=0.5)
    # The compiler may give any part of an inlined loop to its caller, which does nothing else.
    shares = user.report("-l").shares()
    callers = {"fifty": "shop.Split$Kasse.zähle", "thirty": "shop.Split.outer",
               "twenty": "shop.Split.round"}
    for name, caller in callers.items():
        assert shares[f"shop.Split.{name}"] + shares[caller] > SPLIT_TRUTH[name] / 2, shares
    hottest = max(callers, key=lambda name: shares[f"shop.Split.{name}"])
    assert shares[f"shop.Split.{hottest}"] > SPLIT_TRUTH[hottest] / 2, shares
    assert own_lines(user, f"shop.Split.{hottest}").most_common(1)[0][0] == line_of(f"in {hottest}")


@EVERY_JDK
def test_java_native_and_kernel_frames_running_and_waiting(user, java, classes):
    machine.require_root("sample the kernel")
    record(user, java, classes, ["-XX:+UseSerialGC", "Mixed"], "--events=TIMER,OFF_CPU")
    running = in_java(user, "event:TIMER")
    print(running.total(), whole_share(running))
    assert whole_share(running) >= 98
    for stack in (r"Mixed.compress;.*;Java_java_util_zip_Deflater_\w+;(.*;)?deflate",
                  r"Mixed.readZeros;java.io.FileInputStream.read;.*;(ksys|vfs)_read",
                  r"Mixed.copy;\[StubRoutines",
                  r"Mixed.sort;java.util.ArrayList.sort;.*;Mixed\$\$Lambda.compare"):
        assert stacks.matching(running, f"start_thread;.*;Mixed.main;{stack}"), stack
    waiting = in_java(user, "event:OFF_CPU", "state:blocked")
    sleeping = stacks.matching(waiting, "JVM_Sleep")
    assert stacks.matching(waiting, "Mixed.main;Mixed.nap;java.lang.Thread.sleep;.*JVM_Sleep") \
        > 0.8 * sleeping > 0


@FULL
@EVERY_JDK
def test_the_stacks_of_javac_are_whole(user, java):
    for number in range(40):
        (user.home / f"p{number}").mkdir()
        for source in (SOURCES / "java").glob("*.java"):
            text = re.sub(r"(?m)^package .*", "", source.read_text())
            (user.home / f"p{number}" / source.name).write_text(f"package p{number};\n{text}")
    user.run("operf", "-g", "--frequency=999", java.with_name("javac"), "-d", "classes",
             *user.home.glob("p*/*.java"))
    found = in_java(user)
    nameless = 100 * stacks.matching(found, r"\[anon") / found.total()
    print(found.total(), whole_share(found), nameless)
    assert whole_share(found) - nameless >= 90
    assert stacks.matching(found, "com.sun.tools.javac.main.JavaCompiler.compile") \
        > found.total() / 2


@FULL
@pytest.mark.parametrize("java", ["21"], indirect=True)
def test_a_jvm_without_a_build_id_has_whole_stacks_from_its_start(user, java):
    library = java.parents[1] / "lib/server/libjvm.so"
    assert "Build ID" not in user.run("readelf", "-n", library).stdout
    user.run("operf", "-g", "--frequency=5000", java, "-version")
    found = stacks.folded(user)
    # The JVM sets up its heap in its first milliseconds, which is about a quarter of this run.
    assert stacks.matching(found, "start_thread;.*;universe_init") > found.total() / 20


@FULL
@EVERY_JDK
def test_an_interpreter_without_performance_counters(user, java, classes):
    said = record(user, java, classes, ["-Xint", "-XX:-UsePerfData", "shop.Split", 2000],
                  cpu_seconds=0.4)
    if "version \"17." in user.run(java, "-version").stderr:
        assert "-XX:+PerfDisableSharedMem" in said
        assert not any("shop." in name for name in user.report("-l").shares() if name)
    else:
        assert_split_shares(user, bias=2)


@FULL
@pytest.mark.parametrize("java", ["11"], indirect=True)
def test_another_version_is_left_native(user, java, classes):
    said = record(user, java, classes, SPLIT, cpu_seconds=0.4)
    assert "Java 11 is not supported" in said
    assert not user.report("-l").where(image="[java]").rows


def without_symbols(java, directory):
    """A copy of the JDK whose libjvm.so has only the symbols that it exports."""
    home = directory / "stripped"
    subprocess.run(["cp", "-rs", java.parents[1], home], check=True)
    # The JVM finds its home through the real paths of these files.
    for name in ("bin/java", "lib/libjli.so", "lib/server/libjvm.so"):
        (home / name).unlink()
        shutil.copy(java.parents[1] / name, home / name)
    subprocess.run(["strip", home / "lib/server/libjvm.so"], check=True)
    return home / "bin/java"


@EVERY_JDK
@pytest.mark.parametrize("kind", [
    "compiled", *(pytest.param(kind, marks=FULL) for kind in ("interpreted", "stripped", "zgc"))])
def test_no_name_is_wrong_while_classes_come_and_go(user, java, classes, scratch, kind):
    arguments = ["-Xmx32m", "-XX:+UseZGC" if kind == "zgc" else "-XX:+UseSerialGC",
                 "-XX:CompileCommand=quiet", "-XX:CompileCommand=compileonly,Lane*::*", "-Xbatch",
                 "-XX:SweeperThreshold=0.001", *(["-Xint"] if kind == "interpreted" else [])]
    if kind == "stripped":
        java = without_symbols(java, scratch)
    jvm, first = start(user, java, classes, *arguments, "Churn")
    threads = [int(first), *(int(jvm.stdout.readline()) for _ in range(3))]
    recorder = attach(user, jvm, "-g", "--frequency=300", "--stack-copy=2048", "--separate-thread")
    end = machine.cpu_seconds(jvm.pid) + (3 if kind == "interpreted" else 1.5)
    while machine.cpu_seconds(jvm.pid) < end:
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        recorder.send_signal(signal.SIGCONT)
        time.sleep(0.1)
    # Once the classes are kept, the same addresses must get their present names.
    print(file=jvm.stdin, flush=True)
    let_run(jvm, 0.7)
    stop(user, recorder)
    freed = int(user.finish(jvm, input="\n").stdout)

    right = withheld = 0
    for lane, thread in enumerate(threads):
        found = stacks.folded(user, f"tid:{thread}")
        assert not stacks.matching(found, rf"Lane(?!{lane})"), found
        right += stacks.matching(found, rf"Lane{lane}\.work$")
        withheld += stacks.matching(found, r"\[anon[^;]*$")
    print(f"{freed} classes freed; {right} samples named, {withheld} withheld")
    assert freed >= 8 and right >= 20 and withheld >= 20
