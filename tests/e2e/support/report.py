# SPDX-License-Identifier: GPL-2.0-or-later
"""What `opreport --json` printed, and assertions on shares."""

import math
import os
import re
from collections import Counter

SIGMAS = 5

# These tags choose whole inputs, windows or events, so what they leave out is not "filtered".
WHOLE_TAGS = ("archive:", "fleet:", "session:", "session-exclude:", "host:", "since:", "until:",
              "event:", "count:", "unit-mask:")
FILTER_OPTIONS = ("--exclude-", "--include-symbols", "--focus", "--ignore")
OPTIONS_WITH_VALUE = ("-o", "-t", "-p", "-r", "-R", "-s", "-m", "-D")


def filters(arguments):
    """Can these arguments of opreport or oparchive leave out some of a window's samples?"""
    words = map(str, arguments)
    for word in words:
        if word in OPTIONS_WITH_VALUE:
            next(words, None)
        elif word.startswith("-"):
            if word.startswith(FILTER_OPTIONS) or re.match(r"-[a-z]*[xie]", word):
                return True
        elif not word.startswith(WHOLE_TAGS):
            return True
    return False


class Report:
    def __init__(self, document, stderr="", rows=None):
        self.document = document
        self.stderr = stderr
        self.rows = document["rows"] if rows is None else rows
        self.accounting = document["accounting"]
        self.events = {event["name"]: event for event in document["events"]}

    @property
    def samples(self):
        return sum(row["samples"] for row in self.rows)

    def select(self, wanted):
        return Report(self.document, self.stderr, [row for row in self.rows if wanted(row)])

    def where(self, **values):
        """The rows with these values, such as where(event="TIMER", image=path)."""
        values = {key: os.fspath(value) if isinstance(value, os.PathLike) else value
                  for key, value in values.items()}
        return self.select(lambda row: values.items() <= row.items())

    def of(self, *places):
        """The rows of the applications at or below these paths: a test's own, not the machine's."""
        prefixes = tuple(f"{place}/" for place in places)
        return self.select(lambda row: f"{row['app']}/".startswith(prefixes))

    def totals(self, key, measure="samples"):
        totals = Counter()
        for row in self.rows:
            totals[row[key]] += row[measure]
        return totals

    def shares(self, key="symbol"):
        """Percent of these rows' weight by "symbol", "image" or "app"; 0 for what is absent."""
        weights = self.totals(key, "weight")
        total = sum(weights.values())
        return Counter({name: 100 * weight / total for name, weight in weights.items()})

    def assert_shares(self, truth, key="symbol", points=None, bias=1.0):
        """Each of truth's percentages holds within 5 sigma, plus `bias` points for start-up code.

        With `points`, it holds within that many, and the samples must be enough to show it.
        """
        assert self.samples >= 100, f"only {self.samples} samples: {self.rows}"
        shares = self.shares(key)
        for name, percent in truth.items():
            margin = share_margin(percent, self.samples)
            assert points is None or margin <= points, (
                f"{self.samples} samples are too few to judge within {points} points")
            allowed = margin + bias if points is None else points
            found = shares[None if name is None else str(name)]
            assert abs(found - percent) <= allowed, (
                f"{name} has {found:.2f}%, not {percent} ± {allowed:.2f}: {shares.most_common(8)}")

    def assert_balanced(self, may_filter=True):
        """Every sample is accounted for, in each event and in their sum."""
        parts = [event["accounting"] for event in self.document["events"]]
        for counts in (self.accounting, *parts):
            assert counts["unaccounted"] == counts["excess"] == 0, counts
            assert may_filter or counts["filtered"] == 0, counts
            dropped = sum(counts["dropped"].values())
            unseen = counts["filtered"] + counts["expired"] + counts["damaged"]
            assert counts["taken"] == counts["stored"] + counts["idle"] + dropped, counts
            assert counts["stored"] == counts["shown"] + unseen, counts
        for key in ("taken", "stored", "idle", "shown", "lost", "throttled"):
            assert self.accounting[key] == sum(part[key] for part in parts), (key, parts)

    def assert_complete(self):
        """The rows hold every sample that is said to be shown, as they do without a threshold."""
        assert self.samples == self.accounting["shown"], self.accounting


def share_margin(percent, samples):
    """Five standard deviations, in points, of a share that is estimated from `samples`."""
    return SIGMAS * math.sqrt(percent * (100 - percent) / samples)
