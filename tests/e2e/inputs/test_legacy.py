# SPDX-License-Identifier: GPL-2.0-or-later
"""Reading, importing and converting OProfile's sessions, written here with known counts."""

import json
import os
import shutil
import struct
import subprocess

import pytest

from support import machine
from support.oprofile import LAYOUTS, LEAF, Session, abi_file, sample_file
from support.report import Report, filters

APP, KERNEL, MODULE = "{root}/opt/my app/v1.2", "{root}/boot/vmlinux", "{kern}/net_card"
REGION = "{anon:anon}/77.0x7f0000000000.0x7f0000002000"
BUILT = 1200000000
# With -N the code follows the ELF headers, so its file offset is neither 0 nor its address.
LINK = ["ld", "-N", "-Ttext=0x500100", "-e", "first"]


def assemble(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["as", "-o", path], input=source, text=True, check=True)


def functions(*names):
    return "".join(f".globl {name}\n.type {name},%function\n{name}: .skip 64\n" for name in names)


class Root:
    """The profiled machine's files. Each binary has the functions first and second, of 64 bytes."""

    def __init__(self, path):
        self.path = path
        self.app = path / "opt/my app/v1.2"
        module = path / "lib/modules/net-card.ko"
        assemble(module, functions("first", "second"))
        for binary in (self.app, path / "boot/vmlinux"):
            binary.parent.mkdir(parents=True)
            subprocess.run([*LINK, "-o", binary, module], check=True, capture_output=True)
            os.utime(binary, (BUILT, BUILT))
        sections = subprocess.check_output(["objdump", "-h", self.app], text=True)
        self.text = int(sections.split(" .text ")[1].split()[3], 16)


@pytest.fixture
def root(scratch):
    return Root(scratch / "root")


@pytest.fixture
def old(scratch):
    return Session(scratch / "old")


def fill(session, root):
    """Writes every kind of file, and returns the samples of each image and symbol."""
    # One key comes twice, with a sum that needs more than 32 bits.
    nodes = [(root.text + 70, 0xffffffff), (root.text + 3, 5), (root.text + 70, 2)]
    session.add(APP, APP, nodes, mtime=BUILT)
    session.add(APP, KERNEL, [(0, 11), (64, 13)], mtime=BUILT, kernel=True)
    session.add(APP, MODULE, [(127, 17)], kernel=True)
    session.add(APP, REGION, [(key, 1) for key in range(300)], anon_start=0x7f0000000000)
    session.add(APP, APP, [(root.text + 8 << 32 | 64, 999)], callee=KERNEL, mtime=BUILT,
                callee_kernel=True)
    return {("/opt/my app/v1.2", "first"): 5, ("/opt/my app/v1.2", "second"): 0x100000001,
            ("/boot/vmlinux", "first"): 11, ("/boot/vmlinux", "second"): 13,
            ("/net_card", "second"): 17,
            ("anon (tgid:77 range:0x7f0000000000-0x7f0000002000)", None): 300}


def opreport(user, session_dir, *arguments, status=0):
    return user.run("opreport", f"--session-dir={session_dir}", *arguments, status=status)


def report(user, session_dir, *arguments):
    ran = opreport(user, session_dir, "--json", "-l", *arguments)
    found = Report(json.loads(ran.stdout), ran.stderr)
    found.assert_balanced(may_filter=filters(arguments))
    found.assert_complete()
    return found


def binaries(root):
    return f"--root={root.path}", f"--image-path={root.path}/lib/modules"


def counts(found):
    return {(row["image"], row["symbol"]): row["samples"] for row in found.rows}


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("release", LAYOUTS)
def test_every_release_and_abi_reads_alike(user, root, scratch, release):
    old = Session(scratch / "old", release)
    truth = fill(old, root)
    found = report(user, old.dir, *binaries(root))
    assert counts(found) == truth and found.stderr == ""
    assert set(found.totals("app")) == {"/opt/my app/v1.2"}
    assert all(row["weight"] == 100000 * row["samples"] for row in found.rows)
    assert opreport(user, old.dir).stdout.startswith("CPU: Core 2, speed 1500 MHz (estimated)\n")

    os.utime(root.app, (BUILT, BUILT + 1))
    found = report(user, old.dir, *binaries(root))
    assert counts(found) == truth
    assert f"{root.app} has a different modification time" in found.stderr


def test_import_reports_alike_and_counts_once(user, root, old, scratch):
    truth = fill(old, root)
    old.put("stats/lost_no_mapping", b"4")
    os.utime(root.app, (0, 0))
    elsewhere = Session(scratch / "elsewhere", "0.9.7-ppc32")
    fill(elsewhere, root)
    new = scratch / "new"
    user.run("opimport", f"--session-dir={new}", old.dir)
    for again in (old.dir, old.path, elsewhere.dir):
        assert "Nothing new" in user.run("opimport", f"--session-dir={new}", again).stderr
    assert counts(report(user, new, *binaries(root))) == truth
    for options in ([], ["--stats"], ["-d"]):
        before, after = (opreport(user, place, *binaries(root), *options)
                         for place in (old.dir, new))
        assert (after.stdout, after.stderr) == (before.stdout, before.stderr)
    assert "different modification time" in after.stderr


