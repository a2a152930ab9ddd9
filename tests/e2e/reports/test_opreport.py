# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport's layouts, options and errors, on recordings of real programs."""

import json
import os
import re
import shutil
import sys

import pytest

from inputs.test_format_spec import chunks
from support import machine
from support.workloads import SOURCES, SPLIT_TRUTH

FAST = ("--events=TIMER", "--frequency=5000")


@pytest.fixture
def split(operf, workloads):
    """The path of split, which has been recorded."""
    program = workloads("split")
    operf(*FAST, program, 120)
    return program


def lines(user, *arguments):
    return user.run("opreport", *arguments).stdout.splitlines()


def symbol_names(user, *arguments):
    return [line.split()[-1] for line in lines(user, "-l", "-n", *arguments)]


def test_summary_layout(user, split):
    total = user.report("-x").samples
    cpu, timer, heading, *rest = lines(user, "-x")
    assert cpu.startswith("CPU: ") and timer == "Profiling through timer interrupt"
    assert re.fullmatch(r" *TIMER:\d+\|", heading) and len(heading) == 18
    assert rest == ["  samples|      %|", "-" * 18, f"{total:9} 100.000 split"]
    assert lines(user, "-x", "-n", "-f") == [f"{total:9} 100.000 {split}"]


def test_libraries_nest_under_their_application(user, operf, workloads):
    plt = workloads("plt")
    report = operf(*FAST, plt, 200).of(plt)
    library = report.totals("image")[str(workloads.dir / "libnop.so")]
    nested = lines(user, plt)[5:]
    assert nested[0] == f"{report.samples:9} 100.000 plt"
    assert nested[2:4] == ["\t  samples|      %|", "\t" + "-" * 18]
    assert sum(int(line.split()[0]) for line in nested[4:]) == report.samples
    assert re.search(rf"(?m)^\t *{library} +[\d.]+ libnop.so$", "\n".join(nested))
    merged = user.run("opreport", "-n", "--merge=lib").stdout
    assert "\t" not in merged and re.search(rf"(?m)^ *{library} +[\d.]+ libnop.so$", merged)
    assert "image name" in lines(user, "-l")[2] and "image name" not in lines(user, "-l", "-x")[2]


def test_symbol_layout_agrees_with_json(user, split):
    only = ("-l", "-i", "fifty,thirty,twenty")
    report = user.report(*only)
    report.assert_complete()
    expected, running = [], 0
    for row in report.rows:
        running += row["samples"]
        expected.append((f"{int(row['address'], 16):08x} {row['samples']:<9}{running:<14}",
                         row["percent"], row["symbol"]))
    heading, *rows = lines(user, *only, "-w", "-a")[2:]
    assert heading == "vma      samples  cum. samples  %        cum. %     symbol name"
    assert [(row[:32], row[52:]) for row in rows] == [(start, name) for start, _, name in expected]
    shares = [share for _, share, _ in expected]
    assert [float(row[32:39]) for row in rows] == pytest.approx(shares, abs=2e-4)
    assert rows[-1][41:48] == "100.000"
    table = user.run("nm", "--defined-only", split).stdout.splitlines()
    addresses = {name: int(address, 16) for address, _, name in map(str.split, table)}
    assert all(int(row["address"], 16) == addresses[row["symbol"]] for row in report.rows)


def test_sorting_and_thresholds(user, split):
    only = ("-i", "twenty,fifty,thirty")
    weights = user.report("-l", *only).totals("symbol", "weight")
    by_weight = sorted(weights, key=lambda name: (-weights[name], name))
    assert symbol_names(user, *only) == by_weight
    assert symbol_names(user, *only, "-r") == by_weight[::-1]
    assert symbol_names(user, *only, "-s", "symbol", "-r") == ["twenty", "thirty", "fifty"]
    assert symbol_names(user, *only, "-s", "debug") == ["fifty", "thirty", "twenty"]
    assert "fifty" not in symbol_names(user, "-e", "fifty")
    top = user.report("-l").rows[0]
    threshold = f"{top['percent'] - 0.001}%"
    assert lines(user, "-l", "-n", "-t", threshold)[0][:16] == lines(user, "-l", "-n")[0][:16]
    assert user.report("-l", "-t", threshold).rows[0] == top
    assert lines(user, "-l", "-n", "-t", "100") == []


def test_details_and_source_lines(user, split):
    row, = user.report("-d", "-g", "-i", "fifty").rows
    source = (SOURCES / "split.c").read_text().splitlines()
    assert row["file"].endswith("/split.c")
    assert "fifty" in "".join(source[row["line"] - 2:row["line"]])
    assert sum(detail["samples"] for detail in row["details"]) == row["samples"]
    heading, symbol, *details = lines(user, "-d", "-g", "-i", "fifty")[2:]
    assert heading == "vma      samples  %        linenr info                 symbol name"
    assert symbol[27:] == f"{'split.c:' + str(row['line']):28}fifty"
    for text, detail in zip(details, row["details"], strict=True):
        assert text.startswith(f"  {int(detail['address'], 16):08x} {detail['samples']:<9}")
        assert text[29:] == f"{os.path.basename(detail['file'])}:{detail['line']}"


