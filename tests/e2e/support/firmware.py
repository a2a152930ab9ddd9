# SPDX-License-Identifier: GPL-2.0-or-later
"""A Thumb image, and gmon.out files written from the format's description."""

import struct
import subprocess

from .machine import require_program
from .workloads import SOURCES

FLASH = 0x08000000


class Firmware:
    """tests/workloads/firmware, linked. `at` has each symbol's address, by binutils' nm."""

    def __init__(self, directory, flash=FLASH, big_endian=False):
        require_program("clang", "clang")
        require_program("arm-none-eabi-ld", "binutils-arm-none-eabi")
        sources = SOURCES / "firmware"
        order = "-EB" if big_endian else "-EL"
        clang = ["clang", f"--target=thumb{'eb' * big_endian}v7m-none-eabi", "-O1", "-c"]
        self.path = directory / "firmware.elf"
        for command in (
            [*clang, "-g", sources / "app.c"],
            [*clang, sources / "vendor.c"],
            ["arm-none-eabi-as", order, sources / "port.s", "-o", "port.o"],
            ["arm-none-eabi-ld", order, f"--defsym=FLASH={flash}", "-T", sources / "flash.ld",
             "-z", "noexecstack", "port.o", "app.o", "vendor.o", "-o", self.path],
        ):
            subprocess.check_call(command, cwd=directory)
        listing = subprocess.check_output(["arm-none-eabi-nm", self.path], text=True)
        self.at = {name: int(address, 16) & ~1
                   for address, _, name in map(str.split, listing.splitlines())}


def gmon(histograms, arcs=(), form="gnu", layout="<I", rate=1000):
    """Histograms are (low, high, counts); arcs, (from, to, calls). `layout` packs an address."""
    def pack(fields, *values):
        return struct.pack(layout[0] + fields.replace("A", layout[1]), *values)

    if form == "gnu":
        data = b"gmon" + pack("I12x", 1)
        for low, high, counts in histograms:
            data += pack(f"BAAII15sc{len(counts)}H", 0, low, high, len(counts), rate, b"seconds",
                         b"s", *counts)
        return data + b"".join(pack("BAAI", 1, *arc) for arc in arcs)
    (low, high, counts), = histograms
    rest = pack("II12x", 0x51879, rate) if form == "4.4bsd" else b""
    size = len(pack("AAI", 0, 0, 0)) + len(rest) + 2 * len(counts)
    return (pack("AAI", low, high, size) + rest + pack(f"{len(counts)}H", *counts)
            + b"".join(pack("AAA", *arc) for arc in arcs))
