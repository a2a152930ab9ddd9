#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Write small, valid version 1 archives that take gigabytes to read, as KIND.opar.

Each is within every limit on one chunk.
"""

import argparse
import ctypes
import struct
import zlib
from collections.abc import Callable
from pathlib import Path

ZSTD = ctypes.CDLL("libzstd.so.1")
RUN_ID, IMAGE_ID = b"R" * 16, b"\1\x14" + b"I" * 20
JOURNAL_FILE, SAMPLE_FILE, ARCHIVE_FILE = 1, 2, 3
RUN, WINDOW, COMMIT, IMAGE, NAMES, FLAT, STACKS = 1, 2, 3, 4, 5, 6, 7
BINARY, PIECE, END = 10, 11, 12

# The runs and windows, and then all the other chunks.
Content = tuple[list[bytes], list[bytes]]


def number(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)


def text(*words: str) -> bytes:
    return b"".join(word.encode() + b"\0" for word in words)


def sealed(head: bytes) -> bytes:
    return head + struct.pack("<I", zlib.crc32(head))


def header(file_type: int) -> bytes:
    return sealed(b"\x89OPS\r\n\x1a\n" + struct.pack("<HH", 1, file_type))


def chunk(kind: int, payload: bytes) -> bytes:
    stored, flags = payload, 1
    if len(payload) > 200:
        room = ctypes.create_string_buffer(1 << 20)
        size = ZSTD.ZSTD_compress(room, ctypes.c_size_t(len(room)), payload,
                                  ctypes.c_size_t(len(payload)), 3)
        assert size > 0
        stored, flags = room[:size], 3
    return sealed(b"\xc5\x6f\x70\x9b" + struct.pack(
        "<BBIII", kind, flags, len(stored), len(payload), zlib.crc32(stored))) + stored


def run(identity: bytes = RUN_ID, description: str = "") -> bytes:
    return chunk(RUN, identity + b"\0\1" + text("TIMER", "TIMER", description, "nanoseconds")
                 + number(1000) + b"\0\3")


def window(flush: int, samples: int, extra_counters: int = 0) -> bytes:
    times = number(flush * 2 * 10**9) + number((flush + 1) * 2 * 10**9) + number(34 * 10**17)
    counters = b"".join(text("TIMER", name) + number(samples) for name in ("stored", "taken"))
    return chunk(WINDOW, RUN_ID + number(flush) + b"\0" + times + number(2 + extra_counters)
                 + counters + (text("", "") + b"\0") * extra_counters)


def index(windows: int, samples: int) -> list[bytes]:
    return [run(), *(window(flush, samples) for flush in range(windows))]


def image(identity: bytes = IMAGE_ID, segments: int = 1) -> bytes:
    return chunk(IMAGE, identity + b"\1" + text("/prog") + struct.pack("<HB", 62, 8) + b"\0\0"
                 + number(segments) + (b"\0" + number(1 << 40) + b"\0") * segments)


def series(samples: int, first_key: int = 0, app: str = "/prog") -> bytes:
    """One sample at each of some keys in a row."""
    return (b"\3" + text("app", app, "event", "TIMER", "path", "/prog") + number(samples)
            + number(first_key) + b"\1" * (2 * samples - 1) + number(1000) + b"\0")


def block(flush: int, all_series: list[bytes], tree: bytes = b"") -> bytes:
    return chunk(STACKS if tree else FLAT, IMAGE_ID + RUN_ID + number(flush) + b"\0" + tree
                 + number(len(all_series)) + b"".join(all_series))


def roots(identities: list[bytes], first_key: int, each: int) -> bytes:
    """A tree of stacks of one frame, with `each` of them in every image."""
    nodes = len(identities) * each
    keys = number(each) + number(first_key) + b"\1" * (each - 1)
    return (number(len(identities)) + b"".join(one + text("/prog") for one in identities)
            + number(nodes) + keys * len(identities) + number(nodes) + number(nodes)
            + bytes(nodes) + b"\0" + b"\1" * (nodes - 1))


def numbered_id(n: int) -> bytes:
    return b"\1\4" + struct.pack(">I", n)


def addresses() -> Content:
    """40 blocks of 2^22 addresses"""
    size = 1 << 22
    return index(40, size), [image(), *(block(i, [series(size, i * size)]) for i in range(40))]


def few_blocks() -> Content:
    """4 such blocks, whose bytes alone are not too many"""
    size = 1 << 22
    return index(4, size), [image(), *(block(i, [series(size, i * size)]) for i in range(4))]


def names() -> Content:
    """40 names of 60 MB"""
    lists = [chunk(NAMES, IMAGE_ID + b"\1\1" + number(2 * i) + text(f"{i}" + "a" * (60 << 20)))
             for i in range(40)]
    return index(1, 40), [image(), *lists, block(0, [series(40)])]


def functions() -> Content:
    """13 million functions with one short name"""
    size = 1 << 16
    lists = [chunk(NAMES, IMAGE_ID + number(size) + b"\1" * size + number(2 * i * size)
                   + bytes(size - 1) + text("f") * size) for i in range(200)]
    return index(1, 40), [image(), *lists, block(0, [series(40)])]


def binary() -> Content:
    """a binary of 16 GiB"""
    return index(1, 5), [image(), block(0, [series(5)]),
                         chunk(BINARY, IMAGE_ID + b"\1" + number(16 << 30)),
                         *[chunk(PIECE, bytes(1 << 20))] * 16384]


def nodes() -> Content:
    """8 blocks of 2^19 different stacks"""
    size = 1 << 19
    return index(8, size), [image(), *(block(i, [series(size)], roots([IMAGE_ID], i * size, size))
                                       for i in range(8))]


def buckets() -> Content:
    """2,000 series, each with a sample in each of 1,000 images"""
    tree = roots([numbered_id(i) for i in range(1000)], 0, 1)
    return index(1, 2_000_000), [
        image(), block(0, [series(1000, app=f"/{i}") for i in range(2000)], tree)]


def labels() -> Content:
    """1,000 programs with paths of 1 MB"""
    return index(100, 10), [image(), *(
        block(i, [series(1, app=f"/{i}/{j}" + "a" * (1 << 20)) for j in range(10)])
        for i in range(100))]


def images() -> Content:
    """500 images of 65,536 segments"""
    return index(1, 5), [image(), *(image(numbered_id(i), 1 << 16) for i in range(500)),
                         block(0, [series(5)])]


def windows() -> Content:
    """2,000 windows of 65,536 counters"""
    return ([run(), *(window(i, 0 if i else 5, (1 << 16) - 2) for i in range(2000))],
            [image(), block(0, [series(5)])])


def runs() -> Content:
    """1,000 runs whose event has a description of 1 MB"""
    return ([*(run(b"%016d" % i, "a" * (1 << 20)) for i in range(1000)), *index(1, 5)],
            [image(), block(0, [series(5)])])


KINDS: dict[str, Callable[[], Content]] = {kind.__name__: kind for kind in (
    addresses, few_blocks, names, functions, binary, nodes, buckets, labels, images, windows, runs)}


def write_archive(path: Path, content: Content) -> None:
    chunks = content[0] + content[1]
    body = header(ARCHIVE_FILE) + b"".join(chunks)
    heads = zlib.crc32(b"".join(each[:18] for each in chunks))
    path.write_bytes(body + chunk(END, number(len(body)) + struct.pack("<I", heads)))


def write_session(path: Path, content: Content) -> None:
    prefix, samples = "prog.49494949", header(SAMPLE_FILE) + b"".join(content[1])
    commit = chunk(COMMIT, b"\1\1" + number(len(samples)) + b"\6" + IMAGE_ID + text(prefix))
    path.mkdir(parents=True)
    (path / f"{prefix}.1.ops").write_bytes(samples)
    (path / "journal").write_bytes(header(JOURNAL_FILE) + b"".join(content[0]) + commit)


def main() -> None:
    listing = "".join(f"\n  {name:12}{kind.__doc__}" for name, kind in KINDS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"kinds:{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", metavar="KIND", nargs="*", help="by default, all")
    parser.add_argument("--sessions", action="store_true",
                        help="write each as the session KIND/samples/current too")
    arguments = parser.parse_args()
    for name in arguments.kinds or KINDS:
        if name not in KINDS:
            parser.error(f"no kind {name}; there are: {', '.join(KINDS)}")
        content = KINDS[name]()
        write_archive(Path(f"{name}.opar"), content)
        if arguments.sessions and name != "binary":
            write_session(Path(name, "samples/current"), content)


if __name__ == "__main__":
    main()
