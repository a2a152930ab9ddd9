# SPDX-License-Identifier: GPL-2.0-or-later
"""opimport of what other perfs than this machine's write. The counts are perf report's."""

import ctypes
import errno
import mmap
import os
import platform
import struct
import subprocess
from collections import Counter
from os.path import basename

import pytest

from support import machine


@pytest.fixture
def imported(user, shared):
    def run(name):
        user.run("opimport", shared / "cases/files" / name)
        return user.report("-l")
    return run


def test_a_header_that_perf_left_empty(imported):
    assert imported("perf.data.armv7.perf_3.14-3.8").accounting["taken"] == 700


def test_simpleperf_on_a_running_app(imported):
    report = imported("perf_with_kernel_symbols_available_true.data")
    images = Counter({basename(path): count for path, count in report.totals("image").items()})
    assert report.accounting["taken"] == report.accounting["stored"] == 228
    assert (images["vmlinux"], images["libGLESv2_adreno.so"], images["libgame.so"]) == (115, 65, 32)
    assert report.totals("app") == {"/system/bin/app_process64": 228}


def test_simpleperf_with_a_tracepoint(user, imported):
    assert imported("perf_with_tracepoint_event.data").accounting["stored"] == 45
    assert "sched:sched_switch" in user.run("opreport").stdout


def record_with_deferred_stacks(user, program):
    """What `perf record --call-graph fp,defer -o -` writes, for a perf that is too old for it."""
    ip_tid_time_callchain = 0x27
    disabled, mmaps, comm, enable_on_exec, sample_id_all, comm_exec = 0, 8, 9, 12, 18, 24
    defer_callchain, defer_output = 38, 39
    flags = sum(1 << bit for bit in (disabled, mmaps, comm, enable_on_exec, sample_id_all,
                                     comm_exec, defer_callchain, defer_output))
    attr = struct.pack("=IIQQQQQ", 1, 128, 0, 1_000_000, ip_tid_time_callchain, 0, flags)
    attr = attr.ljust(128, b"\0")
    child = user.start("sh", "-c", f"echo; read -r _; exec {program} 200", stdin=subprocess.PIPE)
    child.stdout.readline()
    fd = ctypes.CDLL(None, use_errno=True).syscall(298, attr, child.pid, -1, -1, 0)
    if fd < 0 and ctypes.get_errno() == errno.EINVAL:
        pytest.skip("the kernel cannot defer call chains")
    with os.fdopen(fd), mmap.mmap(fd, 4096 * (1 + 256)) as ring:
        user.finish(child, input="\n")
        (head,) = struct.unpack_from("=Q", ring, 1024)
        return b"PERFILE2" + struct.pack("=QIHH", 16, 64, 0, 136) + attr + ring[4096:4096 + head]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the system call's number is x86-64's")
def test_the_kernels_deferred_stacks(user, workloads):
    machine.require_root("sample the kernel")
    program = workloads("chain_fp")
    (user.home / "perf.data").write_bytes(record_with_deferred_stacks(user, program))
    user.run("opimport", "perf.data")
    stacks = [line.rsplit(" ", 1) for line in
              user.run("opexport", "--format=folded").stdout.splitlines()]
    deep = sum(int(count) for stack, count in stacks if stack.count(f"[{program.name}]") >= 2)
    assert deep > 0.8 * sum(int(count) for _, count in stacks) > 50
