# SPDX-License-Identifier: GPL-2.0-or-later
"""opannotate against objdump's own listings, and against lines whose samples are known."""

import os
import re
import subprocess

import pytest

from support.firmware import Firmware
from support.machine import require_file, require_program
from support.oprofile import Session

PROGRAM = b"""volatile unsigned sink;
__attribute__((noinline)) void step(unsigned n)
{
\tsink += n * 3; /* \x1b[31m \0 \xff */
}
void _start(void)
{
\tfor (unsigned i = 0; i < sink; i++)
\t\tstep(i);
}
"""
COMPILERS = {
    "x86_64": ["x86_64-linux-gnu-gcc"],
    "i386": ["i686-linux-gnu-gcc"],
    "arm64": ["aarch64-linux-gnu-gcc"],
    "arm": ["arm-linux-gnueabihf-gcc", "-marm"],
    "thumb": ["arm-linux-gnueabihf-gcc", "-mthumb"],
    "s390x": ["s390x-linux-gnu-gcc"],
    "ppc32": ["clang", "--target=powerpc-linux-gnu", "-fuse-ld=lld"],
}


def build(user, compiler=("gcc",), text=PROGRAM, flags=("-g",)):
    require_program(compiler[0], compiler[0])
    (user.home / "src").mkdir(exist_ok=True)
    (user.home / "src/prog.c").write_bytes(text)
    subprocess.check_call([*compiler, "-w", "-O1", "-static", "-nostdlib", "-Wl,--build-id", *flags,
                           user.home / "src/prog.c", "-o", "prog"], cwd=user.home)
    return user.home / "prog"


def instructions(text):
    return {int(address, 16): " ".join(code.split())
            for address, code in re.findall(r"(?m)^(?:[ \d.e-]*:)? *([0-9a-f]+):\t(.*)", text)}


def objdump(image, *options, program="objdump"):
    return instructions(subprocess.check_output(
        [require_program(program, "binutils-multiarch"), "-d", "--no-show-raw-insn", *options,
         image], text=True))


def sample(user, image, addresses):
    (user.home / "input").write_text("".join(f"{address:#x}\n" for address in addresses))
    user.run("opimport", f"--image={image}", "input")


def counted(text):
    """(samples, text) of each line that has samples."""
    return [(int(count), rest)
            for count, rest in re.findall(r"(?m)^ *(\d+) +[\d.e-]+ :(.*)", text)]


def by_address(text):
    return {int(rest.split(":")[0], 16): count for count, rest in counted(text)}


def listing(user, *options):
    return user.run("opannotate", "-a", *options).stdout


def require_other_architectures():
    require_file("/usr/lib/*/libopcodes-multiarch.so", "binutils-multiarch-dev")


@pytest.fixture
def program(user):
    """One sample on each instruction."""
    image = build(user)
    sample(user, image, objdump(image))
    return image


@pytest.mark.parametrize("machine", COMPILERS)
def test_each_architecture_reads_as_in_objdump(user, machine):
    require_other_architectures()
    image = build(user, COMPILERS[machine])
    theirs = objdump(image)
    truth = {address: 1 + index % 3 for index, address in enumerate(theirs)}
    sample(user, image, [address for address, count in truth.items() for _ in range(count)])
    ours = listing(user)
    assert by_address(ours) == truth
    # objdump names a page after the nearest symbol, however far before it that ends.
    assert instructions(ours) == {address: re.sub(r"(adrp.*) <.*", r"\1", code)
                                  for address, code in theirs.items()}
    assert re.search(r"[0-9a-f] <step>\n", ours)


@pytest.mark.parametrize("big_endian", [False, True])
def test_cortex_m_has_thumb_code_and_literal_pools(user, scratch, big_endian):
    require_other_architectures()
    firmware = Firmware(scratch, big_endian=big_endian)
    truth = {firmware.at[name]: count for count, name in enumerate(
        ["Reset_Handler", "delay_loop", "filter", "control_task", "flash_write"], 1)}
    sample(user, firmware.path, [at for at, count in truth.items() for _ in range(count)])
    ours = listing(user)
    assert by_address(ours) == truth
    theirs = objdump(firmware.path, program="arm-none-eabi-objdump")
    assert instructions(ours) == {address: theirs[address] for address in instructions(ours)}
    assert ".word\t" in ours and "<delay_loop>\n" in ours
    # Only filter and control_task were built with -g.
    source = user.run("opannotate", "-s")
    assert sum(count for count, _ in counted(source.stdout)) == 3 + 4
    assert "8 of 15 samples have no source line" in source.stderr


