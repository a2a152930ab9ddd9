# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport -c, --inclusive and --focus, and folded stacks, on programs whose paths are known."""

import os
import re
import resource
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.firmware import Firmware, gmon
from support.machine import SOURCE, require_program
from support.report import share_margin
from support.workloads import rename_functions

STACKS = ("--events=TIMER", "--frequency=4000", "-g")


@pytest.fixture
def chain(operf, workloads):
    """The flat report of chain_nofp, recorded with middle() four deep."""
    return operf(*STACKS, workloads("chain_nofp"), 200, 3)


def folded(user, *arguments):
    lines = user.run("opexport", "--format=folded", *arguments).stdout.splitlines()
    stacks = Counter({stack: int(count) for stack, count in
                      (line.rsplit(" ", 1) for line in lines)})
    assert len(stacks) == len(lines)
    return stacks


def through(stacks, path):
    return sum(count for stack, count in stacks.items() if f";{path};" in f"{stack};")


def row_of(report, symbol):
    (row,) = report.where(symbol=symbol).rows
    return row


def links(row, side, measure="samples"):
    return {link["symbol"]: link[measure] for link in row[side]}


@pytest.mark.parametrize("name", ["chain_fp", "chain_nofp", "chain_i386"])
def test_every_view_has_the_true_paths(user, operf, workloads, name):
    total = operf(*STACKS, workloads(name), 200).samples
    stacks, report = folded(user), user.report("-c", "--inclusive")
    assert sum(stacks.values()) == report.samples == total
    for via, percent in (("via_a", 75), ("via_b", 25)):
        samples = through(stacks, f"main;{via}")
        assert abs(100 * samples / total - percent) < share_margin(percent, total) + 2
        assert row_of(report, via)["inclusive"] == samples
        assert links(row_of(report, "main"), "callees")[via] == samples
        assert links(row_of(report, via), "callers") == {"main": samples}
    assert stacks.most_common(1)[0][0].startswith(f"{name};")


def test_recursion_counts_once(user, chain):
    stacks, middle = folded(user), row_of(user.report("-c", "--inclusive"), "middle")
    assert through(stacks, "via_a;middle;middle;middle;middle;leaf") > chain.samples / 2
    assert middle["inclusive"] == through(stacks, "middle")
    assert links(middle, "callers")["middle"] == through(stacks, "middle;middle")


def test_inlined_calls_are_marked_and_leave_the_flat_report_alone(user, chain):
    report = user.report("--inclusive", "-g")
    spin, leaf = row_of(report, "spin"), row_of(report, "leaf")
    assert spin["inlined"] and spin["file"].endswith("burn.h") and not leaf["inlined"]
    assert spin["samples"] > chain.samples / 2
    assert spin["samples"] + leaf["samples"] == row_of(chain, "leaf")["samples"]
    assert "spin (inlined) [self]" in user.run("opreport", "-c").stdout
    assert through(folded(user), "leaf;spin") == spin["inclusive"]
    assert user.report("-l", "--focus=spin").samples == spin["inclusive"]
    assert +user.report("--inclusive", "--no-inline").totals("symbol") == chain.totals("symbol")
    assert not through(folded(user, "--no-inline"), "spin")


def record_sources(user, compiler, sources):
    """Build and record a program from `sources`. Each file may call spin(), which is inlined."""
    for name, text in sources.items():
        (user.home / name).write_text(f'#include "tests/workloads/burn.h"\n{text}\n')
    user.run(require_program(compiler, compiler), "-O2", "-g", f"-I{SOURCE}", "-o", "program",
             *sources)
    return user.operf(*STACKS, "./program")


def test_an_inlined_call_has_only_the_links_of_the_chosen_function(user, operf):
    record_sources(user, "gcc", {"two.c": """
        KEEP void first(void) { spin(100000000); }
        KEEP void second(void) { spin(100000001); }
        int main(void) { first(); second(); }"""})
    whole, first = user.report("-c", "--inclusive"), user.report("-c", "--inclusive", "-i", "first")
    assert links(row_of(whole, "spin"), "callers").keys() == {"first", "second"}
    spin = row_of(first, "spin")
    assert links(spin, "callers") == {"first": spin["inclusive"]}
    assert spin["samples"] + sum(links(spin, "callees").values()) == spin["inclusive"]
    assert "no samples" not in user.run("opreport", "-c", "-i", "main").stderr