def test_names_need_no_binary_and_lines_need_the_right_one(user, split, workloads, scratch):
    before = user.report("-l", "-x")
    build_id = before.rows[0]["build_id"]
    kept = scratch / "kept"
    kept.mkdir()
    shutil.move(split, kept)
    after = user.report("-l", "-x")
    assert after.rows == before.rows and "split" not in after.stderr
    assert f"could not be found (build-id {build_id})" in user.report("-l", "-g", "-x").stderr

    shutil.copy(workloads("split_nopie"), split)
    wrong = user.report("-l", "-g", "-x")
    assert f"is not the build that was profiled (build-id {build_id}, found " in wrong.stderr
    assert {row["file"] for row in wrong.rows} == {None}
    found = user.report("-l", "-g", "-i", "fifty", f"--image-path={kept}")
    assert found.rows[0]["file"].endswith("split.c") and "split" not in found.stderr


def test_a_debug_file_that_comes_later_adds_names(user, operf, workloads):
    program = workloads("split_buildid")
    assert not operf(*FAST, program, 100).totals("symbol").keys() & SPLIT_TRUTH.keys()
    assert symbol_names(user, "-x")[0].startswith(f"{program.name}+0x")
    assert set(symbol_names(user, "-x", "-p", workloads.dir / "debug")) >= SPLIT_TRUTH.keys()


def test_two_builds_at_one_path(user, operf, workloads):
    program = workloads.dir / "server"
    for build in ("one_a", "one_b"):
        shutil.copy(workloads(build), program)
        operf(*FAST, "--append", program, 50)
    ids = {row["symbol"]: row["build_id"] for row in user.report("-l", "-i", "work_a,work_b").rows}
    assert {line.split()[-1] for line in lines(user, "-n", "-x")} == {
        f"server@{ids['work_a'][:8]}", f"server@{ids['work_b'][:8]}"}


def test_sessions_add_up(user, operf, split):
    first = user.report().samples
    second = operf(*FAST, split, 50).samples
    assert user.report("session:previous,current").samples == first + second


def test_merging_never_splits_an_event_by_its_frequency(user, operf, split):
    both = operf("--append", "--events=TIMER", "--frequency=500", split, 120)
    merged = user.report("-l", "--merge=all")
    assert len(merged.document["events"]) == 1 and merged.shares() == pytest.approx(both.shares())


def test_recordings_with_and_without_the_kernel_are_added_with_a_note(operf, split):
    machine.require_root("sample the kernel")
    assert "left out the kernel" in operf("--append", "--events=TIMER:::0:1", split, 20).stderr


def test_samples_outside_any_thread_are_the_last_class(user, operf):
    # Only an event that follows a cgroup still samples a thread after the thread has lost its id.
    machine.require_cgroup_v2()

    def sampled_an_exiting_thread():
        report = operf("--events=TIMER", "--frequency=20000", "--separate-thread", sys.executable,
                       "-c", "import threading\nfor _ in range(500): threading.Thread().start()")
        return "tid:0" in report.totals("class")

    machine.wait_until(sampled_an_exiting_thread, "a sample in a thread's last moments")
    threads = re.findall(r"ID of (\d+)", user.run("opreport").stdout)
    assert threads[-1] == "0" and len(threads) > 1


def test_classes(user, operf, workloads):
    split = workloads("split")
    total = operf(*FAST, "--separate-thread", "sh", "-c", '"$0" 40; "$0" 40; :', split).of(split)
    tgids = sorted(total.totals("tgid"))
    text = lines(user, "image:" + str(split))
    assert text[2:4] == [f"Processes with a thread group ID of {tgid}" for tgid in tgids]
    assert text[4] == "".join(f"{f'tgid:{tgid}':>17}|" for tgid in tgids)
    cells = "".join(f"{total.totals('tgid')[tgid]:9} 100.000 " for tgid in tgids)
    assert text[7] == cells + "split"
    assert lines(user, "-n", "-m", "tgid", split)[0] == f"{total.samples:9} 100.000 split"
    assert user.report(f"tgid:{tgids[0]}").of(split).samples == total.totals("tgid")[tgids[0]]


def test_demangling(user, operf, scratch):
    source = scratch / "shapes.cc"
    source.write_text("namespace geo { [[gnu::noinline]] void spin(long n, int)"
                      "{ for (volatile long i = 0; i < n; i = i + 1); } }"
                      "int main() { geo::spin(50000000, 0); }")
    user.run(machine.require_program("g++", "g++"), "-o", "shapes", source)
    operf(*FAST, "./shapes")
    for name in ("_ZN3geo4spinEli", r"geo::spin(long\, int)", "geo::spin"):
        assert lines(user, "-l", "-n", "-i", name)[0].endswith("100.000  geo::spin(long, int)")
    assert "_ZN3geo4spinEli" in symbol_names(user, "-D", "none")


