# SPDX-License-Identifier: GPL-2.0-or-later
"""Input past a limit of docs/limits.md is refused clearly, in little memory and CPU time."""

import os
import resource
import struct
import subprocess
import sys

import pytest

from support import chunks, hosts, oprofile
from support.chunks import chunk, varint
from support.firmware import Firmware
from support.workloads import SOURCES

MEMORY_CAP = 200 << 20
CPU_SECONDS_CAP = 5
HUGE = varint(1 << 60)
RUN_ID = bytes(16)
IMAGE_ID = b"\1\1x"
RANGE = RUN_ID + b"\0\0"


@pytest.fixture
def refusal(user, bin_dir):
    """refusal(COMMAND...) runs a command with capped memory and CPU, and returns its error."""
    sanitized = b"__asan_init" in (bin_dir / "opreport").read_bytes()
    # AddressSanitizer reserves terabytes of addresses, so it gets a cap of its own kind.
    asan = f"{user.env['ASAN_OPTIONS']}:max_allocation_size_mb={MEMORY_CAP >> 20}"

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
        if not sanitized:
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    def run(*command):
        said = user.run(*command, status=1, preexec_fn=cap, env={"ASAN_OPTIONS": asan}).stderr
        assert "out of memory" not in said and "Cannot allocate" not in said
        return said

    return run


def bomb(size, head=b"", fill=b"\0"):
    """A zstd frame that unpacks to `head` and `size` fill bytes. Each 128 KiB takes 4 bytes."""
    def block(kind, length, content, last=False):
        return (length << 3 | kind << 1 | last).to_bytes(3, "little") + content

    return (b"\x28\xb5\x2f\xfd\0\x38" + block(0, len(head), head)
            + block(1, 1 << 17, fill) * (size >> 17) + block(0, 0, b"", last=True))


