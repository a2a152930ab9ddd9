# SPDX-License-Identifier: GPL-2.0-or-later
"""seeds.py DIRECTORY: write each target's first inputs to DIRECTORY/TARGET, and firmware.elf."""

import lzma
import os
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import chunks, firmware, oprofile  # noqa: E402
from inputs import test_format_spec as golden  # noqa: E402

CODE = firmware.FLASH


def uncompressed(path, file_type):
    """The chunks of a golden file, in a form that a mutation does not ruin."""
    for kind, payload in golden.chunks(path.read_bytes(), file_type):
        yield kind, bytes(payload.take(len(payload.data)))


def archive(_):
    path = golden.GOLDEN / "v2/archive.opar"
    yield path.read_bytes()
    yield chunks.archive(*(chunks.chunk(*each) for each in uncompressed(path, chunks.ARCHIVE)
                           if each[0] != chunks.END))


def session(_):
    journal = golden.GOLDEN / "v2/session" / "journal"
    files = sorted(journal.parent.glob("*.ops"), key=lambda path: path.suffixes[-2])
    samples = b"".join(path.read_bytes() for path in files)
    yield journal.read_bytes() + samples
    header = chunks.file_header(chunks.JOURNAL)
    records = b"".join(chunks.chunk(*each) for each in uncompressed(journal, chunks.JOURNAL))
    yield header + records + samples
    yield header + chunks.chunk(chunks.CHECKPOINT, b"\0", required=False) + records + samples


def legacy(_):
    places = ["{root}/bin/sh", "{kern}/vmlinux/{cg}/{root}/lib/c.so", "{anon:anon}/7.0x10.0x90"]
    for number, layout in enumerate(oprofile.LAYOUTS.values()):
        path = f"{{root}}/bin/sh/{{dep}}/{places[number % 3]}/{oprofile.LEAF}"
        yield (f"{path}\0{oprofile.abi_file(layout)}\0".encode()
               + oprofile.sample_file(layout, [(16, 3), (1 << 40, 5)]))
    yield b"{root}/bin/java/{dep}/{anon:anon}/7.jo\0\0"


def gmon(_):
    for form in ("gnu", "4.4bsd", "bsd"):
        for layout in ("<I", ">Q"):
            yield firmware.gmon([(CODE, CODE + 0x200, range(16))],
                                [(CODE + 0x110, CODE + 0x130, 4)], form, layout)


def address_list(_):
    for text in ("0x08000110 1200\n0x0800_0120 # one\n", "1,200 08000111\nTotal 1.2E+03\n",
                 'Address (hex);Hits;Function\r\n8000110h;"1.200";filter\r\n',
                 "08000110 08000112 08000114\n" * 2, "pc,percent,n\n134218000,5.5%,1'200\n",
                 "pc=0x8000110 lr=0x8000121 task=Tmr Svc\n", "pc lr task\n8000110 8000121 a b\n",
                 "0x20000000 <a::b+4>:\t0x08000110\t0x00000000\n20000008 = 08000112\n"):
        yield text.encode()
    yield "count\taddr\n3\t$8000110\n".encode("utf-16")


def callgrind(_):
    part = ("part: 1\nthread: 2\npositions: instr line\nevent: Dr : Reads\nevents: Ir Dr\n"
            "summary: 12 1\nob=(1) /app\nfl=(1) a.c\nfn=(1) main'2\n0x10 3 4 1\nfi=(2) b.h\n"
            "+2 -1 5\ncob=(2) ???\ncfi=(1)\ncfn=(2) 0x40\ncalls=2 0x40 *\n* * 1\njfn=(1)\n"
            "jcnd=1/2 +4 +1\n* *\nob=(2)\nfn=(2)\n0x40 0 1\ntotals: 10 1\n")
    yield f"# callgrind format\ncreator: callgrind-3\npid: 1\ncmd: app\n{part}{part}".encode()
    yield b"cmd: app\nevents: Ir Dr\nfl=a.c\nfn=main\n1 2 .\nfl=b.h\n4 1 1\nsummary: 3 1\n"
    yield b"events: A B\r\nfl=a.c\r\nfn=f\r\n1 2 3\r\ncfn=g\r\ncalls=1 7\r\n2 9\r\n"


