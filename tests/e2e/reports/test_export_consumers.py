# SPDX-License-Identifier: GPL-2.0-or-later
"""callgrind_annotate, `go tool pprof` and gprof read our exports, and agree with opreport."""

import os
import re
import shutil
import subprocess
import tarfile
import time
from collections import Counter

import pytest

from support.firmware import FLASH, Firmware, gmon
from support.machine import require_program
from support.report import share_margin

ODD_NAMES = {
    b"(1) one": "(1) one",
    b"(7)": "(7)",
    b"12 34": "12 34",
    b"a\nfn=(1)\r": "a\\x0afn=(1)\\x0d",
    b"bad\xff\xfe": "bad\\xff\\xfe",
    b"# f<int>(x)": "# f<int>(x)",
}

RECURSION = """
#define KEEP __attribute__((noinline))
static volatile long count;
KEEP void work(void) { for (long i = 0; i < 60000000; i++) count++; }
KEEP void odd(int n);
KEEP void even(int n) { n ? odd(n - 1) : work(); }
KEEP void odd(int n) { even(n - 1); }
int main(void) { even(8); }
"""


def export(user, form, *words):
    user.run("opexport", f"--format={form}", "-o", form, *words)
    return user.home / form


def annotate(user, path, *options, event="TIMER"):
    """Each function's cost, by its name."""
    shown = user.run(require_program("callgrind_annotate", "valgrind"), "--auto=no",
                     "--threshold=100", "--show-percs=no", f"--show={event}", *options, path)
    assert shown.stderr == ""
    costs = Counter()
    row = r"^ *([\d,]+) +\S*?:(.*?)(?: \[\D.*\])?$"  # cost, file:function [image]
    for cost, name in re.findall(row, shown.stdout, re.M):
        costs[name] += int(cost.replace(",", ""))
    return costs


def pprof(user, path, *options):
    shown = user.run(require_program("go", "golang-go"), "tool", "pprof", *options, path,
                     env={"GOPROXY": "off", "GOTOOLCHAIN": "local"})
    return shown.stdout


def pprof_top(user, path, *options, column="samples"):
    """Each function's own and inclusive counts."""
    text = pprof(user, path, "-top", "-nodefraction=0", f"-sample_index={column}", *options)
    own, inclusive = Counter(), Counter()
    for flat, cumulative, name in re.findall(
            r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*?)(?: \((?:partial-)?inline\))?$", text, re.M):
        own[name] += int(flat)
        inclusive[name] += int(cumulative)
    return own, inclusive


def gprof(user, image, path="gmon.out", tool="gprof"):
    """Each function's samples, and the count of each (caller, callee)."""
    text = user.run(require_program(tool, "binutils"), "-b", image, path).stdout
    flat, _, graph = text.partition("Call graph")
    own = {name: float(samples) for samples, name in
           re.findall(r"^ *[\d.]+ +[\d.]+ +([\d.]+) .* (\w+)$", flat, re.M) if float(samples)}
    arcs = {}
    for callers, callee in re.findall(r"((?:^ .*\n)*)^\[\d+\].* (\w+) \[\d+\]$", graph, re.M):
        for count, caller in re.findall(r"(\d+)/\d+ +(\w+) \[", callers):
            arcs[caller, callee] = int(count)
    return own, arcs


def assert_three_to_one(via_a, via_b):
    samples = via_a + via_b
    assert samples >= 300
    assert 100 * via_a / samples == pytest.approx(75, abs=share_margin(75, samples) + 1)


def load_list(user, image, counts):
    user.run("opimport", f"--image={image}", "-",
             input="".join(f"{address:#x} {count}\n" for address, count in counts.items()))


def unpack_call_graph_session(user, shared):
    fixture = shared / "oprofile/fixtures/x64-callgraph"
    for part in ("session", "root"):
        with tarfile.open(fixture / f"{part}.tar.gz") as archive:
            archive.extractall(user.session_dir if part == "session" else user.home / part)
    return fixture


