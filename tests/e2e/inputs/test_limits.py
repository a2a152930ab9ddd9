# SPDX-License-Identifier: GPL-2.0-or-later
"""Input past a limit of docs/limits.md is refused clearly, in little memory and CPU time."""

import os
import resource
import struct

import pytest

from support import chunks, oprofile
from support.chunks import chunk, varint
from support.firmware import Firmware

MEMORY_CAP = 200 << 20
CPU_SECONDS_CAP = 5
HUGE = varint(1 << 60)
RUN_ID = bytes(16)
IMAGE_ID = b"\1\1x"
RANGE = RUN_ID + b"\0\0"


@pytest.fixture
def refusal(user, bin_dir):
    """refusal(COMMAND...) runs a command with capped memory and CPU, and returns its error."""
    sanitized = b"__asan_init" in (bin_dir / "opreport").read_bytes()
    # AddressSanitizer reserves terabytes of addresses, so it gets a cap of its own kind.
    asan = f"{user.env['ASAN_OPTIONS']}:max_allocation_size_mb={MEMORY_CAP >> 20}"

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    def run(*command):
        said = user.run(*command, status=1, preexec_fn=cap, env={"ASAN_OPTIONS": asan}).stderr
        assert "out of memory" not in said and "Cannot allocate" not in said
        return said

    return run


def bomb(size, head=b"", fill=b"\0"):
    """A zstd frame that unpacks to `head` and `size` fill bytes. Each 128 KiB takes 4 bytes."""
    def block(kind, length, content, last=False):
        return (length << 3 | kind << 1 | last).to_bytes(3, "little") + content

    return (b"\x28\xb5\x2f\xfd\0\x38" + block(0, len(head), head)
            + block(1, 1 << 17, fill) * (size >> 17) + block(0, 0, b"", last=True))


def sparse(path, size, head=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(head)
    os.truncate(path, size)
    return path


def stuffed(kind, head):
    """A chunk just within the limit, with the bytes to back up a large count."""
    size = 63 << 20
    return chunk(kind, bomb(size, head), len(head) + size)


INDEX = chunk(chunks.RUN, RUN_ID + b"\0\0"), chunk(chunks.WINDOW, RANGE + b"\0\0\0\0")
ARCHIVES = {
    "a bomb": ([chunk(chunks.RUN, bomb(3 << 30), 3 << 30)], "over the limit"),
    "a bomb that understates": ([chunk(chunks.RUN, bomb(3 << 30), 100)], "stated size"),
    "labels": ([stuffed(chunks.RUN, RUN_ID + varint(1 << 24))], "limit"),
    "events": ([stuffed(chunks.RUN, RUN_ID + b"\0" + varint(1 << 22))], "limit"),
    "counters": ([INDEX[0], stuffed(chunks.WINDOW, RANGE + b"\0\0\0" + varint(1 << 24))], "limit"),
    "series": ([*INDEX, stuffed(chunks.FLAT, IMAGE_ID + RANGE + varint(1 << 23))], "limit"),
    "entries": ([*INDEX, stuffed(chunks.FLAT, IMAGE_ID + RANGE + b"\1\0" + varint(1 << 24))],
                "limit"),
    "a count past all memory": ([*INDEX, chunk(chunks.STACKS, IMAGE_ID + RANGE + HUGE)], "limit"),
}


@pytest.mark.parametrize("case", ARCHIVES)
def test_archives(user, refusal, case):
    content, cause = ARCHIVES[case]
    (user.home / "big.opar").write_bytes(chunks.archive(*content))
    said = refusal("opimport", "--session-dir=new", "big.opar")
    assert "big.opar" in said and cause in said


def test_a_journal(user, refusal):
    journal = sparse(user.session_dir / "samples/current/journal", (1 << 30) + 1,
                     chunks.file_header(chunks.JOURNAL))
    assert f"{journal.relative_to(user.home)} is larger than the limit" in refusal("opreport")


def test_oprofiles_files(user, refusal):
    session = oprofile.Session(user.session_dir)
    path = session.add("{root}/bin/sh", "{root}/bin/sh", [(16, 1)])
    with open(path, "r+b") as file:
        file.seek(session.layout.size)
        file.write(struct.pack("<II", 1 << 31, 1 << 30))
    assert path.name in refusal("opreport")
    os.truncate(path, (1 << 30) + 1)
    assert "over the limit of 1.0 GB" in refusal("opreport")
    path.unlink()
    session.put("{root}/" + "d/" * 300 + "x", b"")
    assert "more than 256 deep" in refusal("opreport")


def test_firmware_samples(user, refusal):
    image = Firmware(user.home)
    command = "opimport", "--session-dir=new", f"--image={image.path}"
    start = image.at["filter"]
    assert "larger than the limit" in refusal(*command, sparse(user.home / "list", 1 << 29, b"0x1"))
    (user.home / "list").write_text(f"{start:#x} 10000000001\n")
    assert "over its limit of samples" in refusal(*command, "list")
    histogram = struct.pack("<BIIII15sc", 0, start, start + 8, 1 << 30, 100, b"seconds", b"s")
    (user.home / "gmon.out").write_bytes(b"gmon" + struct.pack("<I12x", 1) + histogram)
    assert "gmon.out" in refusal(*command, "gmon.out")


def test_perf_data(user, refusal):
    header = struct.pack("<8s6Q48x", b"PERFILE2", 104, 144, 104, 144 << 22, 104, 8)
    sparse(user.home / "perf.data", 1 << 30, header)
    said = refusal("opimport", "--session-dir=new", "perf.data")
    assert "perf.data" in said and "too " in said


def test_settings(user, refusal):
    assert "to 1024" in refusal("opcontrol", "--callgraph=1025")
    assert "to 100000" in refusal("opcontrol", "--frequency=100001")
    sparse(user.home / ".oprofile/daemonrc", 1 << 32)
    assert "larger than the limit of 65536 bytes" in refusal("opcontrol", "--status")