def specification(_):
    for words in ("image:a*,b\\,c lib-image:/x image-exclude:[ab]? bare event:TIMER count:5",
                  "unit-mask:0x1 cpu:0,1 tgid:all tid:7 host:h cgroup:/a session-exclude:x",
                  "{ archive:a.opar since:2h } { session:s until:2026-01-02T03:04:05+01:00 }",
                  "since:2026-01-02 until:03:00", "since:1d12h until:now"):
        yield words.replace(" ", "\n").encode()


def daemonrc(_):
    yield (b"# mine\nSESSION_DIR='/var/a b'\nCHOSEN_EVENTS_0=TIMER:1000000:0:1:1\nNR_CHOSEN=1\n"
           b'SEPARATE_LIB=1 # why\nVMLINUX=none\nIMAGE_FILTER="/a,/b\\,c"\nCALLGRAPH=8\n')
    yield (b"\xef\xbb\xbfexport FREQUENCY=99\r\nKERNEL_RANGE=c000,d000\r\nBACKEND=perf\r\n"
           b"GROUP=adm\nCGROUPS=/a,/b\nBUF_SIZE=0x1000\nINCLUDE_IDLE=yes\nXENIMAGE=none\n")


def elf(directory):
    yield (directory / "firmware.elf").read_bytes()
    yield (directory / "vendor.o").read_bytes()
    (directory / "small.c").write_text("int far(void); int work(void) { return far() + 1; }")
    for target in ("x86_64", "i386", "aarch64", "aarch64_be", "armv7", "riscv64"):
        subprocess.check_call(["clang", f"--target={target}-linux-gnu", "-mno-relax", "-w", "-fPIC",
                               "-Qunused-arguments", "-c", "small.c"], cwd=directory)
        subprocess.check_call(["ld.lld", "-shared", "--build-id", "small.o", "-o", "small.so"],
                              cwd=directory)
        yield (directory / "small.so").read_bytes()
    (directory / "mini.xz").write_bytes(lzma.compress((directory / "firmware.elf").read_bytes(),
                                                      preset=0))
    subprocess.check_call(["arm-none-eabi-objcopy", "-S", "--add-section=.gnu_debugdata=mini.xz",
                           "--add-gnu-debuglink=firmware.elf", "firmware.elf", "stripped.elf"],
                          cwd=directory)
    yield (directory / "stripped.elf").read_bytes()


def access(directory):
    source = Path(__file__).resolve().parents[1] / "unit/access/cases.s"
    (directory / "entry.s").write_text(f'.globl case_code\n.include "{source}"\n')
    subprocess.check_call(["clang", "-c", "entry.s"], cwd=directory)
    for kind in ("-pie", "-no-pie"):
        subprocess.check_call(["ld.lld", kind, "-e", "case_code", "entry.o", "-o", "cases.elf"],
                              cwd=directory)
        yield (directory / "cases.elf").read_bytes()


def go_table(directory):
    source = Path(__file__).resolve().parents[1] / "unit/debuginfo/go_table.S"
    for release, target, gap in ((16, "x86_64", 0), (18, "powerpc", 32), (20, "i386", 0),
                                 (26, "x86_64", 32)):
        subprocess.check_call(["clang", f"--target={target}-linux-gnu", f"-DRELEASE={release}",
                               f"-DGAP={gap}", "-c", source, "-o", "go.o"], cwd=directory)
        subprocess.check_call(["ld.lld", "-e", "0", "-s", "-pie", "go.o", "-o", "go.elf"],
                              cwd=directory)
        yield (directory / "go.elf").read_bytes()


