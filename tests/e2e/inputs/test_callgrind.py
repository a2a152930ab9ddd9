# SPDX-License-Identifier: GPL-2.0-or-later
"""Callgrind's and Cachegrind's files: exact counts, alone and beside a recording."""

import bz2
import gzip
import lzma
import re
from collections import Counter

import pytest

from inputs.test_fleet import fleet, shards  # noqa: F401
from support.conda import conda_program
from support.machine import require_program

CACHES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=1048576,16,64"]

SHOP = """\
#include <cstdlib>
#include "mix.h"
extern "C" long other(long);
namespace shop {
template <class T> __attribute__((noinline)) T total(T n)
{
    T sum = 0;
    for (T i = 0; i < n; i++) sum = mix(sum) + i;
    return sum;
}
}
extern "C" {
static __attribute__((noinline)) long twin(long n)
{
    volatile long sum = 0;
    for (long i = 0; i < n; i++) sum = sum + i;
    return sum;
}
__attribute__((noinline)) long fib(long n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
}
int main(int, char **argv)
{
    long n = atol(argv[1]);
    return shop::total(n) + twin(n) + other(n) + fib(n ? 10 : 0) == 1;
}
"""
# Valgrind prefers the alias without underscores, and our recorder the global one.
OTHER = """\
static __attribute__((noinline)) long twin(long n)
{
    volatile long sum = 1;
    for (long i = 0; i < 2 * n; i++) sum ^= i;
    return sum;
}
__attribute__((noinline)) long __spin_globally(long n)
{
    volatile long sum = 1;
    for (long i = 0; i < n; i++) sum += 3;
    return sum;
}
static long spin(long) __attribute__((alias("__spin_globally"), used));
long other(long n) { return twin(n) + __spin_globally(n) + 1; }
"""
MIX = "static inline long mix(long x)\n{\n    return (unsigned long)x * x % 1000003;\n}\n"
TOTAL, FIB_CALLS = "long shop::total<long>(long)", 177
RECORDED, COUNTED = 30_000_000, 1000

# The totals are Ir 5,000,000,130 and Dr 17.
SMALL = """\
# callgrind format
version: 1
creator: callgrind-3.19.0
pid: 7
cmd:  ./app secret
part: 1

desc: Trigger: Program termination
positions: instr line
events: Ir Dr
summary: 5000000130 17

ob=(1) /opt/app
fl=(1) /src/app.c
fn=(1) main
0x1000 10 20 2
+4 +1 5
fi=(2) /src/list.h
+4 3 4 1
fe=(1)
+4 12 1
cob=(2) /lib/libz.so
cfi=(3) ???
cfn=(2) 0x0000000000000400
calls=3 0x400 0
* * 60 9
cfn=(3) work<'a>'main
calls=2 0x2000 20
* * 5000000040 5
jcnd=1/2 +8 +2
* *

fn=(3)
0x2000 20 5000000000 5
fn=(4) work<'a>'2
* +1 40

ob=(2)
fl=(3)
fn=(2)
0x400 0 60 9

totals: 5000000130 17
"""


def build(user, *options, shop=SHOP):
    for name, text in (("shop.cc", shop), ("other.c", OTHER), ("mix.h", MIX)):
        (user.home / name).write_text(text)
    require_program("g++", "g++")
    user.run("gcc", "-O1", "-g", "-fno-exceptions", "-o", "shop", "shop.cc", "other.c", *options)
    return user.home / "shop"


def simulate(user, *options, tool="callgrind", valgrind=None):
    """`valgrind` is another installation's program, which may have moved since it was built."""
    moved = valgrind and {"VALGRIND_LIB": str(valgrind.parent.parent / "libexec/valgrind")}
    user.run(valgrind or require_program("valgrind", "valgrind"), "-q", f"--tool={tool}",
             f"--{tool}-out-file=counts", *CACHES, *options, "./shop", str(COUNTED), env=moved)
    return user.home / "counts"


def load(user, text, status=0):
    (user.home / "counts").write_bytes(text.encode() if isinstance(text, str) else text)
    return user.run("opimport", "counts", status=status).stderr


