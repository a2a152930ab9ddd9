# SPDX-License-Identifier: GPL-2.0-or-later
"""Spends 50%, 30% and 20% of its time in three functions. Usage: split.py CPU_SECONDS [PLACE].

PLACE is "thread" or "fork", to do the work there. It prints a line once it has begun.
"""

import os
import random
import sys
import threading
import time


def fifty(count):
    for _ in range(5 * count):
        count ^= 1


def thirty(count):
    for _ in range(3 * count):
        count ^= 1


class Tax:
    def twenty(self, count):
        for _ in range(2 * count):
            count ^= 1


def work(seconds):
    print("working", flush=True)
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for count in random.sample(range(5000, 10000), 10):
            fifty(count)
            thirty(count)
            Tax().twenty(count)


def main(seconds, place=None):
    if place == "thread":
        threading.Thread(target=work, args=[float(seconds)]).start()
    elif place == "fork" and os.fork():
        os.wait()
    else:
        work(float(seconds))


main(*sys.argv[1:])
