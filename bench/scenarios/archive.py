# SPDX-License-Identifier: GPL-2.0-or-later
"""The size of what a device sends."""

from collections.abc import Iterator

from measure import bytes_in
from recorders import record_with_opcontrol
from setting import Setting
from table import Row, Table, count, seconds, size

from .recording import HZ

# The target is for a minute of the mix. A shorter run would meet it without showing anything.
TARGET_SECONDS = 60
TARGET_BYTES = 600_000


def archive(setting: Setting) -> Table:
    """An archive of the whole system at 10 kHz, beside the session that it is made from."""
    return Table(list(archive_rows(setting)), rival="session")


def archive_rows(setting: Setting) -> Iterator[Row]:
    setting.prepare_load()
    recording = record_with_opcontrol(setting, HZ)
    command = ("oparchive", f"--session-dir={recording.path}", "-o")
    named, bare = setting.scratch / "named.opar", setting.scratch / "bare.opar"
    cost = setting.run(*command, named)
    setting.run(*command, bare, "--samples-only")
    judged = setting.load == "mix" and setting.seconds >= TARGET_SECONDS
    yield Row("Samples taken", count, recording.samples)
    yield Row("Archive", size, bytes_in(named), recording.disk_bytes,
              most=TARGET_BYTES if judged else None)
    yield Row("With --samples-only", size, bytes_in(bare), recording.disk_bytes)
    yield Row("oparchive CPU", seconds, cost.cpu_seconds)
    yield Row("oparchive peak RSS", size, cost.peak_bytes)
