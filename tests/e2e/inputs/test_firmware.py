# SPDX-License-Identifier: GPL-2.0-or-later
"""opimport --image: gmon.out against gprof, and address lists against a Thumb image."""

import re
import shutil
import struct
import subprocess

import pytest

from inputs.test_format_spec import read_session
from support.firmware import FLASH, Firmware, gmon
from support.machine import require_program
from support.workloads import SOURCES


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    return Firmware(tmp_path_factory.mktemp("firmware"))


def load(user, image, content, status=0):
    (user.home / "input").write_bytes(content.encode() if isinstance(content, str) else content)
    return user.run("opimport", f"--image={image}", "input", status=status).stderr


def counts(user):
    return dict(user.report("-l").totals("symbol"))


def assert_gprof_agrees(user, gprof, image, points):
    flat = user.run(require_program(gprof, "binutils"), "-b", "-p", image, "input").stdout
    theirs = {name: float(share)
              for share, name in re.findall(r"^ *(\d+\.\d\d) .* (\w+)$", flat, re.M)}
    ours = user.report("-l").shares()
    assert len(theirs) >= 2, flat
    for name in {*theirs, *ours}:
        assert ours[name] == pytest.approx(theirs.get(name, 0), abs=points), (name, ours, flat)


def build_pg(user, name, *flags):
    subprocess.check_call(["gcc", "-pg", *flags, SOURCES / "firmware" / "calls.c", "-o", name],
                          cwd=user.home)
    return user.home / name


@pytest.mark.parametrize("linking", ["-fpie -pie", "-fno-pie -no-pie"])
def test_a_real_run_has_gprofs_shares(user, linking):
    program = build_pg(user, "calls", "-O1", "-falign-functions=16", *linking.split())
    user.run(program)
    data = (user.home / "gmon.out").read_bytes()
    load(user, program, data)
    # gprof divides by a bin's mean width, so its own shares need not add up to 100.
    assert_gprof_agrees(user, "gprof", program, points=0.3)
    assert user.report().events["TIMER"]["period"] == 10_000_000
    other = build_pg(user, "other", "-O0", "-fstack-protector-all", *linking.split())
    assert "does not fit" in load(user, other, data, status=1)


def test_a_pie_may_keep_its_load_address(user):
    program = build_pg(user, "calls", "-O1", "-fpie", "-pie")
    if program.read_bytes()[4] != 2:
        pytest.skip("needs a 64-bit machine")
    user.run(program)
    data = (user.home / "gmon.out").read_bytes()
    low, high, size = struct.unpack_from("=QQI", data, 21)
    bins = struct.unpack_from(f"={size}H", data, 65)
    load(user, program, gmon([(low, high, bins)], layout="=Q"))
    moved = gmon([(low + 0x555555554000, high + 0x555555554000, bins)], layout="=Q")
    assert "Nothing new" in load(user, program, moved)


def test_arcs_are_stored_as_calls_from_inside_the_caller(user, firmware):
    task, callee = firmware.at["control_task"], firmware.at["filter"]
    arcs = [(task + 13, callee + 1, 7), (task + 12, callee, 2), (task, callee, 5), (2, callee, 1)]
    said = load(user, firmware.path, gmon([(callee, callee + 2, [4])], arcs))
    assert "left out 1 arcs" in said
    records = [line.split() for line in read_session(user.session_dir / "samples" / "current")]
    key = {fields[4].strip('"'): int(fields[2]) for fields in records if fields[0] == "name"}
    stored = {(int(fields[-3]), int(fields[-6]), int(fields[-2]))
              for fields in records if fields[0] == "arc-calls"}
    assert stored == {(key["control_task"] + 10, key["filter"], 9),
                      (key["control_task"], key["filter"], 5)}
    assert counts(user) == {"filter": 4}


