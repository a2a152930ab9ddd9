# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions of stripped code, which are known by their ranges, and advice on missing names."""

import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from support import machine
from support.page_data import page_names
from support.workloads import SOURCES, SPLIT_TRUTH


@pytest.fixture(autouse=True)
def can_sample():
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()


def functions_of(path):
    """Each function's address, with its size and name."""
    lines = subprocess.check_output(["nm", "-S", "--defined-only", path], text=True).splitlines()
    return {int(words[0], 16): (int(words[1], 16), words[3])
            for words in map(str.split, lines) if len(words) == 4 and words[2] in "tT"}


def in_stubs(report):
    """The samples in PLT stubs, which have names even in a stripped program."""
    return sum(row["samples"] for row in report.rows if (row["symbol"] or "").endswith("@plt"))


class Stripped:
    """The workload split, as `path` without symbols, and as `original` with them."""

    def __init__(self, home, *flags):
        self.path, self.original = home / "prog", home / "symbols" / "prog"
        self.original.parent.mkdir(exist_ok=True)
        subprocess.check_call(["gcc", "-O1", "-I", SOURCES.parents[1], SOURCES / "split.c", *flags,
                               "-o", self.original])
        subprocess.check_call(["strip", self.original, "-o", self.path])
        self.labels = {name: f"prog+{address:#x}"
                       for address, (_, name) in functions_of(self.original).items()}
        self.truth = {self.labels[name]: share for name, share in SPLIT_TRUTH.items()}


@pytest.fixture
def recorded(user):
    program = Stripped(user.home)
    user.run("operf", "-g", program.path, 400)
    return program


@pytest.mark.parametrize("form", ["pie", "no-pie", "static", "no-sections"])
def test_an_archive_alone_shows_the_functions(user, form):
    program = Stripped(user.home, *{"no-pie": ["-no-pie"], "static": ["-static"]}.get(form, []))
    if form == "no-sections":
        content = bytearray(program.path.read_bytes())
        struct.pack_into("<Q", content, 0x28, 0)
        struct.pack_into("<HH", content, 0x3c, 0, 0)
        program.path.write_bytes(content)
    user.run("operf", program.path, 400)
    user.run("oparchive", "-o", "a.opar")
    program.path.unlink()
    rows = user.report("-l", "archive:a.opar").where(image=program.path)
    rows.assert_shares(program.truth)
    assert all(row["unnamed"] and row["symbol"] == f"prog+{int(row['address'], 16):#x}"
               for row in rows.rows if row["symbol"] and not row["symbol"].endswith("@plt"))


def test_every_view_shows_them(user, recorded):
    fifty, main = recorded.labels["fifty"], recorded.labels["main"]
    for command in (["opreport", "-l"], ["opreport", "-c"], ["opreport", "-l", "--xml"],
                    ["opannotate", "-a"], ["opexport", "--format=callgrind"]):
        assert fifty in user.run(*command).stdout, command
    assert fifty in page_names(user.run("opexport", "--format=html").stdout)
    assert f"{main};{fifty} " in user.run("opexport", "--format=folded").stdout


def test_filters_take_a_label_or_the_images_path(user, recorded):
    fifty = recorded.labels["fifty"]
    own = user.report("-l").where(image=recorded.path)
    assert user.report("-l", "-i", fifty).totals("symbol") == {fifty: own.totals("symbol")[fifty]}
    assert user.report("-l", "-i", recorded.path).samples == own.samples - in_stubs(own)
    assert user.report("-l", f"--focus={recorded.labels['main']}").samples > 0.9 * own.samples


def test_they_can_be_merged(user, recorded):
    own = user.report("-l").where(image=recorded.path)
    merged = user.report("-l", "--merge=unnamed").where(image=recorded.path)
    assert merged.totals("symbol")[None] == own.samples - in_stubs(own)


def test_a_debug_file_found_later_names_them(user, recorded):
    recorded.path.unlink()
    report = user.report("-l", "-p", recorded.original.parent)
    report.where(image=recorded.path).assert_shares(SPLIT_TRUTH)
    assert not any("unnamed" in row for row in report.where(image=recorded.path).rows)
    assert "has no symbols" not in report.stderr


def test_a_comparison_pairs_them_only_within_one_build(user, recorded):
    def compared():
        text = user.run("opreport", "-l", "--json", "{", "session:previous", "}", "{", "}").stdout
        return [row for row in json.loads(text)["rows"] if row["image"] == str(recorded.path)]

    user.run("operf", recorded.path, 400)
    paired = {row["symbol"] for row in compared()
              if row["old"]["samples"] and row["new"]["samples"]}
    assert paired >= set(recorded.truth)
    # Only the build-id differs, so every function is where it was, and would pair by its label.
    Stripped(user.home, "-Wl,--build-id=0x1234567890")
    user.run("operf", recorded.path, 400)
    (row,) = [row for row in compared() if not (row["symbol"] or "").endswith("@plt")]
    assert row["symbol"] is None and row["old"]["samples"] > 100 < row["new"]["samples"]