@pytest.fixture
def chain(operf, workloads):
    """The report of the chain workload, in which middle() calls itself five times."""
    report = operf("-g", "-e", "TIMER", workloads("chain_nofp"), 500, 5)
    report.program = workloads("chain_nofp")
    return report


def test_callgrind_has_the_total_and_the_true_paths(user, chain):
    path = export(user, "callgrind")
    assert sum(annotate(user, path).values()) == chain.samples
    assert sum(annotate(user, path, event="TIMER_ns").values()) == chain.events["TIMER"]["weight"]
    inclusive = annotate(user, path, "--inclusive=yes")
    assert_three_to_one(inclusive["via_a"], inclusive["via_b"])
    assert 0.9 * chain.samples <= inclusive["leaf"] <= inclusive["middle"] <= chain.samples
    text = path.read_text()
    assert "desc: Call counts: how often a call was seen in the sampled stacks" in text
    assert text.count(" via_a\n") == text.count(f") {chain.program}\n") == 1
    source = user.run("callgrind_annotate", "--inclusive=yes", "--show=TIMER", path).stdout
    assert re.search(r"via_a\(ms \* 0.75, depth\);\n.*=> .*chain.c:via_a", source), source


def test_callgrind_counts_mutual_recursion_once(user, operf):
    subprocess.run(["gcc", "-g", "-xc", "-", "-o", user.home / "turns"], input=RECURSION,
                   text=True, check=True)
    operf("-g", "-e", "TIMER", "./turns")
    inclusive = annotate(user, export(user, "callgrind"), "--inclusive=yes")
    truth = user.report("-l", "--inclusive").totals("symbol", "inclusive")
    for name in ("main", "even", "odd", "work"):
        assert inclusive[name] == truth[name] > 10, name


def test_pprof_has_the_total_and_the_true_paths(user, chain):
    path = export(user, "pprof")
    own, inclusive = pprof_top(user, path)
    assert sum(own.values()) == chain.samples
    assert_three_to_one(inclusive["via_a"], inclusive["via_b"])
    raw = pprof(user, path, "-raw")
    build_id = chain.where(symbol="leaf").rows[0]["build_id"]
    assert "samples/count cpu/nanoseconds[dflt]" in raw
    assert f"Period: {chain.events['TIMER']['period']}\n" in raw
    assert f"Time: {time.gmtime(chain.document['span']['start_ns'] / 1e9).tm_year}-" in raw
    assert sum(map(int, re.findall(r"^ *\d+ +(\d+): ", raw, re.M))) == (
        chain.events["TIMER"]["weight"])
    assert re.search(rf"^Mappings\n1: \S+ {chain.program} {build_id} ", raw, re.M), raw
    assert re.search(r" spin \S+burn.h:\d+.*\n +leaf \S+chain.c:\d+", raw), raw
    assert f"app:[{chain.program}]" in raw


def test_gprof_has_the_binarys_total_and_the_true_paths(user, chain):
    user.run("opgprof")
    assert (user.home / "gmon.out").read_bytes() == export(user, "gmon").read_bytes()
    own, arcs = gprof(user, chain.program)
    ours = chain.where(image=chain.program)
    assert own["leaf"] == ours.totals("symbol")["leaf"]
    assert sum(own.values()) == pytest.approx(ours.samples, abs=3)  # gprof does not know the PLT
    assert_three_to_one(arcs["via_a", "middle"], arcs["via_b", "middle"])


