# SPDX-License-Identifier: GPL-2.0-or-later
"""JavaScript functions, which the BPF program copies. --full adds conda-forge's releases."""

import json
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import machine
from support.conda import conda_program
from support.stacks import complete_share, folded, matching
from support.workloads import SOURCES

RELEASES = ["20", "22", "24", "26"]
SCRIPTS = SOURCES / "node"
SPLIT_TRUTH = {"fifty (split.js)": 50, "thirty (split.js)": 30, "twenty (split.js)": 20}


@pytest.fixture(params=["system", *(pytest.param(name, marks=pytest.mark.full)
                                    for name in RELEASES)])
def node(request):
    machine.require_bpf()
    if request.param != "system":
        return conda_program("nodejs", request.param)
    machine.require_program("node", "nodejs")
    version = subprocess.check_output(["node", "--version"], text=True)
    if version[1:].partition(".")[0] not in RELEASES:
        pytest.skip(f"the machine's node is {version.strip()}")
    return shutil.which("node")


def start_job(user, node, script, *flags):
    """Returns the process once it is ready, and the lines that it printed before."""
    job = user.start(node, *flags, SCRIPTS / script)
    lines = []
    while (line := job.stdout.readline()) != "ready\n":
        assert line, job.stderr.read()
        lines.append(line)
    return job, lines


def record(user, job, *options, cpu_seconds=0.0, meanwhile=lambda operf: None):
    """Attach to the job until it has used this much CPU time, and then end it."""
    operf = user.start("operf", f"--pid={job.pid}", *options)
    assert any("Profiler started" in line for line in operf.stderr)
    end = machine.cpu_seconds(job.pid) + cpu_seconds

    def is_done():
        meanwhile(operf)
        return machine.cpu_seconds(job.pid) >= end

    machine.wait_until(is_done, "the job to work")
    operf.send_signal(signal.SIGINT)
    said = user.finish(operf).stderr
    job.kill()
    return said


def test_shares_in_a_running_process(user, node):
    job, _ = start_job(user, node, "split.js")
    record(user, job, "--events=TIMER", "--frequency=9000", cpu_seconds=1.1)
    report = user.report("-l", "--frames=runtime")
    print(report.samples, report.shares().most_common(4))
    report.assert_shares(SPLIT_TRUTH, points=3)
    # The functions themselves were running, and not native code below them.
    assert user.report("-l").where(image="[node]").samples > 0.8 * report.samples


@pytest.mark.full
@pytest.mark.parametrize("flag, option", [("--jitless", "-g"), ("--max-opt=1", "-g"),
                                          ("--no-short-builtin-calls", "-g"),
                                          ("--max-opt=1", "--unwind=fp")])
def test_shares_in_each_tier(user, node, flag, option):
    job, _ = start_job(user, node, "split.js", flag)
    record(user, job, "-g", option, "--events=TIMER", cpu_seconds=0.5)
    user.report("-l", "--frames=runtime").assert_shares(SPLIT_TRUTH, bias=3)
    stacks = folded(user, "--frames=runtime")
    work = r"(fifty|thirty|twenty) \(split.js\)"
    strays = [stack for stack in stacks
              if re.search(work, stack) and not re.search(rf";turn \(split.js\);{work}", stack)]
    assert not strays, "\n".join(strays)
    assert matching(folded(user), r"\[anon") < 0.02 * sum(stacks.values())


def test_names_files_and_lines(user, node):
    # V8 would inline the small methods after a second or two, and they would then have no frames.
    job, [listing] = start_job(user, node, "names.mjs", "--no-turbo-inlining",
                               "--no-maglev-inlining")
    record(user, job, "-g", "--events=TIMER", cpu_seconds=0.6)
    # Reports give no line without a file.
    truth = {(name, file, line if file else 0) for name, file, line in json.loads(listing)}
    names = {name for name, _, _ in truth}
    rows = user.report("-l", "-g", "--inclusive", "--frames=runtime").where(image="[node]").rows
    found = [(re.sub(r" \([^()]*\)$", "", row["symbol"]), row["file"] or "", row["line"] or 0)
             for row in rows]
    assert truth <= set(found)
    # Each function is one row.
    assert (sorted(function for function in found if function[0] in names - {"(anonymous)"})
            == sorted(function for function in truth if function[0] != "(anonymous)"))


def test_no_name_is_wrong_while_functions_are_freed(user, node):
    def hold_up(operf):
        operf.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        operf.send_signal(signal.SIGCONT)
        time.sleep(0.1)

    job, _ = start_job(user, node, "churn.js", "--expose-gc")
    record(user, job, "-g", "--stack-copy=8192", "--events=TIMER", "--frequency=500",
           cpu_seconds=1.2, meanwhile=hold_up)
    checked, generations = 0, set()
    for stack, count in folded(user).items():
        numbers = {int(number) for number in re.findall(r"(?:outer|inner|gen)(\d+)", stack)}
        assert len(numbers) <= 1, stack
        generations |= numbers
        # The native code below a function shows, without BPF, which kind of generation ran.
        if native := re.search(r";(deflate|EVP_DigestUpdate|SHA512_Update|sha512_\w+)(;|$)", stack):
            assert all(number % 2 == (native[1] != "deflate") for number in numbers), stack
            checked += count * len(numbers)
    print(f"{checked} samples checked, in {len(generations)} generations")
    assert checked > 50 and len(generations) > 50
    for row in user.report("-l", "-g", "--inclusive").where(image="[node]").rows:
        if name := re.match(r"(outer|inner)(\d+) ", row["symbol"]):
            assert row["file"] == f"/generated/scripts/gen{name[2]}.js"
            assert row["line"] == int(name[2]) % 50 + (1 if name[1] == "outer" else 2)


