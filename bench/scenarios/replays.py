# SPDX-License-Identifier: GPL-2.0-or-later
"""Made-up records through the real collector: the cost of a sample, and how costs grow."""

from collections.abc import Iterator

from measure import Cost, Word
from setting import Setting
from table import Row, Table, seconds, size

RUNS = 40
GROWTH = 10
# These are the sizes of the smaller input in each comparison.
SIZES = {"images": 500, "processes": 5_000, "symbols": 20_000, "stacks": 20_000}


def hot_path(setting: Setting) -> Table:
    """A sample's way from its ring to its count, with 2 and with 64 CPUs."""
    program = setting.build("bench/hot_path")

    def nanoseconds(cpus: int) -> float:
        return min(float(setting.run(program, str(cpus)).output.split()[0]) for _ in range(RUNS))

    return Table([Row(f"{cpus} CPUs", "{:.1f} ns".format, nanoseconds(cpus), most=50)
                  for cpus in (2, 64)], rival="")


def costs(setting: Setting, what: str, number: int) -> Iterator[tuple[str, Cost]]:
    session = setting.scratch / f"{what}-{number}"
    place, archive = f"--session-dir={session}", session / "archive.opar"
    yield "collector", setting.run(setting.build("bench/grow"), session, what, str(number))
    # Merge the classes: with a column for each thread, every row would grow with the input.
    merged = [place, "--merge=all"]
    commands: dict[str, list[Word]] = {
        "opreport": ["opreport", *merged],
        "opreport -l": ["opreport", *merged, "-l"],
        "pprof export": ["opexport", *merged, "--format=pprof", "-o", session / "export"],
        "oparchive": ["oparchive", place, "-o", archive],
    }
    if what == "stacks":
        commands["opreport -c"] = ["opreport", place, "-c", "--inclusive"]
    for name, command in commands.items():
        yield name, setting.cheapest_of(3, *command)
    yield "opimport", setting.run("opimport", f"{place}/imported", archive)


def growth(setting: Setting) -> Table:
    """Each tool at ten times the images, processes, symbols or stacks."""
    rows = []
    for what, number in SIZES.items():
        small = dict(costs(setting, what, number))
        for tool, large in costs(setting, what, GROWTH * number):
            name = f"{GROWTH * number:,} {what}: {tool}"
            tenth = small[tool]
            rows += [Row(f"{name} CPU", seconds, large.cpu_seconds, tenth.cpu_seconds, GROWTH),
                     Row(f"{name} RSS", size, large.peak_bytes, tenth.peak_bytes, GROWTH)]
    return Table(rows, rival="a tenth")
