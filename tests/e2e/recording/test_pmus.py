# SPDX-License-Identifier: GPL-2.0-or-later
"""PMUs that are not at hand: a made-up sysfs, and tests/workloads/made_up_pmu.c for the kernel."""

import csv
import json

import pytest

from support import machine
from support.workloads import SPLIT_TRUTH

RAW, FIRST_CLUSTER = 4, 100
MOUNT_AND_RUN = 'mount --bind "$0" /sys/bus/event_source/devices && exec "$@"'


class Board:
    def __init__(self, user, library, directory, model):
        self.user = user
        self.sysfs, self.log = directory / "devices", directory / "opened"
        self.cpus = machine.require_two_cpus() if model == "big.little" else []
        files = {"cpu/type": RAW, **({"cpu/caps/max_precise": 3} if "pebs" in model else {})}
        if self.cpus:
            files = {"armv8_cortex_a55/type": FIRST_CLUSTER, "armv8_cortex_a55/cpus": self.cpus[0],
                     "armv8_cortex_a76/type": FIRST_CLUSTER + 1,
                     "armv8_cortex_a76/cpus": self.cpus[1]}
        for name, value in files.items():
            (self.sysfs / name).parent.mkdir(parents=True, exist_ok=True)
            (self.sysfs / name).write_text(f"{value}\n")
        self.env = {"LD_PRELOAD": str(library), "PMU_MODEL": model, "PMU_LOG": str(self.log),
                    "PMU_CPUS": ",".join(map(str, self.cpus)),
                    "ASAN_OPTIONS": user.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}

    def run(self, *command, **options):
        self.log.write_text("")
        return self.user.run("unshare", "--mount", "sh", "-c", MOUNT_AND_RUN, self.sysfs, *command,
                             env=self.env, **options)

    def opened(self, field):
        """The values of `field` in the last command's events, less those it tried on itself."""
        events = map(json.loads, self.log.read_text().splitlines())
        return {event[field] for event in events if event["pid"] != 0}

    def count(self, *arguments, before=()):
        said = self.run(*before, "ocount", "-b", *arguments).stdout
        return {name: (int(count), percent) for name, count, percent in
                filter(None, csv.reader(said.splitlines()))}


@pytest.fixture
def board(user, workloads, scratch):
    machine.require_mount_namespace()
    return lambda model: Board(user, workloads("libmade_up_pmu.so"), scratch, model)


def test_each_cluster_is_counted_once(board, workloads):
    arm = board("big.little")
    hop = workloads("syscalls"), "hop", 20
    for cpus, command in ((arm.cpus[:1], ["true"]), (arm.cpus[1:], ["true"]), (arm.cpus, hop)):
        counts = arm.count("-e", "PAGE_FAULTS,INSTRUCTIONS,r8", *command,
                           before=["taskset", "-c", ",".join(map(str, cpus))])
        assert counts["PAGE_FAULTS"][0] > 10
        assert counts["INSTRUCTIONS"] == counts["r8"] == counts["PAGE_FAULTS"], cpus


def test_the_default_event_is_the_same_on_each_cluster(board):
    arm = board("big.little")
    for cpu in arm.cpus:
        assert arm.run("taskset", "-c", cpu, "ophelp", "-d").stdout.startswith("CYCLES:")


def test_a_pmu_that_ignores_precision_is_not_called_precise(board):
    arm = board("big.little")
    arm.run("operf", "true")
    assert arm.opened("precise") == {0}
    said = arm.run("operf", "--precise=1", "true", status=1).stderr
    assert "has no precise form of it\n  Use --precise=0" in said


def test_a_pmu_without_interrupts_still_counts(board):
    riscv = board("no-interrupt")
    assert riscv.count("true")["CYCLES"][0] > 0
    assert "Using default event: TIMER" in riscv.run("operf", "true").stderr
    said = riscv.run("operf", "-e", "CYCLES", "true", status=1).stderr
    assert "counts it, but cannot interrupt" in said and "ocount" in said