def by_function(report):
    """Unnamed functions go by their address, as in the file."""
    counts = Counter()
    for row in report.rows:
        name = int(row["address"], 16) if row.get("unnamed") else row["symbol"] or "???"
        counts[row["event"], name] += row["weight"]
    return counts


def annotated(user, path, program="callgrind_annotate"):
    """Valgrind's own totals for each event, and for each event and function."""
    threshold = "--threshold=100" if program == "callgrind_annotate" else "--threshold=0"
    text = user.run(program, threshold, "--auto=no", "--show-percs=no", path).stdout
    events = re.search(r"Events shown: +(.*)", text)[1].split()
    totals, functions = {}, Counter()
    for figures, place in re.findall(rf"^ *((?:[\d,.]+ +){{{len(events)}}})(\S.*)$", text, re.M):
        counts = [int(word.replace(",", "").replace(".", "0")) for word in figures.split()]
        if place.startswith("PROGRAM TOTALS"):
            totals = dict(zip(events, counts))
            continue
        name = re.sub(r" \[(/.*|\?\?\?)?\]$", "", place).split(":", 1)[1].split("'")[0]
        for event, count in zip(events, counts):
            functions[event, int(name, 16) if re.fullmatch(r"0x\w+", name) else name] += count
    return totals, +functions


def assert_same_as_valgrind(user, path, program="callgrind_annotate"):
    totals, functions = annotated(user, path, program)
    user.run("opimport", path)
    report = user.report("-l", "--demangle=none")
    report.assert_complete()
    assert totals["Ir"] > 50_000
    assert {event: report.events[event]["weight"] for event in totals} == totals
    for event, total in totals.items():
        in_functions = sum(count for (of, _), count in functions.items() if of == event)
        functions[event, "???"] += total - in_functions
    assert {key: count for key, count in by_function(report).items()
            if key[0] != "Calls"} == +functions
    return report


@pytest.mark.parametrize("options", [
    "--dump-instr=yes --collect-jumps=yes --cache-sim=yes --branch-sim=yes --separate-callers=2",
    *(pytest.param(options, marks=pytest.mark.full) for options in (
        "", "--dump-instr=yes --dump-line=no", "--compress-strings=no --compress-pos=no",
        "--collect-systime=nsec --collect-bus=yes", "--separate-recs=10 --skip-plt=no",
        "--simulate-wb=yes --simulate-hwpref=yes"))])
def test_counts_are_callgrind_annotates(user, options):
    build(user)
    report = assert_same_as_valgrind(user, simulate(user, *options.split()))
    assert by_function(report)["Calls", "fib"] == FIB_CALLS
    assert all(event["exact"] for event in report.events.values())


def test_counts_are_cg_annotates(user):
    build(user)
    counts = simulate(user, "--cache-sim=yes", "--branch-sim=yes", tool="cachegrind")
    if "python" in open(require_program("cg_annotate", "valgrind")).readline():
        pytest.skip("this cg_annotate has another layout")
    assert "Calls" not in assert_same_as_valgrind(user, counts, "cg_annotate").events


@pytest.mark.full
@pytest.mark.parametrize("tool", ["callgrind", "cachegrind"])
def test_a_newer_valgrind(user, tool):
    build(user)
    counts = simulate(user, tool=tool, valgrind=conda_program("valgrind", "3.27"))
    report = assert_same_as_valgrind(user, counts)
    assert by_function(report)["Ir", TOTAL] > 5 * COUNTED


@pytest.mark.full
@pytest.mark.parametrize("options", [
    "--dump-every-bb=700", "--dump-every-bb=700 --combine-dumps=yes --collect-jumps=yes",
    "--separate-threads=yes", "--dump-before=fib --separate-threads=yes --combine-dumps=yes",
    "--compress-pos=no", "--dump-instr=yes --dump-bb=yes", "--dump-bbs=yes",
    "--separate-callers=3 --compress-mangled=yes"])
def test_parts_and_other_spellings_add_up_to_the_plain_file(user, options):
    program = build(user)

    def lines(*paths):
        rows = user.report("--lines", "archive:" + ",".join(map(str, paths))).where(image=program)
        return {(row["event"], row["symbol"], row["file"], row["line"]): row["weight"]
                for row in rows.rows}

    plain = lines(simulate(user).rename(user.home / "plain"))
    assert plain["Calls", "fib", str(user.home / "shop.cc"), 19] == FIB_CALLS
    simulate(user, *options.split())
    assert lines(*user.home.glob("counts*")) == plain


