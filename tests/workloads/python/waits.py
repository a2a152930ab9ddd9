# SPDX-License-Identifier: GPL-2.0-or-later
"""Sleeps for 0.3 s in one function, in short naps."""

import time


def nap():
    time.sleep(0.01)


for _ in range(30):
    nap()
