# SPDX-License-Identifier: GPL-2.0-or-later
"""opimport --image: dumps of a sample buffer, and the tasks and link registers of a list."""

import re
import struct
import subprocess

import pytest

from inputs.test_firmware import counts, firmware  # noqa: F401
from support.machine import require_program
from support.stacks import folded

TRUTH = {"filter": 6, "vendor_checksum": 3}
RAM = 0x20000100


@pytest.fixture
def image(firmware):  # noqa: F811
    return firmware


def load(user, image, content, *options, status=0):
    (user.home / "input").write_bytes(content.encode() if isinstance(content, str) else content)
    return user.run("opimport", f"--image={image}", *options, "input", status=status).stderr


def buffer_of(image):
    """A buffer that the firmware has not filled to its end."""
    return [image.at[name] + 2 for name, count in TRUTH.items() for _ in range(count)] + [0] * 5


def dump(words, prompt, place, word, width, end="\n"):
    lines = [place.format(RAM + 4 * i, 4 * i) + "".join(map(word.format, words[i:i + width]))
             for i in range(0, len(words), width)]
    return end.join([prompt, *lines, prompt.split()[0]])


def gdb_dump(words):
    return dump(words, "(gdb) x/14wx samples", "{:#x} <ring<a::b, 2>::samples+{}>:", "\t{:#010x}",
                4)


