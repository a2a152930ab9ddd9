# SPDX-License-Identifier: GPL-2.0-or-later
"""Made-up archives with call stacks, over any times, hosts, threads and events.

`python3 -m support.history FILE STACKS HOURS` writes the history of a busy machine.
"""

import functools
import itertools
import operator
import random
import struct
import sys
from collections import Counter, defaultdict, namedtuple
from pathlib import Path

from . import chunks
from .chunks import chunk, varint
from .hosts import EPOCH, labels, listed, numbers, strings

SECOND, PERIOD = 10**9, 10**6
FUNCTION_BYTES = 16
FUNCTIONS = 5000  # in a busy history

cached_varint = functools.cache(varint)

Program = namedtuple("Program", "path build", defaults=["AAAA"])
# `stack` has the functions' names, outermost first, and `kind` is "whole", "cut" or "none".
Work = namedtuple("Work", "stack samples program thread cgroup event state kind weight",
                  defaults=[Program("/usr/bin/shop"), "shop", "/web", "TIMER", "", "whole", None])
# Times are seconds from the first midnight of 2025, UTC.
Window = namedtuple("Window", "start end work expired", defaults=[False])


def zigzag(value):
    return 2 * value if value >= 0 else -2 * value - 1


def identity(program):
    return b"\1\4" + program.build.encode()


def describe(program, names):
    """The program's image, and then its names."""
    yield chunk(chunks.IMAGE, identity(program) + b"\1" + strings(program.path.encode())
                + struct.pack("<HB", 62, 8) + numbers(0, 0, 0))
    yield chunk(chunks.NAMES,
                identity(program) + numbers(len(names), *[FUNCTION_BYTES] * len(names))
                + bytes(len(names)) + strings(*(name.encode() for name in names)))


def tree(program, stacks):
    """A block's tree for stacks of functions' numbers, and the node that each prefix has in it."""
    nodes = sorted({stack[:depth] for stack in stacks for depth in range(1, len(stack) + 1)},
                   key=lambda node: (len(node), node))
    children = Counter(node[:-1] for node in nodes)
    frame_count = 1 + max(node[-1] for node in nodes)
    first_child_of, frames = defaultdict(int), []
    for before, node in zip([None, *nodes], nodes):
        if before and before[:-1] == node[:-1]:
            frames.append(node[-1] - before[-1])
        else:
            frames.append(zigzag(node[-1] - first_child_of[node[-2:-1]]))
            first_child_of[node[-2:-1]] = node[-1]
    encoded = (listed([identity(program) + strings(program.path.encode())])
               + numbers(frame_count, frame_count, 0, *[FUNCTION_BYTES] * (frame_count - 1))
               + numbers(len(nodes), children[()], *(children[node] for node in nodes), *frames))
    return encoded, {node: index for index, node in enumerate(nodes)}


def labels_of(work):
    pairs = {"app": work.program.path, "app-id": work.program.build.encode().hex(),
             "path": work.program.path, "event": work.event, "thread": work.thread,
             "in-cgroup": work.cgroup, "state": work.state,
             "stack": "cut" if work.kind == "cut" else ""}
    return labels(**{key: value.encode() for key, value in pairs.items() if value})


def all_series(work, key_of, period):
    """One series for each set of labels."""
    tallies = defaultdict(lambda: defaultdict(Counter))
    for each in work:
        tallies[labels_of(each)][key_of(each)].update(
            count=each.samples, residual=each.weight - each.samples * period if each.weight else 0)
    encoded = []
    for label_bytes, by_key in tallies.items():
        keys = sorted(by_key)
        encoded.append(label_bytes + numbers(
            len(keys), *(key - before for before, key in zip([0, *keys], keys)),
            *(by_key[key]["count"] for key in keys), period, 1,
            *(zigzag(by_key[key]["residual"]) for key in keys)))
    return listed(encoded)


def blocks(where, program, names, work, period):
    def numbered(each):
        return tuple(names[name] for name in each.stack)

    flat = [each for each in work if each.kind == "none"]
    deep = [each for each in work if each.kind != "none"]
    if flat:
        yield chunk(chunks.FLAT, identity(program) + where + all_series(
            flat, lambda each: FUNCTION_BYTES * numbered(each)[-1], period))
    if deep:
        encoded, nodes = tree(program, [numbered(each) for each in deep])
        yield chunk(chunks.STACKS, identity(program) + where + encoded
                    + all_series(deep, lambda each: nodes[numbered(each)], period))


