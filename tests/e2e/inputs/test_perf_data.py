# SPDX-License-Identifier: GPL-2.0-or-later
"""opimport of perf's recordings, with perf report as the oracle."""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from support import hosts, machine
from support.guests import make_guest

FORMS = {"ordinary": [], "piped": [], "compressed": ["-z"], "stacks": ["-g"]}
ROW = re.compile(r"\s*(\d+)\s*;(.*)")


class Perf:
    def __init__(self, user):
        self.user = user
        self.data = user.home / "perf.data"

    def record(self, *command, options=(), events="cpu-clock", piped=False):
        words = ["perf", "record", "-q", "-e", events, *options, "-o"]
        if piped:
            with self.data.open("wb") as output:
                self.user.run(*words, "-", "--", *command, stdout=output)
        else:
            self.user.run(*words, self.data, "--", *command)

    def counts(self, key, *options):
        """perf report's samples by key, one Counter for each event that has any."""
        text = self.user.run("perf", "report", "-i", self.data, "--stdio", "--no-children",
                             "--no-group", "-g", "none", "-t", ";", "-F", f"sample,{key}",
                             *options).stdout
        tables = []
        for part in text.split("# Samples:")[1:]:
            tables.append(Counter())
            for row in filter(None, map(ROW.fullmatch, part.splitlines())):
                tables[-1][row[2].strip()] += int(row[1])
        return [table for table in tables if table]

    def imported(self):
        self.user.run("opimport", self.data)
        return self.user.report("-l")


@pytest.fixture
def perf(user):
    machine.require_program("perf", "linux-perf")
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()
    if user.run("perf", "--version", status=None).returncode != 0:
        pytest.skip("perf does not run on this kernel")
    return Perf(user)


def our_name(image):
    if image.startswith("anon ") or image.startswith("[JIT]") or image.startswith("perf-"):
        return "anon"
    if image in ("[kernel.kallsyms]", "[kernel.vmlinux]"):
        return "vmlinux"
    # "[kernel]" is code in no part of the kernel that perf has a mapping for.
    return "[unknown]" if image == "[kernel]" else os.path.basename(image).strip("[]")


def by_image(counts, unmapped=0):
    merged = Counter({"unknown": unmapped})
    for image, samples in counts.items():
        merged[our_name(image).strip("[]")] += samples
    return +merged


def assert_same_images(report, theirs):
    unmapped = report.accounting["dropped"].get("no_mapping", 0)
    assert by_image(report.totals("image"), unmapped) == by_image(theirs)


