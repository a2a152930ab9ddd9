# SPDX-License-Identifier: GPL-2.0-or-later
"""Spends a CPU second, much of it in reading a BPF map of its own. Prints its CPU time."""

import ctypes
import struct
import time

SYS_BPF, MAP_CREATE, MAP_LOOKUP_ELEM, MAP_TYPE_ARRAY, VALUE_BYTES = 321, 0, 1, 2, 1 << 20


def bpf(command, attributes):
    result = ctypes.CDLL(None).syscall(SYS_BPF, command, attributes, len(attributes))
    assert result >= 0
    return result


array = bpf(MAP_CREATE, struct.pack("=4I", MAP_TYPE_ARRAY, 4, VALUE_BYTES, 1))
key, value = ctypes.c_uint32(), ctypes.create_string_buffer(VALUE_BYTES)
while time.process_time() < 1:
    bpf(MAP_LOOKUP_ELEM, struct.pack("=3Q", array, ctypes.addressof(key), ctypes.addressof(value)))
print(time.process_time())