def test_names_stay_text(user, operf, workloads):
    program = os.fsencode(workloads.dir) + b'/a\x1b[2J\t"\xff'
    shutil.copy(workloads("split"), program)
    operf(*FAST, program, 50)
    for options in ([], ["-l", "-f"], ["-V", "all"]):
        result = user.run("opreport", *options)
        assert not re.search("[\x1b\udcff]", result.stdout + result.stderr)
    assert lines(user, "-n", "-x")[0].endswith(r' a\x1b[2J\x09"\xff')
    assert user.report("-x").rows[0]["app"].endswith('/a\x1b[2J\t"\\xff')


def test_stats(user, split):
    counts = user.report("-l", "-e", "fifty").accounting
    text = user.run("opreport", "--stats", "-l", "-e", "fifty").stdout
    assert counts["filtered"] > 0
    for name in ("taken", "stored", "shown", "filtered", "damaged", "dropped"):
        count = sum(counts[name].values()) if name == "dropped" else counts[name]
        assert re.search(rf"(?m)^ *{count:,} +([\d.]+% +)?{name}$", text), text
    assert re.search(r"(?m)^ +0 .* shown$", user.run("opreport", "--stats", "nothing").stdout)


def test_damage_is_counted_and_the_rest_is_shown(user, operf, workloads):
    one, other = workloads("one_a"), workloads("one_b")
    before = operf(*FAST, "sh", "-c", '"$0" 50; "$1" 50', one, other)
    for path in user.session_dir.glob("samples/current/*.ops"):
        data, offset = bytearray(path.read_bytes()), 16
        for _, payload in chunks(bytes(data), 2):
            offset += 22 + int.from_bytes(data[offset + 6:offset + 10], "little")
            if b"path\0%s\0" % os.fsencode(one) in payload.take(len(payload.data)):
                data[offset - 1] ^= 1
        path.write_bytes(data)
    after = user.report("-l")
    assert after.accounting["damaged"] == before.where(image=one).samples > 0
    assert after.where(image=other).samples == before.where(image=other).samples
    assert "are in damaged data" in user.run("opreport").stderr


def test_output(user, split):
    user.run("opreport", "--json", "-o", "report.json")
    assert json.loads((user.home / "report.json").read_text()) == user.report().document
    user.run("opreport", "event:NOPE", "-o", "report.json", status=1)
    assert (user.home / "report.json").stat().st_size > 0
    assert "cannot write" in user.run("opreport", "-o", "/dev/full", status=1).stderr

    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed:
        assert user.run("opreport", "-d", stdout=closed).stderr == user.run("opreport", "-d").stderr


def test_a_selection_without_samples(user, split):
    for words, message in [
        (["event:NOPE"], "no event NOPE here; recorded: TIMER"),
        (["cpu:0"], "not separated by cpu"),
        (["nothing"], "no samples match"),
        (["image:split"], "image: takes a whole path"),
        (["lib-image:libc.so.6"], "lib-image: takes a whole path"),
        (["-l", "-i", "nothing"], "no selected sample is in a function called nothing"),
        (["-l", "-i", "f(int, int)"], "A comma ends a name"),
        (["until:2001-01-01"], "no samples in that span of time"),
        (["session:nope"], "These exist: current"),
    ]:
        result = user.run("opreport", *words, status=1)
        assert message in result.stderr and not result.stdout


def test_absent_and_empty_sessions(user):
    assert "there is no session at" in user.run("opreport", "--session-dir=data", status=1).stderr
    assert not (user.home / "data").exists()
    (user.home / "data/samples/current").mkdir(parents=True)
    assert "is empty" in user.run("opreport", "--session-dir=data", status=1).stderr


@pytest.mark.parametrize("words, message", [
    ("--nope", "unknown option"),
    ("-g", "--debug-info needs --symbols"),
    ("-w", "--show-address needs --symbols"),
    ("-a", "--accumulated needs --symbols"),
    ("-i main", "--include-symbols needs --symbols"),
    ("-e main", "--exclude-symbols needs --symbols"),
    ("-s vma", "--sort=vma needs --symbols"),
    ("-l -%", "needs --details"),
    ("-x -m lib", "--exclude-dependent cannot be used"),
    ("-l -a --json", "cannot be used with --json"),
    ("-t 101", "from 0 to 100"),
    ("-t nan", "from 0 to 100"),
    ("-t 5x", "from 0 to 100"),
    ("-s size", "Choose from: sample, image"),
    ("-m cpu,,tid", "empty item"),
    ("-D pretty", "Choose from: none"),
    ("-V loud", "Choose from: all"),
    ("--root=absent", "absent"),
    ("imgae:xz", "imgae"),
])
def test_refusals(user, words, message):
    result = user.run("opreport", "--session-dir=.", *words.split(), status=1)
    assert result.stderr.startswith("opreport: ") and message in result.stderr and not result.stdout