def test_a_function_that_opens_with_inlined_code_is_in_its_own_file(user, operf):
    record_sources(user, "gcc", {"own.c": """KEEP void holder(unsigned long n) { spin(n); }
        int main(int argc, char **argv) { holder(argc * 100000000); }"""})
    for view in ("-l", "--inclusive"):
        row = row_of(user.report(view, "-g"), "holder")
        assert (os.path.basename(row["file"]), row["line"]) == ("own.c", 2)


@pytest.mark.parametrize("compiler, sources, names", [
    ("gcc", {"a.c": """INLINE void run(void) { spin(50000000); }
                       void other(void); int main(void) { run(); other(); }""",
             "b.c": "INLINE void run(void) { spin(50000000); } void other(void) { run(); }"},
     ["run", "run"]),
    ("g++", {"a.cc": """namespace { struct A { INLINE void run() { spin(50000000); } };
                                    struct B { INLINE void run() { spin(50000000); } }; }
                        int main() { A::run(); B::run(); }"""},
     ["(anonymous namespace)::A::run", "(anonymous namespace)::B::run"])])
def test_inlined_namesakes_stay_apart(user, operf, compiler, sources, names):
    record_sources(user, compiler, sources)
    inlined = user.report("--inclusive").where(image=user.home / "program", inlined=True)
    runs = inlined.select(lambda row: row["symbol"].endswith("run"))
    assert sorted(row["symbol"] for row in runs.rows) == names


def test_another_builds_inlined_calls_are_never_used(user, chain, workloads):
    os.replace(workloads("chain_fp"), workloads("chain_nofp"))
    stacks = folded(user)
    assert through(stacks, "middle;leaf") > chain.samples / 2 and not through(stacks, "spin")


def test_text_layouts(user, chain):
    report = user.report("-c", "--inclusive")
    main, a, b = (row_of(report, name)["inclusive"] for name in ("main", "via_a", "via_b"))
    entry = user.run("opreport", "-c", "-n", "-i", "main").stdout.splitlines()
    assert entry[0] == entry[-1] == "-" * 79
    own = next(i for i, line in enumerate(entry) if re.fullmatch(r"\d+ .* main", line))
    assert re.fullmatch(rf"  {main} +100\.000  \S+", entry[own - 1])
    assert entry[own + 1] == f"  {a:<9}{100 * a / main:7.4f}  via_a"
    assert entry[own + 2] == f"  {b:<9}{100 * b / main:7.4f}  via_b"
    heading, *rows = user.run("opreport", "--inclusive", "-t", "50").stdout.splitlines()[2:]
    assert heading.startswith("samples  %        inclusive incl. %  ")
    counts = [int(row.split()[2]) for row in rows]
    assert counts == sorted(counts, reverse=True) and a in counts and b not in counts
    assert " via_a" not in user.run("opreport", "-c", "-t", "50").stdout


def test_xml_has_the_same_links(user, chain):
    root = ElementTree.fromstring(user.run("opreport", "-c", "--xml").stdout)
    names = {entry.get("id"): entry.get("name") for entry in root.iter("symboldata")}
    (main,) = (entry for entry in root.findall("binary/symbol")
               if names[entry.get("idref")] == "main")
    callees = {names[entry.get("idref")]: int(entry.findtext("count"))
               for entry in main.find("callees") if not entry.get("self")}
    assert callees == links(row_of(user.report("-c"), "main"), "callees")


@pytest.mark.parametrize("selection", ["--focus=via_b", "-x", "-eleaf", "-ileaf"])
def test_one_selection_has_one_total(user, chain, selection):
    total = user.report("-l", selection).samples
    assert 0 < total <= chain.samples
    assert sum(folded(user, selection).values()) == total
    for view in ("-c", "--inclusive"):
        report = user.report(view, selection)
        assert report.samples == report.accounting["shown"] == total


