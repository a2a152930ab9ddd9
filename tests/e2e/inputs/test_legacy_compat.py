# SPDX-License-Identifier: GPL-2.0-or-later
"""Our reports of real OProfile sessions, against the reports that OProfile made of them."""

import re
import sys
import tarfile

import pytest


def fixtures(shared):
    found = sorted(path.parent for path in shared.glob("oprofile/fixtures/*/commands.txt"))
    if not found:
        pytest.skip(f"no OProfile sessions in {shared}")
    return found


def test_reports_agree_with_oprofile(user, shared, bin_dir):
    assert fixtures(shared)
    replay = user.run(sys.executable, shared / "tools/legacy-compat", bin_dir, status=None)
    assert re.fullmatch(r"[1-9]\d* passed, 0 failed\n", replay.stdout), replay


def test_imported_sessions_report_as_they_did_in_place(user, shared, scratch):
    for fixture in fixtures(shared):
        place = scratch / fixture.name
        for part in ("session", "root"):
            with tarfile.open(fixture / f"{part}.tar.gz") as archive:
                archive.extractall(place / part)
        sessions = {path.parent for path in place.glob("session/**/{root}")
                    if path.parent.parent.name == "samples"}
        assert sessions
        for number, session in enumerate(sorted(sessions)):
            copy = place / f"imported{number}"
            user.run("opimport", f"--session-dir={copy}", session)
            for options in (["-f"], ["-d", "-g"], ["-l", "--json"]):
                before, after = (
                    user.run("opreport", f"--session-dir={copy}", f"--root={place}/root", *options,
                             f"session:{name}") for name in (session, "current"))
                assert (after.stdout, after.stderr) == (before.stdout, before.stderr)
