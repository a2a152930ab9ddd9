# SPDX-License-Identifier: GPL-2.0-or-later
"""Generated code gets the names that its runtime publishes, and no others."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from support import machine
from support.workloads import SOURCES


@pytest.fixture(autouse=True)
def can_sample():
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()


@pytest.fixture
def generated():
    """generated(report) selects anonymous code. Its perf maps are removed after the test."""
    pids = set()

    def select(report):
        code = report.select(lambda row: row["image"].startswith("anon (tgid:"))
        for row in code.rows:
            if row.get("candidates"):
                row["symbol"] = f"(ambiguous: {' | '.join(row['candidates'])})"
        pids.update(re.search(r"tgid:(\d+)", row["image"])[1] for row in code.rows)
        return code

    yield select
    for pid in pids:
        with contextlib.suppress(OSError):
            os.unlink(f"/tmp/perf-{pid}.map")


@pytest.fixture
def script(bin_dir, workloads):
    """script("run 0 100") is a command. It is built against the installed libopagent."""
    machine.require_x86_64()
    program, prefix = workloads.dir / "jit_script", bin_dir.parent
    subprocess.run(["gcc", "-O1", "-Wall", "-Werror", "-pthread", "-o", program,
                    f"-I{SOURCES}/../..", "-D_GNU_SOURCE", f"-include{prefix}/include/opagent.h",
                    SOURCES / "jit_script.c", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib",
                    "-lopagent"], check=True)
    return lambda steps: [program, *steps.split()]


def start(user, *command):
    return user.start(*command, stdin=subprocess.PIPE, env={"JITDUMPDIR": str(user.home)})


def reach_wait(running):
    """Wait for the script's `wait` step, and return its pid and the address of slot 0."""
    pid, address = running.stdout.readline().split()
    return int(pid), int(address, 16)


def resume(running):
    running.stdin.write("\n")
    running.stdin.flush()


def record(user, *arguments):
    return user.operf(*arguments, env={"JITDUMPDIR": str(user.home)})


def names(code):
    assert code.samples >= 20
    return set(code.totals("symbol"))


@pytest.mark.parametrize("mode, truth", [
    ("anon", {None: 100}),
    ("map", {"(ambiguous: jit_first | jit_second)": 100}),
    ("dump", {"jit_first": 70, "jit_second": 30})])
@pytest.mark.parametrize("options", [(), ("-g",)])
def test_the_workload_as_an_ordinary_user(nobody, workloads, generated, mode, truth, options):
    machine.require_unprivileged_sampling()
    code = generated(nobody.operf(*options, workloads("jit"), mode, 400))
    code.assert_shares(truth)
    assert names(code) == set(truth)


def test_the_daemon_reads_another_users_jitdump(daemon, nobody, workloads, generated):
    daemon.start()
    nobody.run(workloads("jit"), "dump", 800)
    daemon.shutdown()
    code = generated(daemon.report("-l").of(workloads.dir))
    code.assert_shares({"jit_first": 70, "jit_second": 30})


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(user, workloads, generated, flag):
    machine.require_program("node", "nodejs")
    code = generated(user.operf("node", flag, workloads("hot.js")))
    for row in code.rows:
        row["symbol"] = re.sub(r"^\w+:\W?(hot[AB]) .*", r"\1", row["symbol"] or "")
    code.assert_shares({"hotA": 70, "hotB": 30}, bias=3)


@pytest.mark.full
@pytest.mark.parametrize("way", ["shell", "variable", "pid", "pid and variable", "named"])
def test_a_node_that_publishes_is_read_only_on_request(user, workloads, generated, way):
    machine.require_program("node", "nodejs")
    machine.require_bpf()
    env = {"NODE_OPTIONS": "--perf-basic-prof"} if "variable" in way else {}
    command = ["node", *([] if env else ["--perf_basic_prof"]), workloads("hot.js")]
    if "pid" in way:
        job = user.start(*command, env=env)
        user.run("operf", f"--pid={job.pid}", "--duration=1")
    elif way == "shell":
        user.run("operf", "sh", "-c", " ".join(map(str, command)))
    else:
        user.run("operf", *(["--runtimes=node"] if way == "named" else []), *command, env=env)
    assert bool(user.report("-l").where(image="[node]").rows) == (way == "named")
    published = generated(user.report("-l", "--frames=native"))
    assert any("hotA" in (row["symbol"] or "") for row in published.rows)