def test_focus_filters_the_rest(user, chain):
    below = through(folded(user), "via_b")
    summary = user.report("--focus=via_b")
    assert (summary.samples, summary.accounting["filtered"]) == (below, chain.samples - below)
    assert user.report("--focus=via_b", "--focus=via_a").samples > below
    assert "in or below absent" in user.run("opreport", "--focus=absent", status=1).stderr


def test_classes_keep_their_own_counts(user, operf, workloads):
    program = workloads("chain_fp")
    operf(*STACKS, "--separate-thread", "sh", "-c", f"{program} 50; {program} 100")
    mains = user.report("--inclusive", program).where(symbol="main").rows
    assert len(mains) == 2
    assert sum(row["inclusive"] for row in mains) == through(folded(user, program), "main")


def test_odd_names(user, operf, workloads):
    names = {"via_a": "_ZN2ns3viaEid", "via_b": "a;b\n c 12"}
    program = rename_functions(workloads("chain_fp"), names, "--strip-debug")
    total = operf(*STACKS, program, 100).samples
    stacks = folded(user)
    assert sum(stacks.values()) == total
    assert through(stacks, r"main;a\x3bb\x0a c\x2012;middle")
    for name in ("_ZN2ns3viaEid", "ns::via(int, double)", "ns::via"):
        assert user.report(f"--focus={name}").samples == through(stacks, "ns::via(int, double)") > 0


def test_unnamed_frames_show_their_image(user, operf, workloads):
    operf(*STACKS, workloads("split_stripped"), 50)
    assert folded(user, "--merge=unnamed").most_common(1)[0][0].endswith(";[split_stripped]")


def test_flat_samples_export_but_have_no_call_graph(user, operf, workloads):
    flat = operf("--events=TIMER", workloads("split"), 100)
    assert folded(user)["split;fifty"] == row_of(flat, "fifty")["samples"]
    for option in ("--callgraph", "--inclusive", "--focus=fifty"):
        said = user.run("opreport", option, status=1).stderr
        assert "needs call stacks" in said and "operf -g" in said


def test_gmon_arcs_count_calls(user, scratch):
    firmware = Firmware(scratch)
    task, callee = firmware.at["control_task"], firmware.at["filter"]
    arcs = [(task + 12, callee, 7), (task + 4, callee, 2)]
    (user.home / "gmon.out").write_bytes(gmon([(callee, callee + 2, [4])], arcs))
    user.run("opimport", f"--image={firmware.path}", "gmon.out")
    report = user.report("-c")
    assert report.samples == 4 and "count calls" in report.stderr
    assert links(row_of(report, "filter"), "callers", "calls") == {"control_task": 9}
    assert "  9        100.000  control_task\n4 " in user.run("opreport", "-c").stdout
    assert "only caller-callee pairs" in user.run("opreport", "--inclusive", status=1).stderr


def test_a_failed_export_leaves_the_old_file(user, chain):
    def allow_few_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    command = ("opexport", "--format=folded", "-o", "out")
    (user.home / "out").write_text("old")
    before = sorted(user.home.iterdir())
    assert "cannot write out" in user.run(*command, status=1, preexec_fn=allow_few_bytes).stderr
    assert (user.home / "out").read_text() == "old"
    user.run(*command)
    assert (user.home / "out").read_text() == user.run(*command[:2]).stdout
    assert sorted(user.home.iterdir()) == before


@pytest.mark.parametrize("command, cause", [
    ("opreport -c -d", "--details"),
    ("opreport --inclusive --xml", "--inclusive"),
    ("opreport -c { a } { b }", "{ old } { new }"),
    ("opreport --focus=", "empty"),
    ("opexport", "no format"),
    ("opexport --format=nonsense", "folded"),
    ("opexport --format=folded -t 5", "--threshold"),
    ("opexport --format=pprof { a } { b }", "{ old } { new }"),
])
def test_refusals(user, command, cause):
    assert cause in user.run(*command.split(), status=1).stderr
