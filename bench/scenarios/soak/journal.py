# SPDX-License-Identifier: GPL-2.0-or-later
"""Tells when a session gains a flush, from its journal's chunk headers (docs/format.md)."""

import os
import struct
from pathlib import Path

FILE_HEADER_SIZE = 16
CHUNK_HEADER = struct.Struct("<4xBxI12x")
WINDOW, COMMIT = 2, 3


class JournalTail:
    """A flush appends a window and a commit. A compaction's commits come without a window."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._open()
        self._read()

    def close(self) -> None:
        os.close(self._fd)

    def has_new_flush(self) -> bool:
        replaced = not os.path.samestat(os.fstat(self._fd), self._path.stat())
        flushes = self._read()
        if replaced:
            self.close()
            self._open()
            # The first commit of a new journal covers the windows that were there before.
            flushes += max(0, self._read() - 1)
        return flushes > 0

    def _open(self) -> None:
        self._fd = os.open(self._path, os.O_RDONLY)
        self._committed = FILE_HEADER_SIZE

    def _read(self) -> int:
        """Read on to the last commit, and count the commits that follow a window."""
        start = self._committed
        tail = os.pread(self._fd, max(0, os.fstat(self._fd).st_size - start), start)
        at, flushes, has_window = 0, 0, False
        while at + CHUNK_HEADER.size <= len(tail):
            kind, length = CHUNK_HEADER.unpack_from(tail, at)
            at += CHUNK_HEADER.size + length
            has_window |= kind == WINDOW
            if kind == COMMIT and at <= len(tail):
                flushes += has_window
                has_window, self._committed = False, start + at
        return flushes