def sparse(path, size, head=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(head)
    os.truncate(path, size)
    return path


def stuffed(kind, head):
    """A chunk just within the limit, with the bytes to back up a large count."""
    size = 63 << 20
    return chunk(kind, bomb(size, head), len(head) + size)


INDEX = chunk(chunks.RUN, RUN_ID + b"\0\0"), chunk(chunks.WINDOW, RANGE + b"\0\0\0\0")
ARCHIVES = {
    "a bomb": ([chunk(chunks.RUN, bomb(3 << 30), 3 << 30)], "over the limit"),
    "a bomb that understates": ([chunk(chunks.RUN, bomb(3 << 30), 100)], "stated size"),
    "labels": ([stuffed(chunks.RUN, RUN_ID + varint(1 << 24))], "limit"),
    "events": ([stuffed(chunks.RUN, RUN_ID + b"\0" + varint(1 << 22))], "limit"),
    "counters": ([INDEX[0], stuffed(chunks.WINDOW, RANGE + b"\0\0\0" + varint(1 << 24))], "limit"),
    "series": ([*INDEX, stuffed(chunks.FLAT, IMAGE_ID + RANGE + varint(1 << 23))], "limit"),
    "entries": ([*INDEX, stuffed(chunks.FLAT, IMAGE_ID + RANGE + b"\1\0" + varint(1 << 24))],
                "limit"),
    "a count past all memory": ([*INDEX, chunk(chunks.STACKS, IMAGE_ID + RANGE + HUGE)], "limit"),
}


@pytest.mark.parametrize("case", ARCHIVES)
def test_archives(user, refusal, case):
    content, cause = ARCHIVES[case]
    (user.home / "big.opar").write_bytes(chunks.archive(*content))
    said = refusal("opimport", "--session-dir=new", "big.opar")
    assert "big.opar" in said and cause in said


def swell(user, kind):
    subprocess.run([sys.executable, SOURCES / "stress/swollen.py", "--sessions", kind],
                   cwd=user.home, check=True)


@pytest.mark.parametrize("kind", [
    "addresses", "few_blocks", "functions", "binary", "nodes", "buckets",
    *(pytest.param(kind, marks=pytest.mark.full)
      for kind in ("names", "labels", "images", "windows", "runs"))])
def test_a_small_input_that_expands_too_far(user, refusal, kind):
    swell(user, kind)
    assert f"{kind}.opar is only" in refusal("opreport", "-l", f"archive:{kind}.opar")
    if kind != "binary":
        assert f"{kind}/samples/current is only" in refusal("opreport", f"--session-dir={kind}")


def test_every_reader_names_the_input_that_expands_among_others(user, refusal):
    swell(user, "few_blocks")
    (user.home / "good.opar").write_bytes(hosts.archive(0, (0, 0)))
    both = "archive:good.opar,few_blocks.opar"
    for command in (["opreport", both], ["opexport", "--format=folded", both],
                    ["opannotate", "-s", both], ["opgprof", both],
                    ["oparchive", "-o", "new.opar", both],
                    ["opimport", "--session-dir=new", "good.opar", "few_blocks.opar"],
                    ["opimport", "--session-dir=few_blocks", "good.opar"]):
        said = refusal(*command)
        assert "few_blocks" in said and "good" not in said and "OPSAMPLE_MAX_EXPANSION=" in said
    assert not list(user.home.glob("new*"))


def padded(host, size):
    """A host's archive, with `size` bytes that readers ignore at the end of one more run."""
    head = bytes([host]) * 16 + b"\0\0"
    return chunks.archive(chunk(chunks.RUN, bomb(size, head), len(head) + size),
                          *hosts.records(host, (0, 0)))


def test_the_limit_is_for_all_inputs_together_and_can_be_raised(user, refusal):
    for host in (1, 2):
        (user.home / f"{host}.opar").write_bytes(padded(host, 40 << 20))
        assert user.report(f"archive:{host}.opar").samples == hosts.samples_per_hour(host)
    assert "with the other inputs" in refusal("opreport", "archive:1.opar,2.opar")
    user.env["OPSAMPLE_MAX_EXPANSION"] = "1G"
    assert user.report("archive:1.opar,2.opar").samples == sum(map(hosts.samples_per_hour, (1, 2)))
    user.env["OPSAMPLE_MAX_EXPANSION"] = "lots"
    assert 'OPSAMPLE_MAX_EXPANSION cannot be "lots"' in refusal("opreport", "archive:1.opar")


def test_real_recursion_needs_none_of_the_limit(user, operf):
    source = """volatile long sink;
                void down(int depth) { if (depth) down(depth - 1); else while (++sink % 999); }
                int main(void) { for (int i = 0; i < 30000; i++) down(i % 120); }"""
    user.run("gcc", "-O0", "-xc", "-", "-o", "deep", input=source)
    user.env["OPSAMPLE_MAX_EXPANSION"] = "0"
    assert operf("-g", "./deep").totals("symbol")["down"]


def test_a_journal(user, refusal):
    journal = sparse(user.session_dir / "samples/current/journal", (1 << 30) + 1,
                     chunks.file_header(chunks.JOURNAL))
    assert f"{journal.relative_to(user.home)} is larger than the limit" in refusal("opreport")


def test_a_journal_of_commits_that_expand_too_far(user, refusal):
    head, size = varint(1 << 24), 60 << 20
    commit = chunk(chunks.COMMIT, bomb(size, head, b"\1"), len(head) + size)
    journal = user.session_dir / "samples/current/journal"
    journal.parent.mkdir(parents=True)
    journal.write_bytes(chunks.file_header(chunks.JOURNAL) + commit * 20)
    assert "journal is only" in refusal("opreport")


def test_oprofiles_files(user, refusal):
    session = oprofile.Session(user.session_dir)
    path = session.add("{root}/bin/sh", "{root}/bin/sh", [(16, 1)])
    with open(path, "r+b") as file:
        file.seek(session.layout.size)
        file.write(struct.pack("<II", 1 << 31, 1 << 30))
    assert path.name in refusal("opreport")
    os.truncate(path, (1 << 30) + 1)
    assert "over the limit of 1.0 GB" in refusal("opreport")
    path.unlink()
    session.put("{root}/" + "d/" * 300 + "x", b"")
    assert "more than 256 deep" in refusal("opreport")


def test_firmware_samples(user, refusal):
    image = Firmware(user.home)
    command = "opimport", "--session-dir=new", f"--image={image.path}"
    start = image.at["filter"]
    assert "larger than the limit" in refusal(*command, sparse(user.home / "list", 1 << 29, b"0x1"))
    (user.home / "list").write_text(f"{start:#x} 10000000001\n")
    assert "over its limit of samples" in refusal(*command, "list")
    histogram = struct.pack("<BIIII15sc", 0, start, start + 8, 1 << 30, 100, b"seconds", b"s")
    (user.home / "gmon.out").write_bytes(b"gmon" + struct.pack("<I12x", 1) + histogram)
    assert "gmon.out" in refusal(*command, "gmon.out")


def test_perf_data(user, refusal):
    header = struct.pack("<8s6Q48x", b"PERFILE2", 104, 144, 104, 144 << 22, 104, 8)
    sparse(user.home / "perf.data", 1 << 30, header)
    said = refusal("opimport", "--session-dir=new", "perf.data")
    assert "perf.data" in said and "too " in said


def test_settings(user, refusal):
    assert "to 1024" in refusal("opcontrol", "--callgraph=1025")
    assert "to 100000" in refusal("opcontrol", "--frequency=100001")
    sparse(user.home / ".oprofile/daemonrc", 1 << 32)
    assert "larger than the limit of 65536 bytes" in refusal("opcontrol", "--status")
