# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes the framing of docs/format.md, with right checksums around any content."""

import struct
import zlib

JOURNAL, SAMPLES, ARCHIVE = 1, 2, 3
RUN, WINDOW, COMMIT, IMAGE, NAMES, FLAT, STACKS, END = 1, 2, 3, 4, 5, 6, 7, 12
PROCESSES, CHECKPOINT = 13, 15


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def sealed(header):
    return header + struct.pack("<I", zlib.crc32(header))


def file_header(file_type):
    return sealed(b"\x89OPS\r\n\x1a\n" + struct.pack("<HH", 2, file_type))


def chunk(kind, stored, unpacked_size=None, required=True):
    """Return one chunk. With `unpacked_size`, its header says that the payload is compressed."""
    flags, size = (0, len(stored)) if unpacked_size is None else (2, unpacked_size)
    return sealed(struct.pack("<4sBBIII", b"\xc5op\x9b", kind, flags | required, len(stored), size,
                              zlib.crc32(stored))) + stored


def archive(*chunks):
    body = file_header(ARCHIVE) + b"".join(chunks)
    seal = zlib.crc32(b"".join(each[:18] for each in chunks))
    return body + chunk(END, varint(len(body)) + struct.pack("<I", seal))
