# SPDX-License-Identifier: GPL-2.0-or-later
"""The device's code compiles with other headers than this machine's. Nothing is built or run."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from cross.host import SOURCE, cached, run
from support import machine

pytestmark = pytest.mark.cross

NOT_ON_A_DEVICE = re.compile(
    r"(bench|tests|opannotate|opexport|opimport|optop|libread/(firmware|fleet|oprofile))/|"
    r"libdebuginfo/(?!demangle|shorten|dwarf_absent)|libimage/debuginfod\.c|"
    r"libcollect/runtimes/bpf/loader\.c|libcollect/access/instruction\.c")
OTHER_HEADERS = ("asm-generic", "dwarf.h", "elfutils", "gelf.h", "libelf.h", "libiberty", "linux",
                 "lzma", "lzma.h", "perfmon", "popt.h", "zconf.h", "zlib.h", "zstd.h",
                 "zstd_errors.h")
HOST_HEADERS = ("Zycore", "Zydis", "ansidecl.h", "bfd.h", "bpf", "curses.h", "diagnostics.h",
                "dis-asm.h", "ncurses_dll.h", "symcat.h", "term.h", "unctrl.h")


@pytest.fixture
def check_syntax():
    if "OPSAMPLE_BUILD" not in os.environ:
        pytest.skip("needs OPSAMPLE_BUILD, a configured build tree")
    tree = Path(os.environ["OPSAMPLE_BUILD"]).resolve()
    names = [str((tree / entry["file"]).resolve().relative_to(SOURCE))
             for entry in json.loads((tree / "compile_commands.json").read_text())]
    assert "daemon/main.c" in names

    def check(*flags, but=NOT_ON_A_DEVICE):
        chosen = [name for name in names if not but.match(name)]
        # By its full name, gcc is never a link to ccache, which cannot help here.
        result = subprocess.run(["/usr/bin/gcc", "-fsyntax-only", "-std=gnu11", "-Wall", "-Werror",
                                 "-I.", f"-I{tree}", "-include", tree / "config.h", *flags,
                                 *chosen],
                                cwd=SOURCE, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    return check


@pytest.mark.parametrize("but", [
    pytest.param(NOT_ON_A_DEVICE, id="device"),
    pytest.param(re.compile("(bench|tests)/"), id="every-command", marks=pytest.mark.full)])
def test_with_musl(check_syntax, scratch, but):
    machine.require_program("musl-gcc", "musl-tools")
    multiarch = run("gcc", "-print-multiarch").strip()
    for name in (*OTHER_HEADERS, *HOST_HEADERS, f"{multiarch}/asm", f"{multiarch}/curl"):
        (scratch / Path(name).name).symlink_to(f"/usr/include/{name}")
    # Debian's bfd.h includes this header of glibc's.
    (scratch / "bits").mkdir()
    (scratch / "bits/wordsize.h").symlink_to(f"/usr/include/{multiarch}/bits/wordsize.h")
    check_syntax("-nostdinc", "-isystem", f"/usr/include/{multiarch.replace('gnu', 'musl')}",
                 "-isystem", run("gcc", "-print-file-name=include").strip(), "-isystem", scratch,
                 "-include", "libutil/gnu_macros.h", but=but)


@pytest.mark.full
def test_with_the_kernel_headers_of_rhel_8(check_syntax):
    machine.require_x86_64()
    machine.require_program("micromamba", "micromamba")
    headers = cached("kernel-headers/4.18", lambda tree: run(
        "micromamba", "create", "--yes", "--no-deps", "--channel=conda-forge", "--prefix",
        tree / "conda", "kernel-headers_linux-64=4.18"))
    check_syntax("-isystem", headers / "conda/x86_64-conda-linux-gnu/sysroot/usr/include")
