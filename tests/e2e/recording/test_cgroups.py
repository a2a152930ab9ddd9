# SPDX-License-Identifier: GPL-2.0-or-later
"""--cgroup, --separate=cgroup and --by=cgroup, on cgroups of the test's own."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.machine import require_file, require_root, wait_until

SETTINGS = ("--event=TIMER", "--frequency=2000")


def perf_event_mount():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    found = ([m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3].split(",")]
             or [m[1] for m in mounts if m[2] == "cgroup2"])
    return Path(found[0]) if found else pytest.skip("no cgroup hierarchy for perf_event")


@pytest.fixture
def top():
    """A cgroup with the children a, a/inner and "b c"."""
    require_root("make cgroups")
    try:
        top = Path(tempfile.mkdtemp(prefix="opsample-test-", dir=perf_event_mount()))
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    (top / "a/inner").mkdir(parents=True)
    (top / "b c").mkdir()
    yield top
    subprocess.check_call(["find", top, "-depth", "-type", "d", "-delete"])


def run_in(user, cgroup, *command):
    user.run("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup, *command)


def assert_milliseconds(report, expected):
    """Time that the hypervisor steals is sampled too, so the upper bound is looser."""
    assert 0.75 * expected < sum(row["weight"] for row in report.rows) / 1e6 < 1.6 * expected


def test_only_the_named_cgroups_are_sampled_and_nothing_twice(top, daemon, user, workloads):
    split, outsider = workloads("split"), workloads("one_a")
    daemon.start(*SETTINGS, f"--cgroup={top}/a/inner,{top.name}/a,/{top.name}/a/,{top}/b c")
    run_in(user, top / "a/inner", split, 400)
    run_in(user, top / "b c", split, 200)
    run_in(user, top, outsider, 100)
    daemon.shutdown()
    report = daemon.report("-l")
    assert_milliseconds(report.of(split), 600)
    report.of(split).assert_shares({"fifty": 50, "thirty": 30, "twenty": 20})
    assert not report.of(outsider).rows
    assert "Only these cgroups were sampled" in report.stderr


def test_a_process_that_moves_in_has_its_names(top, daemon, user, workloads):
    split = workloads("split")
    daemon.start(*SETTINGS, f"--cgroup={top}")
    process = user.start(split, 600)
    (top / "cgroup.procs").write_text(str(process.pid))
    user.finish(process)
    daemon.shutdown()
    report = daemon.report("-l")
    assert report.of(split).totals("symbol")["twenty"] > 100
    assert not report.accounting["dropped"]


@pytest.mark.full
def test_a_cgroup_that_is_made_again_is_sampled_again(top, daemon, user, workloads):
    split = workloads("split")
    daemon.start(*SETTINGS, f"--cgroup={top}/b c")
    run_in(user, top / "b c", workloads("one_a"), 50)
    (top / "b c").rmdir()
    (top / "b c").mkdir()

    def sampled():
        run_in(user, top / "b c", split, 50)
        daemon.dump()
        return daemon.report().of(split).rows

    wait_until(sampled, "samples from the new cgroup")


def test_reports_by_cgroup(top, daemon, user, workloads):
    split = workloads("split")
    daemon.start(*SETTINGS, f"--cgroup={top}", "--separate=cgroup")
    run_in(user, top / "a", split, 300)
    run_in(user, top / "a/inner", split, 200)
    (top / "brief").mkdir()
    run_in(user, top / "brief", split, 100)
    (top / "brief").rmdir()
    daemon.shutdown()

    report = daemon.report().of(split)
    name = min(report.totals("cgroup"), key=len).removesuffix("/a")
    assert name.endswith(f"/{top.name}")
    truth = {f"{name}/a": 50, f"{name}/a/inner": 33.3, f"{name}/brief": 16.7}
    assert set(report.totals("cgroup")) == set(truth)
    report.assert_shares(truth, key="cgroup")
    assert f"Samples in the cgroup {name}/a/inner\n" in user.run("opreport").stdout
    for word in (f"{name}/a", f"{name[1:]}/a/", "*/a"):
        assert set(daemon.report(f"cgroup:{word}").totals("cgroup")) == set(list(truth)[:2])
    merged = daemon.report("--merge=cgroup").of(split)
    assert merged.totals("class") == {None: report.samples}
    assert "no samples match" in user.run("opreport", f"cgroup:{name}/br", status=1).stderr


def test_mistakes_are_explained(top, daemon, user, workloads):
    for path, complaint in ((f"{top}/absent", "No such file"), ("..", "leads out of the mount"),
                            (f"{top}/cgroup.procs", "Not a directory"), ("a,,b", "cannot be")):
        assert complaint in daemon.control("--start", f"--cgroup={path}", status=1).stderr
    user.run("operf", workloads("split"), 50)
    assert "--by=cgroup" in user.run("opreport", f"cgroup:{top.name}", status=1).stderr


# It spins in the shell itself, until it has had that many milliseconds of CPU time.
SCRIPT = """#!/bin/sh
while read -r ran rest </proc/$$/schedstat && [ "$ran" -lt {}000000 ]; do
    i=0; while [ $i -lt 300 ]; do i=$((i + 1)); done
done
"""


def test_a_default_daemon_knows_who_ran_after_they_have_ended(top, daemon, user, workloads):
    require_file("/proc/self/schedstat", "a kernel with CONFIG_SCHED_INFO")
    named, one = workloads("named"), workloads("one_a")
    shell = shutil.copy("/bin/sh", workloads.dir)
    daemon.start()
    for name, milliseconds in (("backup.sh", 900), ("rotate.sh", 300)):
        script = user.home / name
        script.write_text(SCRIPT.format(milliseconds).replace("/bin/sh", shell))
        script.chmod(0o755)
        user.run(script)
    user.run(named, 1200)
    for name, milliseconds in (("web", 900), ("batch", 300)):
        (top / name).mkdir()
        run_in(user, top / name, one, milliseconds)
        (top / name).rmdir()

    print(daemon.control("--status").stderr)
    scripts = daemon.report("--by=process", f"program:{shell}")
    scripts.assert_shares({"backup.sh": 75, "rotate.sh": 25}, key="name")
    daemon.report("--by=thread", f"program:{named}").assert_shares({"heavy": 75, "light": 25},
                                                                   key="name")
    cgroups = daemon.report("--by=cgroup", f"program:{one}")
    parent = cgroups.rows[0]["name"].removesuffix("/web")
    assert parent.endswith(f"/{top.name}")
    cgroups.assert_shares({f"{parent}/web": 75, f"{parent}/batch": 25}, key="name")
    assert daemon.report(f"program:{shell}", "thread:rotate.sh").samples == scripts.totals(
        "name")["rotate.sh"]
    assert set(daemon.report().totals("class")) == {None}


def test_operf_hides_the_cgroup_that_it_made(top, user, workloads):
    run_in(user, top / "a", "operf", workloads("one_a"), 50)
    [row] = user.report("--by=cgroup").rows
    assert row["name"].endswith(f"/{top.name}/a")
