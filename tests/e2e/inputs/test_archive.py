# SPDX-License-Identifier: GPL-2.0-or-later
"""oparchive, opimport, and reports on archives."""

import fcntl
import os
import pty
import resource
import shutil
import signal
import struct
import subprocess
import zlib

import pytest

from inputs.test_format_spec import read_archive, read_session
from support import hosts, machine
from support.debuginfod import debuginfod
from support.workloads import SPLIT_TRUTH


@pytest.fixture
def split(operf, workloads):
    """A program that has been profiled into user.session_dir."""
    program = workloads("split")
    operf(program, 150)
    return program


def content(report):
    return sorted(map(str, report.rows)), report.accounting


def names(report, program):
    return set(report.where(image=program).totals("symbol"))


def files_in(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("output", ["device.opar", "tree"])
def test_an_archive_reports_as_its_session_without_the_binary(user, split, output):
    expected = user.report("-l")
    said = user.run("oparchive", "-o", output).stderr
    archive = user.home / output
    size = sum(path.stat().st_size for path in (archive, *archive.rglob("*")) if path.is_file())
    assert f"{expected.samples:,} samples" in said and f"{size:,} bytes" in said
    split.unlink()
    shutil.rmtree(user.session_dir)
    assert content(user.report("-l", f"archive:{output}")) == content(expected)
    assert names(expected, split) >= set(SPLIT_TRUTH)
    user.run("opimport", output)
    assert content(user.report("-l")) == content(expected)


def test_an_archive_goes_down_a_pipe(user, split):
    user.run("oparchive", "-o", "device.opar")
    streamed = user.run("oparchive", "-o", "-", text=False).stdout
    assert streamed == (user.home / "device.opar").read_bytes()
    user.run("opimport", "--session-dir=host", "-", input=streamed, text=False)
    assert content(user.report("-l", session_dir="host")) == content(user.report("-l"))
    cut = user.run("opimport", "--session-dir=no", "-", input=streamed[:-1], text=False, status=1)
    assert b"standard input is cut short" in cut.stderr and not (user.home / "no").exists()


@pytest.mark.parametrize("pipe", ["-", "/dev/stdin"])
def test_both_sides_of_a_comparison_read_one_pipe(user, pipe):
    archive = hosts.archive(0, (0, 0))
    (user.home / "a.opar").write_bytes(archive)
    sides = "--merge=cpu -l { cpu:0 } { cpu:1 }".split()
    piped = user.run("opreport", f"archive:{pipe}", *sides, input=archive, text=False).stdout
    stored = user.run("opreport", "archive:a.opar", *sides, text=False).stdout
    assert piped == stored.replace(b"a.opar", pipe.encode())


def test_a_terminal_gets_no_archive(user, split):
    ours, theirs = pty.openpty()
    with open(ours), open(theirs) as terminal:
        assert "terminal" in user.run("oparchive", "-o", "-", stdout=terminal, status=1).stderr


def test_samples_only_takes_names_from_the_same_build_alone(user, split, workloads):
    expected = user.report("-l")
    user.run("oparchive", "-o", "bare.opar", "--samples-only")
    in_root = user.home / "root" / split.relative_to("/")
    in_root.parent.mkdir(parents=True)
    split.rename(in_root)
    shutil.copy(workloads("one_a"), split)

    wrong = user.report("-l", "archive:bare.opar")
    assert names(wrong, split) == {None}
    assert expected.where(image=split).rows[0]["build_id"] in wrong.stderr
    assert names(wrong, "vmlinux") == names(expected, "vmlinux")
    for option in ("--root=root", "--image-path=root"):
        found = user.report("-l", "archive:bare.opar", option)
        assert found.where(image=split).rows == expected.where(image=split).rows


@pytest.mark.parametrize("output", ["full.opar", "tree"])
def test_packed_binaries_and_debug_files_are_used_in_place(user, operf, workloads, output):
    program = workloads("split_debuglink")
    operf(program, 150)
    expected = user.run("opreport", "-lg", program).stdout
    assert "burn.h:" in expected or "split.c:" in expected
    listed = user.run("oparchive", "--list-files", "--with-binaries", program).stdout.splitlines()
    assert {str(program), f"{program}.debug"} <= set(listed)
    user.run("oparchive", "-o", output, "--with-binaries", program)
    shutil.rmtree(workloads.dir)
    before = files_in(user.home)
    assert user.run("opreport", "-lg", f"archive:{output}").stdout == expected
    assert files_in(user.home) == before


@pytest.mark.parametrize("options", [[], ["--callgraph"]])
def test_filtered_archives_account_for_the_rest_and_add_up(user, operf, workloads, options):
    program, library = workloads("plt"), workloads("libnop.so")
    whole = operf(*options, program, 300)
    halves = {"in.opar": f"lib-image:{library}", "out.opar": f"image-exclude:{library}"}
    for name, words in halves.items():
        user.run("oparchive", "-o", name, words)
        part = user.report("-l", f"archive:{name}")
        assert content(part) == content(user.report("-l", words))
        assert 0 < part.accounting["filtered"] == whole.samples - part.samples
        user.run("opimport", f"--session-dir={name}.alone", name)
        assert user.report("-l", session_dir=f"{name}.alone").accounting == part.accounting
        user.run("opimport", "--session-dir=host", name)
    assert content(user.report("-l", "archive:in.opar,out.opar")) == content(whole)
    assert content(user.report("-l", session_dir="host")) == content(whole)


def test_what_is_filtered_out_leaves_no_trace(user, operf, workloads):
    kept, other = workloads("one_a"), workloads("one_b")
    operf("sh", "-c", f"{kept} 100; {other} 100")
    user.run("oparchive", "-o", "a.opar", "-x", kept)
    user.run("opimport", "--session-dir=host", "a.opar")
    records = read_session(user.home / "host/samples/current")
    assert [line.split()[3] for line in records if line.startswith("image ")] == [f'"{kept}"']
    said = user.run("oparchive", "-o", "none.opar", "image:/no/such", status=1).stderr
    assert "no samples" in said and not (user.home / "none.opar").exists()


def test_importing_again_changes_no_count(user, split):
    first = user.report("-l").samples
    user.run("oparchive", "-o", "first.opar")
    both = user.operf("--append", split, 100)
    user.run("oparchive", "-o", "both.opar")

    def add(*inputs):
        return user.run("opimport", "--session-dir=host", *inputs).stderr

    assert f"Imported {first:,} new samples" in add("first.opar", "first.opar")
    assert f"Imported {both.samples - first:,} new samples" in add("both.opar")
    assert "Nothing new" in add("first.opar", "both.opar", user.session_dir)
    assert content(user.report("-l", session_dir="host")) == content(both)


def test_data_named_in_the_wrong_way_gets_the_right_one(user, split):
    (user.home / "inbox").mkdir()
    user.run("oparchive", "-o", "inbox/a.opar", "archive:oprofile_data/samples/current")
    assert "the directory a.tar" in user.run("oparchive", "-o", "a.tar").stderr
    expected = user.run("opreport", "-l").stdout
    for wrong, right in [
        ("inbox/a.opar", "archive:inbox/a.opar"),
        ("--session-dir=inbox/a.opar", "archive:inbox/a.opar"),
        ("--session-dir=a.tar", "archive:a.tar"),
        ("--session-dir=oprofile_data/samples/current", "session:./oprofile_data/samples/current"),
    ]:
        for command in (["opreport"], ["oparchive", "-o", "b.opar"]):
            assert f"rite {right}" in user.run(*command, wrong, status=1).stderr
        assert user.run("opreport", "-l", right).stdout == expected
    for words, advice in [
        ("opreport --session-dir=oprofile_data/samples", "holds samples/"),
        ("oparchive -o b.opar archive:inbox", "opimport --session-dir=NEW inbox"),
        ("opimport /etc/passwd", "--image=ELF"),
    ]:
        assert advice in user.run(*words.split(), status=1).stderr


def test_a_saved_session_is_imported_by_the_path_that_is_advised(user):
    (user.home / "a.opar").write_bytes(hosts.archive(0, (0, 0)))
    user.run("opimport", "--session-dir=old", "a.opar")
    (user.home / "old/samples/current").rename(user.home / "old/samples/saved")
    assert "session:NAME" in user.run("opreport", "archive:old", status=1).stderr
    assert "old/samples/NAME. These exist: saved" in user.run("opimport", "old", status=1).stderr
    user.run("opimport", "old/samples/saved")


def test_a_newer_system_session_is_not_hidden_silently(user, split):
    machine.require_root("mount a private /var/lib")
    if user.run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    script = """mount -t tmpfs none /var/lib && cp -a oprofile_data /var/lib/oprofile &&
                touch -d "$0" /var/lib/oprofile/samples/current/journal &&
                opreport && oparchive -o a.opar"""
    for written, mentions in (("1 hour ago", 0), ("1 hour", 2)):
        said = user.run("unshare", "--mount", "sh", "-c", script, written).stderr
        assert said.count("--session-dir=/var/lib/oprofile") == mentions


def newer(data):
    header = data[:8] + struct.pack("<HH", 3, 3)
    return header + struct.pack("<I", zlib.crc32(header)) + data[16:]


@pytest.mark.parametrize("spoil, cause", [
    (lambda data: data[:len(data) // 2], "is cut short"),
    (lambda data: b"", "is cut short: it is empty"),
    (lambda data: data[:-60] + bytes([data[-60] ^ 1]) + data[-59:], "is damaged"),
    (lambda data: data.replace(b"\n", b"\r\n"), "is damaged"),
    (lambda data: b"Welcome!\n" + data, "is damaged: 9 other bytes come before"),
    (newer, "is in a newer format"),
])
def test_a_bad_archive_is_refused_by_name_and_nothing_is_imported(user, split, spoil, cause):
    user.run("opimport", "--session-dir=host", user.session_dir)
    user.operf(split, 50)
    good = user.home / "inbox" / "good.opar"
    good.parent.mkdir()
    user.run("oparchive", "-o", good)
    good.with_name("bad.opar").write_bytes(spoil(good.read_bytes()))
    before = files_in(user.home)
    for command in (["opimport", "--session-dir=host", good, "inbox/bad.opar"],
                    ["opreport", "archive:inbox"]):
        result = user.run(*command, status=1)
        assert f"inbox/bad.opar {cause}" in result.stderr and not result.stdout
    assert files_in(user.home) == before


def limit(what, most):
    return lambda: resource.setrlimit(what, (most, most))


@pytest.mark.parametrize("output", ["device.opar", "tree"])
def test_a_failure_or_a_signal_leaves_things_as_they_were(user, split, output):
    def interrupt():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        os.kill(os.getpid(), signal.SIGTERM)

    for _ in ("with no archive", "with an earlier one"):
        before = files_in(user.home)
        command = ("oparchive", "-o", output, "--with-binaries")
        full = user.run(*command, preexec_fn=limit(resource.RLIMIT_FSIZE, 4096), status=1)
        assert "File too large" in full.stderr
        user.run(*command, preexec_fn=interrupt, status=-signal.SIGTERM)
        assert files_in(user.home) == before
        user.run("oparchive", "-o", output)


def test_the_next_run_removes_what_a_killed_one_left_but_not_a_live_ones(user, split):
    def staging():
        return list(tree.glob(".oparchive.*"))

    # The warning of the missing binary blocks on a full pipe, while the tree is half written.
    tree = user.home / "tree"
    split.unlink()
    reader, writer = os.pipe()
    with open(reader), open(writer, "wb", buffering=0) as full:
        full.write(bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        stuck = user.start("oparchive", "-o", tree, "--with-binaries", stderr=full)
        machine.wait_until(lambda: list(tree.glob(".oparchive.*/new/samples")), "a half tree")
        user.run("oparchive", "-o", tree)
        assert len(staging()) == 1
        stuck.kill()
        user.finish(stuck, status=-signal.SIGKILL)
    notes = tree / ".oparchive.backup/notes"
    notes.parent.mkdir()
    notes.touch()
    user.run("oparchive", "-o", tree)
    assert staging() == [notes.parent] and notes.exists()


def test_a_tree_that_a_killed_run_had_moved_aside_comes_back(user, split):
    user.run("oparchive", "-o", "tree")
    before = files_in(user.home)
    staging = user.home / "tree/.oparchive.AbC123"
    (staging / "new").mkdir(parents=True)
    (user.home / "tree/var/lib/oprofile").rename(staging / "old")
    user.run("oparchive", "-o", "tree", "event:TIMER", "image:absent", status=1)
    assert files_in(user.home) == before


def test_a_tree_replaces_only_a_tree(user, split):
    sessions = user.home / "root/var/lib/oprofile"
    shutil.copytree(user.session_dir, sessions)
    before = files_in(user.home)
    assert "not from an earlier" in user.run("oparchive", "-o", "root", status=1).stderr
    assert files_in(user.home) == before


def test_a_directory_of_a_thousand_archives_takes_few_descriptors(user, split):
    inbox = user.home / "inbox"
    (inbox / "deeper").mkdir(parents=True)
    user.run("oparchive", "-o", inbox / "first.opar")
    both = user.operf("--append", split, 50)
    user.run("oparchive", "-o", inbox / "deeper/tree")
    for number in range(1000):
        os.link(inbox / "first.opar", inbox / f"{number}.opar")
    (inbox / "notes.txt").write_text("not an archive")
    (inbox / ".arriving.opar").write_text("not whole yet")
    few = limit(resource.RLIMIT_NOFILE, 32)
    report = user.run("opreport", "-l", "archive:inbox", preexec_fn=few)
    assert report.stdout == user.run("opreport", "-l").stdout
    user.run("opimport", "--session-dir=host", inbox, preexec_fn=few)
    assert content(user.report("-l", session_dir="host")) == content(both)


def test_sessions_in_a_directory_hide_no_archives(user):
    inbox = user.home / "inbox"
    (inbox / "deeper").mkdir(parents=True)
    (inbox / "0.opar").write_bytes(hosts.archive(0, (0, 0)))

    def holds(count, *spec):
        return user.report(*spec).samples == sum(map(hosts.samples_per_hour, range(count)))

    user.run("opimport", "--session-dir=inbox", inbox)
    (inbox / "deeper/1.opar").write_bytes(hosts.archive(1, (0, 0)))
    assert holds(2, "archive:inbox")
    (inbox / "samples/current").rename(inbox / "samples/saved")
    assert holds(2, "archive:inbox") and holds(1, "archive:inbox", "session:saved")
    (inbox / "samples/saved").rename(inbox / "samples/current")
    assert "Nothing new" not in user.run("opimport", "--session-dir=inbox", inbox).stderr
    assert "such as 0.opar" in user.run("oparchive", "-o", "all.opar", "archive:inbox").stderr

    # Now host 0 is only in samples/, and each tree has an archive beside it.
    for host, tree in ((2, inbox), (3, inbox / "deeper")):
        (user.home / "new.opar").write_bytes(hosts.archive(host, (0, 0)))
        user.run("oparchive", "-o", tree, "archive:new.opar")
    (inbox / "0.opar").write_bytes(hosts.archive(4, (0, 0)))
    (inbox / "deeper/1.opar").write_bytes(hosts.archive(5, (0, 0)))
    assert holds(6, "archive:inbox")


def test_no_session_in_a_directory_is_silently_left_out(user):
    for host in range(3):
        (user.home / f"{host}.opar").write_bytes(hosts.archive(host, (0, 0)))
    two, three = (sum(map(hosts.samples_per_hour, range(count))) for count in (2, 3))
    user.run("opimport", "--session-dir=top/both", "0.opar")
    user.run("oparchive", "-o", "top/both", "archive:1.opar")
    assert "left out" not in user.run("oparchive", "-o", "a.opar", "archive:top/both").stderr
    assert user.report("archive:a.opar").samples == two

    user.run("opimport", "--session-dir=top/both/hosts/third", "2.opar")
    assert user.report("archive:top").samples == three
    assert "such as third" in user.run("oparchive", "-o", "a.opar", "archive:top/both").stderr

    (user.home / "top/both/hosts/third/samples/current").rename(user.home / "top/lone")
    assert "top/lone is left out" in user.run("opreport", "archive:top").stderr


def test_a_live_session_can_be_archived_but_not_imported_into(user, daemon, workloads):
    program = workloads("split")
    daemon.start("--flush-interval=1")
    for name in ("early.opar", "late.opar"):
        user.run(program, 200)
        daemon.dump()
        os.kill(daemon.pid, signal.SIGSTOP)
        try:
            user.run("oparchive", "-o", name)
        finally:
            os.kill(daemon.pid, signal.SIGCONT)
        assert user.report(f"archive:{name}").accounting["filtered"] == 0
    assert "opcontrol --shutdown" in user.run("opimport", "early.opar", status=1).stderr
    daemon.shutdown()
    user.run("opimport", "--session-dir=host", "late.opar", "early.opar")
    imported = user.report("-l", session_dir="host").where(image=program)
    assert imported.totals("symbol") == daemon.report("-l").where(image=program).totals("symbol")


@pytest.mark.parametrize("binary_is_here", [False, True])
def test_debuginfod_is_asked_only_when_set_and_never_believed(user, operf, workloads, bin_dir,
                                                              binary_is_here):
    machine.require_file("/usr/include/elfutils/debuginfod.h", "libdebuginfod-dev")
    machine.require_program("readelf", "binutils")
    assert b"debuginfod" not in subprocess.check_output(["readelf", "-d", bin_dir / "opreport"])
    program = workloads("split_debuglink")
    debug_file = program.with_name(f"{program.name}.debug").rename(user.home / "hidden")
    build_id = operf(program, 150).where(image=program).rows[0]["build_id"]
    user.run("oparchive", "-o", "bare.opar", "--samples-only", f"lib-image:{program}")
    if not binary_is_here:
        program.unlink()

    def functions():
        """A stripped binary can still name its PLT stubs."""
        found = names(user.report("-l", "--merge=unnamed", "archive:bare.opar"), program)
        return {name for name in found if name and not name.endswith("@plt")}

    path = f"/buildid/{build_id}/debuginfo"
    files = {path: workloads("one_a")}
    with debuginfod(files) as (url, asked):
        assert not functions() and not asked
        user.env |= {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(user.home / "wrong")}
        assert not functions() and path in asked
        files[path] = debug_file
        user.env["DEBUGINFOD_CACHE_PATH"] = str(user.home / "right")
        assert functions() >= set(SPLIT_TRUTH)


def test_unnamed_functions_and_totals_by_process_are_carried_and_change_no_report(user):
    (user.home / "plain.opar").write_bytes(hosts.archive(0, (0, 0)))
    (user.home / "more.opar").write_bytes(hosts.archive(0, (0, 0), with_optional=True))
    user.run("opimport", "--session-dir=host", "more.opar")
    user.run("oparchive", "--session-dir=host", "-o", "again.opar")
    records, _ = read_archive((user.home / "again.opar").read_bytes())
    assert [line for line in records if line.endswith(' ""')] == ['name 4c4c4c4c 32 64 ""']
    assert sum(line.startswith("process ") for line in records) == 1
    expected = user.report("-l", "archive:plain.opar").document
    for name in ("more", "again"):
        assert user.report("-l", f"archive:{name}.opar").document == expected
