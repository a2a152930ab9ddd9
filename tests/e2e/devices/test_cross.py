# SPDX-License-Identifier: GPL-2.0-or-later
"""Word size and byte order change no byte of a session or an archive, and a device needs little."""

import pytest

from cross.build import Build
from cross.targets import native
from guest.elf import interpreters, needed_libraries
from support.guests import require_target
from support.machine import require_program, require_x86_64

pytestmark = pytest.mark.cross

DEVICE_COMMANDS = {"opcontrol", "oprofiled", "operf", "ocount", "ophelp", "oparchive",
                   "op-check-perfevents"}
FOREIGN = ["i386", *(pytest.param(name, marks=pytest.mark.full)
                     for name in ("armhf", "arm64", "mipsel", "s390x"))]
STATIC = [pytest.param(f"{name}-musl", marks=pytest.mark.full)
          for name in ("armhf", "arm64", "x86_64")]
RISCV = pytest.param("riscv64", marks=pytest.mark.full)


class Machine:
    """Runs one architecture's collector-only build: under qemu-user, unless it is the host's."""

    def __init__(self, user, architecture):
        self.user = user
        target = require_target(architecture)
        self.build = Build(target)
        self.emulator = [] if target == native() else target.emulator()
        if self.emulator:
            require_program(self.emulator[0], "qemu-user-static")

    def replay(self, session_dir, programs):
        """Returns the number of samples stored."""
        replay = self.build.program("tests/replay/replay")
        return int(self.user.run(*self.emulator, replay, session_dir, *programs).stdout)

    def archive(self, output, *arguments):
        oparchive = self.build.stage() / "usr/bin/oparchive"
        self.user.run(*self.emulator, oparchive, "-o", output, *arguments)
        return output


@pytest.fixture
def host(user):
    return Machine(user, native().name)


@pytest.fixture(params=[*FOREIGN, *STATIC, RISCV])
def device(user, request):
    return Machine(user, request.param)


@pytest.fixture
def programs(host, device):
    """The host's build and the foreign build must read each other's ELF files alike."""
    return [host.build.workload("split"), device.build.workload("split")]


def files_of(session_dir):
    return {path.name: path.read_bytes() for path in (session_dir / "samples/current").iterdir()}


def test_the_same_records_give_the_same_bytes(user, scratch, host, device, programs):
    stored = host.replay(scratch / "host", programs)
    assert device.replay(scratch / "device", programs) == stored
    ours, theirs = files_of(scratch / "host"), files_of(scratch / "device")
    assert sorted(theirs) == sorted(ours)
    assert [name for name in ours if theirs[name] != ours[name]] == []

    # Comparing nearly empty sessions would prove nothing, so check what this one holds.
    zstd_magic = bytes.fromhex("28b52ffd")
    assert sum(zstd_magic in data for data in theirs.values()) >= 5
    report = user.report("-l", "--merge=all", session_dir=scratch / "device")
    assert report.samples == stored > 2**32
    assert max(row["samples"] for row in report.rows) > 2**32
    assert report.accounting["lost"] > 2**32
    assert report.accounting["idle"] > 0 and report.accounting["dropped"]["no_mapping"] > 0
    assert report.where(image="vmlinux", symbol="kernel_function_40").samples > 0
    assert any(image.startswith("anon ") for image in report.totals("image"))
    for program in programs:
        assert report.where(image=program, symbol="fifty").samples > 0


def test_each_reads_the_others_sessions_and_archives(user, scratch, host, device, programs):
    host.replay(scratch / "host", programs)
    device.replay(scratch / "device", programs)
    by_device = device.archive(scratch / "by-device.opar", f"--session-dir={scratch}/host")
    by_host = host.archive(scratch / "by-host.opar", f"--session-dir={scratch}/device")
    assert by_device.read_bytes() == by_host.read_bytes()

    again_by_device = device.archive(scratch / "again-by-device.opar", f"archive:{by_host}")
    again_by_host = host.archive(scratch / "again-by-host.opar", f"archive:{by_device}")
    assert again_by_device.read_bytes() == again_by_host.read_bytes()
    original = user.report("-l", session_dir=scratch / "host")
    copy = user.report("-l", f"archive:{again_by_device}")
    assert (copy.rows, copy.accounting) == (original.rows, original.accounting)


@pytest.mark.parametrize("architecture", ["x86_64", *FOREIGN])
def test_the_collector_is_small_and_needs_few_libraries(architecture):
    """The sysroot has headers only for these, libpfm and zlib, so no other can creep in."""
    commands = list((Build(require_target(architecture)).stage() / "usr/bin").iterdir())
    assert DEVICE_COMMANDS <= {command.name for command in commands}
    assert "opreport" not in {command.name for command in commands}
    libraries = {name.partition(".so")[0] for command in commands
                 for name in needed_libraries(command) if not name.startswith("ld")}
    libraries.discard("libatomic")  # only for a CPU without 64-bit atomics
    assert libraries == {"libc", "libdw", "libelf", "liblzma", "libpopt", "libzstd"}
    assert sum(command.lstat().st_size for command in commands) < 1_000_000


@pytest.mark.parametrize("architecture", STATIC)
def test_the_static_file_needs_nothing_and_reports_as_the_host_does(user, scratch, architecture):
    device = Machine(user, architecture)
    folder = device.build.stage() / "usr/bin"
    assert {path.name for path in folder.iterdir() if path.is_symlink()} >= {
        *DEVICE_COMMANDS, "opreport"}
    assert not needed_libraries(folder / "opsample") and not interpreters(folder / "opsample")
    assert not any("unwinder" in feature for feature in device.build.left_out())
    if architecture == "armhf-musl":
        assert (folder / "opsample").stat().st_size < 1_200_000

    device.replay(scratch / "data", [device.build.workload("split")])
    for options in (["-t", "5"], ["-l"], ["-l", "--json"]):
        arguments = [f"--session-dir={scratch}/data", *options]
        theirs = user.run(*device.emulator, folder / "opreport", *arguments)
        assert theirs.stdout == user.run("opreport", *arguments).stdout
    assert "fifty" in theirs.stdout
    with_lines = user.run(*device.emulator, folder / "opreport", "-lg", arguments[0])
    assert "reads no debug information" in with_lines.stderr


@pytest.mark.full
def test_the_static_file_unwinds(user, workloads):
    """Its libdw is cut down, and must still read the rules of this machine's own programs."""
    require_x86_64()
    operf = Build(require_target("x86_64-musl")).stage() / "usr/bin/operf"
    user.run(operf, "-g", "--unwind=cfi", workloads("chain_nofp"), 300)
    stacks = [line.rpartition(" ") for line
              in user.run("opexport", "--format=folded").stdout.splitlines()]
    through_main = sum(int(count) for stack, _, count in stacks if ";main;" in stack)
    assert through_main > 0.9 * sum(int(count) for _, _, count in stacks) > 0