@pytest.mark.parametrize("form", ["gnu", "4.4bsd", "bsd"])
@pytest.mark.parametrize("order", "<>")
def test_wide_bins_are_shared_as_gprof_does(user, scratch, form, order):
    image = Firmware(scratch, big_endian=order == ">")
    at = image.at
    low, width = at["Reset_Handler"], 14
    bins = [1000 + 997 * i for i in range((at["vendor_checksum"] - low) // width + 1)]
    arcs = [(at["control_task"] + 13, at["filter"] + 1, 7)]
    load(user, image.path, gmon([(low, low + width * len(bins), bins)], arcs, form, order + "I"))
    assert_gprof_agrees(user, "arm-none-eabi-gprof", image.path, points=0.02)
    assert user.report().samples == sum(bins)


def test_histograms_add_up_and_single_samples_are_kept(user, firmware):
    at = firmware.at
    border = (at["delay_loop"] - 2, at["delay_loop"] + 2, [1])
    ram = (at["flash_write"], at["flash_write"] + 4, [5, 6])
    said = load(user, firmware.path, gmon([border, ram, ram, (0x1FFF0000, 0x1FFF0002, [3])]))
    found = counts(user)
    assert found.pop("flash_write") == 22
    assert found in ({"delay_loop": 1}, {"PendSV_Handler": 1})
    assert "dropped 3 of 26" in said


def test_a_gmon_that_does_not_fit_is_refused(user, firmware):
    histogram = [(firmware.at["filter"], firmware.at["filter"] + 8, [1, 2, 3, 4])]
    good = gmon(histogram, [(firmware.at["control_task"], firmware.at["filter"], 1)])
    for data, cause in [
        (gmon(histogram, layout=">I"), "32-bit big-endian gmon.out"),
        (gmon(histogram, layout="<Q"), "64-bit little-endian gmon.out"),
        (gmon([(0x1000, 0x1004, [1, 2])]), "does not fit"),
        (gmon([(FLASH, FLASH + 4, [0, 0])]), "no samples"),
        (good[:-1], "cut short"),
        (good[:55], "cut short"),
        (gmon(histogram, form="4.4bsd")[:-2], "cut short"),
        (good + b"\x07", "no known kind"),
        (good[:4] + b"\x02" + good[5:], "version 2"),
        (good[:29] + b"\xff" * 4 + good[33:], "cut short"),
        (firmware.path.read_bytes(), "neither"),
    ]:
        said = load(user, firmware.path, data, status=1)
        assert "input" in said and cause in said
    assert not user.session_dir.exists()


def test_a_list_gets_the_same_reports(user, firmware):
    image = shutil.copy(firmware.path, user.home)
    truth = {"filter": 50, "vendor_checksum": 20, "PendSV_Handler": 12, "delay_loop": 9,
             "flash_write": 6, "Reset_Handler": 3}
    text = "".join(f"{firmware.at[name] + 3:#x}\n" * count for name, count in truth.items())
    assert "dropped 2 of 102" in load(user, image, text + f"0xfffffffe\n{FLASH:#x}\n")
    assert user.report().accounting["dropped"] == {"outside_image": 2}
    assert re.search(r"100 +100\.0+ firmware.elf", user.run("opreport").stdout)
    details = user.run("opreport", "-d").stdout
    assert re.search(rf"^  {firmware.at['delay_loop'] + 2:08x} 9 ", details, re.M), details
    lines = user.run("opreport", "-g", "-l").stdout
    assert re.search(r"app\.c:\d+ +filter", lines), lines
    assert re.search(r"^20 .* vendor_checksum", lines, re.M), lines
    (user.home / "firmware.elf").unlink()
    assert counts(user) == truth


SPELLINGS = [
    "{a:x} 1234\n{b:x}\n",
    "{a:08X}h\t1234\r\n\r\n{b:08X}H\t\t1\r\n",
    "{a},1234\r{b},1\r",
    '\ufeff"Address";"Count"\n"{a:#x}";"1.234"\n"{b:#x}";"1"\n;\n',
    'Run 3, 2024-05-01\nsep=,\n\nHits,Function,PC,%\n"1,234","f(a, b)",{a:x},99.9\n1,g,{b:x},0.1\n'
    "Total,1235\n",
    "# from the probe\n{a:#x} 1,234  # hot\n// cold\n{b:#x}: 1\n",
    "   1234 {a:08x}\n      1 {b:08x}\n",
    "time,pc,lr,samples\n10,{a:#x},{b:#x},1200\n20,{b:#x},{a:#x},1\n30,{a:#x},{a:#x},34\n",
    "| addr | n |\n|---|---|\n| {a:#x} | 1\u202f234 |\n| {b:#x} | 1.0 |\n",
    "pc,count\n{a:#x},1234\npc,count\n{b:#x},1\n{b:#x},0",
    "Sampled address   Hit count\n{a:#x}   1234\n{b:#x}   1\n",
    "{a:#x},1.234E+03,a&lt;b|c\td\n{b:#x},1e+0,g\n",
    "1 234;{a:#x}\n1;{b:#x}\n",
    "task=0 pc={a:#x} lr={b:#x} n=1234\ntask=2 pc={b:#x} lr={a:#x} n=1\n",
    "time: 70 pc: {a:#x}\n" * 1234 + "time: 90 pc: {b:#x}\n",
    "[14:00:00] {a:#x}\n" * 1234 + "[14:00:01] {b:#x}\n",
    "# Run 3\n# time pc\n" + "70 {a:#x}\n" * 1234 + "90 {b:#x}\n",
    "entry: {b:#x}\npc={a:#x} n=1233\npc={a:#x} n=1\npc={b:#x} n=1\n",
    "pc={a:#x},task=3\n" * 1233 + "pc={a:#x},irq=15\nPC = {b:#x}; task = 2\n",
    "# PC sample\n{a:#x} 1234\n{b:#x} 1\n",
    "# pc dump, task idle\n{a:#x} 1234\n{b:#x} 1\n",
    "{a:#x} prvIdleTask 1234\n{b:#x} vLedTask 1\n",
    "{a:#x} x1234\n{b:#x} x1\n",
    "1234x {a:#x}\n1x {b:#x}\n",
    "Address,#\n{a:#x},1234\n{b:#x},1\n",
    "{a:#x} filter: 1234\n{b:#x} control_task: 1\n",
    "pc={a:#x} n=1234\npc={b:#x} n=1\n",
    "\x1b[2J\x1b[0;32m{a:#x} 1234\x1b[0m\r\n\x1b[0;32m{b:#x}\x1b[m 1\r\n",
    "PC samples\n1234 {a:#x}\n1 {b:#x}\n",
]


def test_every_spelling_is_the_same_run(user, firmware):
    a, b = firmware.at["filter"], firmware.at["delay_loop"]
    load(user, firmware.path, f"{a:#x} 1234\n{b:#x} 1\n")
    texts = [spelling.format(a=a + 1, b=b) for spelling in SPELLINGS]
    for text in [*texts, *(texts[1].encode(name) for name in ("utf-16", "utf-16-be"))]:
        assert "Nothing new" in load(user, firmware.path, text), text
    user.run("opimport", f"--image={firmware.path}", "-", input=texts[0])
    assert counts(user) == {"filter": 1234, "delay_loop": 1}


def test_a_dump_has_several_addresses_on_a_line(user, firmware):
    load(user, firmware.path, "{0:#x}, {0:#x}, {0:#x},\n{0:#x}\n".format(firmware.at["filter"]))
    assert counts(user) == {"filter": 4}


def test_a_doubtful_list_names_the_line_and_changes_nothing(user, firmware):
    a = f"{firmware.at['filter']:#x}"
    load(user, firmware.path, a)
    for text, cause in [
        (f"{a}\n0x80001g0\n", "input:2: '0x80001g0' is not an address"),
        (f"{a}\n8.00E+06\n", "input:2: '8.00E+06' is not an address"),
        (f"{a}\t2\n{a}\t#REF!\n", "input:2: '#REF!' is not a count"),
        (f"n/a,5\n{a},2\n", "input:1: 'n/a' is not an address"),
        (f'pc,count\n"see 2 below",5\n{a},2\n', "input:2: 'see 2 below' is not an address"),
        (f"{a} 2\n\n{a} -3\n", "input:3: '-3' is not a count"),
        (f"{a} 2\n{a} 1.5\n", "input:2: '1.5' is not a count"),
        (f"{a};1.000\n", "input:1: '1.000' could have a decimal point"),
        (f"{a},5\n{a},1,234\n", "input:2: '234' could be the count"),
        (f"pc,count\n{a},1,234\n", "input:2: '234' could be"),
        (f"{a} {a}\n{a} {a}\n", "could be the sampled address"),
        (f"{a} 0xfffffff9\n", "input:1: '0xfffffff9' could be a count"),
        (f"1,{a}\n2,{a}\n3,{a}\n", "input:1: '1' could be a count"),
        (f"{a} temp=21\n{a} temp=20\n", "input:1: '21' could be a count"),
        (f"task 3 pc {a}\ntask 2 pc {a}\n", "input:1: '3' could be a count"),
        (f"pc={a} lr={a}\n" * 2 + f"lr={a} pc={a}\n", "input:3:"),
        (f"{a} {2 ** 63}\n", "limit"),
        ("0x1000\n0x2000\n", "no address is inside"),
        ("address,count\n", "holds no addresses"),
        ("", "holds no addresses"),
    ]:
        assert cause in load(user, firmware.path, text, status=1), text
    assert counts(user) == {"filter": 1}


def test_the_base_is_never_guessed(user, scratch):
    image = Firmware(scratch, flash=0)
    # Alone, each number is in the code in one base only: 108 in hexadecimal, and 264 in decimal.
    load(user, image.path, "108\n")
    assert "Nothing new" in load(user, image.path, "264\n")
    said = load(user, image.path, "108\n264\n", status=1)
    assert "input:1: '108' could be hexadecimal or decimal" in said
    assert "dropped 1 of 2" in load(user, image.path, "address (hex)\n108\n264\n")
    assert counts(user) == {"PendSV_Handler": 2}


def test_a_titled_count_is_never_taken_for_an_address(user, scratch):
    image = Firmware(scratch, flash=0)
    # As an address, 108 would be in the code.
    for text, cause in [
        ("address,count\n0x8000130,108\n", "no address is inside"),
        ("hits pc\n108 80001a0\n", "line 2 has 80001a0"),
        ("address,count\n,108\n", "holds no addresses"),
    ]:
        assert cause in load(user, image.path, text, status=1), text


def test_the_image_may_move_between_imports(user, firmware):
    (user.home / "input").write_text(f"{firmware.at['filter']:#x}\n" * 3)
    copies = [shutil.copy(firmware.path, user.home / f"copy{i}") for i in range(5)]
    for copy in copies:
        user.run("opimport", f"--image={copy}", "input")
        user.run("opimport", f"--session-dir={copy}.data", f"--image={copy}", "input")
        assert user.report().totals("image") == {str(copies[0]): 3}
    sessions = [f"{copy}.data" for copy in copies]
    forwards, backwards = (user.report(f"archive:{','.join(order)}").totals("image")
                           for order in (sessions, sessions[::-1]))
    assert forwards == backwards and sum(forwards.values()) == 3


@pytest.mark.parametrize("order", [("bare", "whole"), ("whole", "bare")])
def test_a_gmon_counts_once_with_a_stripped_and_a_whole_image(user, order):
    whole = build_pg(user, "whole", "-O1", "-Wl,--build-id", "-fno-pie", "-no-pie")
    user.run("strip", "-o", "bare", whole)
    user.run(whole)
    user.run("opimport", "--session-dir=alone", "--image=whole", "gmon.out")
    for image in order:
        user.run("opimport", f"--image={image}", "gmon.out")
    assert user.report("-l").rows == user.report("-l", session_dir="alone").rows