def test_a_flag_that_was_given_is_not_advised(nobody):
    machine.require_program("node", "nodejs")
    machine.require_unprivileged_sampling()
    # Without a compiler there is no generated code, which is where a perf map is looked for.
    script = "console.log(process.pid); for (let i = 0; i < 1e7; i++);"
    ran = nobody.run("operf", "--events=TIMER", "--frequency=5000", "node", "--jitless",
                     "--perf-basic-prof", "-e", script)
    Path(f"/tmp/perf-{int(ran.stdout)}.map").unlink(missing_ok=True)
    assert nobody.report().samples > 100 and "--perf-basic-prof" not in ran.stderr


def test_java_names_its_methods_at_exit(user, workloads, generated):
    machine.require_program("javac", "default-jdk-headless")
    user.run("javac", "-d", user.home, workloads("Hot.java"))
    code = generated(user.operf("java", "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",
                                "-XX:CompileCommand=dontinline,Hot::hotLoop", "Hot"))
    assert code.shares()["int Hot.hotLoop(int)"] > 80, code.shares()


@pytest.mark.parametrize("second, truth", [("first", "first"),
                                           ("second", "(ambiguous: first | second)")])
def test_a_map_that_is_rewritten(daemon, user, script, workloads, generated, second, truth):
    daemon.start()
    steps = f"map 0 first run 0 200 wait map 1 other map 0 {second} run 0 200"
    running = start(user, *script(steps))
    pid, _ = reach_wait(running)
    daemon.dump()
    os.truncate(f"/tmp/perf-{pid}.map", 0)
    resume(running)
    user.finish(running)
    daemon.shutdown()
    assert names(generated(daemon.report("-l").of(workloads.dir))) == {truth}


def test_libopagent(user, script, generated):
    steps = "load 0 one threads run 0 200 load 0 two run 0 120 unload 0 run 0 80"
    code = generated(record(user, *script(steps)))
    code.assert_shares({"one": 50, "two": 30, None: 20})


def test_libopagent_exports_only_its_interface(user, bin_dir):
    library = bin_dir.parent / "lib/libopagent.so.1"
    symbols = user.run("nm", "-D", "--defined-only", library).stdout
    assert len(re.findall(r" T op_\w+@@OPAGENT_1\.0$", symbols, re.MULTILINE)) == 7
    assert len(symbols.splitlines()) == 8
    dynamic = user.run("readelf", "-d", library).stdout
    assert "[libopagent.so.1]" in dynamic
    assert set(re.findall(r"NEEDED.*\[(\w+)", dynamic)) <= {"libc", "libpthread"}


@pytest.mark.parametrize("publish", ["map", "load"])
def test_a_forked_child_has_only_its_own_names(user, script, generated, publish):
    steps = f"{publish} 0 parent {publish} 1 old run 0 100 fork run 1 100 {publish} 0 kid run 0 200"
    code = generated(record(user, *script(steps)))
    code.assert_shares({"parent": 25, None: 25, "kid": 50})


@pytest.mark.parametrize("who", ["user", "nobody"])
def test_a_double_mapped_memfd_is_anonymous_code(request, script, generated, who):
    machine.require_unprivileged_sampling()
    report = record(request.getfixturevalue(who), *script("memfd map 1 mapped run 1 200"))
    assert names(generated(report)) == {"mapped"}


@pytest.mark.parametrize("publish", ["map", "load"])
def test_a_process_that_was_already_running(user, daemon, script, workloads, generated, publish):
    running = start(user, *script(f"{publish} 0 early wait run 0 200"))
    reach_wait(running)
    time.sleep(0.1)
    daemon.start()
    user.finish(running, input="\n")
    daemon.shutdown()
    assert names(generated(daemon.report("-l").of(workloads.dir))) == {"early"}


