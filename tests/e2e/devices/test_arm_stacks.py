# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks on 32-bit ARM: in a guest of 128 MB, and against the rules of a real library."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from cross.build import Build
from guest.packages import unpacked
from support.guests import make_guest, require_target
from support.report import share_margin
from support.stacks import assert_all_through, folded, matching

pytestmark = [pytest.mark.cross, pytest.mark.full]

INSTRUCTION_SETS = ("thumb", "arm")
STARTUP = "_start;__libc_start_main;[^;]+;"

PERL_SCRIPT = """
my (%seen, $total);
sub depth { $_[0] < 2 ? 1 : depth($_[0] - 1) + depth($_[0] - 2) }
for my $i (1 .. 2500) {
    my $line = join ",", map { sprintf "%x", $i * $_ } 1 .. 8;
    $seen{$_}++ for split /,/, $line;
    $total += length($1) + sqrt($i) + depth(4) if $line =~ /([a-f]+)\\d/;
}
my @sorted = sort { $seen{$b} <=> $seen{$a} or $a cmp $b } keys %seen;
"""
LUA_SCRIPT = """
local function depth(n) return n < 2 and 1 or depth(n - 1) + depth(n - 2) end
local lines = {}
for i = 1, 20000 do
  lines[i] = string.format("%x,%f", i * 7919, math.sin(i)):gsub("%d+", string.reverse) .. depth(6)
end
table.sort(lines)
"""


def assert_true_paths(stacks, start):
    assert_all_through(stacks, "leaf", f"{start}main;via_[ab];(middle;){{4}}leaf")
    total = matching(stacks, ";leaf$")
    assert abs(100 * matching(stacks, "via_a;.*leaf$") / total - 75) <= share_margin(75, total)


def test_stacks_in_a_small_guest(user, scratch):
    guest = make_guest(scratch / "guest", "armhf", memory_mb=128, icount=True, slowness=2)
    guest.add_commands(static=True)
    commands = {}
    for name in (f"chain_{kind}{tables}" for kind in INSTRUCTION_SETS for tables in ("", "_bare")):
        commands[name] = f"{guest.add_workload(name)} 300 3"
    commands["handler"] = f"{guest.add_workload('handler_bare')} 100"
    commands["threads"] = f"{guest.add_workload('mainexit')} 80"
    commands["fp"] = "--unwind=fp chain_thumb 10"
    for name, package, script in (("perl", "perl-base", PERL_SCRIPT),
                                  ("lua5.4", "lua5.4", LUA_SCRIPT)):
        guest.add_packaged_program(package, f"usr/bin/{name}")
        (scratch / name).write_text(script)
        commands[name] = f"{name} {guest.add(scratch / name, f'/root/{name}.script')}"
    # Reading the kernel's names takes this machine seconds, so only one recording includes it.
    script = "".join(f"operf -g -e TIMER:1000000:0:0:1 -d /out/{name} {command} "
                     f"2>/out/{name}.said\n" for name, command in commands.items())
    script += "operf -g --frequency=2000 -d /out/kernel chain_thumb 200 2>/out/kernel.said"
    outcome = guest.run(script, timeout=600)

    def session(name):
        return f"--session-dir={outcome.files / name}"

    def said(name):
        return (outcome.files / f"{name}.said").read_text()

    for name in (f"chain_{kind}" for kind in INSTRUCTION_SETS):
        assert_true_paths(folded(user, session(name)), STARTUP)
        assert "unwind table" not in said(name)
        # The instructions lead as far as main(), which never returns.
        assert_true_paths(folded(user, session(f"{name}_bare")), "")
        assert f"stacks are cut in /usr/bin/{name}_bare" in said(f"{name}_bare")
        assert "-funwind-tables" in said(f"{name}_bare")
    assert_all_through(folded(user, session("handler")), "in_handler",
                       f"{STARTUP}main;interrupted;[^;]+;on_signal;in_handler")
    # Debian's C library has no table for start_thread(), which never returns.
    assert_all_through(folded(user, session("threads")), "thread_one", "[^;]+;thread_one")
    assert "-marm -mapcs-frame" in said("fp")

    # The ring overflows while those names are read. What it could not hold must be owned up to.
    accounting = user.report(session_dir=outcome.files / "kernel").accounting
    assert accounting["taken"] + accounting["lost"] >= 380
    assert matching(folded(user, session("kernel")), f"^{STARTUP}main;via_a;middle;leaf$") > 50

    # Both are as Debian builds them: stripped, and with no tables. Only perl exports main().
    for name, pattern in (("perl", "(^|;)main;"), ("lua5.4", "^[^;]+;__libc_start_main;")):
        stacks = folded(user, session(name))
        total = sum(stacks.values())
        print(f"{name}: {matching(stacks, pattern)} of {total} stacks reach main")
        assert total > 500 and matching(stacks, pattern) >= 0.95 * total


