# SPDX-License-Identifier: GPL-2.0-or-later
"""Every source of names, and the code that must stay without one."""

import re
from pathlib import Path

import pytest

from support import machine
from support.guests import make_guest
from support.stage import Case, each_recorder, in_programs, resume, wait_until_stopped
from support.workloads import SPLIT_TRUTH

LAYOUTS = ("split", "split_nopie", "split_huge", "split_lld", "split_lld_huge", "split_i386",
           "split_debuglink", "split_lld_debuglink", "split_minidebug")
PLTS = ("plt", "plt_ibt", "plt_lld")
VDSOS = ("vdso", "vdso_i386")
CASES = {name: Case(name, f"./{name} 300") for name in (*LAYOUTS, *PLTS, *VDSOS, "split_stripped")}
CASES["split_buildid"] = Case("split_buildid", """
    mkdir lib; mv debug lib
    unshare -m sh -ec 'mount -t overlay none -o lowerdir=$PWD/lib:/usr/lib /usr/lib
        exec ./split_buildid 300'""", root=True)


@each_recorder
@pytest.mark.parametrize("case", [*LAYOUTS, "split_buildid"])
def test_any_layout_and_any_symbol_table(stage, recorder, case):
    in_programs(stage.result(recorder, case)).assert_shares(SPLIT_TRUTH)


@each_recorder
def test_stripped_code_is_given_to_no_neighbour(stage, recorder):
    report = in_programs(stage.result(recorder, "split_stripped"))
    assert report.where(unnamed=True).samples > 100
    named = report.select(lambda row: "unnamed" not in row).totals("symbol")
    assert all(name.endswith("@plt") for name in named if name), named


def test_a_label_does_not_reach_over_a_stripped_function(user, operf):
    (user.home / "label.c").write_text("""
        #include "tests/workloads/burn.h"
        __asm__(".text; .globl label; .type label, %function; label: nop");
        static KEEP void hidden(void) { burn(100); }
        int main(void) { hidden(); }""")
    user.run("gcc", "-O1", "-fno-toplevel-reorder", f"-I{machine.SOURCE}", "-Wl,-x", "-o", "label",
             "label.c")
    report = in_programs(operf("./label"))
    assert report.where(unnamed=True).samples > 50 and not report.where(symbol="label").rows


@each_recorder
@pytest.mark.parametrize("case", PLTS)
def test_no_stub_is_nameless_or_named_after_another(stage, recorder, case):
    totals = in_programs(stage.result(recorder, case)).totals("symbol")
    assert totals["call_loop"] and not totals["never_called@plt"], totals
    assert totals[None] <= 1, totals


def test_stubs_get_samples(stage):
    """The PLT stubs' share depends on the CPU and may be tiny, so all the cases are pooled."""
    names = {name for case in PLTS for name in stage.result("nobody", case).totals("symbol")}
    assert names & {"nop_one@plt", "nop_two@plt", "strlen@plt"}, names


@each_recorder
@pytest.mark.parametrize("case", VDSOS)
def test_the_vdso(stage, recorder, case):
    clock = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")
    if clock.read_text() not in ("tsc\n", "arch_sys_counter\n"):
        pytest.skip("this clock source may need a system call")
    rows = stage.result(recorder, case).where(image="[vdso]")
    assert rows.samples > 40
    assert len(rows.totals("build_id")) == 1 and None not in rows.totals("build_id")
    names = set(rows.totals("symbol")) - {None}
    assert all(re.search("clock_gettime|__kernel_vsyscall", name) for name in names), names


def programs_in(report):
    """The BPF programs' rows, by the name that they were loaded with."""
    # The tag tells them from the kernel's own functions, such as bpf_prog_calc_tag().
    return {match[1]: count for symbol, count in report.totals("symbol").items()
            if (match := re.fullmatch("bpf_prog_[0-9a-f]{16}_?(.*)", str(symbol)))}


def test_bpf_programs_from_before_and_after_the_start(daemon, user, workloads):
    jit = Path("/proc/sys/net/core/bpf_jit_enable")
    program = workloads("filter")
    if user.run(program, "probe", 0, status=None).returncode or (
            jit.exists() and jit.read_text() == "0\n"):
        pytest.skip("this kernel compiles no BPF program for us")
    early = user.start(program, "early", 300, "wait")
    wait_until_stopped(early)
    daemon.start()
    resume(early)
    user.finish(early)
    user.run(program, "late", 300)
    daemon.shutdown()
    found = programs_in(daemon.report("-l").of(program))
    assert found.keys() == {"early", "late"} and min(found.values()) > 20, found


def test_a_system_call_is_not_named_for_another_abi(operf):
    machine.require_root("sample the kernel")
    machine.require_x86_64()
    report = operf("/usr/bin/python3", "-c", "import os\nfor _ in range(1000000): os.getppid()")
    names = [name for name in report.totals("symbol") if "getppid" in str(name)]
    assert names and not any("ia32" in name for name in names), names


# Each application's time is in one module or program alone, so any other name is a wrong one.
COME_AND_GO = """
for name in first second; do cp /usr/bin/write_to /usr/bin/$name; done
for name in early late; do cp /usr/bin/filter /usr/bin/$name; done
for backend in perf driver; do
    control="opcontrol --session-dir=/out/$backend"
    [ $backend = perf ] || modprobe opsample
    early early 800 wait &
    sleep 0.5
    $control --start --backend=$backend
    kill -CONT $!
    wait $!
    sleep 0.2
    late late 800
    for name in first second; do
        modprobe $name
        cut -d' ' -f1,6 /proc/modules | grep $name >>/out/$backend.addresses
        # The daemon must see the module while it is loaded, both before and after its samples.
        $control --dump
        $name /sys/module/$name/parameters/spin_ms 800
        $control --dump
        rmmod $name
    done
    $control --shutdown
done
"""


@pytest.mark.cross
@pytest.mark.full
def test_kernel_code_that_takes_the_place_of_other_code(user, scratch):
    hot = (machine.SOURCE / "tests/guest/driver/hot_module/hot.c").read_text()
    twins = scratch / "twins"
    twins.mkdir()
    (twins / "Kbuild").write_text("obj-m := first.o second.o\n")
    for name in ("first", "second"):
        (twins / f"{name}.c").write_text(hot.replace("hot_function", f"{name}_function"))
    guest = make_guest(scratch / "guest", "x86_64", icount=True)
    guest.add_commands()
    guest.add_workload("filter")
    guest.add_c_program(machine.SOURCE / "tests/guest/write_to.c")
    guest.add_modules(machine.SOURCE / "kmodule")
    guest.add_modules(twins)
    outcome = guest.run(COME_AND_GO)
    for backend in ("perf", "driver"):
        addresses = (outcome.files / f"{backend}.addresses").read_text().split()[1::2]
        assert addresses[0] == addresses[1], "the modules did not share an address"
        report = user.report("-l", session_dir=outcome.files / backend)
        for name, other in (("first", "second"), ("second", "first")):
            totals = report.of(f"/usr/bin/{name}").totals("symbol")
            assert totals[f"{name}_function"] > 200 and not totals[f"{other}_function"], (
                backend, totals)
        for name in ("early", "late"):
            assert programs_in(report.of(f"/usr/bin/{name}")).keys() == {name}, backend
