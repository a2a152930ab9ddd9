# SPDX-License-Identifier: GPL-2.0-or-later
"""opreport --xml must hold the same counts as --json, whatever the names."""

import os
import xml.etree.ElementTree as ET
from collections import Counter

import pytest

from support import machine
from support.workloads import rename_functions

FAST = ("--events=TIMER", "--frequency=5000")


def xml(user, *arguments):
    return ET.fromstring(user.run("opreport", "--xml", *arguments).stdout)


def counts(element):
    found = Counter()
    for count in element.findall("count"):
        found[count.get("class")] += int(count.text)
    return found


def total(elements):
    return sum((counts(element) for element in elements), Counter())


def names(root):
    return {symbol.get("id"): symbol.get("name") for symbol in root.iter("symboldata")}


def test_binaries_hold_their_modules(user, operf, workloads):
    report = operf(*FAST, workloads("plt"), 100)
    root = xml(user)
    assert [child.tag for child in root][:2] == ["options", "setup"]
    found = Counter()
    for image in [*root.iter("binary"), *root.iter("module")]:
        assert total(image.findall("symbol")) == +counts(image)
        found[image.get("name")] += counts(image)[None]
    assert +found == dict(report.totals("image"))
    library = str(workloads.dir / "libnop.so")
    assert root.find(f"binary[@name='{workloads('plt')}']/module[@name='{library}']") is not None


def test_threads_cpus_and_events_are_all_kept(user, operf, workloads):
    operf("--events=TIMER:200000,PAGE_FAULTS:1", "--separate-thread", "--separate-cpu",
          workloads("mainexit"), 40)
    root = xml(user, "-d")
    events = {event.get("id"): event.get("eventname") for event in root.iter("eventsetup")}
    classes = {each.get("name"): events[each.get("event")] for each in root.iter("class")}
    details = {table.get("id"): list(table) for table in root.iter("symboldetails")}
    found, expected = Counter(), Counter()
    for process in root.iter("process"):
        assert counts(process) == total(process.findall("thread"))
    for thread in root.iter("thread"):
        assert counts(thread) == total(thread.findall("module")) == total(thread.iter("symbol"))
        for symbol in thread.iter("symbol"):
            low, high = int(symbol.get("detaillo")), int(symbol.get("detailhi"))
            assert total(details[symbol.get("idref")][low:high + 1]) == counts(symbol)
            function = names(root)[symbol.get("idref")]
            for name, count in counts(symbol).items():
                found[classes[name], int(thread.get("tid")), function] += count
    for row in user.report("-l", "--merge=cpu").rows:
        expected[row["event"], row["tid"], row["symbol"] or row["image"]] += row["samples"]
    # The kernel's last work for a thread that has exited has the id 0.
    assert found == expected and len({tid for _, tid, _ in found} - {0}) == 3


def test_details_have_lines_and_code(user, operf, workloads):
    program = workloads("split")
    report = operf(*FAST, program, 60)
    root = xml(user, "-d", "-g", "-x", "-t", 40)
    (symbol,) = root.iter("symboldata")
    assert symbol.get("name") == "fifty" and symbol.get("file").endswith(("split.c", "burn.h"))
    assert all(int(detail.get("line")) > 0 for detail in root.iter("detaildata"))
    code = bytes.fromhex(root.find("bytestable/bytes").text)
    assert len(code) > 16 and code in program.read_bytes()
    # The threshold hides symbols, and leaves the totals alone.
    assert counts(root.find("binary"))[None] == report.totals("image")[str(program)]


def test_names_stay_text(user, operf, workloads):
    machine.require_program("objcopy", "binutils")
    name = "<a b=\"&amp;\">']]>"
    program = workloads("split").rename(user.home / (name + os.fsdecode(b"\x01\xff")))
    rename_functions(program, {"fifty": name})
    operf(*FAST, program, 40)
    root = xml(user, "-x", "-i", name)
    assert root.find("binary").get("name") == f"{user.home}/{name}\\x01\\xff"
    assert list(names(root).values()) == [name] == [root.find("options").get("includesymbols")]
    assert root.get("title").endswith(name)


@pytest.mark.parametrize("option", ["-a", "-%", "--json", "--stats"])
def test_refusals(user, option):
    assert "--xml cannot be used" in user.run("opreport", "--xml", option, status=1).stderr
