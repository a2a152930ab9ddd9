# SPDX-License-Identifier: GPL-2.0-or-later
"""shop.py SECONDS [NAP]: split that much CPU time 50/30/20, and then sleep for NAP seconds."""

import sys
import time
import zlib

TEXT = b"".join(b"%d " % (i * i) for i in range(3000))


class Cart:
    def total(self, until: float) -> None:
        while time.thread_time() < until:
            for price in range(20000):
                price = price * 3 % 7  # the line that adds up


def discount(until: float) -> None:
    while time.thread_time() < until:
        for price in range(20000):
            price = price * 5 % 11


def pack(until: float) -> None:
    while time.thread_time() < until:
        zlib.compress(TEXT)


def nap(seconds: float) -> None:
    time.sleep(seconds)


def main(seconds: float, nap_seconds: float = 0) -> None:
    print("ready", flush=True)
    for _ in range(round(seconds * 10)):
        Cart().total(time.thread_time() + 0.05)
        discount(time.thread_time() + 0.03)
        pack(time.thread_time() + 0.02)
    nap(nap_seconds)


main(*map(float, sys.argv[1:]))
