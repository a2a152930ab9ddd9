# SPDX-License-Identifier: GPL-2.0-or-later
"""A scenario's results, and how they are printed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms"


def size(value: float) -> str:
    return f"{value / 1e6:.1f} MB" if value >= 1e6 else f"{value / 1e3:.1f} KB"


def count(value: float) -> str:
    return f"{value:,.0f}"


def ratio(value: float) -> str:
    return f"1/{1 / value:.1f}".removesuffix(".0") if 0 < value < 1 else f"{value:.3g}"


@dataclass(frozen=True)
class Row:
    """One measure, where less is better. Its target bounds either ours / theirs, or ours."""

    name: str
    show: Callable[[float], str]
    ours: float
    theirs: float | None = None
    most_ratio: float | None = None
    most: float | None = None
    least: float | None = None
    """A target for the rare measure where more is better."""
    note: str = ""

    def cells(self) -> list[str]:
        theirs = "" if self.theirs is None else self.show(self.theirs)
        compared = ratio(self.ours / self.theirs) if self.theirs else ""
        target, met = self.verdict()
        verdict = "" if not target else "met" if met else "MISSED"
        return [self.name, self.show(self.ours), theirs, compared, target, verdict, self.note]

    def verdict(self) -> tuple[str, bool]:
        """The target, or "" if there is none, and whether it is met."""
        if self.most_ratio is not None and self.theirs is not None:
            return ratio(self.most_ratio), self.ours <= self.theirs * self.most_ratio
        if self.most is not None:
            return self.show(self.most), self.ours <= self.most
        if self.least is not None:
            return f">= {self.show(self.least)}", self.ours >= self.least
        return "", True


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]
    rival: str = "perf"
    binding: bool = False
    """Its targets are promises, so a miss fails the run."""

    @property
    def failed(self) -> bool:
        return self.binding and not all(row.verdict()[1] for row in self.rows)


def render(table: Table) -> str:
    lines = [["", "opsample", table.rival, "ratio", "target", "", ""]]
    lines += [row.cells() for row in table.rows]
    name_width, *widths = (max(map(len, column)) for column in zip(*lines))
    padded = ("  ".join(["", name.ljust(name_width), *map(str.rjust, cells, widths), note])
              for name, *cells, note in lines)
    return "\n".join(line.rstrip() for line in padded)
