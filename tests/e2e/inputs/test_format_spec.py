# SPDX-License-Identifier: GPL-2.0-or-later
"""A second reader, which follows docs/format.md and shares no code with libformat."""

import ctypes
import struct
import zlib
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parents[2] / "golden"
BLOCK_KINDS = {6: "flat", 7: "stack", 8: "arc-samples", 9: "arc-calls", 13: "process"}
WRAP = 2**64


def decompress(stored, size):
    function = ctypes.CDLL("libzstd.so.1").ZSTD_decompress
    function.restype = ctypes.c_size_t
    function.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2
    raw = ctypes.create_string_buffer(size)
    assert function(raw, size, stored, len(stored)) == size
    return raw.raw


class Payload:
    def __init__(self, data):
        self.data = data

    def take(self, size):
        assert size <= len(self.data)
        taken, self.data = self.data[:size], self.data[size:]
        return taken

    def fixed(self, size):
        return int.from_bytes(self.take(size), "little")

    def varint(self):
        byte = self.fixed(1)
        return byte if byte < 128 else byte - 128 + (self.varint() << 7)

    def zigzag(self):
        value = self.varint()
        return -(value + 1) // 2 if value % 2 else value // 2

    def string(self):
        return self.take(self.data.index(0) + 1)[:-1]

    def text(self):
        """Return a string with the escapes that records.txt uses."""
        return '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\'
                             else f"\\x{byte:02x}" for byte in self.string()) + '"'

    def each(self):
        return range(self.varint())

    def identity(self):
        kind, digits = self.fixed(1), self.take(self.fixed(1)).hex()
        if kind == 5:
            return f"{digits[:-16]}-{digits[-16:]}"
        return {1: "", 2: "c:", 3: "s:", 4: "m:"}[kind] + digits

    def flushes(self):
        run, first = self.take(16).hex(), self.varint()
        return [run, first, first + self.varint()]

    def labels(self):
        return [self.text() for _ in range(2 * self.varint())]

    def deltas(self):
        key = 0
        for _ in self.each():
            key += self.varint()
            yield key


def chunks(data, file_type):
    assert struct.unpack_from("<8sHHI", data) in [
        (b"\x89OPS\r\n\x1a\n", version, file_type, zlib.crc32(data[:12])) for version in (1, 2)]
    data = data[16:]
    while data:
        sync, kind, flags, size, raw_size, crc, header_crc = struct.unpack_from("<4sBBIIII", data)
        stored = data[22:22 + size]
        assert (sync, crc, header_crc) == (b"\xc5op\x9b", zlib.crc32(stored), zlib.crc32(data[:18]))
        payload = Payload(decompress(stored, raw_size) if flags & 2 else stored)
        yield kind, payload
        assert not payload.data, "the specification leaves bytes unexplained"
        data = data[22 + size:]


def run(p):
    line = ["run", p.take(16).hex(), *p.labels()]
    for _ in p.each():
        line += [p.text(), p.text(), p.text(), p.text(), p.varint(), p.varint()]
        flags = p.varint()
        line += [flags & 1, flags >> 1 & 1]
    yield line


def window(p):
    line = ["window", *p.flushes(), p.zigzag(), p.zigzag(), p.zigzag()]
    for _ in p.each():
        line += [p.text(), p.text(), p.varint()]
    yield line


def image(p):
    identity, kind = p.identity(), p.fixed(1)
    line = ["image", identity, kind, p.text(), p.fixed(2), p.fixed(1)]
    flags = p.varint()
    line += [flags & 1, p.varint()]
    line += [p.varint() for _ in range(3 * p.varint())]
    if kind == 1 and flags & 2:
        p.identity()
    yield line + ([p.varint(), p.varint(), p.identity()] if kind == 6 else [])


def names(p):
    identity, end = p.identity(), 0
    sizes = [p.varint() for _ in p.each()]
    for size, gap in [(size, p.zigzag()) for size in sizes]:
        start = (end + gap) % WRAP
        end = start + size
        yield ["name", identity, start, size, p.text()]


