# SPDX-License-Identifier: GPL-2.0-or-later
"""Functions that a linker folded into one. tests/unit/debuginfo has the other ways to fold them."""

import gzip

import pytest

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


@pytest.mark.parametrize("linker", ["lld", "gold"])
@pytest.mark.parametrize("suffix", ["c", "cc"])
@pytest.mark.parametrize("is_folded", [True, False])
def test_folded_namesakes_keep_their_name_and_have_no_line(user, linker, suffix, is_folded):
    machine.require_program(f"ld.{linker}", "lld" if linker == "lld" else "binutils")
    for unit in "xy":
        (user.home / f"{unit}.{suffix}").write_text(
            "extern volatile int sink;\n"
            "__attribute__((noinline)) static void step(int n) { while (n--) sink += n; }\n"
            f"void run_{unit}(int n) {{ step(n); sink += '{unit}'; }}\n")
    # Unless main can call run_x, the linker drops the other step as unused.
    (user.home / f"main.{suffix}").write_text(
        "volatile int sink; void run_x(int), run_y(int);\n"
        f"int main(void) {{ if ({int(is_folded)} && sink) run_x(1); run_y(100000000); }}\n")
    user.run("gcc", "-O2", "-g", "-ffunction-sections", f"-fuse-ld={linker}",
             "-Wl,--icf=all,--gc-sections", *(f"{unit}.{suffix}" for unit in ("x", "y", "main")),
             "-o", "steps")
    user.operf("./steps")
    rows = user.report("-l", "-g", "-i", "step,step(int)").rows
    line = None if is_folded else 2
    assert [(row["symbol"][:4], row["line"]) for row in rows] == [("step", line)]
