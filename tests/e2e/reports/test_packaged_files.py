# SPDX-License-Identifier: GPL-2.0-or-later
"""Modules and debug information in the forms that distributions ship them in."""

import os
import re
import subprocess

import pytest

from reports.test_opannotate import build, by_address, listing, objdump, sample
from support.debuginfod import debuginfod
from support.machine import require_file, require_program
from support.oprofile import Session

WITH_AN_INLINED_CALL = """volatile struct shared_by_both_programs { long one, two, three; } sink;
static inline __attribute__((always_inline)) void the_inlined_function(void)
{
\twhile (sink.one < ROUNDS)
\t\tsink.one++;
}
int main(void)
{
\tthe_inlined_function();
}
"""


@pytest.mark.parametrize("suffix, compressor", [("xz", "xz"), ("zst", "zstd"), ("gz", "gzip")])
def test_a_compressed_module_is_annotated_unless_it_is_cut_short(user, suffix, compressor):
    require_program(compressor, compressor)
    module = build(user, flags=["-g", "-c", "-fno-pie"])
    truth = dict.fromkeys(objdump(module), 2)
    # With these bytes the module takes many reads and writes, both packed and unpacked.
    (user.home / "padding").write_bytes(os.urandom(100_000) + bytes(100_000))
    user.run("objcopy", "--add-section", ".padding=padding", module)
    packed = subprocess.check_output([compressor, "--stdout", module])
    Session(user.session_dir).add("{kern}/a_b", "{kern}/a_b", list(truth.items()), kernel=True)
    installed = user.home / f"modules/a-b.ko.{suffix}"
    installed.parent.mkdir()

    installed.write_bytes(packed)
    ours = listing(user, "-s", "-p", "modules")
    assert by_address(ours) == truth and ":\t\tstep(i);\n" in ours
    for length in (0, len(packed) // 2, len(packed) - 1):
        installed.write_bytes(packed[:length])
        result = user.run("opannotate", "-a", "-p", "modules", status=None)
        assert result.returncode in (0, 1) and "a_b" in result.stderr
        assert not by_address(result.stdout)


def test_a_dwz_file_is_fetched_and_checked_and_else_named(user, operf):
    require_program("dwz", "dwz")
    require_file("/usr/include/elfutils/debuginfod.h", "libdebuginfod-dev")
    (user.home / "both.c").write_text(WITH_AN_INLINED_CALL)
    program, other = user.home / "program", user.home / "other"
    for path, rounds in ((program, 100_000_000), (other, 1)):
        user.run("gcc", "-O1", "-g", "-Wl,--build-id", f"-DROUNDS={rounds}", "both.c", "-o", path)
    user.run("dwz", "-m", "shared", "-M", "/nowhere/shared.debug", program, other)
    build_id = re.search(r"Build ID: (\w+)", user.run("readelf", "-n", "shared").stdout)[1]
    operf("-g", "--frequency=2000", program)

    for cache, served, is_found in (("a", other, False), ("b", user.home / "shared", True)):
        with debuginfod({f"/buildid/{build_id}/debuginfo": served}) as (url, asked):
            result = user.run("opexport", "--format=folded", env={
                "DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(user.home / cache)})
        assert asked
        assert ("main;the_inlined_function" in result.stdout) == is_found
        notice = f"/nowhere/shared.debug (build-id {build_id}), which was not found"
        assert result.stderr.count(notice) == (not is_found)


def test_zstd_sections_are_read_or_the_advice_makes_them_readable(user):
    program = build(user)
    if "zstd" not in user.run("objcopy", "--help").stdout:
        pytest.skip("objcopy cannot compress with zstd")
    user.run("objcopy", "--compress-debug-sections=zstd", program)
    assert "ZSTD" in user.run("readelf", "--section-details", program).stdout
    sample(user, program, objdump(program))

    result = user.run("opannotate", "-s")
    assert "Build with -g" not in result.stderr
    if "step(i);" not in result.stdout:
        advice = re.search(r"Run (objcopy \S+) on it", result.stderr)[1]
        assert advice in user.run("opannotate", "-a", "-s").stderr
        user.run(*advice.split(), program)
        result = user.run("opannotate", "-s")
    assert re.search(r"(?m)^ +\d+ .*step\(i\);", result.stdout) and "zstd" not in result.stderr
