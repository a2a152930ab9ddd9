# SPDX-License-Identifier: GPL-2.0-or-later
"""ophelp, and what the recorders say of events that cannot be sampled."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import machine


def names_in(listing):
    return re.findall(r"^(\S+): \(counter: all\)\n\t.* \(min count: \d+\)$", listing, re.MULTILINE)


@pytest.fixture
def skylake(user):
    # libpfm4 has only the tables of the architecture that it was built for.
    machine.require_x86_64()
    machine.require_file("/usr/include/perfmon/pfmlib.h", "libpfm4-dev")
    user.run("ophelp", "-c", "skl", "-r")
    return lambda *words, **options: user.run("ophelp", "-c", "i386/skylake", *words, **options)


def test_what_is_listed_works_and_the_rest_is_explained(user, operf):
    listing = user.run("ophelp").stdout
    assert listing == user.run("opcontrol", "--list-events").stdout
    names = names_in(listing)
    assert names[:3] == ["TIMER", "OFF_CPU", "PAGE_FAULTS"]
    default = user.run("ophelp", "--get-default-event").stdout.strip()
    assert default.split(":")[0] in names
    assert user.run("ophelp", "--check-events", default, "page_faults").stdout == "0 1\n"
    for name in {"CYCLES", "CPU_CLK_UNHALTED", "CACHE_MISSES"} - set(names):
        for command in (("ophelp", "-e", name), ("operf", "-e", name, "true"),
                        ("opcontrol", f"--event={name}")):
            assert re.search(r"PMU.*\n.*TIMER", user.run(*command, status=1).stderr)


def test_another_cpus_table(skylake):
    assert "Skylake" in skylake("--get-cpu-type").stdout
    listing = skylake().stdout
    assert "\t0x3f: (name=MISS) " in listing
    events = ElementTree.fromstring(skylake("--xml").stdout).findall("event")
    assert [event.get("event_name") for event in events] == names_in(listing)
    assert skylake("L2_RQSTS", "cpu_clk_unhalted").stdout == "36\n60\n"
    assert skylake("-u", "L2_RQSTS:5000:miss").stdout == "63\n"
    assert skylake("-u", "-i", "L2_RQSTS:miss:0:1").stdout == "63\n"
    assert int(skylake("-E", "UOPS_ISSUED:5000:stall_cycles").stdout) == 1 << 24 | 1 << 23


@pytest.mark.parametrize("words, complaint", [
    ("-e L2_RQSTS:5000:nonsense", 'MASK cannot be "nonsense"'),
    ("-e L2_RQSTS:5000:k", 'MASK cannot be "k"'),
    ("-e L2_RQSTS:5000:0x100", 'MASK cannot be "0x100"'),
    ("-e L2_RQSTS.MISS:5000:1", "two masks"),
    ("-e UNHALTED_CORE_CYCLES:5000:1", "takes only 0"),
    ("-e L2_RQSTS:499", "500 or more"),
    ("-e --callgraph=8 L2_RQSTS:7499", "7500 or more"),
    ("-e" + " TIMER" * 9, "too many events"),
    ("NONSENSE", "no event called"),
    ("-e", "takes one event or more"),
    ("-r -d", "do not go together"),
    ("-c sk", "--cpu-type cannot be"),
])
def test_mistakes_are_explained(skylake, words, complaint):
    result = skylake(*words.split(), status=1)
    assert complaint in result.stderr and not result.stdout


def test_call_graphs_raise_only_a_counters_least_count(user):
    assert "90000 or more" in user.run("operf", "-g", "-e", "CYCLES:89999", "true", status=1).stderr
    user.run("ophelp", "-e", "--callgraph=8", "TIMER:10000", "PAGE_FAULTS:1")


def test_the_daemon_does_not_carry_the_tables(daemon):
    daemon.start()
    assert "libpfm" not in Path(f"/proc/{daemon.pid}/maps").read_text()


def test_op_check_perfevents_answers_by_its_status(operf, user):
    result = user.run("op-check-perfevents")
    assert result.stdout == result.stderr == ""
    default = user.run("ophelp", "-d").stdout.split(":")[0]
    assert f"default event is {default}." in user.run("op-check-perfevents", "-v").stderr
    assert "unexpected argument" in user.run("op-check-perfevents", "TIMER", status=255).stderr