def test_mixed_stacks_are_whole(user, node):
    job, _ = start_job(user, node, "service.js")
    record(user, job, "-g", "--events=TIMER", "--frequency=1000", cpu_seconds=1.2)
    stacks = folded(user)
    in_javascript = r"Builtins_|\[anon|\.js\)"
    # A stack is whole if it goes from the program's entry, and all its generated code has names.
    whole = matching(stacks, r"^_start;(?!.*\[anon).*;handler \(service.js\)")
    print(f"{complete_share(user)}% complete; {whole} of {matching(stacks, in_javascript)} whole")
    assert complete_share(user) >= 90 and whole >= 0.9 * matching(stacks, in_javascript)
    for path in (r"compress \(service.js\);.*;deflate",
                 r"Builtins_ArrayPrototypeSort;.*;byPrice \(service.js\)",
                 r"[^;]*JsonParse.*;Builtins_JSEntry;.*revive \(service.js\)",
                 r"store \(service.js\);.*;uv_fs_\w+;.*;do_syscall_64"):
        count = matching(stacks, rf"^_start;.*;uv_run;.*;handler \(service.js\);(.*;)?{path}")
        print(count, path)
        assert count, path


def test_a_prologue_belongs_to_its_function(user, node):
    """V8's own perf map says whose code each sample was in."""
    job, _ = start_job(user, node, "calls.js", "--perf-basic-prof", "--no-turbo-inlining",
                       "--max-inlined-bytecode-size=0", "--max-inlined-bytecode-size-small=0")
    try:
        record(user, job, "-g", "--stack-copy=8192", "--events=TIMER", "--runtimes=node",
               cpu_seconds=0.5)
    finally:
        Path(f"/tmp/perf-{job.pid}.map").unlink()
    stacks, by_map = folded(user), folded(user, "--frames=native")
    for side in ("left", "right"):
        path = ";".join(rf"{name} \(calls.js\)" for name in ("top", side, f"{side}Leaf"))
        callee = matching(stacks, f";{path}$")
        truth = matching(by_map, rf"\W{side}Leaf [^;]*$")
        # Samples from before the recorder knew the program have no function at all.
        truth -= matching(stacks, rf"^(?!.*\(calls.js\)).*\W{side}Leaf [^;]*$")
        print(f"{side}Leaf: {callee} of {truth}")
        assert truth >= callee >= 0.99 * truth > 20
        assert matching(stacks, rf";{side} \(calls.js\)$") <= matching(by_map, rf"\W{side} [^;]*$")
    assert complete_share(user) > 98


def test_waiting(user, node):
    machine.require_wakeup_tracepoint()
    job, _ = start_job(user, node, "waits.js")
    user.run("operf", f"--pid={job.pid}", "--events=OFF_CPU", "--duration=1.5")
    report = user.report("-l", "--frames=runtime").where(image="[node]")
    long_nap, short_nap = (report.shares()[f"{name}Nap (waits.js)"] for name in ("long", "short"))
    assert long_nap > short_nap > 0 and long_nap + short_nap > 80
    stacks = folded(user)
    asleep = matching(stacks, r"^_start;.*Nap \(waits.js\);.*futex")
    assert asleep == matching(stacks, "^_start;.*FutexEmulation::Wait.*futex") > 0


@pytest.mark.parametrize("changes, reason", [
    ({"minor": 99}, "has V8 11.99, which is not that of Node"),
    ({"TaggedSize": 4}, "pointer compression"),
    ({"type_Script__SCRIPT_TYPE": None}, "lacks V8's v8dbg_ constants")])
def test_an_unknown_build_is_left_native(user, scratch, changes, reason):
    machine.require_bpf()
    constants = {"major": 11, "minor": 3, "TaggedSize": 8,
                 "class_JSFunction__shared__SharedFunctionInfo": 24,
                 "type_JSFunction__JS_FUNCTION_TYPE": 1, "type_Script__SCRIPT_TYPE": 2,
                 "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE": 3,
                 "type_ScopeInfo__SCOPE_INFO_TYPE": 4, "type_DebugInfo__DEBUG_INFO_TYPE": 5}
    source = "#include <time.h>\nint main(void) { while (clock() < 100000); }\n"
    for name, value in (constants | changes).items():
        symbol = f"_ZN2v88internal7Version6{name}_E" if name[0] == "m" else f"v8dbg_{name}"
        source += f"int {symbol} = {value};\n" if value else ""
    subprocess.run(["gcc", "-xc", "-", "-o", scratch / "node"], input=source, text=True, check=True)
    said = user.run("operf", "--events=TIMER", "--frequency=5000", scratch / "node").stderr
    assert reason in said and "--perf-basic-prof" in said
    report = user.report("-l")
    assert report.samples > 100 and not report.where(image="[node]").rows


def test_a_program_that_cannot_be_loaded_is_not_tried_for_each_process(user, node, scratch):
    (scratch / "libbpf.so.1").touch()
    said = user.run("operf", "sh", "-c", 'for i in 1 2 3 4 5; do "$0" --version; done', node,
                    env={"LD_LIBRARY_PATH": str(scratch), "LD_DEBUG": "libs"}).stderr
    # One try may come before the command starts, and one comes when the build is first seen.
    assert 1 <= said.count("find library=libbpf.so.1") <= 2
