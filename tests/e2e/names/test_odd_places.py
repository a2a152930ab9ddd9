# SPDX-License-Identifier: GPL-2.0-or-later
"""Code that does not run from its own file: copied to other pages, or mapped from a zip."""

import contextlib
import os
import re
import signal
import subprocess
import zipfile

import pytest

from support import machine
from support.stage import assert_all_named


def share(user, pattern):
    """The share of the samples whose folded stack matches."""
    stacks = re.findall(r"(.*) (\d+)\n", user.run("opexport", "--format=folded").stdout)
    return sum(int(n) for stack, n in stacks if re.search(pattern, stack)) / sum(
        int(n) for _, n in stacks)


def in_anonymous(report):
    return report.select(lambda row: row["image"].startswith("anon "))


@pytest.mark.parametrize("how", ["anonymous", "file"])
def test_a_copy_of_a_files_code_has_its_names_and_callers(user, operf, workloads, how):
    library = workloads("liba.so")
    report = operf("-g", workloads("huge_text"), how, library, 300)
    assert_all_named(report.where(image=library), "work_a")
    assert share(user, "_start;.*;main;work_a") > 0.8


def test_a_copy_that_differs_gets_no_names(operf, workloads):
    report = operf(workloads("huge_text"), "changed", workloads("liba.so"), 100)
    assert in_anonymous(report).samples > report.samples / 2
    assert "work_a" not in report.totals("symbol")


def test_code_that_moved_before_the_recording_is_found(user, operf, workloads):
    library = workloads("liba.so")
    program = user.start(workloads("huge_text"), "anonymous", library, 300, stdin=subprocess.PIPE)
    assert program.stdout.readline() == "moved\n"
    recorder = user.start("operf", f"--pid={program.pid}")
    machine.wait_until(lambda: str(library) in open_files(recorder.pid), "the library to be opened")
    user.finish(program)
    recorder.send_signal(signal.SIGINT)
    user.finish(recorder, status=None)
    assert_all_named(user.report("-l").where(image=library), "work_a")


def open_files(pid):
    paths = []
    for entry in os.scandir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            paths.append(os.readlink(entry))
    return paths


def test_the_default_daemon_does_not_look_into_the_copy(user, daemon, workloads):
    program = workloads("huge_text")
    daemon.start()
    user.run(program, "anonymous", workloads("liba.so"), 200)
    daemon.dump()
    rows = user.report("-l").of(program)
    assert in_anonymous(rows).samples > rows.samples / 2


def store_aligned(path, libraries):
    """Write a zip as zipalign does, and return where each library starts in it."""
    page, starts = os.sysconf("SC_PAGESIZE"), []
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("manifest", "text " * 100, zipfile.ZIP_DEFLATED)
        for library in libraries:
            member = zipfile.ZipInfo(f"lib/{library.name}")
            unpadded = archive.fp.tell() + 30 + len(member.filename) + 4
            padding = -unpadded % page
            member.extra = b"\x35\xd9" + padding.to_bytes(2, "little") + bytes(padding)
            archive.writestr(member, library.read_bytes())
            starts.append(unpadded + padding)
            library.unlink()
    return starts


def test_libraries_in_a_zip_are_named_unwound_and_found_again(user, operf, workloads):
    app = user.home / "app.apk"
    starts = store_aligned(app, [workloads("libzipped_a.so"), workloads("libzipped_b.so")])
    report = operf("-g", workloads("zipped"), app, 250, *starts)
    for letter in "ab":
        rows = report.where(image=f"{app}!/lib/libzipped_{letter}.so")
        assert_all_named(rows, f"work_{letter}")
        assert share(user, f"_start;.*;main;enter;work_{letter}") > 0.3
    assert "<work_b>" in user.run("opannotate", "-a", "*/libzipped_b.so").stdout

    user.run("oparchive", "--samples-only", "-o", "bare.opar")
    user.run("oparchive", "--with-binaries", "-o", "packed.opar")
    (user.home / "host").mkdir()
    app.rename(user.home / "host/app.apk")
    for source in ("archive:packed.opar",), ("-p", "host", "archive:bare.opar"):
        rows = user.report("-l", "-g", *source).where(symbol="work_b").rows
        assert rows and all(row["line"] for row in rows)