def test_oparchive_takes_a_session_once_it_is_imported(user, root, old, scratch):
    truth = fill(old, root)
    new, archive = scratch / "new", scratch / "old.opar"
    for place in (f"--session-dir={old.dir}", f"archive:{old.dir}"):
        refusal = user.run("oparchive", place, "-o", archive, status=1)
        assert f"opimport --session-dir=NEW {old.dir}" in refusal.stderr
    user.run("opimport", f"--session-dir={new}", old.dir)
    user.run("oparchive", f"--session-dir={new}", "-o", archive)
    assert counts(report(user, new, f"archive:{archive}", *binaries(root))) == truth


def test_binaries_of_one_path_and_two_times_stay_apart(user, root, old):
    old.add(APP, APP, [(root.text, 3)], mtime=BUILT)
    Session(old.dir, name="previous").add(APP, APP, [(root.text, 4)], mtime=BUILT - 9)
    rows = opreport(user, old.dir, "-n", "session:previous,current").stdout.splitlines()
    assert [row.split()[0] for row in rows] == ["4", "3"]
    assert len({row.split("v1.2@")[1] for row in rows}) == 2


def test_threads_cpus_and_events_are_kept(user, old):
    old.add(APP, APP, [(1, 3)], leaf="A.500.0.10.11.0")
    old.add(APP, APP, [(1, 4)], leaf="A.500.0.10.12.1")
    old.add(APP, APP, [(1, 8)], leaf="A.500.65.10.12.1")
    old.add(APP, APP, [(1, 16)], leaf="B.700.0.10.12.0")
    for word, samples in {"tid:11": 3, "cpu:1": 12, "unit-mask:65": 8, "event:B": 16,
                          "count:500": 15, "tgid:10": 31}.items():
        assert report(user, old.dir, word).samples == samples


def test_a_timer_without_a_period_is_not_added_to_ours(user, operf, workloads, old):
    ours = operf("--events=TIMER", workloads("split"), 50).samples
    old.add(APP, APP, [(1, 9)], leaf="TIMER.0.0.all.all.all")
    found = report(user, user.session_dir, f"session:current,{old.path}")
    assert sorted(found.totals("event").values()) == sorted([ours, 9])


@pytest.mark.parametrize("image", ["{kern}/no-vmlinux", "{root}/proc/kallsyms"])
def test_a_kernel_without_vmlinux_gets_no_names(user, root, old, image):
    old.add(image, image, [(0, 2), (0xffffffff81000010, 3)], kernel=True)
    shutil.copy(root.app, root.path / image.split("/")[-1])
    found = report(user, old.dir, f"--image-path={root.path}")
    assert counts(found) == {(image.split("}")[1], None): 5} and found.stderr == ""


def test_jit_objects_name_their_own_process(user, old, scratch):
    old.add(APP, REGION, [(0x1000, 2), (0x1040, 3), (0x1080, 5)])
    old.add(APP, REGION.replace("77", "78"), [(0x1000, 7)])
    jit = old.path / APP / "{dep}/{anon:anon}/77.jo"
    assemble(jit, functions("loop", "call"))
    # objcopy keeps symbols relative to their section, as OProfile's converter does.
    subprocess.run(["objcopy", "--change-section-address=.text=0x7f0000001000", jit], check=True)
    user.run("opimport", f"--session-dir={scratch}/new", old.dir)
    for place in (old.dir, scratch / "new"):
        assert report(user, place).totals("symbol") == {"loop": 2, "call": 3, None: 12}
    jit.write_bytes(jit.read_bytes()[:100])
    assert "77.jo" in opreport(user, old.dir, "-l", status=1).stderr


def test_losses_are_accounted_for(user, old):
    old.add(APP, APP, [(1, 100)])
    for name, content in {"event_lost_overflow": b"1\n", "cpu0/sample_lost_overflow": b"2\r\n",
                          "cpu1/sample_lost_overflow": b"4", "cpu1/sample_received": b"999",
                          "lost_no_mapping": b"8", "lost_bt_no_mapping": b"16",
                          "lost_kernel": b"many", "throttled/CPU_CLK_UNHALTED": b""}.items():
        old.put(f"stats/{name}", content)
    found = report(user, old.dir)
    assert found.accounting["dropped"] == {"buffer_full": 6, "no_mapping": 8}
    assert [found.accounting[key] for key in ("taken", "lost", "throttled")] == [114, 1, 1]
    assert "lost_kernel" in found.stderr


@pytest.mark.parametrize("inside", ["/var/lib/oprofile", "/home/me/oprofile_data"])
def test_an_archive_tree_brings_its_binaries(user, root, inside):
    truth = fill(Session(root.path / inside[1:]), root)
    session_dir = inside if "home" in inside else "/nowhere"
    found = report(user, session_dir, f"archive:{root.path}", "-p", "/lib/modules")
    assert counts(found) == truth and found.stderr == ""


