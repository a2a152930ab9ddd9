#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Write small, valid version 1 archives that unpack to gigabytes, as KIND.opar.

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
RUN, WINDOW, IMAGE, SYMBOLS, BLOCK, FILE, FILE_DATA, END = 1, 2, 4, 5, 6, 10, 11, 12


def number(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + number(n >> 7)


def text(*words: str) -> bytes:
    return b"".join(word.encode() + b"\0" for word in words)


def chunk(kind: int, payload: bytes) -> bytes:
    stored, flags = payload, 1
    if len(payload) > 200:
        room = ctypes.create_string_buffer(1 << 20)
        size = ZSTD.ZSTD_compress(room, ctypes.c_size_t(len(room)), payload,
                                  ctypes.c_size_t(len(payload)), 3)
        stored, flags = room.raw[:size], 3
    head = b"\xc5\x6f\x70\x9b" + struct.pack("<BBIII", kind, flags, len(stored), len(payload),
                                             zlib.crc32(stored))
    return head + struct.pack("<I", zlib.crc32(head)) + stored


def window(flush: int, samples: int) -> bytes:
    times = number(flush * 2 * 10**9) + number((flush + 1) * 2 * 10**9) + number(34 * 10**17)
    counters = b"".join(text("TIMER", name) + number(samples) for name in ("stored", "taken"))
    return chunk(WINDOW, RUN_ID + number(flush) + b"\0" + times + b"\2" + counters)


def block(flush: int, samples: int) -> bytes:
    labels = b"\3" + text("app", "/prog", "event", "TIMER", "path", "/prog")
    keys = number(samples) + number(flush * samples) + b"\1" * (2 * samples - 1)
    return chunk(BLOCK, IMAGE_ID + RUN_ID + number(flush) + b"\0\1" + labels + keys
                 + number(1000) + b"\0")


def archive(windows: list[bytes], rest: list[bytes]) -> bytes:
    run = chunk(RUN, RUN_ID + b"\0\1" + text("TIMER", "TIMER", "", "nanoseconds") + number(1000)
                + b"\0\3")
    image = chunk(IMAGE, IMAGE_ID + b"\1" + text("/prog") + struct.pack("<HB", 62, 8)
                  + b"\0\0\1\0" + number(1 << 40) + b"\0")
    chunks = [run, *windows, image, *rest]
    head = b"\x89OPS\r\n\x1a\n" + struct.pack("<HH", 1, 3)
    body = head + struct.pack("<I", zlib.crc32(head)) + b"".join(chunks)
    heads = zlib.crc32(b"".join(each[:18] for each in chunks))
    return body + chunk(END, number(len(body)) + struct.pack("<I", heads))


def addresses() -> bytes:
    """40 blocks of 2^22 addresses"""
    return archive([window(i, 1 << 22) for i in range(40)], [block(i, 1 << 22) for i in range(40)])


def names() -> bytes:
    """40 names of 60 MB"""
    symbols = [chunk(SYMBOLS, IMAGE_ID + b"\1\1" + number(2 * i) + text(f"{i}" + "a" * (60 << 20)))
               for i in range(40)]
    return archive([window(0, 40)], [*symbols, block(0, 40)])


def binary() -> bytes:
    """a binary of 16 GiB"""
    return archive([window(0, 5)], [block(0, 5), chunk(FILE, IMAGE_ID + b"\1" + number(16 << 30)),
                                    *[chunk(FILE_DATA, bytes(1 << 20))] * 16384])


KINDS: dict[str, Callable[[], bytes]] = {kind.__name__: kind for kind in (addresses, names, binary)}


def main() -> None:
    listing = "".join(f"\n  {name:12}{kind.__doc__}" for name, kind in KINDS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"kinds:{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", metavar="KIND", nargs="*", help="by default, all")
    for name in parser.parse_args().kinds or KINDS:
        if name not in KINDS:
            parser.error(f"no kind {name}; there are: {', '.join(KINDS)}")
        Path(f"{name}.opar").write_bytes(KINDS[name]())


if __name__ == "__main__":
    main()
