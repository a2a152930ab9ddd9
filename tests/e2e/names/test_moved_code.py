# SPDX-License-Identifier: GPL-2.0-or-later
"""Files of one build-id whose code is at different offsets, as patchelf leaves them."""

import os
import shutil

import pytest

from support import machine
from support.stage import in_programs

# Whichever way the offsets are off, they land in a function that is never called.
SOURCE = r"""
asm(".text; .macro unused; .type f\\@, function; f\\@: .skip 8; .size f\\@, 8; .endm");
asm(".rept 10000; unused; .endr");
void hot(void) { for (volatile long i = 0; i < 150000000; i++); }
asm(".rept 10000; unused; .endr");
int main(void) { hot(); }
"""
HOT_LINE = 4


@pytest.fixture
def link(user):
    """Links one build; the size of a page decides where in the file the code goes."""
    build_id = os.urandom(20).hex()
    (user.home / "prog.c").write_text(SOURCE)

    def run(name, page=0x1000, start=0x420000):
        user.run("gcc", "-g", "-no-pie", "-fno-toplevel-reorder", "prog.c", "-o", name,
                 f"-Wl,--build-id=0x{build_id}",
                 f"-Wl,-z,max-page-size={page},-z,separate-code,--section-start=.init={start:#x}")
    run.build_id = build_id
    return run


def patch(user, name):
    machine.require_program("patchelf", "patchelf")
    user.run("patchelf", "--set-rpath", "/nowhere" * 100, name)


def hot_programs(report, build_id):
    rows = in_programs(report.where(build_id=build_id)).select(lambda row: row["samples"] > 5)
    assert set(rows.totals("symbol")) == {"hot"}, rows.totals("symbol")
    return sorted(os.path.basename(app) for app in rows.totals("app"))


@pytest.mark.parametrize("order", [("plain", "moved"), ("moved", "plain")])
@pytest.mark.parametrize("mover", ["patchelf", "linker"])
def test_each_layout_gets_its_own_names(user, operf, link, mover, order):
    link("plain")
    link("moved", page=0x10000 if mover == "linker" else 0x1000)
    if mover == "patchelf":
        patch(user, "moved")
    report = operf("sh", "-c", "./{}; ./{}".format(*order))
    assert hot_programs(report, link.build_id) == ["moved", "plain"]


def test_a_patched_program_keeps_its_debug_file(user, operf, link):
    link("prog")
    user.run("objcopy", "--only-keep-debug", "prog", "prog.debug")
    user.run("objcopy", "--strip-all", "--add-gnu-debuglink=prog.debug", "prog")
    patch(user, "prog")
    assert hot_programs(operf("./prog"), link.build_id) == ["prog"]


@pytest.mark.parametrize("patched_first", [True, False])
def test_the_other_layout_gives_names_and_lines_but_no_code(user, operf, link, patched_first):
    link("prog")
    shutil.copy(user.home / "prog", user.home / "other")
    patch(user, "prog" if patched_first else "other")
    operf("./prog")
    user.run("oparchive", "--samples-only", "-o", "bare.opar")
    os.replace(user.home / "other", user.home / "prog")
    user.run("oparchive", "--with-binaries", "-o", "packed.opar", "archive:bare.opar")

    report = user.report("-l", "-g", "archive:bare.opar")
    assert hot_programs(report, link.build_id) == ["prog"]
    assert [row["line"] for row in report.where(symbol="hot").rows] == [HOT_LINE]
    listing = user.run("opannotate", "-a", "archive:bare.opar", "*/prog", status=None)
    assert "not at the offsets that ran" in listing.stderr and "<hot>" not in listing.stdout
    os.unlink(user.home / "prog")
    assert hot_programs(user.report("-l", "archive:packed.opar"), link.build_id) == ["prog"]


@pytest.mark.parametrize("patched_first", [True, False])
def test_a_perf_data_never_gets_the_other_layouts_names(user, link, patched_first):
    machine.require_program("perf", "linux-perf")
    machine.require_x86_64()
    machine.require_unprivileged_sampling()
    link("prog", start=0x401000)
    shutil.copy(user.home / "prog", user.home / "other")
    patch(user, "prog" if patched_first else "other")
    user.run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "./prog")
    os.replace(user.home / "other", user.home / "prog")
    user.run("opimport", "perf.data")
    rows = user.report("-l").where(build_id=link.build_id).select(lambda row: row["samples"] > 5)
    assert set(rows.totals("symbol")) == {"hot" if patched_first else None}
