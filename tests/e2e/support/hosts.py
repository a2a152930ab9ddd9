# SPDX-License-Identifier: GPL-2.0-or-later
"""Archives of made-up hosts with known counts. `python3 -m support.hosts DIR N` writes N."""

import struct
import sys
from pathlib import Path

from . import chunks
from .chunks import chunk, varint

HOUR = 3600 * 10**9
EPOCH = 1_735_689_600 * 10**9  # 2025-01-01 00:00 UTC
APP, LIBRARY = b"/opt/it's \"a\"\tb\\\xff'); DROP TABLE opsample_samples; --", b"/lib/plain.so"
IDS = {APP: b"\1\4AAAA", LIBRARY: b"\1\4LLLL"}


def strings(*texts):
    return b"".join(text + b"\0" for text in texts)


def numbers(*values):
    return b"".join(map(varint, values))


def listed(items):
    return varint(len(items)) + b"".join(items)


def labels(**pairs):
    return listed([strings(key.encode(), pairs[key]) for key in sorted(pairs)])


def series(path, cpu, steps, counts):
    return (labels(app=APP, cpu=b"%d" % cpu, event=b"TIMER", path=path)
            + numbers(len(counts), *steps, *counts, 1000) + b"\0")


def samples_per_hour(host, functions=3):
    """Each of two CPUs has 1, 2, 3... samples in the library's functions, and two stacks."""
    return 2 * (functions * (functions + 1) // 2 + 10 + host + 1)


def images(functions):
    for path, identity in IDS.items():
        yield chunk(chunks.IMAGE, identity + b"\1" + strings(path) + struct.pack("<HB", 62, 8)
                    + numbers(0, 0, 0))
    for path, identity in IDS.items():
        names = [b"%s'\t\xfe%d" % (path[1:4], i) for i in range(functions)]
        yield chunk(chunks.NAMES, identity + numbers(functions, *[16] * functions)
                    + bytes(functions) + strings(*names))


def blocks(host, where, hours, functions):
    counts = [hours * (i + 1) for i in range(functions)]
    yield chunk(chunks.FLAT, IDS[LIBRARY] + where + listed(
        [series(LIBRARY, cpu, [0] + [16] * (functions - 1), counts) for cpu in (0, 1)]))
    # One chain: the program's functions 0 and 1, then the library's function 2.
    tree = (listed([IDS[path] + strings(path) for path in (APP, LIBRARY)])
            + numbers(3, 2, 4, 16, 1, 36) + numbers(3, 1, 1, 1, 0) + numbers(0, 2, 4))
    yield chunk(chunks.STACKS, IDS[APP] + where + tree + listed(
        [series(APP, cpu, [1, 1], [hours * 10, hours * (host + 1)]) for cpu in (0, 1)]))


def optional_records(where):
    """Unnamed functions inside a named one and around another, and a total by process."""
    yield chunk(chunks.NAMES, IDS[LIBRARY] + numbers(2, 4, 64, 0, 2 * 28) + strings(b"", b""))
    yield chunk(chunks.PROCESSES, b"\3\x09processes" + where + listed(
        [labels(event=b"TIMER", process=b"app", started=b"0", tgid=b"7")
         + numbers(1, 0, 5, 1000, 0)]))


def records(host, *ranges, expired=False, functions=3, with_optional=False):
    """A window for each (first, last) range of hours. Expired ones have lost their samples."""
    run = struct.pack("<QQ", host, 1)
    separate = b"lib" if host % 2 else b"none"
    index = [chunk(chunks.RUN, run + labels(host=b"web'%d" % host, separate=separate) + listed(
        [strings(b"TIMER", b"TIMER", b"", b"nanoseconds") + numbers(1000, 0, 3)]))]
    data = list(images(functions))
    for first, last in ranges:
        hours, where = last - first + 1, run + numbers(first, last - first)
        stored = hours * samples_per_hour(host, functions)
        counters = {b"expired": stored * expired, b"idle": hours, b"stored": stored,
                    b"taken": stored + hours}
        index.append(chunk(
            chunks.WINDOW, where + numbers(2 * first * HOUR, 2 * (last + 1) * HOUR, 2 * EPOCH)
            + listed([strings(b"TIMER", name) + varint(n) for name, n in counters.items()])))
        if not expired:
            data += blocks(host, where, hours, functions)
        if with_optional:
            data += optional_records(where)
    return index + data


def archive(host, *ranges, **options):
    return chunks.archive(*records(host, *ranges, **options))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    for number in range(int(sys.argv[2])):
        Path(sys.argv[1], f"{number}.opar").write_bytes(archive(number, (0, 0), functions=2000))