def tree(p):
    """The stack of each node, innermost frame first."""
    images = [[p.identity(), p.text()] for _ in p.each()]
    frame_count = p.varint()
    frames = [[*entry, key] for entry in images for key in p.deltas()]
    assert len(frames) == frame_count
    families = [p.varint() for _ in range(p.varint() + 1)]
    nodes, expected = [(None, [])], {}
    for index, size in enumerate(families):
        parent_frame, callers = nodes[index]
        for child in range(size):
            if child == 0:
                frame = expected[parent_frame] = expected.get(parent_frame, 0) + p.zigzag()
            else:
                frame += p.varint()
            nodes.append((frame, frames[frame] + callers))
    return [stack for _, stack in nodes[1:]]


def block(p, kind):
    head = [BLOCK_KINDS[kind], p.identity(), *p.flushes()]
    stacks = None if kind in (6, 13) else tree(p)
    for _ in p.each():
        labels, keys = p.labels(), list(p.deltas())
        counts = [p.varint() for _ in keys]
        period, has_residuals = p.varint(), p.fixed(1)
        for key, count in zip(keys, counts):
            weight = (count * period + (p.zigzag() if has_residuals else 0)) % WRAP
            yield [*head, *labels, *(stacks[key] if stacks else [key]), count, weight]


def records(kind, payload):
    if kind in BLOCK_KINDS:
        lines = block(payload, kind)
    else:
        lines = {1: run, 2: window, 4: image, 5: names, 14: image}[kind](payload)
    return {" ".join(map(str, line)) for line in lines}


def commit(p, prefixes, lengths):
    generation = 0
    for _ in p.each():
        generation += p.varint()
        lengths[generation] = p.varint()
        if p.varint() & 4:
            p.identity()
            prefixes[generation] = p.string().decode()


def read_session(directory):
    lines, pending, prefixes, lengths = set(), set(), {}, {}
    for kind, payload in chunks((directory / "journal").read_bytes(), 1):
        if kind == 3:
            commit(payload, prefixes, lengths)
            lines |= pending
        else:
            pending |= records(kind, payload)
    for generation, length in lengths.items():
        data = (directory / f"{prefixes[generation]}.{generation}.ops").read_bytes()
        assert len(data) >= length
        for kind, payload in chunks(data[:length], 2):
            lines |= records(kind, payload)
    return sorted(lines)


def read_archive(data):
    """The records, and the packed files by (identity, role)."""
    lines, files, sizes, order, headers, offset = set(), {}, {}, [], b"", 16
    for kind, payload in chunks(data, 3):
        order.append({1: 0, 2: 0, 4: 1, 14: 1, 10: 3, 11: 3, 12: 4}.get(kind, 2))
        if kind == 10:
            key = payload.identity(), payload.fixed(1)
            files[key], sizes[key] = b"", payload.varint()
        elif kind == 11:
            files[key] += payload.take(len(payload.data))
        elif kind == 12:
            assert (payload.varint(), payload.fixed(4)) == (offset, zlib.crc32(headers))
        else:
            lines |= records(kind, payload)
        headers += data[offset:offset + 18]
        offset += 22 + struct.unpack_from("<I", data, offset + 6)[0]
    assert order == sorted(order) and order.count(4) == 1
    assert sizes == {key: len(content) for key, content in files.items()}
    return sorted(lines), files


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_specification_is_enough_to_read_the_golden_files(version):
    expected = (GOLDEN / version / "records.txt").read_text().splitlines()
    assert read_session(GOLDEN / version / "session") == expected
    assert read_archive((GOLDEN / version / "archive.opar").read_bytes()) == (
        expected, {("0102", 2): b"not really a debug file"})


def test_the_specification_is_enough_to_read_a_converted_run_with_moved_code():
    converted = GOLDEN / "v1/converted"
    expected = (converted / "records.txt").read_text().splitlines()
    assert read_session(converted / "session") == expected
    assert read_archive((converted / "archive.opar").read_bytes())[0] == expected