def contents(directory):
    return {path.relative_to(directory): path.read_bytes()
            for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("script", ["build.sh", "mix.sh"])
def test_each_image_has_the_count_of_perf_report(perf, workloads, scratch, script, form, request):
    if script == "mix.sh" and form != "ordinary" and not request.config.getoption("--full"):
        pytest.skip("slow: needs --full")
    perf.record("sh", workloads(script), 2, scratch / "work", options=FORMS[form],
                piped=form == "piped")
    report = perf.imported()
    assert report.samples > 500
    assert_same_images(report, *perf.counts("dso"))
    assert sum(report.accounting["dropped"].values()) < report.samples / 1000


@pytest.mark.parametrize("options", [
    [], ["-z", "-g"], ["--buildid-mmap"], ["-B", "-N", "-k", "mono"], ["--call-graph=dwarf,512"],
    ["--per-thread", "--no-timestamp"], ["-c", "300000", "-d", "--sample-cpu"]], ids=" ".join)
def test_each_function_has_the_count_of_perf_report(perf, workloads, options):
    split = workloads("split")
    perf.record(split, 150, options=options)
    report = perf.imported()
    (theirs,) = perf.counts("sym", "--dsos", "split")
    ours = report.where(app=split, image=split).totals("symbol")
    for name in ("fifty", "thirty"):
        assert ours[name] == theirs[f"[.] {name}"] > 0
    assert list(report.events) == ["TIMER"]


@pytest.mark.parametrize("events, options", [
    ("cpu-clock,page-faults", []), ("{cpu-clock,page-faults}:S", ["--no-inherit", "-g"]),
    ("cpu-clock,page-faults/period=3,call-graph=fp/", ["-D", "1"])])
def test_events_stay_apart(perf, events, options):
    perf.record("/usr/bin/python3", "-c", "for _ in range(20): b'x' * 40_000_000", events=events,
                options=options)
    report = perf.imported()
    for event, theirs, weights in zip(("TIMER", "PAGE_FAULTS"), perf.counts("dso"),
                                      perf.counts("period"), strict=True):
        ours = report.where(event=event)
        assert by_image(ours.totals("image")) == by_image(theirs)
        assert ours.samples == sum(weights.values())


def test_a_running_process_is_known_by_its_program(perf, user, workloads):
    split = workloads("split")
    process = user.start(split, 100_000)
    perf.record("sleep", 0.5, options=["-p", process.pid])
    report = perf.imported()
    assert set(report.totals("app")) == {str(split)}
    assert report.totals("symbol")["fifty"]


def test_threads_keep_their_names(perf, user, workloads):
    perf.record(workloads("named"), 300)
    user.run("opimport", perf.data)
    user.report("--by=thread").assert_shares({"heavy": 75, "light": 25}, key="name")
    process = user.report("--by=process", "program:named").rows[0]
    assert process["name"] == "named" and process["pid"] and process["percent"] > 95


def test_a_live_pipe_has_names(user, perf, workloads):
    split = workloads("split")
    user.run("sh", "-c", 'perf record -q -e cpu-clock -o - "$0" 150 | opimport -', split)
    assert user.report("-l").where(image=split).totals("symbol")["fifty"]


def test_a_live_pipe_has_the_names_of_the_running_kernel(user, perf):
    machine.require_root("read the kernel's symbols")
    user.run("sh", "-c", "perf record -q -e cpu-clock -o - "
             "dd if=/dev/zero of=/dev/null bs=512 count=200000 | opimport -")
    kernel = user.report("-l").where(image="vmlinux")
    assert kernel.totals("symbol")[None] < kernel.samples / 10


def test_another_input_may_follow_on_standard_input(perf, user, workloads):
    split = workloads("split")
    perf.record(split, 50)
    user.run("opimport", perf.data, "-", input=hosts.archive(0, (0, 0)), text=False)
    report = user.report("-l")
    assert report.of(split).samples
    assert report.samples == sum(perf.counts("dso")[0].values()) + hosts.samples_per_hour(0)


@pytest.mark.full
@pytest.mark.cross
def test_a_module_has_names_from_kallsyms(perf, user, scratch, bin_dir):
    machine.require_x86_64()
    guest = make_guest(scratch / "guest", "x86_64")
    guest.add_modules(machine.SOURCE / "tests/guest/driver/hot_module")
    guest.add_host_program(Path(shutil.which("perf")))
    guest.add_host_program(bin_dir / "opimport")
    files = guest.run("""
        cd /tmp; modprobe hot
        perf record -q -N --buildid-all --no-bpf-event -e cpu-clock -F 500 \\
            sh -c 'echo 500 >/sys/module/hot/parameters/spin_ms'
        rm -r /lib/modules
        opimport --session-dir=/out/session perf.data""").files
    module = user.report("-l", session_dir=files / "session").where(image="hot")
    assert module.totals("symbol")["hot_function"] > 0.9 * module.samples > 0


def test_a_second_import_adds_nothing_after_the_program_has_gone(perf, user, workloads):
    split = workloads("split")
    perf.record(split, 50, piped=True)
    user.run("opimport", perf.data)
    rows = user.report("-l").document
    split.unlink()
    assert "Nothing new" in user.run("opimport", perf.data).stderr
    assert user.report("-l").document == rows


def import_twice(perf, user, program, stacks, events):
    """One recording, into the session "before" and, once its program has gone, into "after"."""
    perf.record(program, 50, options=["-N", "-B", *stacks], events=events)
    user.run("opimport", "--session-dir=before", perf.data)
    program.unlink()
    user.run("opimport", "--session-dir=after", perf.data)


@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_imports_before_and_after_a_rebuild_count_once(perf, user, workloads, stacks):
    import_twice(perf, user, workloads("split"), stacks, "cpu-clock,page-faults")
    named, nameless = (user.report("-l", session_dir=name) for name in ("before", "after"))
    assert named.rows != nameless.rows
    for both in ("before,after", "after,before"):
        assert user.report("-l", f"archive:{both}").document == named.document

    # A whole import is preferred to an extract of another, even if the whole has fewer names.
    user.run("oparchive", "-o", "part.opar", "archive:before", "event:TIMER")
    assert user.report("-l", "archive:part.opar,after").rows == nameless.rows

    said = user.run("opimport", "--session-dir=after", "before").stderr
    assert "Replaced the images and names" in said and "No new samples" in said
    assert user.report("-l", session_dir="after").rows == named.rows
    # Importing the perf.data again, now without its program, must not lose the names.
    user.run("opimport", "--session-dir=after", perf.data)
    assert user.report("-l", session_dir="after").rows == named.rows


@pytest.mark.parametrize("stacks", [[], ["-g"]])
def test_parts_of_two_imports_lose_no_samples_silently(perf, user, workloads, stacks):
    import_twice(perf, user, workloads("split"), stacks, "cpu-clock,page-faults/period=1/")
    user.run("oparchive", "-o", "own.opar", "archive:before", "event:TIMER")
    user.run("oparchive", "-o", "after.opar", "archive:after", "event:PAGE_FAULTS")

    for first, second in (("own.opar", "after.opar"), ("after.opar", "own.opar")):
        user.run("opimport", f"--session-dir={first}.d", first)
        kept = contents(user.home / f"{first}.d")
        refusal = user.run("opimport", f"--session-dir={first}.d", second, status=1).stderr
        assert "could be lost" in refusal and contents(user.home / f"{first}.d") == kept
    for command in (["opreport"], ["oparchive", "-o", "both.opar"]):
        assert "are left out" in user.run(*command, "archive:own.opar,after.opar").stderr
        assert "left out" not in user.run(*command, "archive:own.opar,after").stderr

    # Importing the whole recording replaces the extract that the session held.
    user.run("opimport", "--session-dir=own.opar.d", "after")
    assert user.report(session_dir="own.opar.d").rows == user.report(session_dir="after").rows


def test_importing_is_repeatable(perf, user, workloads):
    perf.record(workloads("split"), 50, options=["-g"])
    user.run("opimport", perf.data)
    before, rows = contents(user.session_dir), user.report("-l").document
    assert "Nothing new" in user.run("opimport", perf.data).stderr
    assert user.report("-l").document == rows
    user.run("opimport", "--session-dir=other", "-", input=perf.data.read_bytes(), text=False)
    assert contents(user.home / "other") == before


@pytest.mark.parametrize("options, named", [([], True), (["-N"], False), (["-B", "-N"], False)])
def test_another_build_gives_no_names(perf, workloads, options, named):
    split = workloads("split")
    perf.record(split, 100, options=options)
    if named:
        split.unlink()  # perf's cache has a hard link to it
    shutil.copy(workloads("chain"), split)
    names = set(perf.imported().where(image=split).totals("symbol"))
    assert "fifty" in names if named else names == {None}


def test_two_builds_at_one_path_do_not_share_names(perf, workloads):
    split, chain = workloads("split"), workloads("chain")
    perf.record("sh", "-c", '"$0" 100; mv "$1" "$0"; timeout 0.3 "$0" 100000; true', split, chain)
    rows = perf.imported().where(image=split)
    assert rows.samples > 100
    assert set(rows.totals("symbol")) == {None}


def test_bad_recordings_leave_the_session_alone(perf, user, workloads):
    perf.record(workloads("split"), 20)
    user.run("opimport", perf.data)
    before = contents(user.session_dir)
    good = perf.data.read_bytes()
    cases = {"cut short": good[:len(good) // 2],
             "did not finish": good[:48] + bytes(8) + good[56:],
             "other byte order": good[7::-1] + good[8:]}
    for message, content in cases.items():
        (user.home / "bad").write_bytes(content)
        assert message in user.run("opimport", "bad", status=1).stderr
    (user.home / "threads").mkdir()
    (user.home / "threads/data").write_bytes(good)
    assert "directory format" in user.run("opimport", "threads", status=1).stderr
    assert contents(user.session_dir) == before
