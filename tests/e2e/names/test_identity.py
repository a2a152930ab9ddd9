# SPDX-License-Identifier: GPL-2.0-or-later
"""An image is the file that was mapped, whatever has become of it and of its path."""

import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from support import machine
from support.stage import Case, assert_all_named, each_recorder, in_programs, resume
from support.workloads import renew_build_id


def lifecycle(name, ms=300, programs="one_a one_b", root=False):
    # Only copies of the programs run, so the recorder cannot take names from the originals.
    return Case(f"lifecycle.sh {programs}", f"./lifecycle.sh {name} . scratch {ms}", root)


def overlay(options):
    """Each layer numbers its inodes from the start, so the two programs get the same number."""
    return Case("one_a one_b", f"""
        mkdir a b top merged
        unshare -m sh -ec '
            for layer in a b top; do mount -t tmpfs none $layer; done
            cp one_a a; cp one_b b; mkdir top/upper top/work
            layers=lowerdir=a:b,upperdir=top/upper,workdir=top/work
            mount -t overlay none -o $layers,{options} merged
            merged/one_a 200; merged/one_b 200'""", root=True)


# The debug file is where only the program can see it, and is gone before the flush.
STRIP = """
    objcopy --only-keep-debug one_a_static prog.debug
    objcopy --strip-all --add-gnu-debuglink=prog.debug one_a_static prog
    id=$(readelf -n prog | sed -n 's/.*Build ID: \\(..\\)/\\1\\//p')
"""
ALL_WORK_A = {
    "deleted": lifecycle("deleted"),
    "replaced": lifecycle("replaced"),
    "chroot": lifecycle("chroot", programs="one_a_static one_b_static", root=True),
    "mountns": lifecycle("mountns", root=True),
    "memfd": Case("memfd one_a", "./memfd one_a 300"),
    "deleted_after": Case("one_a", "cp one_a prog; ./prog 300; rm prog one_a"),
    "overwritten_after": Case("one_a one_b", "cp one_a prog; ./prog 300; cp -p one_b prog"),
    "touched": Case("one_a", "cp one_a prog; ./prog 150; touch prog; ./prog 150"),
    "stripped_copy": Case("one_a", "strip -o prog one_a; ./prog 150; ./one_a 150"),
    "pid_namespace": Case("one_a", "unshare -pfm --mount-proc ./one_a 300", root=True),
    "debug_file_deleted": Case("one_a_static", STRIP + "./prog 300; rm prog.debug"),
    "debug_file_in_chroot": Case("one_a_static", STRIP + """
        install -D prog.debug root/usr/lib/debug/.build-id/$id.debug; mv prog root; rm prog.debug
        chroot root /prog 300; rm -r root""", root=True),
    "debug_file_in_container": Case("one_a_static", STRIP + """
        mkdir root
        unshare -pfm sh -ec 'mount -t tmpfs none root; mkdir root/bin root/old
            mv prog prog.debug root/bin; cd root; pivot_root . old; exec /bin/prog 300'
        """, root=True),
}
TWO_BUILDS = {
    "rebuilt": lifecycle("rebuilt", 600),
    "overwritten": lifecycle("overwritten", 600),
    "no_build_id": Case("lifecycle.sh one_a one_b", """
        mkdir bare
        for program in one_a one_b; do objcopy -R .note.gnu.build-id $program bare/$program; done
        echo >>bare/one_b
        ./lifecycle.sh rebuilt bare scratch 600"""),
}
OVERLAYS = {"overlay": overlay("xino=off"), "overlay_xino": overlay("xino=on")}
CASES = ALL_WORK_A | TWO_BUILDS | OVERLAYS | {
    "names": lifecycle("names", 200),
    "large": Case("one_a_static one_b_static",
                  "cp one_a_static prog; ./prog 300; sleep 3; cat one_b_static >prog"),
    # The same inode holds one_b straight after each run, but one_b never runs from there.
    "short": Case("one_a one_b", """
        for round in $(seq 60); do
            cp one_a prog$round; ./prog$round 2; cp one_b prog$round
        done"""),
}


@each_recorder
@pytest.mark.parametrize("case", [*ALL_WORK_A, "large"])
def test_names_come_from_the_file_that_ran(stage, recorder, case):
    assert_all_named(in_programs(stage.result(recorder, case)), "work_a")


