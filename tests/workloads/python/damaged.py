# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs with one of its own structures damaged at a time. It knows only Python 3.11's layout."""

import ctypes
import sys

FRAME_OF_OBJECT, PREVIOUS_OF_FRAME, NAME_OF_CODE, LENGTH_OF_STR = 24, 48, 128, 16


def word(address):
    return ctypes.c_uint64.from_address(address)


def spin_with(field, value):
    saved, field.value = field.value, value
    for _ in range(3000000):
        pass
    field.value = saved


def endless_chain():
    frame = word(id(sys._getframe()) + FRAME_OF_OBJECT).value
    spin_with(word(frame + PREVIOUS_OF_FRAME), frame)


def broken_chain():
    frame = word(id(sys._getframe()) + FRAME_OF_OBJECT).value
    spin_with(word(frame + PREVIOUS_OF_FRAME), 8)


def name_is_bytes():
    other = b"not a str" * 10
    spin_with(word(id(name_is_bytes.__code__) + NAME_OF_CODE), id(other))


def endless_name():
    spin_with(word(id(endless_name.__code__.co_qualname) + LENGTH_OF_STR), 2 ** 63 - 1)


endless_name.__code__ = endless_name.__code__.replace(co_qualname="long" * 1000)
for case in endless_chain, broken_chain, name_is_bytes, endless_name:
    case()
