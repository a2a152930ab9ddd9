# SPDX-License-Identifier: GPL-2.0-or-later
"""A report that starts at a live daemon's checkpoint is the same as one on the whole session."""

import platform
import time
from datetime import datetime, timezone
from pathlib import Path

import pytest

from recording.test_cgroups import run_in, top  # noqa: F401
from support import chunks

pytestmark = pytest.mark.full

FLUSHES_BEFORE_CHECKPOINT = 16
UNKNOWN_KIND = 200
FOREVER_MS = 600_000


def start_with_checkpoint_due(daemon, cgroup):
    """The session starts with 2 MB of padding, so only the flushes are still lacking."""
    current = daemon.session_dir / "samples/current"
    current.mkdir(parents=True)
    (current / "journal").write_bytes(chunks.file_header(chunks.JOURNAL)
                                      + chunks.chunk(UNKNOWN_KIND, bytes(2 << 20), required=False)
                                      + chunks.chunk(chunks.COMMIT, chunks.varint(0)))
    daemon.start("--event=TIMER", "--frequency=2000", "--callgraph=32", f"--cgroup={cgroup}")
    return current / "journal"


def flush_until_checkpoint(daemon, journal, work):
    """Return a `since:` that lies after the checkpoint."""
    for _ in range(FLUSHES_BEFORE_CHECKPOINT):
        work()
        daemon.dump()
    assert b"\xc5op\x9b" + bytes([chunks.CHECKPOINT]) in journal.read_bytes()
    time.sleep(0.01)
    return f"since:{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%S.%f}"[:-3]


def assert_same_as_whole(daemon, journal, since):
    """Return the report by symbol."""
    for options in ([], ["-c"], ["--by=process"], ["-l"]):
        recent = daemon.report(*options, since)
        # Several inputs are read whole.
        whole = daemon.report(*options, since, f"session:current,{journal.parent}")
        assert (recent.document, recent.stderr) == (whole.document, whole.stderr)
    # Damage goes unnoticed only if the report does start at the checkpoint.
    with journal.open("r+b") as file:
        file.seek(1 << 20)
        file.write(b"x")
    assert "damaged" not in daemon.report(since).stderr
    assert "damaged" in daemon.report().stderr
    return recent


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the JIT is for x86-64")
def test_programs_that_run_on_keep_their_names(top, daemon, user, workloads):  # noqa: F811
    journal = start_with_checkpoint_due(daemon, top)
    join = ("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', top)
    jits = [user.start(*join, workloads("jit"), mode, FOREVER_MS) for mode in ("map", "dump")]
    split = workloads("split")
    since = flush_until_checkpoint(daemon, journal, lambda: run_in(user, top, split, 10))
    daemon.dump()
    run_in(user, top, split, 300)
    daemon.shutdown()
    for jit in jits:
        jit.kill()
        jit.wait()
        Path(f"/tmp/perf-{jit.pid}.map").unlink(missing_ok=True)
    report = assert_same_as_whole(daemon, journal, since)
    assert report.of(split).totals("symbol")["twenty"]
    assert sum(row["symbol"] == "jit_first" for row in report.rows) == len(jits)


def test_a_daemon_that_follows_a_crash_at_a_checkpoint_saves_all_again(
        top, daemon, user, workloads):  # noqa: F811
    journal = start_with_checkpoint_due(daemon, top)
    split = workloads("split")
    since = flush_until_checkpoint(daemon, journal, lambda: run_in(user, top, split, 10))
    daemon.kill()
    daemon.start()
    run_in(user, top, split, 300)
    daemon.shutdown()
    assert assert_same_as_whole(daemon, journal, since).of(split).totals("symbol")["twenty"]