def test_names_reach_samples_that_were_flushed(user, daemon, script, workloads, generated):
    daemon.start()
    running = start(user, *script("run 0 200 wait map 0 old wait map 0 new wait"))
    for expected in (None, "old", "(ambiguous: new | old)"):
        reach_wait(running)
        daemon.dump()
        daemon.dump()
        assert names(generated(daemon.report("-l").of(workloads.dir))) == {expected}
        resume(running)


def test_names_are_given_again_after_a_reset(user, daemon, script, workloads, generated):
    daemon.start()
    running = start(user, *script("map 0 kept run 0 100 wait run 0 200"))
    reach_wait(running)
    daemon.dump()
    daemon.control("--reset")
    user.finish(running, input="\n")
    daemon.shutdown()
    assert names(generated(daemon.report("-l").of(workloads.dir))) == {"kept"}


def test_a_map_written_at_exit_in_namespaces_that_then_end(user, daemon, script, workloads):
    unshare = ("unshare", "--mount", "--pid", "--fork", "sh", "-c")
    if user.run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("cannot make namespaces")
    # The program and its library may be under /tmp, so mount over /tmp only after they load.
    daemon.start()
    running = start(user, *unshare, 'exec "$@"', "sh", *script("wait run 0 300 wait map 0 inside"))
    assert reach_wait(running)[0] == 1
    user.run("nsenter", f"--mount=/proc/{running.pid}/ns/mnt", "mount", "-t", "tmpfs", "x", "/tmp")
    resume(running)
    reach_wait(running)
    daemon.dump()
    user.finish(running, input="\n")
    daemon.shutdown()
    code = daemon.report("-l").of(workloads.dir).select(lambda row: "anon" in row["image"])
    assert names(code) == {"inside"}


def write_untidily(path, line, _):
    path.write_bytes(b"\xef\xbb\xbf\n\nnonsense\n" + b"x" * 200000 + b"\n0x"
                     + line.replace(b"\n", b" with spaces\r\n") + line[:-3])


def make_stale(path, line, _):
    path.write_bytes(line)
    os.utime(path, (time.time() - 60,) * 2)


def give_away(path, line, _):
    machine.require_root("give a file to another user")
    path.write_bytes(line)
    os.chown(path, 12345, 12345)


def make_link(path, line, home):
    (home / "target").write_bytes(line)
    path.symlink_to(home / "target")


def make_hard_link(path, line, home):
    path.write_bytes(line)
    if home.stat().st_dev != path.stat().st_dev:
        pytest.skip("the scratch directory is not on /tmp's file system")
    os.link(path, home / "target")


def make_huge(path, line, _):
    path.write_bytes(line)
    os.truncate(path, 1 << 34)


def make_fifo(path, *_):
    os.mkfifo(path)


@pytest.mark.parametrize("make, expected", [
    (write_untidily, "name with spaces"), (make_stale, None), (give_away, None), (make_link, None),
    (make_hard_link, None), (make_huge, None), (make_fifo, None)])
def test_which_maps_are_believed(user, script, generated, make, expected):
    running = start(user, "operf", *script("wait run 0 100"))
    pid, address = reach_wait(running)
    path = Path(f"/tmp/perf-{pid}.map")
    try:
        make(path, b"%x 6 name\n" % address, user.home)
        user.finish(running, input="\n")
    finally:
        path.unlink(missing_ok=True)
    assert names(generated(user.report("-l"))) == {expected}


def test_appending_to_a_stale_map_does_not_revive_it(user, script, generated):
    running = start(user, "operf", *script("wait run 0 500 map 1 fresh run 1 100"))
    pid, address = reach_wait(running)
    make_stale(Path(f"/tmp/perf-{pid}.map"), b"%x 6 stale\n" % address, None)
    user.finish(running, input="\n")
    assert names(generated(user.report("-l"))) == {None, "fresh"}