def perf_data(_):
    def record(kind, misc, body):
        return struct.pack("<IHH", kind, misc, 8 + len(body)) + body

    def change(kind, misc, body):
        return record(kind, misc, body + struct.pack("<IIQ", 7, 7, 1))

    def text(words):
        return struct.pack("<I", 32) + words.ljust(32, b"\0")

    # A timer whose samples have an address, a task, a time, a period and a stack.
    attr = struct.pack("<IIQQQQQ", 1, 128, 0, 1000, 0x127, 0, 1 << 18).ljust(128, b"\0")
    path, kernel = b"/absent/program\0", 0xffffffff81000000
    records = b"".join([
        change(1, 1, struct.pack("<iI3Q24s", -1, 0, kernel, 4096, kernel,
                                 b"[kernel.kallsyms]_text")),
        change(3, 0x2000, struct.pack("<II8s", 7, 7, b"program")),
        change(10, 2, struct.pack("<II3Q24xII", 7, 7, 0x4000, 4096, 0, 5, 2) + path),
        change(7, 0, struct.pack("<4IQ", 8, 7, 8, 7, 2)),
        change(17, 0, struct.pack("<QIHH16s", kernel + 8192, 64, 1, 0, b"bpf_prog_0_x")),
        record(9, 2, struct.pack("<QII3QqQQ", 0x4010, 7, 7, 5, 9, 3, -512, 0x4010, 0x4100)),
        record(68, 0, b""),
        record(9, 1, struct.pack("<QII3QqQ", kernel + 16, 8, 8, 6, 9, 2, -128, kernel + 16)),
        change(2, 0, struct.pack("<QQ", 1, 3)),
        change(4, 0, struct.pack("<4IQ", 8, 7, 8, 7, 9)),
    ])
    build_id = struct.pack("<i24s", -1, b"\x11" * 20) + path
    pipe = b"PERFILE2" + struct.pack("<Q", 16) + record(64, 0, attr + struct.pack("<Q", 1))
    host = record(80, 0, struct.pack("<Q", 3) + text(b"host"))
    yield pipe + record(67, 2, build_id) + host + records
    # One raw block of zstd, as `perf record -z` would frame it.
    frame = b"\x28\xb5\x2f\xfd\0\0" + (len(records) << 3).to_bytes(3, "little") + records
    yield pipe + record(81, 0, frame)

    features = {2: record(0, 2, build_id), 3: text(b"host"), 4: text(b"6.1"), 6: text(b"x86_64"),
                12: struct.pack("<II", 1, 128) + attr + struct.pack("<I", 0) + text(b"cpu-clock")}
    place, table = 248 + len(records) + 16 * len(features), b""
    for content in features.values():
        table += struct.pack("<QQ", place, len(content))
        place += len(content)
    yield (struct.pack("<8s6Q16xQ24x", b"PERFILE2", 104, 144, 104, 144, 248, len(records),
                       sum(1 << bit for bit in features))
           + attr + bytes(16) + records + table + b"".join(features.values()))


def hotspot(_):
    """Each switch of hotspot.c, and a sample at each byte of code in its made-up JVM."""
    for switches in (0, 1, 2, 4, 8, 16):
        yield bytes([switches, 3, 0, 0, 0])
    for code in (0x1890, 0x18e0, 0x1a90, 0x1c90):
        yield b"\0" + b"".join(bytes([1, 0, 0, pc & 0xff, 1, 1, 0, pc >> 8, 3, 0, 0, 0])
                               for pc in range(code, code + 80))


def jitdump(_):
    for order in "<>":
        def record(kind, time, fields, *values):
            body = struct.pack(order + fields, *values)
            return struct.pack(order + "IIQ", kind, 16 + len(body), time) + body

        yield (struct.pack(order + "6I2Q", 0x4a695444, 1, 40, 62, 0, 7, 1, 0)
               + record(0, 2, "II4Q8s", 7, 7, 0x1000, 0x1000, 4, 1, b"one")
               + record(0, 3, "II4Q8s", 7, 7, 0x1002, 0x1002, 4, 2, b"two")
               + record(1, 4, "II5Q", 7, 7, 0x2000, 0x1002, 0x2000, 4, 2) + record(3, 5, ""))


