# SPDX-License-Identifier: GPL-2.0-or-later
"""A build-id that is shared by different code, or is missing, decides nothing."""

import os
import re
import shutil
import subprocess

import pytest

from support import machine
from support.stage import assert_all_named, in_programs


@pytest.fixture
def twins(user, workloads):
    """twin_a and twin_b in the home directory, which has no other copy of them."""
    for name in ("twin_a", "twin_b"):
        shutil.move(workloads(name), user.home)


def stacks(user, *arguments):
    """The samples of each folded stack."""
    folded = user.run("opexport", "--format=folded", *arguments).stdout
    return {stack: int(count) for stack, count in re.findall(r"(.*) (\d+)\n", folded)}


def share(counts, pattern):
    return sum(n for stack, n in counts.items() if re.search(pattern, stack)) / sum(counts.values())


def test_two_programs_with_one_build_id_lend_each_other_nothing(user, operf, twins):
    report = operf("-g", "sh", "-c", "./twin_a 300; ./twin_b 300")
    assert len({row["build_id"] for row in in_programs(report).of(
        user.home / "twin_a", user.home / "twin_b").rows}) == 1
    counts = stacks(user)
    for letter in "ab":
        own = {stack: n for stack, n in counts.items() if stack.startswith(f"twin_{letter};")}
        assert share(own, f"_start;.*;main;work_{letter}") > 0.8, own
    assert not share(counts, "never_called")


def test_they_stay_apart_across_sessions_and_at_one_path(user, operf, twins):
    for letter in "ab":
        os.rename(user.home / f"twin_{letter}", user.home / "prog")
        operf("./prog", 100)
        user.run("oparchive", "-o", f"{letter}.opar")
    both = "archive:a.opar,b.opar"
    rows = in_programs(user.report("-l", both)).select(lambda row: row["samples"] > 20)
    assert sorted(rows.totals("symbol")) == ["work_a", "work_b"]
    assert len(rows.totals("identity")) == 2 and len(rows.totals("build_id")) == 1
    assert len(set(re.findall(r"prog@(\w{8})", user.run("opreport", both).stdout))) == 2


@pytest.mark.parametrize("debug_only", [False, True])
def test_a_stripped_program_takes_names_from_its_own_build_only(user, operf, twins, debug_only):
    user.run("strip", "twin_a", "-o", "prog")
    operf("./prog", 100)
    for letter in "ab":
        (user.home / letter).mkdir()
        if debug_only:
            build_id = in_programs(user.report()).rows[0]["build_id"]
            debug = user.home / letter / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug"
            debug.parent.mkdir(parents=True)
            user.run("objcopy", "--only-keep-debug", f"twin_{letter}", debug)
        else:
            shutil.copy(user.home / f"twin_{letter}", user.home / letter / "prog")
    if not debug_only:
        os.unlink(user.home / "prog")
    assert not {"work_b", "never_called"} & set(user.report("-l", "-p", "b").totals("symbol"))
    assert_all_named(in_programs(user.report("-l", "-g", "-p", "b,a")), "work_a")


def test_two_layouts_by_bolt_are_two_images(user, operf, workloads):
    bolt = machine.require_program("llvm-bolt-16", "bolt-16")
    machine.require_x86_64()
    for name, order in ("ab", "work_a never_called"), ("ba", "never_called work_a"):
        (user.home / "order").write_text("".join(f"{word}/1\n" for word in order.split()))
        user.run(bolt, workloads("twin_relocs"), "-o", name, "--lite=0",
                 "--reorder-functions=user", "--function-order=order")
    rows = in_programs(operf("sh", "-c", "./ab 100; ./ba 100")).where(symbol="work_a")
    assert len(rows.totals("build_id")) == 1 and len(rows.totals("address")) == 2
    for name in ("ab", "ba"):
        assert_all_named(in_programs(user.report("-l")).of(user.home / name), "work_a")


def test_a_go_program_is_one_image_with_its_stripped_copy(user, workloads):
    program = workloads("leaves")
    user.run("strip", program, "-o", "stripped")
    entry = re.search(r"Entry point address: *(\w+)", user.run("readelf", "-h", program).stdout)[1]
    for count, image in enumerate([program, "stripped"], 1):
        user.run("opimport", f"--session-dir={user.session_dir}", f"--image={image}", "-",
                 input=f"{entry} {count}\n")
    rows = user.report()
    assert rows.samples == 3 and len({row.get("identity") for row in rows.rows}) == 1


@pytest.mark.parametrize("flag", ["-buildmode=exe", "-ldflags=-buildid=",
                                  pytest.param("-buildmode=pie", marks=pytest.mark.full)])
def test_a_go_program_whose_lines_moved_is_another_image(user, tmp_path, flag):
    go = machine.require_program("go", "golang-go")
    machine.require_x86_64()
    for name, comments in ("old", ""), ("new", "// moved\n" * 3):
        (tmp_path / "main.go").write_text(f"package main\n{comments}func main() {{ println() }}\n")
        subprocess.run([go, "build", flag, "-o", name, "main.go"], cwd=tmp_path, check=True,
                       env={**os.environ, "CGO_ENABLED": "0"})
        shutil.copy(tmp_path / name, user.home)
    user.run("strip", "old", "-o", "stripped")
    entry = re.search(r"Entry point address: *(\w+)", user.run("readelf", "-h", "old").stdout)[1]
    for image, count in ("old", 1), ("stripped", 2), ("new", 4):
        user.run("opimport", f"--session-dir={user.session_dir}", f"--image={image}", "-",
                 input=f"{entry} {count}\n")
    assert sorted(user.report().totals("identity").values()) == [3, 4]


def test_without_a_build_id_the_unstripped_original_gives_the_names(user, operf, workloads):
    (user.home / "host").mkdir()
    user.run("objcopy", "-R", ".note.gnu.build-id", workloads("one_a"), "host/prog")
    user.run("strip", "host/prog", "-o", "prog")
    operf("./prog", 100)
    os.unlink(user.home / "prog")
    assert_all_named(in_programs(user.report("-l", "-p", "host")), "work_a")
    assert len(in_programs(operf("--append", "host/prog", 50)).of(
        user.home / "prog", user.home / "host").totals("identity")) == 1


@pytest.mark.parametrize("stripped", [False, True])
@pytest.mark.parametrize("rebuild, cause", [("twin_a", "another size of code"),
                                            ("twin_b_pg", "calls other functions"),
                                            ("twin_a_fentry", "no call to mcount")])
def test_a_gmon_out_is_refused_with_another_build(user, workloads, rebuild, cause, stripped):
    machine.require_x86_64()
    right, wrong = workloads("twin_a_pg"), workloads(rebuild)
    user.run(right, 50)
    if stripped:
        user.run("strip", right, wrong)
    assert cause in user.run("opimport", f"--image={wrong}", "gmon.out", status=1).stderr
    user.run("opimport", f"--session-dir={user.session_dir}", f"--image={right}", "gmon.out")