@pytest.mark.parametrize("machine, flags", [
    ("x86_64", ["-Wl,--eh-frame-hdr"]), ("x86_64", []), ("thumb", [])])
def test_stripped_code_is_shown_without_names(user, machine, flags):
    theirs = objdump(build(user, COMPILERS[machine], flags=flags))
    first, second = list(theirs)[:2]
    sample(user, build(user, COMPILERS[machine], flags=[*flags, "-s"]), [second] * 3)
    ours = listing(user, "--merge=unnamed")
    assert by_address(ours) == {second: 3} and "(no symbol) total:" in ours
    assert min(instructions(ours)) == (first if flags else second)
    assert instructions(ours)[second] == theirs[second].split(" <")[0]
    assert "3 of 3 samples have no source line" in user.run("opannotate", "-s").stderr


def test_g_is_advised_only_for_a_binary_that_is_there(user):
    program = build(user, COMPILERS["x86_64"], flags=["-g0"])
    sample(user, program, list(objdump(program))[:1])
    assert "Build with -g" in user.run("opannotate", "-s").stderr
    (user.home / program).unlink()
    said = user.run("opannotate", "-s").stderr
    assert "could not be found" in said and "Build with -g" not in said


@pytest.mark.parametrize("machine", ["x86_64", "i386", "arm64"])
def test_a_module_names_what_its_relocations_refer_to(user, machine):
    (user.home / "modules").mkdir()
    module = build(user, COMPILERS[machine], flags=["-g", "-c", "-fno-pie"])
    module = module.rename(user.home / "modules/a-b.ko")
    truth = dict.fromkeys(objdump(module), 2)
    Session(user.session_dir).add("{kern}/a_b", "{kern}/a_b", list(truth.items()), kernel=True)
    ours = listing(user, "-s", "-p", "modules")
    assert by_address(ours) == truth
    assert re.search(r"\t(call|bl)\s+<step>\n", ours) and re.search("<(sink|.bss)>", ours)
    assert ":\t\tstep(i);\n" in ours


def test_objdump_params(user):
    image = build(user, COMPILERS["x86_64"])
    sample(user, image, objdump(image))
    for params, options in [("-M intel", ["-Mintel"]), ("-Mintel,suffix", ["-Mintel,suffix"]),
                            ("--show-raw-insn", ["--show-raw-insn", "-w"])]:
        ours = listing(user, f"--objdump-params={params}")
        assert instructions(ours) == objdump(image, *options)
    assert "src/prog.c:9\n" in listing(user, "--objdump-params=-l")
    for params, cause in [("--prefix=x", '"--prefix=x"'), ("-M intell", "-M intell"), ("-M", "-M")]:
        assert cause in user.run("opannotate", "-a", f"--objdump-params={params}", status=1).stderr


def test_a_recording_finds_the_hot_line(user, operf):
    source = user.home / "hot.c"
    source.write_text("#include <time.h>\nvolatile long sink;\nint main(void) {\n"
                      "while (clock() < CLOCKS_PER_SEC / 4)\n"
                      "for (int i = 0; i < 1000000; i++) sink += i;\n}\n")
    subprocess.check_call(["gcc", "-g", "-O1", source, "-o", user.home / "hot"])
    operf("./hot")
    total = user.report("-x").samples
    lines = counted(user.run("opannotate", "-s", "-x", "-m", "all").stdout)
    assert "sink += i" in max(lines)[1] and max(lines)[0] > 0.9 * total
    both = listing(user, "-s", "-x")
    assert sum(by_address(both).values()) == total
    assert "sink += i" in both and "<clock@plt>" in both