def test_the_best_precision_that_works_is_used_and_shown(board, user, workloads):
    intel, split = board("pebs"), workloads("split")
    intel.run("operf", "--frequency=9999", split, 150)
    assert intel.opened("precise") == {2}
    user.report("-l").of(split).assert_shares(SPLIT_TRUTH)
    assert "CPU cycles; precise level 2" in user.run("opreport").stdout
    for options, level in ((["--precise=1"], 1), (["--precise=0"], 0), (["-e", "r1a8"], 0),
                           (["-g"], 0), (["-g", "--precise=2"], 2)):
        intel.run("operf", *options, "true")
        assert intel.opened("precise") == {level}, options
    assert "Use --precise=2, or auto" in intel.run("operf", "--precise=3", "true", status=1).stderr
    assert "no effect on TIMER" in intel.run("operf", "--precise=2", "-eTIMER", "true").stderr
    intel.count("-e", "CYCLES", "true")
    assert intel.opened("precise") == {0}


def test_data_addresses_are_precise_even_with_call_graphs(board):
    machine.require_x86_64()
    machine.require_file("/usr/include/perfmon/pfmlib.h", "libpfm4-dev")
    intel = board("pebs")
    intel.env["LIBPFM_FORCE_PMU"] = "skl"
    record = "operf", "-g", "--data-addresses", "-e", "MEM_INST_RETIRED.ALL_LOADS"
    intel.run(*record, "true")
    assert intel.opened("precise") == {1}
    assert "Leave out --precise=0" in intel.run(*record, "--precise=0", "true", status=1).stderr


def test_precision_that_delivers_nothing_is_not_used(board):
    guest = board("mute-pebs")
    assert "Using default event: CYCLES" in guest.run("operf", "true").stderr
    assert guest.opened("precise") == {0}


def test_a_raw_code_reaches_the_kernel(board, user):
    intel = board("pebs")
    intel.run("operf", "-e", "r01A8:500", "true")
    assert (intel.opened("type"), intel.opened("config")) == ({RAW}, {0x1a8})
    assert intel.run("ophelp", "r1a8").stdout == f"{0x1a8}\n"
    assert list(intel.count("-e", "r1a8:0:0:1", "true")) == ["r1a8:0:0:1"]


@pytest.mark.parametrize("model, sampling, counting", [
    ("pebs", 1, 0), ("no-guests", 1, 1), ("no-exclusion", 0, 0)])
def test_guests_are_left_out_as_the_pmu_allows(board, model, sampling, counting):
    host = board(model)
    assert "Using default event: CYCLES" in host.run("operf", "true").stderr
    assert host.opened("exclude_guest") == {sampling}
    assert host.count("true")["CYCLES"][0] > 0
    assert host.opened("exclude_guest") == {counting}


def test_call_graphs_fall_back_to_the_timer(board):
    s390 = board("no-stacks")
    assert "Using default event: CYCLES" in s390.run("operf", "--runtimes=none", "true").stderr
    assert "Using default event: TIMER" in s390.run("operf", "-g", "true").stderr
    assert "gives no stacks" in s390.run("operf", "-g", "-e", "CYCLES", "true", status=1).stderr


def test_the_rings_of_cycles_follow_the_frequency(board):
    intel = board("pebs")

    def watermark(event, frequency):
        intel.run("operf", "--runtimes=none", "-e", event, f"--frequency={frequency}", "true")
        return max(intel.opened("watermark"))

    assert watermark("CYCLES", 499) == watermark("TIMER", 499) < watermark("CYCLES", 40000)


def test_the_summary_has_the_counters_where_there_are_any(board):
    said = board("pebs").run("ocount", "--summary", "true").stdout
    assert " GHz\n" in said and " a cycle\n" in said
    assert said.count(" 1000.00 in 1,000 instructions\n") == 2
