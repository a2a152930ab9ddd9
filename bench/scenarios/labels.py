# SPDX-License-Identifier: GPL-2.0-or-later
"""What it costs on disk to know whose each sample is."""

from dataclasses import replace

from measure import bytes_in
from setting import Setting
from table import Row, Table, size

from .soak.cgroup import Cgroup

MOST_GROWTH = 1.15
RECORDINGS: dict[str, list[str]] = {
    "the defaults": [],
    "10 kHz": ["--frequency=10000"],
    "stacks": ["--callgraph=127", "--unwind=fp"],
}


def record_at_once(setting: Setting) -> None:
    """A daemon for each of RECORDINGS samples the same run of the load."""
    setting.prepare_load()
    started = []
    with Cgroup.create() as cgroup:
        try:
            for name, options in RECORDINGS.items():
                place = f"--session-dir={setting.scratch / name}"
                # opcontrol stores its settings, and the next daemon must not inherit them.
                (setting.scratch / ".oprofile/daemonrc").unlink(missing_ok=True)
                setting.run("opcontrol", place, "--start", f"--cgroup={cgroup.path}", *options)
                started.append(place)
            setting.run(*cgroup.enclose(*setting.load_command(setting.seconds)))
        finally:
            for place in started:
                setting.run("opcontrol", place, "--shutdown")


def labels(setting: Setting) -> Table:
    """The bytes of a session, beside those without names of threads, cgroups and processes."""
    program = setting.build("bench/label_bytes")
    rows = []
    for load in ("mix", "build"):
        own = replace(setting, load=load, scratch=setting.scratch / load)
        own.scratch.mkdir()
        record_at_once(own)
        for name in RECORDINGS:
            session = own.scratch / name / "samples/current"
            names, totals = map(int, own.run(program, session).output.split())
            whole = bytes_in(session)
            rows.append(Row(f"{load}.sh, {name}", size, whole, whole - names - totals, MOST_GROWTH,
                            note=f"{size(totals)} are totals by process"))
    return Table(rows, rival="without")
