# SPDX-License-Identifier: GPL-2.0-or-later
"""Recorded stacks in their folded form, and checks on them."""

import re
from collections import Counter


def folded(user, *arguments):
    """Sample counts by stack: its functions, outermost first, with ; between."""
    stacks = Counter()
    for line in user.run("opexport", "--format=folded", "--no-inline",
                         *arguments).stdout.splitlines():
        stack, _, count = line.rpartition(" ")
        stacks[stack.partition(";")[2]] += int(count)
    return stacks


def matching(stacks, pattern):
    return sum(count for stack, count in stacks.items() if re.search(pattern, stack))


def assert_all_through(stacks, leaf, path, least=50):
    """Every stack with this leaf is exactly this path."""
    strays = {stack: count for stack, count in stacks.items()
              if re.search(f"(^|;){leaf}$", stack) and not re.fullmatch(path, stack)}
    assert matching(stacks, f";{leaf}$") >= least and not strays, strays


def complete_share(user, *arguments):
    stats = user.run("opreport", "--stats", *arguments).stdout
    return float(re.search(r"([\d.]+)%\s+with a complete stack", stats)[1])
