# SPDX-License-Identifier: GPL-2.0-or-later
"""opexport's profiles for clang and BOLT, against known counts and in the tools that read them."""

import re
import resource
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass, field

import pytest

from cross.debian import Sources
from support import machine

SOURCES = machine.SOURCE / "tests/workloads/compiled"
FOR_PROFILING = ["-gline-tables-only", "-fdebug-info-for-profiling"]
SCALED = 100  # what one sample on each instruction of a block comes to


def tool(*command, cwd=None):
    """The output of one of LLVM's or the system's programs, with its stderr."""
    result = subprocess.run(list(map(str, command)), cwd=cwd, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout
    return result.stdout


def clang(*arguments, cwd=None):
    return tool(machine.require_program("clang", "clang"), "-O2", f"-I{machine.SOURCE}",
                *arguments, cwd=cwd)


@dataclass
class Function:
    total: int
    entries: int = 0
    lines: dict = field(default_factory=dict)  # (offset, discriminator) -> count
    calls: dict = field(default_factory=dict)  # (offset, callee) -> count
    inlined: dict = field(default_factory=dict)  # (offset, callee) -> Function

    def counts_at(self, offset):
        return {count for (line, _), count in self.lines.items() if line == offset}

    def hottest_chain(self):
        """The names along the heaviest path of inlined calls."""
        if not self.inlined:
            return []
        (_, name), callee = max(self.inlined.items(), key=lambda item: item[1].total)
        return [name, *callee.hottest_chain()]

    def highest_count(self):
        return max([*self.lines.values(), *map(Function.highest_count, self.inlined.values())],
                   default=0)


def read_profile(path):
    """The functions, as llvm-profdata understands the file and writes it again."""
    text = tool(machine.require_program("llvm-profdata", "llvm"), "merge", "--sample",
                "--text", path, "-o", "-")
    functions, open_functions = {}, []
    for line in text.splitlines():
        if head := re.fullmatch(r"(\S+):(\d+):(\d+)", line):
            open_functions = [functions.setdefault(head[1], Function(int(head[2]), int(head[3])))]
            continue
        indent, offset, discriminator, rest = re.fullmatch(r"( +)(\d+)\.?(\d*): (.*)",
                                                           line).groups()
        del open_functions[len(indent):]
        function, (first, *targets) = open_functions[-1], rest.split()
        if first.isdigit():
            function.lines[int(offset), int(discriminator or 0)] = int(first)
            for name, count in (target.split(":") for target in targets):
                function.calls[int(offset), name] = int(count)
        else:
            name, total = first.split(":")
            open_functions.append(Function(int(total)))
            function.inlined[int(offset), name] = open_functions[-1]
    return functions


def export(user, *arguments):
    """The LLVM profile, and what opexport said."""
    said = user.run("opexport", "--format=llvm-profile", "-o", "out.afdo", *arguments).stderr
    return read_profile(user.home / "out.afdo"), said


def refusal(user, form, *arguments):
    said = user.run("opexport", f"--format={form}", "-o", "refused", *arguments, status=1).stderr
    assert not (user.home / "refused").exists()
    return said


# ---- Exact counts: each instruction that an emulator runs is one sample ----

# A predicated instruction runs as often as its block does, whatever its condition.
UNPREDICATED_ARM = ["-march=armv7-a", "-mllvm", "-ifcvt-limit=0"]
ARCHITECTURES = {
    "x86_64": ("x86_64-linux-gnu", "x86_64"),
    "i386": ("i686-linux-gnu", "i386"),
    "arm64": ("aarch64-linux-gnu", "aarch64"),
    "arm": ("arm-linux-gnueabihf", "arm", "-marm", *UNPREDICATED_ARM),
    "thumb": ("arm-linux-gnueabihf", "arm", "-mthumb", *UNPREDICATED_ARM),
    "riscv64": ("riscv64-linux-gnu", "riscv64", "-mno-relax"),
    "mipsel": ("mipsel-linux-gnu", "mipsel", "-mno-abicalls", "-G0"),
    "s390x": ("s390x-linux-gnu", "s390x"),
}


def import_trace(user, path, *flags, architecture="x86_64", times=1):
    """Build counts.c at `path`, and import its whole run, `times` over."""
    triplet, emulator, *own_flags = ARCHITECTURES[architecture]
    linker = machine.require_program(f"{triplet}-ld", f"binutils-{triplet}")
    qemu = machine.require_program(f"qemu-{emulator}-static", "qemu-user-static")
    path.parent.mkdir(exist_ok=True)
    clang(f"--target={triplet}", "-fno-pic", *own_flags, *flags, "-c", SOURCES / "counts.c",
          "-o", f"{path}.o")
    tool(linker, "--build-id", "-e", "start", f"{path}.o", "-o", path)
    trace = subprocess.run([qemu, "-singlestep", "-d", "exec,nochain", path], text=True,
                           capture_output=True,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
    counts = Counter(re.findall(r"(?m)^Trace .*\[\w+/(\w+)/", trace.stderr))
    listing = path.with_suffix(".txt")
    listing.write_text("".join(f"0x{address} {n * times}\n" for address, n in counts.items()))
    user.run("opimport", f"--image={path}", listing)
    return counts.total() * times


def offset(function, comment):
    """How far the line of counts.c with `comment` lies below the start of `function`."""
    text = (SOURCES / "counts.c").read_text()
    return text[text.index(f"void {function}("):text.index(f"/* {comment}")].count("\n")


@pytest.mark.parametrize("architecture", [
    pytest.param(name, marks=[] if name in ("x86_64", "arm64") else [pytest.mark.full])
    for name in ARCHITECTURES])
def test_counts_are_how_often_each_line_ran(user, scratch, architecture):
    import_trace(user, scratch / "counts", *FOR_PROFILING, architecture=architecture)
    profile, _ = export(user)
    assert set(profile) == {"start", "branches", "rare", "unrolled"}
    branches = profile["branches"]
    outer = branches.inlined[offset("branches", "from branches"), "outer"]
    inner = outer.inlined[offset("outer", "from outer"), "inner"]

    def most(function, name, comment):
        return max(function.counts_at(offset(name, comment)))

    assert (branches.entries, profile["rare"].entries) == (120 * SCALED, 30 * SCALED)
    assert most(profile["rare"], "rare", "rare") == 30 * SCALED
    assert most(branches, "branches", "long") == 120 * SCALED
    assert most(outer, "outer", "outer") == 120 * SCALED
    assert most(inner, "inner", "inner") == 120 * SCALED
    assert inner.calls == {(offset("inner", "call"), "rare"): 30 * SCALED}
    assert profile["start"].calls[offset("start", "loop"), "branches"] == 120 * SCALED
    assert most(profile["unrolled"], "unrolled", "unrolled") == 480 * SCALED
    assert branches.counts_at(offset("branches", "cold")) == {0}
    halves = list(branches.counts_at(offset("branches", "halves")))
    assert 105 * SCALED in halves and 15 * SCALED in halves
    assert branches.total == sum(branches.lines.values()) + outer.total


def test_clang_weighs_branches_by_the_profile(user, scratch):
    import_trace(user, scratch / "counts", *FOR_PROFILING)
    export(user)
    code = clang("--target=x86_64-linux-gnu", *FOR_PROFILING, "-S", "-emit-llvm", "-o", "-",
                 f"-fprofile-sample-use={user.home}/out.afdo", SOURCES / "counts.c")
    weights = [sorted(map(int, pair)) for pair in
               re.findall(r'"branch_weights", i32 (\d+), i32 (\d+)}', code)]
    # Only the discriminators tell apart the two sides of the line that runs 105 and 15 times.
    for share in (15 / 120, 30 / 120, 0):
        assert pytest.approx(share, abs=0.001) in [low / (low + high) for low, high in weights]


def test_it_says_when_samples_are_too_few(user, scratch):
    samples = import_trace(user, scratch / "counts", *FOR_PROFILING)
    for form in ("llvm-profile", "bolt"):
        said = user.run("opexport", f"--format={form}").stderr
        assert f"too few samples to help much: the profile has {samples:,}" in said
    import_trace(user, scratch / "counts", *FOR_PROFILING, times=10)
    for form in ("llvm-profile", "bolt"):
        assert "too few" not in user.run("opexport", f"--format={form}").stderr


@pytest.mark.parametrize("flags, message", [
    ([], "lacks the debug information"),
    (["-gline-tables-only"], "lacks the debug information"),
    (["-g", "-fpseudo-probe-for-profiling"], "built with -fpseudo-probe-for-profiling"),
    ([*FOR_PROFILING, "-mllvm", "-enable-fs-discriminator"], "built with -enable-fs-discriminator"),
])
def test_a_build_that_cannot_be_described_is_refused(user, scratch, flags, message):
    import_trace(user, scratch / "counts", *flags)
    assert message in refusal(user, "llvm-profile")


def test_a_build_without_discriminators_gets_a_warning(user, scratch):
    import_trace(user, scratch / "counts", "-g")
    profile, said = export(user)
    assert profile["rare"].entries == 30 * SCALED
    assert "has no discriminators" in said and "Add -fdebug-info-for-profiling" in said


@pytest.mark.full
@pytest.mark.parametrize("flags", [["-g"], ["-gdwarf-4"], ["-g", "-gsplit-dwarf"]], ids=" ".join)
def test_each_form_of_dwarf_gives_the_same_profile(user, scratch, flags):
    import_trace(user, scratch / "counts", *FOR_PROFILING)
    expected, _ = export(user)
    shutil.rmtree(user.session_dir)
    import_trace(user, scratch / "counts", *flags, "-fdebug-info-for-profiling")
    assert export(user)[0] == expected


def test_builds_add_up_for_clang_and_must_be_one_for_bolt(user, scratch):
    old, new = scratch / "old/counts", scratch / "new/counts"
    import_trace(user, old, *FOR_PROFILING, "-falign-functions=64")
    samples = import_trace(user, new, *FOR_PROFILING, times=2)
    profile, said = export(user)
    assert profile["rare"].entries == 3 * 30 * SCALED and f"from {new}, {old}" in said
    assert f"one build, but {new} and {old} have samples" in refusal(user, "bolt")

    shutil.rmtree(old.parent)
    profile, said = export(user)
    assert profile["rare"].entries == 2 * 30 * SCALED
    assert f"left out: cannot find the build of {old}" in said
    rows = user.run("opexport", "--format=bolt").stdout.splitlines()[1:]
    assert sum(int(row.split()[3]) for row in rows) == samples

    moved = new.parent.rename(scratch / "moved")
    for form in ("llvm-profile", "bolt"):
        assert f"cannot find the build of {new}" in refusal(user, form)
    assert export(user, f"--image-path={moved}")[0] == profile


def test_builds_at_one_path_are_told_apart(user, scratch):
    program = scratch / "bin/counts"
    import_trace(user, program, *FOR_PROFILING, "-falign-functions=64")
    kept = program.parent.rename(scratch / "kept")
    import_trace(user, program, *FOR_PROFILING, times=2)
    assert export(user)[0]["rare"].entries == 2 * 30 * SCALED
    profile, said = export(user, f"--image-path={kept}")
    assert profile["rare"].entries == 3 * 30 * SCALED
    assert len(set(re.findall(r"counts \(build (\w{8})\)", said))) == 2
    assert "since:, until: or host:" in refusal(user, "bolt", f"--image-path={kept}")


def test_one_of_several_programs_must_be_selected(user, scratch):
    import_trace(user, scratch / "busy", *FOR_PROFILING, times=2)
    import_trace(user, scratch / "calm", *FOR_PROFILING, "-falign-functions=64")
    for form in ("llvm-profile", "bolt"):
        said = refusal(user, form)
        assert "several have samples" in said and "program:busy" in said
    assert export(user, "program:calm")[0]["rare"].entries == 30 * SCALED


# ---- Recordings of a C++ program ----

@pytest.fixture(scope="module")
def built_shapes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shapes")
    clang(*FOR_PROFILING, "-shared", "-fPIC", "-DENTRY=in_library", SOURCES / "twin.c",
          "-o", directory / "libtwin.so")
    clang(*FOR_PROFILING, "-fno-rtti", "-fno-exceptions", SOURCES / "shapes.cc", SOURCES / "twin.c",
          "-L.", "-ltwin", "-Wl,-q,-rpath,$ORIGIN", "-o", "shapes", cwd=directory)
    return directory


@pytest.fixture
def shapes(built_shapes, scratch):
    return shutil.copytree(built_shapes, scratch / "shapes") / "shapes"


DRAW, SCALE = "_ZNK3art6Square4drawEd", "_ZN3art5scaleEi"


def test_cxx_with_a_library_from_a_session_and_an_archive(user, operf, shapes):
    operf("-g", shapes, 250)
    profile, said = export(user)
    assert {DRAW, SCALE, "twin", "library_loop"} <= set(profile)
    repeat, step, spin = profile[DRAW].hottest_chain()
    assert repeat.startswith("_ZN3art") and "6repeat" in repeat
    assert step.startswith(f"_ZZ{DRAW[2:]}") and spin == "_ZL4spinm"
    assert profile[SCALE].hottest_chain() == ["_ZL4burnd", "_ZL4spinm"]
    assert profile["library_loop"].hottest_chain() == ["burn", "spin"]
    assert "several functions called twin" in said

    remarks = clang(*FOR_PROFILING, f"-fprofile-sample-use={user.home}/out.afdo", "-S",
                    "-Rpass-analysis=sample-profile", SOURCES / "shapes.cc", "-o", "/dev/null")
    applied = set(map(int, re.findall(r"remark: Applied (\d+) samples", remarks)))
    for function in (DRAW, SCALE):
        assert profile[function].highest_count() in applied - {0}

    user.run("oparchive", "-o", "shapes.opar")
    assert export(user, "archive:shapes.opar")[0] == profile
    assert set(export(user, "libtwin.so")[0]) <= {"library_loop", "in_library"}


@pytest.mark.full
def test_stacks_give_indirect_calls_their_targets(user, operf, scratch):
    flags = [*FOR_PROFILING, "-fno-rtti", "-fno-exceptions", SOURCES / "dispatch.cc"]
    quick, slow = "_ZNK5Quick4stepEv", "_ZNK4Slow4stepEv"
    clang(*flags, "-o", scratch / "dispatch")
    operf("-g", "--frequency=10000", scratch / "dispatch", 2400)
    profile, _ = export(user)
    assert set(profile["forward"].calls) == {(5, quick)}
    assert set(profile["merged"].calls) == {(5, "take"), (7, "take")}
    often, seldom = (profile["mixed"].calls[2, name] for name in (quick, slow))
    assert often > seldom > 0
    remarks = clang(*flags, f"-fprofile-sample-use={user.home}/out.afdo", "-Rpass=pgo-icall-prom",
                    "-o", scratch / "rebuilt")
    assert f"Promote indirect call to {quick} with count {often} " in remarks


def test_a_stripped_program_is_described_by_its_original(user, operf, shapes, scratch):
    (scratch / "kept").mkdir()
    shutil.copy(shapes, scratch / "kept")
    tool("strip", shapes)
    operf(shapes, 100)
    assert "no symbol table" in refusal(user, "bolt")
    profile, said = export(user)
    assert DRAW not in profile and f"{shapes} lacks the debug information" in said
    assert DRAW in export(user, f"--image-path={scratch}/kept")[0]
    assert DRAW in user.run("opexport", "--format=bolt", f"--image-path={scratch}/kept").stdout


def test_gcc_is_refused_for_clang_and_serves_bolt(user, operf, workloads):
    operf(workloads("split"), 100)
    assert "split was not built by clang, but by GNU C" in refusal(user, "llvm-profile")
    result = user.run("opexport", "--format=bolt")
    assert " fifty" in result.stdout and "Link it with -Wl,-q" in result.stderr


def test_an_event_that_is_not_time_gets_a_warning(user, operf, workloads):
    operf("-e", "PAGE_FAULTS:1", workloads("touch"), workloads("libtouch.so"), "file")
    said = user.run("opexport", "--format=bolt").stderr
    assert "PAGE_FAULTS may not show how often code runs" in said


def assert_bolt_matched_all(profile, log):
    names = {row.split()[1] for row in profile.read_text().splitlines()[1:]}
    # BOLT counts apart the functions that it matched but cannot rewrite.
    counts = re.findall(r"(\d+) (?:out of \d+ functions .* non-empty|functions? with profile)", log)
    assert sum(map(int, counts)) == len(names)
    return names


def test_bolt_matches_every_function(user, operf, shapes):
    machine.require_x86_64()
    bolt = machine.require_program("llvm-bolt-16", "bolt-16")
    report = operf(shapes, 250)
    user.run("opexport", "-o", "shapes.fdata")
    profile, bolted = user.home / "shapes.fdata", shapes.with_name("bolted")
    log = tool(bolt, shapes, "-o", bolted, f"-data={profile}", "-reorder-blocks=ext-tsp",
               "-reorder-functions=hfsort", "-split-functions", "-split-all-cold")
    assert assert_bolt_matched_all(profile, log) >= {DRAW, SCALE, "twin/1", "twin/2"}
    rows = [row.split() for row in profile.read_text().splitlines()[1:]]
    assert (sum(int(row[3]) for row in rows if row[1] == SCALE)
            == report.of(shapes).totals("symbol")["art::scale(int)"])

    assert user.run("operf", bolted, 50).stdout == "drawn\n"
    assert "BOLT has already rewritten" in refusal(user, "bolt")


@pytest.mark.full
def test_bolt_gives_a_local_function_its_own_samples(user, shapes):
    machine.require_x86_64()
    bolt = machine.require_program("llvm-bolt-16", "bolt-16")
    _, second = (int(row.split()[0], 16) for row in tool("nm", "-n", shapes).splitlines()
                 if row.endswith(" twin"))
    (user.home / "list.txt").write_text(f"{second:#x} 1000\n")
    user.run("opimport", f"--image={shapes}", "list.txt")
    user.run("opexport", "-o", "twin.fdata")
    log = tool(bolt, shapes, "-o", "/dev/null", f"-data={user.home}/twin.fdata", "-print-cfg")
    with_profile = [int(re.search(r"Address +: (\w+)", part)[1], 16)
                    for part in log.split("Binary Function")
                    if re.search(r"Exec Count +: [1-9]", part)]
    assert with_profile == [second]


# ---- Real programs ----

# Each has its package, how many samples to train on, and the arguments of training and trial.
# SQLite's time is spread over far more lines, and with fewer samples their noise eats its margin.
REAL_PROGRAMS = {
    "lua": ("lua5.4", 50_000, [SOURCES / "mix.lua", 1000, 3000, 1],
            [SOURCES / "mix.lua", 8, 5000, 7]),
    "sqlite": ("sqlite3", 500_000, ["--memdb", "--verify", "--size", 20],
               ["--memdb", "--verify", "--size", 12]),
}


@pytest.mark.full
@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_a_real_program_runs_fewer_instructions(user, operf, scratch, name):
    machine.require_x86_64()
    for program, package in [("clang-19", "clang-19"), ("llvm-bolt-19", "bolt-19"),
                             ("valgrind", "valgrind"), ("tclsh", "tcl")]:
        machine.require_program(program, package)
    package, wanted, training, trial = REAL_PROGRAMS[name]

    def build(kind):
        tool("make", "-C", scratch, "-f", SOURCES / "programs.mk",
             f"SOURCE={Sources().unpacked(package)}", f"{name}.{kind}")
        return scratch / f"{name}.{kind}"

    def measure(program):
        """The instructions of the trial, and the checksum that it prints."""
        result = user.run("valgrind", "--tool=cachegrind", "--cache-sim=no", program, *trial)
        return (int(re.search(r"I +refs: +([\d,]+)", result.stderr)[1].replace(",", "")),
                result.stdout.splitlines()[-1])

    plain = build("plain")
    stored = 0
    while stored < wanted:
        said = user.run("operf", "--append", "-g", "--stack-copy=1024", "--frequency=10000", plain,
                        *training).stderr
        stored += int(re.search(r"([1-9][\d,]*) stored", said)[1].replace(",", ""))
    for suffix in ("afdo", "fdata"):
        assert "too few" not in user.run("opexport", "-o", scratch / f"{name}.{suffix}").stderr
    (before, checksum), (after, new_checksum) = measure(plain), measure(build("sampled"))
    print(f"{name}: {before:,} instructions at -O2, and {1 - after / before:.1%} fewer")
    assert after <= 0.93 * before and new_checksum == checksum

    assert user.run(build("bolted"), *trial).stdout.splitlines()[-1] == checksum
    assert_bolt_matched_all(scratch / f"{name}.fdata", (scratch / f"{name}.bolt.log").read_text())
