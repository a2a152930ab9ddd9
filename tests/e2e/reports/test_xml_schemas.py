# SPDX-License-Identifier: GPL-2.0-or-later
"""ophelp --xml and opreport --xml --no-inline, against OProfile's own schemas."""

import shutil
import tarfile
import xml.etree.ElementTree as ET

import pytest

from support import machine

MODES = ["", "-d", "-d -g", "-g -w -f -r", "-x", "-t 30", "-t 100", "-d -t 100", "--merge=all",
         "--merge=tid", "--merge=tgid,cpu", "--merge=lib", "-e main -D none session:current"]
GRAPH_MODES = ["-c", "-c -g", "-c -t 30", "-c -i main", "-c --merge=all", "-c --focus=main"]


@pytest.fixture
def validate(user, shared):
    """validate(COMMAND...) runs the command, checks its output, and returns that as a tree."""
    machine.require_program("xmllint", "libxml2-utils")

    def run(command, *arguments):
        schema = shared / f"oprofile/schemas/{command}.xsd"
        if not schema.exists():
            pytest.skip(f"needs {schema}")
        text = user.run(command, "--xml", *arguments).stdout
        verdict = user.run("xmllint", "--noout", "--schema", schema, "-", input=text, status=None)
        assert verdict.returncode == 0, (arguments, verdict.stderr[:2000])
        return ET.fromstring(text)

    return run


def counts(root):
    return [int(count.text) for count in root.iter("count") if int(count.text)]


def test_lists_of_events(validate):
    assert validate("ophelp").find("event[@event_name='TIMER']") is not None
    assert validate("ophelp", "--cpu-type=timer").find("header").get("title")


def test_list_with_masks(validate):
    machine.require_x86_64()
    machine.require_file("/usr/include/perfmon/pfmlib.h", "libpfm4-dev")
    root = validate("ophelp", "--cpu-type=skl")
    categories = {masks.get("category") for masks in root.iter("unit_masks")}
    assert categories == {"mandatory", "bitmask", "exclusive"}
    # MISS is the union of several other masks.
    assert root.find("event[@event_name='L2_RQSTS']/unit_masks").get("category") == "exclusive"


@pytest.mark.parametrize("recording", [
    "--events=TIMER:200000",
    "--events=TIMER:200000,PAGE_FAULTS:1 --separate-thread --separate-cpu",
])
def test_every_mode_of_a_report(user, workloads, validate, recording):
    user.run("operf", "-g", *recording.split(), workloads("chain"), 40)
    for mode in MODES + GRAPH_MODES:
        root = validate("opreport", "--no-inline", *mode.split())
        assert counts(root) or "-t" in mode, mode
        if mode in MODES:
            plain = ET.fromstring(user.run("opreport", "--xml", *mode.split()).stdout)
            assert counts(root) == counts(plain), mode


def test_two_builds_at_one_path(user, workloads, validate):
    for options, name in (([], "split"), (["--append"], "chain")):
        (user.home / "prog").unlink(missing_ok=True)
        shutil.copy(workloads(name), user.home / "prog")
        user.run("operf", "--events=TIMER:200000", *options, "./prog", 30)
    twins = f"binary[@name='{user.home}/prog']"
    assert len(validate("opreport", "--no-inline").findall(twins)) == 2
    plain = ET.fromstring(user.run("opreport", "--xml").stdout)
    assert len({binary.attrib["identity"] for binary in plain.findall(twins)}) == 2


def test_oprofiles_own_sessions(shared, scratch, validate):
    checked = 0
    for commands in sorted(shared.glob("oprofile/fixtures/*/commands.txt")):
        place = scratch / commands.parent.name
        cases = [line.split("\t")[2].split() for line in commands.read_text().splitlines()
                 if "--xml" in line]
        for part in ("session", "root") if cases else ():
            with tarfile.open(commands.parent / f"{part}.tar.gz") as archive:
                archive.extractall(place / part)
        for words in cases:
            options = [word.replace("=", f"={place}/") for word in words[1:]]
            assert counts(validate("opreport", "--no-inline", *options))
            checked += 1
    assert checked
