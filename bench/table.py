# SPDX-License-Identifier: GPL-2.0-or-later
"""A scenario's results, and how they are printed."""

from collections.abc import Callable, Iterable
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

    def cells(self) -> list[str]:
        theirs = "" if self.theirs is None else self.show(self.theirs)
        compared = ratio(self.ours / self.theirs) if self.theirs else ""
        return [self.name, self.show(self.ours), theirs, compared, *self._verdict()]

    def _verdict(self) -> list[str]:
        if self.most_ratio is not None and self.theirs is not None:
            target, met = ratio(self.most_ratio), self.ours <= self.theirs * self.most_ratio
        elif self.most is not None:
            target, met = self.show(self.most), self.ours <= self.most
        else:
            return ["", ""]
        return [target, "met" if met else "MISSED"]


@dataclass(frozen=True)
class Table:
    rows: Iterable[Row]
    rival: str = "perf"


def render(table: Table) -> str:
    lines = [["", "opsample", table.rival, "ratio", "target", ""]]
    lines += [row.cells() for row in table.rows]
    name_width, *widths = (max(map(len, column)) for column in zip(*lines))
    padded = ("  ".join(["", name.ljust(name_width), *map(str.rjust, cells, widths)])
              for name, *cells in lines)
    return "\n".join(line.rstrip() for line in padded)