def test_names_positions_calls_and_large_counts(user):
    assert "cannot prove which build ran" in load(user, SMALL)
    report = user.report("--lines")
    assert {(row["event"], row["symbol"], row["file"], row["line"]): row["weight"]
            for row in report.where(app="/opt/app").rows} == {
        ("Ir", "main", "/src/app.c", 10): 20, ("Dr", "main", "/src/app.c", 10): 2,
        ("Ir", "main", "/src/app.c", 11): 5, ("Ir", "main", "/src/app.c", 12): 1,
        ("Ir", "main", "/src/list.h", 3): 4, ("Dr", "main", "/src/list.h", 3): 1,
        ("Ir", "work<'a>", "/src/app.c", 20): 5_000_000_000,
        ("Dr", "work<'a>", "/src/app.c", 20): 5, ("Calls", "work<'a>", "/src/app.c", 20): 2,
        ("Ir", "work<'a>", "/src/app.c", 21): 40, ("Ir", "libz.so+0x400", None, None): 60,
        ("Dr", "libz.so+0x400", None, None): 9, ("Calls", "libz.so+0x400", None, None): 3}
    callers = user.report("-c", "event:Calls").where(symbol="libz.so+0x400").rows[0]["callers"]
    assert [(caller["symbol"], caller["calls"]) for caller in callers] == [("main", 3)]

    text = user.run("opreport", "-l")
    heading, *rows = text.stdout.splitlines()[-4:]
    assert heading.split()[:6] == ["Ir", "%", "Calls", "%", "Dr", "%"]
    assert [row[heading.index("symbol name"):] for row in rows] == [
        "work<'a>", "libz.so+0x400", "main"]
    assert "kernel" not in text.stderr and "sampled" not in text.stderr
    summary = user.run("opreport").stdout.splitlines()
    assert len(summary[5]) == len(summary[6]) == summary[7].index("app")


def test_a_file_counts_once_however_it_was_saved(user):
    load(user, SMALL)
    for same in (SMALL, SMALL.replace("\n", "\r\n"), "\ufeff" + SMALL, SMALL.rstrip(), SMALL * 2):
        assert "Nothing new" in load(user, same)
    assert "Nothing new" in user.run("opimport", "-", input=SMALL).stderr
    second = SMALL[SMALL.index("part:"):].replace("part: 1", "part: 2")
    assert "which had the other" in load(user, SMALL + second)
    load(user, SMALL.replace("pid: 7", "pid: 8"))
    rows = user.report("-l", "event:Ir").where(symbol="main").rows
    assert [row["weight"] for row in rows] == [3 * 30]


def test_a_packed_or_wide_file_is_refused_with_the_cause(user):
    plain = SMALL.encode()
    for cause, content in [("gzip", gzip.compress(plain)), ("bzip2", bz2.compress(plain)),
                           ("with xz", lzma.compress(plain)),
                           ("UTF-16", f"\ufeff{SMALL}".encode("utf-16-le")),
                           ("UTF-16", f"\ufeff{SMALL}".encode("utf-16-be"))]:
        (user.home / "counts").write_bytes(content)
        for command in ("opimport", "counts"), ("opreport", "archive:counts"):
            assert re.search(f"cannot read .*counts: it is .*{cause}\n",
                             user.run(*command, status=1).stderr)