FORMS = {
    "gdb": ("text", gdb_dump),
    "gdb-pager": ("text", lambda words: gdb_dump(words).replace(
        f"{RAM + 16:#x} <",
        f"--Type <RET> for more, q to quit, c to continue without paging--{RAM + 16:#x} <")),
    "openocd": ("text", lambda words: dump(words, "> mdw 0x20000100 14", "{:#010x}: ", "{:08x} ",
                                           8, "\r\n")),
    "j-link": ("text", lambda words: dump(words, "J-Link>mem32 0x20000100, 14", "{:08X} = ",
                                          "{:08X} ", 4, "\r\n").encode("utf-16")),
    "le32": ("le32", lambda words: struct.pack(f"<{len(words)}I", *words)),
    "be32": ("be32", lambda words: struct.pack(f">{len(words)}I", *words)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_dump_is_refused_with_its_flag_and_read_with_it(user, image, form):
    flag, write = FORMS[form]
    content = write(buffer_of(image))
    assert f"--words={flag}" in load(user, image.path, content, status=1)
    assert not user.session_dir.exists()
    said = load(user, image.path, content, f"--words={flag}")
    assert counts(user) == TRUTH and len(said.splitlines()) == 1, said
    as_list = "".join(f"{word:#x}\n" for word in buffer_of(image) if word)
    assert "Nothing new" in load(user, image.path, as_list)


@pytest.mark.parametrize("command", ["{gdb} -nx -batch -ex 'x/14wx samples' ram",
                                     "echo 'x/14wx samples' | {gdb} -nx -q ram"])
def test_a_real_gdb_dumps_what_is_read(user, image, command):
    gdb = require_program("gdb", "gdb")
    words = ", ".join(map(hex, buffer_of(image)))
    (user.home / "ram.c").write_text(f"unsigned samples[] = {{ {words} }};\n")
    user.run("gcc", "-g", "-nostdlib", "-shared", "ram.c", "-o", "ram")
    printed = user.run("sh", "-c", command.format(gdb=gdb)).stdout
    load(user, image.path, printed, "--words=text")
    assert counts(user) == TRUTH


def test_dumps_of_one_buffer_add_up_and_a_lost_line_is_told(user, image):
    whole = gdb_dump(buffer_of(image))
    assert "was due" not in load(user, image.path, f"{whole}\n{whole}", "--words=text")
    assert counts(user) == {name: 2 * count for name, count in TRUTH.items()}
    lines = whole.splitlines()
    said = load(user, image.path, "\n".join(lines[:2] + lines[3:]), "--words=text")
    assert "input:3: the dump goes on at 0x20000120, where 0x20000110 was due" in said


def test_bad_dumps_are_refused_by_their_cause(user, image):
    words = buffer_of(image)
    raw = FORMS["le32"][1](words)
    for content, options, cause in [
        (raw, "--words=be32", "--words=le32"),
        (raw, "--words=text", "--words=le32"),
        (raw[:-1], "--words=le32", "55 bytes"),
        (bytes(64), "--words=le32", "Every word is zero"),
        (gdb_dump(words).rpartition("0000\n")[0], "--words=text", "input:5: '0x0000' is not"),
        ("0x20000100:\tCannot access memory at address 0x20000100\n", "--words=text", "input:1:"),
        (f"{words[0]:#x}\n", "--words=text", "needs no --words"),
        (raw, "--words=le16", "text, le32, be32"),
        (raw, "--words=le32 --lr", "does not go with"),
        (f"{words[0]:#x}\n", "--lr", "has no lr"),
        (f"pc,lr\n{words[0]:#x},soon\n", "--lr", "input:2: 'soon'"),
    ]:
        assert cause in load(user, image.path, content, *options.split(), status=1)
        assert not user.session_dir.exists()
    assert "--image" in user.run("opimport", "--words=text", "input", status=1).stderr


@pytest.mark.parametrize("head, row", [
    ("Task,PC,Count\n", "{task},{pc:#x},{count}\n"),
    ("pc count task\n", "{pc:#x} {count} {task}\n"),
    ("# pc n task\n", "{pc:08x} {count} {task}\n"),
    ("", "pc={pc:#x} count={count} task={task}\n"),
])
def test_a_task_is_the_threads_name(user, image, head, row):
    rows = [("control", "filter", 30), ("Tmr Svc", "filter", 10), ("control", "delay_loop", 5)]
    load(user, image.path, head + "".join(row.format(task=task, pc=image.at[name], count=count)
                                          for task, name, count in rows))
    assert counts(user) == {"filter": 40, "delay_loop": 5}
    assert user.report("--by=thread").totals("name") == {"control": 35, "Tmr Svc": 10}
    assert user.report("-l", "thread:Tmr*").totals("symbol") == {"filter": 10}


CALLS = """
volatile int sink;
__attribute__((noinline)) void before(void) { sink = 1; }
__attribute__((noinline)) void after(void);
void (*volatile pointer)(void) = before;
void _start(void) { before(); after(); pointer(); sink = 0; }
__attribute__((noinline)) void after(void) { if (sink--) after(); sink = 2; }
"""


@pytest.mark.parametrize("target, options", [
    ("thumbv7m-none-eabi", ""), ("armv7a-none-eabi", ""), ("aarch64-none-elf", ""),
    ("riscv32-none-elf", "-mno-relax"), ("riscv32-none-elf", "-march=rv32imc"),
    ("riscv64-none-elf", "-march=rv64imc"),
])
def test_an_lr_is_a_caller_only_after_a_call_to_the_sampled_function(user, target, options):
    require_program("ld.lld", "lld")
    (user.home / "calls.c").write_text(CALLS)
    user.run("clang", f"--target={target}", *options.split(), "-O1", "-S", "calls.c")
    source = user.home / "calls.s"
    if options.startswith("-march"):
        # This linker does not shorten calls, so the test asks for the short forms itself.
        short = "c.jal" if target.startswith("riscv32") else "jal"
        source.write_text(re.sub(r"\tcall\t", f"\t{short}\t", source.read_text()))
        options += " -mno-relax"
    user.run("clang", f"--target={target}", *options.split(), "-c", "calls.s")
    user.run("ld.lld", "calls.o", "-o", "calls.elf")
    listing = subprocess.check_output([require_program("llvm-objdump", "llvm"), "-d", "calls.elf"],
                                      cwd=user.home, text=True)
    at = {name: int(start, 16) for start, name in re.findall(r"^(\w+) <(\w+)>:$", listing, re.M)}
    returns = [int(address, 16) | target.startswith("thumb") for address in re.findall(
        r"\t(?:bl|blne|blx|blr|jal|jalr)\t.*\n *(\w+):", listing)]
    from_start, to_after, indirect, recursive = returns
    rows = [("before", from_start, 1), ("after", to_after, 2), ("before", to_after, 4),
            ("before", indirect, 8), ("after", recursive, 16), ("_start", from_start, 32),
            ("before", 0xfffffff9, 64)]
    content = "pc,lr,count\n" + "".join(f"{at[name] + 4:#x},{link:#x},{count}\n"
                                        for name, link, count in rows)
    assert "124 of 127 samples have no caller" in load(user, "calls.elf", content, "--lr")
    stacks = {re.sub(r"^\[.*?\];", "", stack): count for stack, count in folded(user).items()}
    assert stacks == {"_start;before": 1, "_start;after": 2, "before": 76, "after": 16,
                      "_start": 32}