def bpf_record(_):
    """A time and a size, a struct op_bpf_record, and frames with texts in each encoding."""
    def frame(*texts):
        described = b"".join(struct.pack("=HBB", len(text), width, 0) for width, text in texts)
        return (struct.pack("=QIi12sI", 0x7000, 10, 6, described, 1)
                + b"".join(text for _, text in texts))

    frames = (frame((1, b"f\xfcr"), (2, "\U00020000.py".encode("utf-16-le")), (1, b"\x04\x01" * 4))
              + frame((4, "\u5927".encode("utf-32-le")), (5, b""), (1, b"\x80\0\xe9\x43\x01\xf9"))
              + frame((0, b""), (0, b""), (0, b"")))
    yield struct.pack("=QIIIQIHBB", 1, 0, 0x46504230, 0, 0x1000, 11, len(frames), 1, 1) + frames


def node(_):
    """Whether stacks are wanted, and frames as in libcollect/runtimes/node/table.h."""
    def frame(kind, address, position, *texts):
        described = b"".join(struct.pack("=HBB", len(text), 1, 0) for text in texts)
        return struct.pack("=QIi12sI", address, 0, position, described, kind) + b"".join(texts)

    code = bytes(32) + bytes.fromhex("33db49bc0102030405060708e801000000 554889e5565750"
                                     "488be55d4883f9027f03c21000415a488d24cc4152c3") + bytes(64)
    for at in (2, 17, 21, 28, 39):
        frames = (frame(1, 0x10100, at, b"", b"", code[at:at + 96])
                  + frame(2, 0, 0, b"callee", b"a.js") + frame(3, 0, 0, b"", b"file:///%41.mjs?1")
                  + frame(4, 0x7010, 0x10200, b"caller", b"b.js") + frame(4, 0x7020, 0x10300))
        yield from (bytes([has_stacks]) + frames for has_stacks in (0, 1))


def perf_map(_):
    yield b"1000 20 JS:*one a.js:1\n0x1010 0x40 two\r\n\n1000 20 three\nffffffffffffff00 ff end"


def unwind(_):
    """The deepest saved stack of each build, laid out as `struct header` in unwind.c."""
    for path in sorted((Path(__file__).resolve().parents[1] / "unit/unwind/saved").glob("*.elf")):
        program = path.read_bytes()
        lines = [[int(word, 16) for word in line.split()]
                 for line in path.with_suffix(".stacks").read_text().splitlines()]
        registers, words, _ = max(zip(lines[::3], lines[1::3], lines[2::3]),
                                  key=lambda stop: len(stop[2]))
        stack = struct.pack(f"={len(words)}{'Q' if program[4] == 2 else 'I'}", *words)
        # With its rules under another name, a program is unwound by its instructions.
        for is_vdso, name in ((0, b"debug_frame"), (1, b"debug_frame"), (0, b"other_bytes")):
            yield struct.pack("=HHI264s1024s", program[18], len(stack), is_vdso,
                              struct.pack(f"={len(registers)}Q", *registers), stack
                              ) + program.replace(b"debug_frame", name)


TARGETS = [address_list, archive, bpf_record, callgrind, daemonrc, elf, gmon, go_table, hotspot,
           jitdump, legacy, node, perf_data, perf_map, session, specification, unwind]
if os.uname().machine == "x86_64":
    TARGETS.append(access)

if __name__ == "__main__":
    top = Path(sys.argv[1]).resolve()
    top.mkdir(parents=True, exist_ok=True)
    firmware.Firmware(top)
    for target in TARGETS:
        (top / target.__name__).mkdir(exist_ok=True)
        for number, seed in enumerate(target(top)):
            (top / target.__name__ / str(number)).write_bytes(seed)
