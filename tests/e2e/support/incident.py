# SPDX-License-Identifier: GPL-2.0-or-later
"""A made-up archive of one host, whose samples have threads, cgroups and totals by process."""

import struct
from collections import Counter, namedtuple

from . import chunks
from .chunks import chunk, varint
from .hosts import EPOCH, labels, listed, numbers, strings

SECOND, PERIOD = 10**9, 10**7
WINDOW_SECONDS = 30
DB, SHELL, LIBC = b"/usr/bin/db", b"/usr/bin/dash", b"/lib/libc.so"
IDS = {DB: b"\1\4DDDD", SHELL: b"\1\4SSSS", LIBC: b"\1\4CCCC"}
ODD_NAME = b"a;b\x1b[2J\xff"

Work = namedtuple("Work", "app pid process thread cgroup image samples")
# A pid of 0 stands for processes that were too light to be in the totals.
STEADY = [Work(DB, 10, b"db", b"db", b"/db", DB, 300),
          Work(DB, 10, b"db", b"writer", b"/db", LIBC, 200),
          Work(DB, 11, b"db", b"db", b"/db/replica", DB, 90),
          Work(DB, 0, b"db", b"db", b"/db/replica", LIBC, 10)]
BACKUP = [Work(SHELL, 20, b"nightly-backup.", b"nightly-backup.", b"/cron", SHELL, 2370),
          Work(SHELL, 21, ODD_NAME, ODD_NAME, b"/cron", LIBC, 30)]
# When each window starts, in seconds from midnight, and what ran in it.
WINDOWS = {0: STEADY, 30: STEADY + BACKUP, 60: STEADY, 600: STEADY}


def one_count(samples, **pairs):
    pairs = {key.replace("_", "-"): value for key, value in pairs.items()}
    return labels(event=b"TIMER", **pairs) + numbers(1, 0, samples, PERIOD, 0)


def blocks(where, work):
    for image, identity in IDS.items():
        counts = Counter()
        for each in work:
            counts[each._replace(pid=0, samples=0)] += each.samples * (each.image == image)
        yield chunk(chunks.FLAT, identity + where + listed([
            one_count(samples, app=each.app, path=image, thread=each.thread, in_cgroup=each.cgroup,
                      **({} if each.process == each.thread else {"process": each.process}))
            for each, samples in counts.items() if samples]))
    totals = Counter()
    for each in work:
        totals[each.pid and (each.app, each.pid, each.process, each.cgroup)] += each.samples
    rest = one_count(totals.pop(0))
    yield chunk(chunks.PROCESSES, b"\3\x09processes" + where + listed([rest] + [
        one_count(samples, app=app, tgid=b"%d" % pid, started=b"0", process=name, in_cgroup=cgroup)
        for (app, pid, name, cgroup), samples in totals.items()]))


def archive(windows=WINDOWS):
    run = b"incident".ljust(16)
    index = [chunk(chunks.RUN, run + labels(host=b"db1", scope=b"system") + listed(
        [strings(b"TIMER", b"TIMER", b"", b"nanoseconds") + numbers(PERIOD, 0, 3)]))]
    data = [chunk(chunks.IMAGE, identity + b"\1" + strings(path) + struct.pack("<HB", 62, 8)
                  + numbers(0, 0, 0)) for path, identity in IDS.items()]
    data += [chunk(chunks.NAMES, identity + numbers(1, 16, 0) + strings(b"in_" + path[-2:]))
             for path, identity in IDS.items()]
    for flush, (start, work) in enumerate(windows.items()):
        where, stored = run + numbers(flush, 0), sum(each.samples for each in work)
        busy = stored * PERIOD
        counters = {(b"", b"busy-ns"): busy, (b"", b"idle-ns"): 2 * WINDOW_SECONDS * SECOND - busy,
                    (b"TIMER", b"stored"): stored, (b"TIMER", b"taken"): stored}
        times = numbers(2 * start * SECOND, 2 * (start + WINDOW_SECONDS) * SECOND, 2 * EPOCH)
        index.append(chunk(chunks.WINDOW, where + times + listed(
            [strings(*name) + varint(value) for name, value in counters.items()])))
        data += blocks(where, work)
    return chunks.archive(*index, *data)