def run_chunk(run, host, events, period):
    return chunk(chunks.RUN, run + labels(host=host.encode(), scope=b"system") + listed(
        [strings(event.encode(), event.encode(), b"", b"nanoseconds") + numbers(period, 0, 3)
         for event in events]))


def window_chunk(where, window, stored):
    """`stored` has the number of samples of each event."""
    counters = [b"expired"] * window.expired + [b"stored", b"taken"]
    times = (2 * round(seconds * SECOND) for seconds in (window.start, window.end))
    return chunk(chunks.WINDOW, where + numbers(*times, 2 * EPOCH) + listed(
        [strings(event.encode(), name) + varint(stored[event])
         for event in sorted(stored) for name in counters]))


def archive(windows, host="web1", events=("TIMER",), period=PERIOD):
    """One run. Its identity follows from the host and from the first window's start."""
    run = f"{host}@{windows[0].start}".encode().ljust(16)[:16]
    names = defaultdict(dict)
    for each in itertools.chain.from_iterable(window.work for window in windows):
        for name in each.stack:
            names[each.program].setdefault(name, len(names[each.program]))
    index = [run_chunk(run, host, events, period)]
    images, functions = zip(*(describe(program, list(names[program])) for program in names))
    data = [*images, *functions]
    for flush, window in enumerate(windows):
        where, stored = run + numbers(flush, 0), Counter()
        for each in window.work:
            stored[each.event] += each.samples
        index.append(window_chunk(where, window, stored))
        for program in [] if window.expired else names:
            data += blocks(where, program, names[program],
                           [each for each in window.work if each.program == program], period)
    return chunks.archive(*index, *data)


def random_stacks(count, rng):
    """Stacks of 10 to 40 frames, in which each function has up to four callees."""
    stacks, known = [tuple(range(10))], set()
    while len(known) < count:
        other = rng.choice(stacks)
        stack = other[:rng.randint(max(5, len(other) - 8), min(len(other), 35))]
        for _ in range(rng.randint(5, 6) if len(stack) < 10 else rng.randint(1, 5)):
            stack += ((stack[-1] * 4 + rng.randint(1, 4)) % FUNCTIONS,)
        if stack not in known:
            known.add(stack)
            stacks.append(stack)
    return stacks[1:]


def busy_history(stack_count, hours):
    """What the daemon keeps of a busy machine: a window for each hour, then two hours of flushes.

    The first hour has all the stacks, any other a random half, and a flush a hundredth. Counts are
    random too, so they do not compress.
    """
    rng, work, run = random.Random(1), Work((), 0), b"busy".ljust(16)
    stacks = random_stacks(stack_count, rng)
    names = [f"shop::Part{number % 70}::step_{number}(long)" for number in range(FUNCTIONS)]
    small_counts = bytes(min(127, 256 // (byte + 1)) for byte in range(256))
    edges = [*range(0, (hours - 2) * 3600, 3600), *range((hours - 2) * 3600, hours * 3600 + 1, 30)]
    trees = {}
    for length, some in ((3600, stacks), (30, stacks[:stack_count // 50])):
        encoded, nodes = tree(work.program, some)
        trees[length] = encoded, sorted(nodes[stack] for stack in some)
    index, data = [run_chunk(run, "web1", ["TIMER"], PERIOD)], list(describe(work.program, names))
    for flush, (start, end) in enumerate(zip(edges, edges[1:])):
        encoded, keys = trees[end - start]
        if flush:
            keys = list(itertools.compress(keys, rng.randbytes(len(keys)).translate(b"\0\1" * 128)))
        counts = rng.randbytes(len(keys)).translate(small_counts)
        steps = b"".join(map(cached_varint, map(operator.sub, keys, [0, *keys])))
        where = run + numbers(flush, 0)
        index.append(window_chunk(where, Window(start, end, []), {"TIMER": sum(counts)}))
        data.append(chunk(chunks.STACKS, identity(work.program) + where + encoded + listed(
            [labels_of(work) + varint(len(keys)) + steps + counts + numbers(PERIOD, 0)])))
    return chunks.archive(*index, *data)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(busy_history(int(sys.argv[2]), int(sys.argv[3])))