@pytest.mark.parametrize("start, ending", [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_lines_agree_with_addr2line_and_stay_text(user, start, ending):
    image = build(user, text=start + PROGRAM.replace(b"\n", ending))
    addresses = list(objdump(image))
    sample(user, image, addresses)
    places = subprocess.check_output(["addr2line", "-e", image, *map(hex, addresses)], text=True)
    truth = [int(number) for number in re.findall(r"prog\.c:(\d+)", places)]
    result = user.run("opannotate", "-s")
    lines = result.stdout.split("*/\n\n\n")[1].splitlines()
    assert [int(line[:6].strip() or 0) for line in lines] == [truth.count(n) for n in range(1, 11)]
    assert lines[0] == " " * 15 + ":volatile unsigned sink;"
    assert ":\tsink += n * 3; /* \\x1b[31m \\x00 \\xff */" in lines[3]
    assert "prog.c" not in result.stderr


def test_missing_sources_share_their_advice(user):
    image = build(user, text=PROGRAM.replace(b"void _start", b'#line 1 "other.c"\nvoid _start'))
    sample(user, image, objdump(image))
    (user.home / "src/prog.c").unlink()
    for mode in ("-s", "-sa"):
        messages = user.run("opannotate", mode).stderr
        assert messages.count("cannot open the source file") == 2
        assert messages.count("Point --search-dirs") == 1


def test_sources_that_changed_or_moved(user, program):
    source = user.home / "src/prog.c"
    before = counted(user.run("opannotate", "-s").stdout)
    os.utime(source, (0, program.stat().st_mtime + 60))
    for mode in ("-s", "-sa"):
        assert "prog.c is newer than its binary" in user.run("opannotate", mode).stderr
    source.parent.rename(user.home / "moved")
    missing = user.run("opannotate", "-s")
    assert "cannot open the source file" in missing.stderr
    assert "<credited to line 4>" in missing.stdout
    moved = ["opannotate", "-s", "-d", "nowhere,moved", "-b", f"{source.parent}/"]
    assert counted(user.run(*moved).stdout) == before
    (user.home / "moved/prog.c").write_text("short\n")
    assert "has 1 lines, but line" in user.run(*moved).stderr


def test_a_source_is_found_after_its_build_directory_is_gone(user):
    image = build(user, flags=["-g", f"-fdebug-prefix-map={user.home}={user.home}/gone/.."])
    sample(user, image, objdump(image))
    assert counted(user.run("opannotate", "-s").stdout)


def test_another_build_is_never_shown(user, program):
    build(user, text=PROGRAM.replace(b"* 3", b"* 5"))
    for mode in ("-a", "-s"):
        result = user.run("opannotate", mode)
        assert "is not the build that was profiled" in result.stderr
        assert result.stdout.endswith(" */\n") and not counted(result.stdout)


def test_selecting(user, program):
    for option, shown in [("--include-file=*.c", True), ("--include-file=sr?", True),
                          ("--include-file=*.h", False), ("--exclude-file=prog.c", False)]:
        assert bool(counted(user.run("opannotate", "-s", option).stdout)) == shown
    assert re.findall(r"<(\w+)>:", listing(user, "-t", "51")) == ["_start"]
    assert re.findall(r"<(\w+)>:", listing(user, "-i", "step")) == ["step"]
    for options in ([], ["-a", "-o", "x"], ["-s", "-b", "x"], ["-a", "--include-file=x"],
                    ["-s", "--objdump-params=-l"]):
        assert user.run("opannotate", *options, status=1).stderr.startswith("opannotate: --")


def test_output_dir_keeps_line_numbers_and_spares_sources(user, program):
    source = user.home / "src/prog.c"
    for _ in range(2):
        assert user.run("opannotate", "-s", "-o", "out").stdout == ""
    written = user.home / "out" / source.relative_to("/")
    assert "sink += n" in written.read_text().splitlines()[3]
    written.write_bytes(PROGRAM)
    assert "will not replace" in user.run("opannotate", "-s", "-o", "out", status=1).stderr
    assert written.read_bytes() == PROGRAM
    for name in ("linked", "elsewhere"):
        (user.home / name).mkdir()
    (user.home / "linked" / source.parts[1]).symlink_to(user.home / "elsewhere")
    assert "not followed" in user.run("opannotate", "-s", "-o", "linked", status=1).stderr
    assert not list((user.home / "elsewhere").iterdir())


def test_output_dir_holds_paths_that_climb(user):
    image = build(user, flags=["-g", f"-fdebug-prefix-map={user.home}=.."])
    sample(user, image, objdump(image))
    user.run("opannotate", "-s", "-o", "out")
    assert (user.home / "src/prog.c").read_bytes() == PROGRAM
    written, = (user.home / "out").rglob("prog.c")
    assert written.relative_to(user.home / "out").parts[0] == "__"


def test_the_vdso_is_disassembled_on_the_kernel_that_has_it(user, operf, workloads):
    samples = operf(workloads("vdso"), 200).where(image="[vdso]").samples
    shown = user.run("opannotate", "-a", "lib-image:[vdso]")
    counts = re.findall(r"(?m)^ *(\d+) +[\d.e-]+ *: *[0-9a-f]+:\t", shown.stdout)
    assert sum(map(int, counts)) == samples > 0 and "not shown" not in shown.stderr
