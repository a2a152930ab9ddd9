# SPDX-License-Identifier: GPL-2.0-or-later
"""Goes between Python, C and the kernel in many ways. Usage: mixed.py CPU_SECONDS."""

import json
import mmap
import re
import sys
import time
import zlib

TEXT = json.dumps({str(key): [key, key * .5, f"x{key}"] for key in range(500)})


def checksum():
    """zlib releases the GIL, and takes a page fault for each page that it reads."""
    with mmap.mmap(-1, 1 << 20) as pages:
        zlib.crc32(pages)


def key_of(item):
    for _ in range(30):
        pass
    return item[1]


def sort():
    sorted(json.loads(TEXT).items(), key=key_of)


def numbers():
    for number in range(300):
        yield sum(range(number))


class Cart:
    def __init__(self):
        for _ in range(100):
            pass


def größe():
    for _ in range(10000):
        pass


def 大小():
    größe()


def 𠀀():
    大小()


def descend(depth):
    return descend(depth - 1) if depth else re.findall(r"x\d+", TEXT)


def main():
    end = time.process_time() + float(sys.argv[1])
    while time.process_time() < end:
        checksum()
        sort()
        sum(numbers())
        for _ in range(100):
            Cart()
        𠀀()
        descend(8)


main()
