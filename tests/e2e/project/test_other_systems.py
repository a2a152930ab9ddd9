# SPDX-License-Identifier: GPL-2.0-or-later
"""Building with other distributions' compilers, headers and libraries."""

import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cross.host import SOURCE, make, run
from cross.targets import native
from reports.test_opannotate import build, by_address, objdump, sample
from support import machine
from support.conda import conda_program
from support.debian_root import DebianRoot
from support.guests import require_target

pytestmark = [pytest.mark.cross, pytest.mark.full]


def configure(tree, *options):
    tree.mkdir()
    run(SOURCE / "configure", "--enable-werror", "CFLAGS=-O0", *options, cwd=tree)
    return tree


def test_the_readmes_commands_in_a_new_debian_13(scratch):
    machine.require_root("install Debian in a directory")
    machine.require_program("debootstrap", "debootstrap")
    root = DebianRoot(scratch / "root", "trixie")
    root.install()
    root.add_checkout()
    assert root.run("cat /etc/debian_version").startswith("13.")
    assert root.run("command -v gcc || true") == ""

    said = root.run("scripts/quickstart")
    assert "Profiling the whole system" in said and ": warning: " not in said
    # The workload is this root's compiler, which no other program on the machine is.
    more = re.search(r"To see more: (.*) -l", said)[1]
    report = json.loads(root.run(f"{more} --json image:$(gcc -print-prog-name=cc1) 2>/dev/null"))
    assert sum(row["samples"] for row in report["rows"]) > 100

    summary = root.run("scripts/check --quick").splitlines()[-1]
    print(summary)
    assert int(re.fullmatch(r"(\d+) passed, 0 failed, \d+ skipped", summary)[1]) > 400
    root.run("apt-get install --simulate --no-install-recommends "
             "$(scripts/install-deps --list all pgo release)")


# clang finds all that it warns of while it parses. GCC finds some only as it optimises.
@pytest.mark.parametrize("package, version, flags", [
    ("clang", "23", ["--no-default-config", "-fsyntax-only"]),
    ("gcc_impl_linux-64", "10", ["-O2", "-g0", "-S", "-o", os.devnull])], ids=["clang", "gcc-10"])
def test_a_compiler_gives_no_warning(package, version, flags):
    machine.require_x86_64()
    if "OPSAMPLE_BUILD" not in os.environ:
        pytest.skip("needs OPSAMPLE_BUILD, a configured build tree")
    compiler = [conda_program(package, version), "--sysroot=/", "-idirafter",
                f"/usr/include/{native().multiarch}"]
    entries = json.loads(Path(os.environ["OPSAMPLE_BUILD"], "compile_commands.json").read_text())

    def warnings(entry):
        words = [word for word in shlex.split(entry["command"])[1:] if word != "-c"]
        result = subprocess.run([*compiler, *words, "-Werror", *flags], cwd=entry["directory"],
                                capture_output=True, text=True)
        return result.stderr or ("failed\n" if result.returncode else "")

    assert any(entry["file"].endswith("opreport/main.c") for entry in entries)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        said = "".join(pool.map(warnings, entries))
    assert not said, said


def test_with_libibertys_headers_where_fedora_has_them(scratch):
    machine.require_file("/usr/include/libiberty/demangle.h", "libiberty-dev")
    include = scratch / "include"
    include.mkdir()
    headers = {path.name: path for folder in ("/usr/include/libiberty", "/usr/include")
               for path in Path(folder).iterdir() if path.name != "libiberty"}
    for name, path in headers.items():
        (include / name).symlink_to(path)
    folders = [run("gcc", "-print-file-name=include").strip(), include,
               f"/usr/include/{native().multiarch}"]
    tree = configure(scratch / "tree", "CPPFLAGS=-nostdinc "
                     + " ".join(f"-isystem {folder}" for folder in folders))
    assert "#define HAVE_LIBIBERTY_DEMANGLE_H" not in (tree / "config.h").read_text()
    make(tree, "libdebuginfo/demangle.o")
    assert "rust_demangle_callback" in run("nm", "-u", tree / "libdebuginfo/demangle.o")


def test_a_32_bit_opannotate_keeps_to_libbfds_struct_stat(user, scratch):
    machine.require_x86_64()
    target = require_target("i386").with_packages("binutils-dev", "libiberty-dev", "zlib1g-dev")
    machine.require_program(target.emulator()[0], "qemu-user-static")
    probe = scratch / "probe.o"
    run(*target.compiler(), "-D_FILE_OFFSET_BITS=64", "-c", "-o", probe,
        SOURCE / "tests/workloads/bfd_stat_probe.c")
    tree = configure(scratch / "tree", f"--build={native().triplet}", f"--host={target.triplet}",
                     f"CC={' '.join(target.compiler())}", "--with-disassembler=static")
    assert "#define _TIME_BITS 64" in (tree / "config.h").read_text()
    make(tree, "opannotate/opannotate", f"LDFLAGS={probe} -Wl,--wrap=bfd_check_format_matches")

    program = build(user, [target.gcc])
    sample(user, program, objdump(program))
    result = user.run(*target.emulator(), tree / "opannotate/opannotate", "-a")
    assert set(re.findall(r"size .*", result.stderr)) == {
        f"size {program.stat().st_size}, overwritten 0"}
    assert by_address(result.stdout) == dict.fromkeys(objdump(program), 1)
