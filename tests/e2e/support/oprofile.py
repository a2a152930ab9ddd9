# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes sample files as the releases of OProfile did."""

import struct
from typing import NamedTuple


class Layout(NamedTuple):
    """A header's fields, as offsets measured from each release's own structure."""

    version: int
    order: str
    speed: int
    mtime: int
    mtime_size: int
    callee_is_kernel: int
    anon_start: int
    size: int


LAYOUTS = {
    "0.9.2-i386": Layout(0x10, "<", 28, 36, 4, 40, 44, 64),
    "0.9.2-x86_64": Layout(0x10, "<", 32, 40, 8, 48, 56, 80),
    "0.9.2-ppc32": Layout(0x10, ">", 32, 40, 4, 44, 48, 72),
    "0.9.3-i386": Layout(0x10, "<", 28, 36, 4, 40, 56, 76),
    "0.9.3-x86_64": Layout(0x10, "<", 32, 40, 8, 48, 64, 88),
    "0.9.7-i386": Layout(0x11, "<", 28, 36, 4, 40, 56, 76),
    "0.9.7-x86_64": Layout(0x11, "<", 32, 40, 8, 48, 64, 88),
    "0.9.7-ppc32": Layout(0x11, ">", 32, 40, 4, 44, 64, 88),
    "0.9.9-i386": Layout(0x12, "<", 28, 36, 8, 44, 60, 80),
    "0.9.9-ppc32": Layout(0x12, ">", 32, 40, 8, 48, 64, 88),
    "1.4-i386": Layout(0x13, "<", 28, 36, 8, 44, 48, 64),
    "1.4-x86_64": Layout(0x13, "<", 32, 40, 8, 48, 56, 72),
    "1.4-ppc32": Layout(0x13, ">", 32, 40, 8, 48, 56, 72),
    # Not measured: each has the alignment and time_t of one above, and the other byte order.
    "0.9.7-arm": Layout(0x11, "<", 32, 40, 4, 44, 64, 88),
    "0.9.7-ppc64": Layout(0x11, ">", 32, 40, 8, 48, 64, 88),
}
LEAF = "CPU_CLK_UNHALTED.100000.0.all.all.all"


def table(order, nodes):
    slots = 128
    while slots <= len(nodes):
        slots *= 2
    buckets = [0] * slots
    packed = [bytes(16)]
    for key, count in nodes:
        folded = (key >> 32) ^ (key & 0xffffffff)
        bucket = (folded ^ folded >> 8) % slots
        packed.append(struct.pack(order + "QII", key, count, buckets[bucket]))
        buckets[bucket] = len(packed) - 1
    return (struct.pack(order + "II24x", slots, len(packed))
            + b"".join(packed).ljust(16 * slots, b"\0") + struct.pack(f"{order}{slots}I", *buckets))


def sample_file(layout, nodes, mtime=0, kernel=False, callee_kernel=False, anon_start=0):
    """A file from a Core 2 at 1500 MHz, with (key, count) nodes."""
    order, header = layout.order, bytearray(layout.size)
    cpu = 32 if layout.version == 0x13 else 40
    struct.pack_into(order + "4s6I", header, 0, b"DAE\n", layout.version, cpu, 60, 0, 1, kernel)
    struct.pack_into(order + "d", header, layout.speed, 1500)
    struct.pack_into(order + {4: "I", 8: "Q"}[layout.mtime_size], header, layout.mtime, mtime)
    struct.pack_into(order + "I", header, layout.callee_is_kernel, callee_kernel)
    struct.pack_into(order + "Q", header, layout.anon_start, anon_start)
    return bytes(header) + table(order, nodes)


def abi_file(layout):
    values = {
        "sizeof_time_t" if layout.version < 0x12 else "sizeof_u64": layout.mtime_size,
        "sizeof_odb_key_t": 8, "sizeof_odb_node_t": 16, "sizeof_odb_descr_t": 32,
        "sizeof_struct_opd_header": layout.size,
        "offsetof_node_key": 0, "offsetof_node_value": 8, "offsetof_node_next": 12,
        "offsetof_header_version": 4, "offsetof_header_is_kernel": 24,
        "offsetof_header_cpu_speed": layout.speed, "offsetof_header_mtime": layout.mtime,
        "offsetof_header_cg_to_is_kernel": layout.callee_is_kernel,
        "offsetof_header_anon_start": layout.anon_start,
        "offsetof_header_cg_to_anon_start": layout.anon_start + 8,
        "little_endian": int(layout.order == "<"),
    }
    return "".join(f"{name} {value}\n" for name, value in values.items())


class Session:
    """SESSION_DIR/samples/NAME. Places are written as OProfile does, such as "{root}/bin/sh"."""

    def __init__(self, session_dir, release="1.4-x86_64", name="current"):
        self.dir = session_dir
        self.path = session_dir / "samples" / name
        self.layout = LAYOUTS[release]

    def put(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return path

    def add(self, app, image, nodes, callee=None, leaf=LEAF, **header):
        arcs = f"/{{cg}}/{callee}" if callee else ""
        return self.put(f"{app}/{{dep}}/{image}{arcs}/{leaf}",
                        sample_file(self.layout, nodes, **header))