def test_a_damaged_file_is_refused_with_its_line(user):
    def stored():
        return {path: path.read_bytes() for path in user.session_dir.rglob("*") if path.is_file()}

    load(user, SMALL.replace("pid: 7", "pid: 8"))
    before = stored()
    for old, new, line, said in [
            ("+4 +1 5", "+4 +1 6", 43, "add up to 5000000131"), ("+4 +1 5", "+4 +1 x", 17, '"x"'),
            ("+4 +1 5", "+4 -11 5", 17, "not a position"), ("+4 +1 5", "+4 +1 -5", 17, "negative"),
            ("+4 +1 5", "+4 +1 5 0 0", 17, "more counts"), ("+4 +1 5", "+4\0", 17, "zero byte"),
            ("+4 +1 5", f"+4 +1 {2**64 - 1}", 17, "2^64"), ("fe=(1)", "fe=(9)", 20, "name (9)"),
            ("* * 60 9\n", "", 26, "call lacks"), ("fe=", "fx=", 20, "fx="),
            ("version: 1", "version: 2", 2, "too new"), ("Ir Dr", "Ir Ir", 10, "twice"),
            ("fn=(1) main\n", "", 15, "before any fn=")]:
        message = load(user, SMALL.replace(old, new), status=1)
        assert f"counts, line {line}: " in message and said in message, message
    cachegrind = "cmd: ./app\nevents: Ir Dr\nfl=a.c\nfn=main\n1 10 .\n2 5 12\nsummary: 15 12\n"
    for whole, step in ((SMALL, 13), (cachegrind, 3)):
        for length in range(len(whole) - 2, 20, -step):
            cut = whole[:length]
            assert f"counts, line {len(cut.splitlines())}: " in load(user, cut, status=1), cut
    assert stored() == before
    assert "27 new" in load(user, cachegrind)


def test_another_tools_file_is_read_but_not_called_exact(user):
    said = load(user, "# callgrind format\nevents: Cycles\nfl=a.f\nfn=main\n15 90\n16 20\n")
    assert "no totals: line" in said
    report = user.report("-l")
    assert by_function(report) == {("Cycles", "main"): 110}
    assert report.events["Cycles"]["exact"] is False


def test_exact_counts_are_compared_without_noise(user):
    (user.home / "old").write_text(SMALL)
    (user.home / "new").write_text(SMALL.replace("10 20 2", "10 20 3").replace(" 17\n", " 18\n"))
    sides = ["{", "archive:old", "event:Dr", "}", "{", "archive:new", "event:Dr", "}"]
    said = user.run("opreport", "-l", "--fail-over=1", *sides, status=None)
    assert said.returncode not in (0, 1) and "noise" not in said.stderr, said.stderr
    assert re.search(r"! +\+4.58 points \(exact\), from a count of 3 to 4: main", said.stderr)


def record(user):
    user.run("operf", "-e", "TIMER", "./shop", str(RECORDED))


def rows_of(report, program):
    """The events of each row that the program has, by its symbol and address."""
    rows = {}
    for row in report.where(image=program).rows:
        rows.setdefault((row["symbol"], row["address"]), {})[row["event"]] = row["weight"]
    return rows


@pytest.mark.parametrize("tool", ["callgrind", pytest.param("cachegrind", marks=pytest.mark.full)])
def test_counts_stand_beside_time(user, tool):
    program = build(user)
    record(user)
    alone = user.report("-l")
    user.run("opimport", simulate(user, tool=tool))
    report = user.report("-l", "event:TIMER,Ir")
    assert "cannot prove which build ran" in report.stderr and "another build" not in report.stderr
    assert report.where(event="TIMER").rows == alone.rows
    both = [(name, row["Ir"]) for (name, _), row in rows_of(report, program).items()
            if len(row) == 2 and name != "main"]
    assert sorted(name for name, _ in both) == ["__spin_globally", TOTAL, "twin", "twin"]
    fewer, more = sorted(count for name, count in both if name == "twin")
    assert more / fewer == pytest.approx(2, abs=0.4)
    assert user.report().totals("image", "weight") == user.report("-l").totals("image", "weight")

    by_line = user.report("--lines", "event:TIMER,Ir").where(symbol=TOTAL)
    assert by_line.where(file=str(user.home / "mix.h"), line=3).totals("event").keys() == {
        "TIMER", "Ir"}
    source = user.run("opannotate", "-s", "--include-file=mix.h", "event:TIMER,Ir").stdout
    samples, _, count, _ = re.search(r"^([ \d.]+): {4}return", source, re.M)[1].split()
    assert int(samples) > 0 and int(count) == by_line.where(event="Ir", line=3).samples > COUNTED
    assert "each with its percentage: TIMER, Ir" in source

    assert user.report("--timeline").where(event="TIMER").rows

    user.run("oparchive", "-o", "both.opar")
    user.run("opimport", "--session-dir=copy", "both.opar")
    assert user.report("-l", session_dir="copy").rows == user.report("-l").rows


