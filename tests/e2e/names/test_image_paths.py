# SPDX-License-Identifier: GPL-2.0-or-later
"""--image-path on a build system's output: a kernel under any name, and a sysroot's debug files."""

import re
import shutil

import pytest

from support import machine
from support.workloads import SOURCES, SPLIT_TRUTH


def test_a_kernel_is_found_by_its_build_id_under_any_name(user):
    machine.require_root("sample the kernel")
    user.run("operf", "dd", "if=/dev/zero", "of=/dev/null", "bs=512", "count=100000")
    kernel, = user.report().where(image="vmlinux").totals("build_id")
    images = user.home / "output/images"
    images.mkdir(parents=True)
    (images / "README").write_text("no ELF file\n")
    (user.home / "kernel.c").write_text("void _stext(void) {}\n")
    for name, build_id in (("a-decoy", "12" * 20), ("linux-board.elf", kernel)):
        user.run("gcc", "-nostdlib", "-static", "-e", "_stext", f"-Wl,--build-id=0x{build_id}",
                 "kernel.c", "-o", images / name)
    listed = user.run("oparchive", "--list-files", "--with-binaries", "-p", "output").stdout
    assert re.findall(r"images/(.*)", listed) == ["linux-board.elf"]


@pytest.mark.parametrize("binary", ["kept", "gone"])
def test_a_debug_file_is_found_by_build_id_under_a_sysroot(user, workloads, binary):
    program = workloads("split_buildid")
    (user.home / "sysroot/usr/lib").mkdir(parents=True)
    shutil.move(workloads.dir / "debug", user.home / "sysroot/usr/lib/debug")
    assert "fifty" not in user.operf(program, 150).totals("symbol")
    if binary == "gone":
        program.unlink()
    user.report("-l", "-p", "sysroot").where(image=program).assert_shares(SPLIT_TRUTH)


def test_a_debug_file_is_found_by_its_link_under_a_sysroot(user):
    place = user.home / "sysroot/usr/lib/debug/usr/bin"
    place.mkdir(parents=True)
    user.run("gcc", "-O2", "-g", "-Wl,--build-id=none", f"-I{SOURCES.parent.parent}",
             SOURCES / "split.c", "-o", "split")
    user.run("objcopy", "--only-keep-debug", "split", place / "split.dbg")
    user.run("objcopy", "--strip-all", f"--add-gnu-debuglink={place}/split.dbg", "split")
    (user.home / "sysroot/split.dbg").write_text("another file of that name\n")
    assert "fifty" not in user.operf("./split", 150).totals("symbol")
    user.report("-l", "-p", "sysroot").where(image=user.home / "split").assert_shares(SPLIT_TRUTH)
