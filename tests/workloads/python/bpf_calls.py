# SPDX-License-Identifier: GPL-2.0-or-later
"""Spends a CPU second, most of it in updating a BPF map of its own. Prints its CPU time.

The kernel skips samples only while it works on the map itself. So the keys are long, which makes
them slow to hash, and each call updates many, which makes the call's own cost small.
"""

import ctypes
import struct
import time

SYS_BPF, MAP_CREATE, MAP_UPDATE_BATCH, MAP_TYPE_HASH = 321, 0, 26, 1
UPDATES, KEY_BYTES, VALUE_BYTES = 256, 512, 8


def bpf(command, attributes):
    writable = ctypes.create_string_buffer(attributes)
    result = ctypes.CDLL(None).syscall(SYS_BPF, command, writable, len(attributes))
    assert result >= 0
    return result


table = bpf(MAP_CREATE, struct.pack("=4I", MAP_TYPE_HASH, KEY_BYTES, VALUE_BYTES, 1))
keys, values = (ctypes.create_string_buffer(UPDATES * size) for size in (KEY_BYTES, VALUE_BYTES))
batch = struct.pack("=4Q2I", 0, 0, ctypes.addressof(keys), ctypes.addressof(values), UPDATES, table)
while time.process_time() < 1:
    bpf(MAP_UPDATE_BATCH, batch)
print(time.process_time())