def code_ranges(debug_file):
    """The stretches of code, by the symbols that mark ARM ($a), Thumb ($t) and data ($d)."""
    listing = subprocess.check_output(["readelf", "--syms", "--wide", debug_file], text=True,
                                      stderr=subprocess.DEVNULL)
    marks = sorted({(int(address, 16), kind)
                    for address, kind in re.findall(r"(?m): (\w+) .* \$([atd])$", listing)})
    return "".join(f"{start | (kind == 't'):x} {end:x}\n"
                   for (start, kind), (end, _) in zip(marks, marks[1:]) if kind != "d")


# armhf's C library is Thumb code with some ARM among it, and armel's is all ARM.
@pytest.mark.parametrize("architecture", ["armhf", "armel"])
def test_a_c_librarys_code_agrees_with_its_debug_frame(architecture):
    require_target("armhf")
    if "OPSAMPLE_BUILD" not in os.environ:
        pytest.skip("needs OPSAMPLE_BUILD, the build tree in which to make compare_arm")
    tree, program = Path(os.environ["OPSAMPLE_BUILD"]).resolve(), "tests/unit/unwind/compare_arm"
    subprocess.check_call(["flock", tree, "make", "--silent", "-C", tree, program])
    packages = unpacked(architecture, "libc6", "libc6-dbg")
    library = next(packages.glob("lib/*/libc.so.6"))
    notes = subprocess.check_output(["readelf", "--notes", library], text=True)
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    debug_file = packages / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"
    tallies = json.loads(subprocess.check_output([tree / program, library, debug_file, "1"],
                                                 input=code_ranges(debug_file), text=True))
    print(architecture, tallies)
    for tally in tallies.values():
        assert tally["found"] >= 0.9 * tally["asked"] and tally["compared"] > 5000
        assert tally["wrong"] <= tally["compared"] / 5000


# In ARM code the linker merges via_a() and via_b(); in Thumb their rules are in .ARM.extab. Nothing
# shows where a function without a frame, such as leaf(), ends.
@pytest.mark.parametrize("kind, single", [("arm", ["middle"]),
                                          ("thumb", ["middle", "via_a", "via_b"])])
def test_a_stripped_file_has_ranges_only_for_single_functions(user, scratch, kind, single):
    target = require_target("armhf")
    original, stripped = Build(target).workload(f"chain_{kind}"), scratch / "stripped"
    subprocess.check_call([f"{target.triplet}-strip", original, "-o", stripped])
    listing = subprocess.check_output([f"{target.triplet}-nm", original], text=True)
    starts = {name: int(address, 16) & ~1
              for address, name in re.findall(r"(?m)^(\w+) [tT] (\w+)$", listing)}
    counts = {"middle": 8, "via_a": 4, "via_b": 2, "leaf": 1}
    (scratch / "samples").write_text("".join(f"{starts[name] + 4:#x}\n" * count
                                             for name, count in counts.items()))
    session = f"--session-dir={scratch / 'session'}"
    user.run("opimport", f"--image={stripped}", session, scratch / "samples")
    report = user.run("opreport", "-l", session).stdout
    assert re.findall(r"(?m)^ *(\d+) .*stripped\+(0x\w+)", report) == [
        (str(counts[name]), hex(starts[name])) for name in single]