def test_a_comparison_pairs_them_when_one_side_has_a_namesake(user, recorded):
    (user.home / "other").mkdir()
    namesake = Stripped(user.home / "other", "-Wl,--build-id=0x1234567890")
    user.run("operf", "sh", "-c", f"{recorded.path} 400; {namesake.path} 100")
    text = user.run("opreport", "-l", "--json", "{", "session:previous", "}", "{", "}").stdout
    paired = [row for row in json.loads(text)["rows"] if row["image"] == str(recorded.path)
              and row.get("unnamed") and row["old"]["samples"] and row["new"]["samples"]]
    assert len(paired) >= len(recorded.truth)


def test_no_range_spans_two_symbols(user):
    original = Path(shutil.which("opreport", path=user.env["PATH"]))
    stripped = user.home / "stripped"
    subprocess.check_call(["strip", original, "-o", stripped])
    functions = functions_of(original)
    ends = "".join(f"{start:#x}\n{start + size - 1:#x}\n" for start, (size, _) in functions.items())
    user.run("opimport", f"--image={stripped}", "-", input=ends)
    rows = [row for row in user.report("-l").rows if row["symbol"]]
    assert len(rows) > 0.99 * len(functions) > 500
    assert all(row["samples"] == 2 and int(row["address"], 16) in functions for row in rows)


def test_the_notice_names_the_image_that_costs_most(user, workloads, recorded):
    small = workloads("split_stripped")
    user.run("operf", "sh", "-c", f"{recorded.path} 400; {small} 5")
    said = user.report("-l").stderr
    assert f"{recorded.path} has no symbols for " in said and "--image-path" in said
    assert str(small) not in said and "dbgsym" not in said
    assert "has no symbols" not in user.report().stderr
    (user.home / "empty").mkdir()
    said = user.report("-l", "-p", "empty").stderr
    assert "which have neither" in said and "--image-path" not in said


def test_the_notice_on_generated_code(user, workloads):
    user.run("operf", workloads("jit"))
    assert "generated code has no names for " in user.report("-l").stderr


def test_a_report_says_when_the_kernel_was_not_sampled(user, workloads):
    machine.require_root("sample the kernel")
    for kernel in (0, 1):
        user.run("operf", "-e", f"TIMER:::{kernel}:1", workloads("one_a"), 30)
        assert ("the kernel was not sampled" in user.report().stderr) == (not kernel)
        busiest = user.report("-l").of(workloads("one_a")).rows[0]["symbol"]
        assert "not sampled" not in user.report("-l", "-i", busiest).stderr
        for more in "*", f"{busiest},tcp_sendmsg":
            assert ("not sampled" in user.report("-l", "-i", more).stderr) == (not kernel)


DEBIAN_JOBS = {
    "xz": "head -c 1500000 /usr/bin/perl | xz -6 -T1",
    "python3": "/usr/bin/python3 -c 'import json\n"
               "for _ in range(150): json.loads(json.dumps({str(k): [k] for k in range(2000)}))'",
    "sqlite3": "sqlite3 :memory: 'with recursive c(x) as (select 1 union all select x + 1 from c "
               "where x < 400000) select count(distinct hex(randomblob(8))) from c'",
    "perl": "perl -e 'my %h; $h{\"k\" . $_ % 50021} .= sprintf(\"%x\", $_) for 1 .. 1500000'",
    "gcc": f"gcc -O2 -S -o - -I {SOURCES.parents[1]} -D_GNU_SOURCE "
           f"{SOURCES.parents[1]}/libimage/symbols/match.c",
}


@pytest.mark.parametrize("program", DEBIAN_JOBS)
def test_nearly_every_sample_of_debians_programs_has_a_function(user, program):
    machine.require_program(program, program)
    user.run("operf", "-e", "TIMER:200000::0:1", "sh", "-c", f"{DEBIAN_JOBS[program]} >/dev/null")
    user.run("oparchive", "-o", "a.opar")
    report = user.report("-l", "archive:a.opar")
    lacking = report.where(symbol=None).samples
    print(f"{program}: {lacking} of {report.samples} samples lack a function")
    assert lacking < report.samples / 100 > 5
    if program == "xz" and any(row.get("unnamed") for row in report.rows[:1]):
        assert "dbgsym" in report.stderr and "DEBUGINFOD_URLS" in report.stderr
