# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions that a linker folded into one. tests/unit/debuginfo has the other ways to fold them."""

import gzip

from support import machine

PROGRAM = """volatile unsigned long sink;
#define LOOP for (unsigned long i = 0; i < 60000000; i++) sink += i * sink
static inline __attribute__((always_inline)) void wipe(void) { LOOP; }
static inline __attribute__((always_inline)) void sum(void) { LOOP; }
__attribute__((noinline)) void idle(void) { wipe(); }
__attribute__((noinline)) void checksum(void) { sum(); }
int main(int count, char **words) { if (count > 5) idle(); checksum(); return 0; }
"""
LABEL = "(ambiguous: checksum | idle)"


def test_folded_functions_are_ambiguous_everywhere(user):
    machine.require_program("ld.lld", "lld")
    program = user.home / "twins"
    (user.home / "twins.c").write_text(PROGRAM)
    build = ("gcc", "-O2", "-g", "-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=lld",
             "-Wl,--icf=all", "twins.c", "-o", program)
    user.run(*build)
    user.operf("-g", program)

    row = max(user.report("-l", "-g").of(program).rows, key=lambda row: row["samples"])
    assert (row["symbol"], row["candidates"], row["line"]) == (None, ["checksum", "idle"], None)
    for command in (["opreport", "-l"], ["opreport", "-c"], ["opreport", "-l", "--xml"],
                    ["opreport", "-l", "-i", "checksum"], ["opreport", "-l", "--focus=idle"],
                    ["opannotate", "--assembly", "--source"], ["opexport", "--format=folded"],
                    ["opexport", "--format=callgrind"]):
        output = user.run(*command).stdout
        # The inlined calls and the lines in DWARF are those of only one of the two.
        assert LABEL in output and "wipe" not in output, command
    user.run("opexport", "--format=pprof", "-o", "profile.pb.gz")
    assert LABEL.encode() in gzip.decompress((user.home / "profile.pb.gz").read_bytes())

    # A comparison pairs the row with that of a build whose file is gone.
    user.run("oparchive", "-o", "old.opar")
    program.unlink()
    user.run(*build, "-Wl,--build-id=0x12345678")
    user.operf(program)
    compared = user.run("opreport", "-l", "{", "archive:old.opar", "}", "{", "}").stdout
    assert [line.count(LABEL) for line in compared.splitlines() if "idle" in line.split()
            or LABEL in line] == [1], compared

    program.unlink()
    assert user.report("-l").of(program).shares()["idle"] > 80