def test_events_and_labels_without_stacks(user, operf, workloads):
    report = operf("-e", "TIMER,PAGE_FAULTS:1", "--separate-thread", "--separate-cpu",
                   workloads("split"), 200)
    callgrind, profile = export(user, "callgrind"), export(user, "pprof")
    assert "calls=" not in callgrind.read_text()
    for event in ("TIMER", "PAGE_FAULTS"):
        samples = report.where(event=event).samples
        assert sum(annotate(user, callgrind, event=event).values()) == samples > 0
        assert sum(pprof_top(user, profile, column=f"{event}_samples")[0].values()) == samples
    assert set(re.findall(r"(\w+):\[", pprof(user, profile, "-raw"))) == {
        "app", "cpu", "tgid", "tid"}
    merged = pprof(user, export(user, "pprof", "--merge=tgid"), "-raw")
    assert set(re.findall(r"(\w+):\[", merged)) == {"app", "cpu"}
    assert "only TIMER is exported" in user.run("opgprof").stderr
    assert gprof(user, workloads("split"))[0]["fifty"] == (
        report.where(event="TIMER", symbol="fifty").samples)


def test_any_bytes_stay_a_name(user):
    names = [*ODD_NAMES, b" padded ", b"twin", b"twin"]
    holders = [f"holder_{number:09}" for number in range(len(names))]
    source = "".join(f"void {holder}(void) {{}}\n" for holder in holders) + "int main() {}"
    program = user.home / os.fsdecode(b"(3) p\n\xff")
    subprocess.run(["gcc", "-no-pie", "-xc", "-", "-o", program], input=source, text=True,
                   check=True)
    symbols = subprocess.check_output(["nm", program], text=True)
    data, counts = program.read_bytes(), {}
    for number, (holder, name) in enumerate(zip(holders, names)):
        counts[int(re.search(rf"(\w+) T {holder}", symbols)[1], 16)] = 10 + number
        data = data.replace(holder.encode(), name.ljust(len(holder), b"\0"))
    program.write_bytes(data)
    load_list(user, program, counts)
    shown = {name: 10 + number for number, name in enumerate(ODD_NAMES.values())}
    assert annotate(user, export(user, "callgrind"), event="SAMPLES") == shown | {
        "\\x20padded\\x20": 16, "twin": 18, "twin [2]": 17}
    assert pprof_top(user, export(user, "pprof"))[0] == shown | {" padded ": 16, "twin": 35}


@pytest.mark.parametrize("big_endian", [False, True])
def test_gmon_follows_the_binary_and_never_saturates(user, big_endian):
    firmware = Firmware(user.home, big_endian=big_endian)
    at = firmware.at
    load_list(user, firmware.path, {at["filter"]: 200_000, at["control_task"]: 65_535})
    user.run("opgprof")
    assert gprof(user, firmware.path, tool="arm-none-eabi-gprof")[0] == {
        "filter": 200_000, "control_task": 65_535}
    assert "65,535 of 265,535 samples are left out" in user.run("opgprof", "-t", "50").stderr
    assert gprof(user, firmware.path, tool="arm-none-eabi-gprof")[0] == {"filter": 200_000}

    before = (user.home / "gmon.out").read_bytes()
    load_list(user, firmware.path, {at["filter"]: 2**31})
    assert "too large for gprof" in user.run("opgprof", status=1).stderr
    assert (user.home / "gmon.out").read_bytes() == before


def test_gmon_keeps_odd_and_distant_functions_apart(user):
    functions = {"three": 3, "after_it": 5, "unused": 3_000_000, "far": 2}
    source = ".text\n" + "".join(f".globl {name}\n.type {name}, %function\n{name}: .skip {size}\n"
                                 f".size {name}, {size}\n" for name, size in functions.items())
    program = user.home / "packed"
    subprocess.run(["gcc", "-nostdlib", "-static", "-Wl,-Ttext=0x500000,-ethree", "-xassembler",
                    "-", "-o", program], input=source + ".globl last\nlast: .skip 8\n", text=True,
                   check=True)
    load_list(user, program, {0x500002: 7, 0x500003: 11, 0x500008 + 3_000_000: 13})
    user.run("opgprof")
    assert gprof(user, program)[0] == {"three": 7, "after_it": 11, "far": 13}
    assert (user.home / "gmon.out").stat().st_size < 200