def test_unnamed_functions_join_by_their_addresses(user):
    program = build(user, "-s")
    record(user)
    user.run("opimport", simulate(user))
    rows = rows_of(user.report("-l"), program)
    hot = [row for row in rows.values() if row.get("Ir", 0) > 3 * COUNTED]
    assert len(hot) == 4 and all("TIMER" in row and row["Calls"] == 1 for row in hot), rows


@pytest.mark.parametrize("change, flags, options, evidence", [
    (("#include <c", "\n\n#include <c"), [], [], "starts at another line"),
    *(pytest.param(*case, marks=pytest.mark.full) for case in [
        (("fib", "fob"), [], [], "has no function fob"),
        (("#include <c", "\n" * 40 + "#include <c"), [], ["cachegrind"], "starts at another line"),
        (("mix(sum) + i", "mix(mix(sum)) + i"), ["-s"], [], "does not start at that address"),
        (("mix(sum) + i", "mix(mix(sum)) + i"), [], ["callgrind", "--dump-instr=yes"],
         "does not start at that address")])])
def test_counts_of_another_build_stay_apart(user, change, flags, options, evidence):
    build(user, *flags, shop=SHOP.replace(*change))
    counts = simulate(user, *options[1:], tool=options[0] if options else "callgrind")
    program = build(user, *flags)
    record(user)
    user.run("opimport", counts)
    report = user.report("-l")
    assert f"the counts of {program} are of another build" in report.stderr
    assert evidence in report.stderr
    recorded = report.where(event="TIMER", image=program).rows[0]["build_id"]
    assert report.where(build_id=recorded).totals("event").keys() == {"TIMER"}


def test_our_own_export_reads_back_with_its_total(user, workloads):
    recorded = user.operf("-g", "-e", "TIMER", workloads("split"), "200")
    user.run("opexport", "--format=callgrind", "-o", "exported")
    user.run("opimport", "--session-dir=back", "exported")
    report = user.report("-l", session_dir="back")
    assert report.totals("event", "weight") == {"TIMER": recorded.samples,
                                                "TIMER_ns": recorded.events["TIMER"]["weight"]}
    require_program("callgrind_annotate", "valgrind")
    (hottest, count), = by_function(report).most_common(1)
    assert annotated(user, "exported")[1][hottest] == count
    assert not report.events["TIMER"]["exact"]


def test_every_view_and_export_takes_counts_or_says_why_not(user):
    load(user, SMALL)
    for view in ("-d", "-lg", "-X -l -d", "--stats", "--by=program -l", "-la",
                 "-l --merge=unnamed,lib", "-l -i main"):
        assert user.run("opreport", *view.split()).stdout
    folded = user.run("opexport", "--format=folded", "event:Ir").stdout
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == 5_000_000_130
    for format in ("pprof", "html", "callgrind"):
        user.run("opexport", f"--format={format}", "-o", format, "event:Ir")
    for format in ("llvm-profile", "bolt"):
        refusal = user.run("opexport", f"--format={format}", "event:Ir", status=1).stderr
        assert "the imported counts of Ir have none" in refusal
    again = user.report("-l", "archive:callgrind", "event:Ir")
    assert by_function(again)["Ir", "main"] == 30


@pytest.mark.full
def test_counts_survive_a_fleet(user, fleet):  # noqa: F811
    build(user)
    record(user)
    counts = simulate(user, "--dump-instr=yes")
    user.run("opimport", counts)
    user.run("oparchive", "-o", "both.opar")
    fleet.send((user.home / "both.opar").read_bytes())
    user.run("opimport", f"--fleet={fleet.urls[0]}", counts)
    for view in ("-l", "--lines"):
        assert user.report(view, fleet.spec).rows == user.report(view).rows
    callers = user.report("-c", "event:Calls", fleet.spec).where(symbol="fib").rows[0]["callers"]
    assert {caller["symbol"]: caller["calls"] for caller in callers} == {
        "main": 1, "fib": FIB_CALLS - 1}