def test_each_tree_names_its_own_samples(user, root, scratch):
    other = Root(scratch / "other")
    subprocess.run(["objcopy", "--redefine-sym=first=renamed", other.app], check=True)
    os.utime(other.app, (BUILT, BUILT + 5))
    for tree, built, samples in ((root, BUILT, 3), (other, BUILT + 5, 4)):
        session = Session(tree.path / "var/lib/oprofile")
        session.add(APP, APP, [(tree.text, samples)], mtime=built)
    found = report(user, scratch, f"archive:{root.path},{other.path}")
    assert found.totals("symbol") == {"first": 3, "renamed": 4} and found.stderr == ""


def test_links_and_strays_are_left_out(user, old, scratch):
    path = old.add(APP, APP, [(1, 3)])
    shutil.copy(path, f"{path}.bak")
    path.with_name("B.1.0.all.all.all").symlink_to(path)
    (old.path / "{root}/loop").symlink_to(old.path)
    os.mkfifo(path.with_name("C.1.0.all.all.all"))
    found = report(user, old.dir)
    assert found.samples == 3 and found.stderr.count("is left out") == 4


@pytest.mark.parametrize("harm, cause", [
    (lambda data: b"", "cut short"),
    (lambda data: data[:-1], "cut short"),
    (lambda data: data[:-2560], "cut short"),
    (lambda data: data + b"\0", "damaged"),
    (lambda data: bytes(len(data)), "damaged"),
    (lambda data: data[:4] + b"\x14" + data[5:], "newer"),
    (lambda data: data[:72] + struct.pack("<I", 1 << 31) + data[76:], "cut short"),
    (lambda data: data[:76] + struct.pack("<I", 257) + data[80:], "damaged"),
    (lambda data: data[:-4] + b"\xff" * 4, "damaged"),
])
def test_damage_is_refused_by_name(user, old, scratch, harm, cause):
    new = scratch / "new"
    old.add(APP, KERNEL, [(1, 3)], kernel=True)
    user.run("opimport", f"--session-dir={new}", old.dir)
    before = contents(new)
    path = old.add(APP, APP, [(key, 1) for key in range(200)])
    path.write_bytes(harm(path.read_bytes()))
    for ran in (opreport(user, old.dir, status=1),
                user.run("opimport", f"--session-dir={new}", old.dir, status=1)):
        assert str(path) in ran.stderr and cause in ran.stderr and ran.stdout == ""
    assert contents(new) == before


def test_one_sample_file_is_no_input(user, old):
    refusal = user.run("opimport", old.add(APP, APP, [(1, 3)]), status=1).stderr
    assert "Name the whole session" in refusal


@pytest.mark.parametrize("release", ["0.9.2-ppc32", "0.9.3-i386", "0.9.7-arm", "1.4-ppc32"])
def test_the_old_form_writes_the_local_abi(user, root, scratch, release):
    machine.require_x86_64()
    old = Session(scratch / "old", release)
    local = Session(scratch / "local", release.split("-")[0] + "-x86_64")
    truth = fill(old, root)
    fill(local, root)
    abi = old.dir / "abi"
    abi.write_text("\ufeff" + abi_file(old.layout).replace("\n", "\r\n\r\n"))
    for path in 2 * list(contents(old.path)):
        out = scratch / "new" / path.relative_to(old.dir)
        assert str(out) in user.run("opimport", "-V", "-a", abi, "-o", out, path).stderr
        assert out.read_bytes() == (local.dir / path.relative_to(old.dir)).read_bytes()
    assert counts(report(user, scratch / "new", *binaries(root))) == truth


def test_the_old_form_refuses_what_it_should(user, scratch):
    machine.require_x86_64()
    abi, source, out = scratch / "abi", scratch / LEAF, scratch / "out"
    local = LAYOUTS["1.4-x86_64"]
    source.write_bytes(sample_file(local, [(1, 3)]))
    for text, words, cause in [
        (abi_file(local), [], "already in this machine's ABI"),
        (abi_file(local), ["-f", source], "one input"),
        (abi_file(local), ["-f", "-o", scratch], "not a regular file"),
        (abi_file(LAYOUTS["1.4-i386"]), [], "not written in that ABI"),
        (abi_file(local).replace("little_endian 1", ""), [], "does not give little_endian"),
        (abi_file(local).replace("mtime 40", "mtime 4000"), [], "outside the header"),
        ("sizeof_int 4\nnonsense\n", [], f"{abi}:2:"),
    ]:
        abi.write_text(text)
        assert cause in user.run("opimport", "-a", abi, "-o", out, source, *words, status=1).stderr
        assert not out.exists()
    abi.write_text(abi_file(local))
    user.run("opimport", "-f", "-a", abi, "-o", out, source)
    assert out.read_bytes() == source.read_bytes()