def test_counted_calls_stay_calls(user):
    firmware = Firmware(user.home)
    at = firmware.at
    bins = [0] * ((at["filter"] - FLASH) // 2) + [40]
    arc = (at["control_task"] + 4, at["filter"] + 2, 3_000_000_000)
    (user.home / "input").write_bytes(gmon([(FLASH, at["filter"] + 2, bins)], [arc, arc]))
    user.run("opimport", f"--image={firmware.path}", "input")
    user.run("opgprof")
    assert gprof(user, firmware.path, tool="arm-none-eabi-gprof") == (
        {"filter": 40}, {("control_task", "filter"): 6_000_000_000})
    path = export(user, "callgrind")
    assert "calls=6000000000 " in path.read_text() and "were counted" in path.read_text()
    assert annotate(user, path, "--inclusive=yes")["filter"] == 40
    path = export(user, "pprof")
    assert sum(pprof_top(user, path)[0].values()) == 40
    assert pprof_top(user, path, column="arc_calls")[1]["control_task"] == 6_000_000_000


def test_oprofiles_arcs(user, shared):
    fixture = unpack_call_graph_session(user, shared)
    program, root = "/opt/demo/graph/graph", f"--root={user.home}/root"
    user.run("opgprof", root, program)
    theirs = gprof(user, f"root{program}", fixture / "expected/gprof.gmon")
    assert gprof(user, f"root{program}") == theirs and len(theirs[1]) >= 5
    total = user.report(root).samples
    path = export(user, "callgrind", root)
    assert sum(annotate(user, path, event="CPU_CLK_UNHALTED").values()) == total
    inclusive = annotate(user, path, "--inclusive=yes", event="CPU_CLK_UNHALTED")
    assert inclusive["descend"] == theirs[1]["run", "descend"]
    path = export(user, "pprof", root)
    assert sum(pprof_top(user, path)[0].values()) == total
    assert pprof_top(user, path, column="arc_samples")[0]["parse"] == theirs[1]["run", "parse"]


def test_gmon_is_for_one_binary(user, operf, workloads):
    first, second = workloads("one_a"), workloads("one_b")
    report = operf("-e", "TIMER", "sh", "-c", f"{first} 100; {second} 100")
    assert "is for one binary" in user.run("opgprof", status=1).stderr
    assert not (user.home / "gmon.out").exists()
    shutil.move(second, user.home / "moved")
    user.run("opgprof", "--output-filename=b.out", second)
    assert gprof(user, "moved", "b.out")[0]["work_b"] == report.where(symbol="work_b").samples


def test_pprof_selects_regions_by_their_label(user, operf, workloads):
    whole = operf("-e", "TIMER", workloads("regions"), "job", 50)
    path = export(user, "pprof")
    assert sum(pprof_top(user, path)[0].values()) == whole.samples
    for label, region in (("^event/fit$", "fit"), ("^event", "event")):
        own, _ = pprof_top(user, path, f"-tagfocus=region={label}")
        assert sum(own.values()) == user.report(f"region:{region}").samples


def test_counts_alone_follow_the_weights_where_periods_vary(user, operf, workloads):
    program = workloads("shift")
    operf("--events=TIMER", "--frequency=500", program, 300, 0)
    report = operf("--append", "--events=TIMER", "--frequency=5000", program, 0, 300)
    exported = user.run("opexport", "--format=folded")
    assert "the periods vary" in exported.stderr
    counts = Counter()
    for stack, count in (line.rsplit(" ", 1) for line in exported.stdout.splitlines()):
        counts[stack.rpartition(";")[2]] += int(count)
    assert counts.total() == report.samples
    user.run("opgprof", program)
    own, _ = gprof(user, program)
    busiest = report.shares().most_common(2)
    for name, share in busiest:
        assert counts[name] == pytest.approx(share / 100 * report.samples, abs=1)
        assert own[name] == pytest.approx(counts[name], rel=0.05)
    assert len(own) >= 2 and busiest[1][1] > 25