@each_recorder
@pytest.mark.parametrize("case", TWO_BUILDS)
def test_two_builds_at_one_path_are_two_images(stage, recorder, case):
    result = stage.result(recorder, case)
    program = result.place / "scratch/prog"
    rows = result.where(image=program)
    rows.assert_shares({"work_a": 70, "work_b": 30})
    assert len({row.get("identity") or row["build_id"] for row in rows.rows}) == 2
    text = result.user.run("opreport", f"--session-dir={result.user.session_dir}", program).stdout
    assert len(set(re.findall(r"prog@([0-9a-f]{8})", text))) == 2, text


@pytest.mark.parametrize("together", [True, False])
def test_files_that_differ_only_in_a_name_share_neither_name(user, operf, workloads, together):
    first = workloads("one_a")
    # Otherwise work_a would be ambiguous to the daemons of other tests, too.
    renew_build_id(first)
    user.run("objcopy", "--redefine-sym=work_a=work_z", first, "renamed")
    if together:
        report = operf("sh", "-c", f"{first} 100; ./renamed 100")
    else:
        operf(first, 100)
        report = operf("--append", "./renamed", 100)
    rows = in_programs(report).select(lambda row: row["samples"] > 50)
    assert [row.get("candidates") for row in rows.rows] == [["work_a", "work_z"]] * 2


@each_recorder
@pytest.mark.parametrize("case", OVERLAYS)
def test_the_layers_of_an_overlay_are_told_apart(stage, recorder, case):
    result = stage.result(recorder, case)
    for letter in "ab":
        rows = result.select(lambda row, name=f"/one_{letter}": row["image"].endswith(name))
        assert_all_named(rows, f"work_{letter}")


@each_recorder
def test_a_path_may_hold_any_bytes(stage, recorder):
    rows = in_programs(stage.result(recorder, "names"))
    assert_all_named(rows, "work_a")
    names = {os.path.basename(image) for image in rows.totals("image")}
    assert len(names) == 7
    assert names > {"n1 a space", "n2 new\nline", "n3{br}ace", "n5 (deleted)", "n7café"}


@each_recorder
def test_a_short_process_never_gets_its_successors_names(stage, recorder):
    result = stage.result(recorder, "short")
    assert result.samples
    assert result.ids["one_b"] not in result.totals("build_id")
    assert "work_b" not in result.totals("symbol")


@pytest.mark.parametrize("name, fate", [
    ("café\n\\012 (deleted)", "kept"),
    ("prog", "deleted"), ("prog", "replaced"), ("prog", "memfd")])
def test_the_profiler_may_start_second(daemon, nobody, workloads, name, fate):
    machine.require_unprivileged_sampling()
    program = shutil.copy(workloads("one_a"), workloads.dir / name)
    build_id = renew_build_id(program)
    running = nobody.start(*([workloads("memfd")] if fate == "memfd" else []), program, 100_000)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > 0.02, "the program to run")
    running.send_signal(signal.SIGSTOP)
    if fate == "replaced":
        workloads("one_b").rename(program)
    elif fate != "kept":
        program.unlink()

    daemon.start()
    operf = nobody.start("operf", f"--pid={running.pid}")
    assert "operf: Profiler started\n" in iter(operf.stderr.readline, "")
    resume(running)
    machine.wait_until(lambda: machine.cpu_seconds(running.pid) > 0.3, "the program to run")
    running.kill()
    nobody.finish(running, status=None)
    nobody.finish(operf)
    daemon.shutdown()
    for report in (daemon.report("-l"), nobody.report("-l")):
        rows = report.where(build_id=build_id)
        assert_all_named(rows, "work_a")
        assert fate == "memfd" or list(rows.totals("app")) == [str(program)]


@pytest.mark.full
def test_a_file_system_can_be_unmounted_soon_after_its_last_program(daemon, user, workloads):
    place = user.home / "mount"
    place.mkdir()
    user.run("mount", "-t", "tmpfs", "none", place)
    try:
        daemon.start()
        program = shutil.copy(workloads("one_a"), place / "prog")
        build_id = renew_build_id(program)
        user.run(program, 300)
        deadline = time.monotonic() + 20
        while user.run("umount", place, status=None).returncode:
            assert time.monotonic() < deadline + 5, "the daemon still holds the file"
            time.sleep(0.5)
    finally:
        subprocess.run(["umount", "--lazy", "--quiet", place], check=False)
    daemon.shutdown()
    assert_all_named(daemon.report("-l").where(build_id=build_id), "work_a")
