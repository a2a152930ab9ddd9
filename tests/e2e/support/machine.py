# SPDX-License-Identifier: GPL-2.0-or-later
"""Where things are, and skips for what this machine or this user lacks.

A probe here never runs one of our commands: a bug in that command would then skip its own test.
"""

import ctypes
import glob
import os
import re
import shutil
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[3]
SHARED = Path(os.environ.get("OPSAMPLE_SHARED") or SOURCE.parent / "shared")

# Only a hang should ever reach this timeout, however busy the machine is.
PATIENCE_SECONDS = 180

# A preempted program spends part of its own time in the scheduler, which on a busy machine can pass
# 5%. This prefix keeps other tests from preempting a workload whose whole time is being judged.
FAVOURED = ("nice", "-n", "-20")


def perf_event_paranoid():
    try:
        return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    except FileNotFoundError:
        pytest.skip("this kernel has no perf_event")


def require_root(purpose):
    if os.geteuid() != 0:
        pytest.skip(f"needs root to {purpose}")


def require_unprivileged_sampling():
    if (level := perf_event_paranoid()) > 2:
        pytest.skip(f"kernel.perf_event_paranoid is {level}: ordinary users cannot sample")


def require_unprivileged_tracing():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()) > 0:
        pytest.skip("kernel.yama.ptrace_scope keeps users from reading their own processes")


def require_program(name, package):
    return shutil.which(name) or pytest.skip(f"needs {name}, from the package {package}")


def require_fuse():
    if not Path("/usr/include/fuse3/fuse.h").exists():
        pytest.skip("needs libfuse3-dev")
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("cannot open /dev/fuse")


def require_x86_64():
    if os.uname().machine != "x86_64":
        pytest.skip("needs an x86-64 machine")


def require_file(pattern, package):
    if not glob.glob(pattern):
        pytest.skip(f"needs the package {package}")


def require_cgroup_v2():
    """Skip unless we can make a v2 cgroup that perf_event follows. Return the mount point."""
    require_root("make a cgroup")
    membership = Path("/proc/self/cgroup").read_text()
    mount = re.search(r"^\S+ (\S+) cgroup2 ", Path("/proc/mounts").read_text(), re.MULTILINE)
    own = re.search(r"^0::(.*)", membership, re.MULTILINE)
    if not mount or not own or re.search(r"^\d+:[^:]*perf_event", membership, re.MULTILINE):
        pytest.skip("no cgroup v2 hierarchy has perf_event")
    try:
        os.rmdir(tempfile.mkdtemp(prefix="opsample-probe-", dir=mount[1] + own[1]))
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error.strerror}")
    return mount[1]


def require_memory_cgroup():
    """Skip unless we can limit the memory of a new cgroup below our own.

    Returns the directory to make it in, and the name of the file that sets its limit.
    """
    require_root("make a cgroup")
    membership, mounts = Path("/proc/self/cgroup").read_text(), Path("/proc/mounts").read_text()
    for line, kind, limit in [(r"\d+:[^:]*\bmemory\b[^:]*", r"cgroup \S*\bmemory\b",
                               "memory.limit_in_bytes"), ("0:", "cgroup2 ", "memory.max")]:
        own = re.search(rf"^{line}:(.*)", membership, re.MULTILINE)
        mount = re.search(rf"^\S+ (\S+) {kind}", mounts, re.MULTILINE)
        if own and mount and os.access(parent := Path(mount[1] + own[1]), os.W_OK):
            probe = Path(tempfile.mkdtemp(prefix="opsample-probe-", dir=parent))
            has_limit = (probe / limit).exists()
            probe.rmdir()
            if has_limit:
                return parent, limit
    pytest.skip("cannot make a cgroup with a memory limit")


def require_plain_build(program):
    if b"__asan_init" in Path(program).read_bytes():
        pytest.skip("a sanitizer's own memory and instructions would be measured")


def require_wakeup_tracepoint():
    require_root("trace the scheduler")
    initial_pid_namespace = 0xeffffffc
    if os.stat("/proc/self/ns/pid").st_ino != initial_pid_namespace:
        pytest.skip("in a pid namespace, tracepoints give other thread ids than samples do")
    require_tracepoint("sched:sched_wakeup")


def require_mount_namespace():
    require_root("mount in a namespace")
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("cannot make a mount namespace")


def require_tracepoint(name):
    require_mount_namespace()
    look = f"""cd /sys/kernel && {{ test -d tracing/events || mount -t tracefs none tracing; }} &&
               test -r tracing/events/{name.replace(":", "/")}/format"""
    if subprocess.run(["unshare", "--mount", "sh", "-c", look], capture_output=True).returncode:
        pytest.skip(f"the tracepoint {name} cannot be read in tracefs")


def require_two_cpus():
    """Return the first two CPUs that this process may use."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    return cpus if len(cpus) == 2 else pytest.skip("needs two CPUs")


def require_uprobes():
    if not Path("/sys/bus/event_source/devices/uprobe").exists():
        pytest.skip("this kernel has no uprobes")
    cap_sys_admin = 21
    effective = re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[1]
    if not int(effective, 16) >> cap_sys_admin & 1:
        pytest.skip("needs CAP_SYS_ADMIN to set uprobes")


def require_configured(feature):
    """Skip if the build was told to leave `feature` out. If it lost it otherwise, tests fail."""
    status = Path(os.environ.get("OPSAMPLE_BUILD", ""), "config.status")
    if status.exists():
        options = subprocess.check_output([status.resolve(), "--config"], text=True)
        if f"--without-{feature}" in options or f"--with-{feature}=no" in options:
            pytest.skip(f"the build was configured --without-{feature}")


def require_bpf():
    """Skip unless a build made here has the BPF program, and this kernel can run it."""
    require_root("load a BPF program")
    require_x86_64()
    require_program("clang", "clang")
    require_file("/usr/include/bpf/libbpf.h", "libbpf-dev")
    require_configured("bpf")
    release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if release < (5, 15) or not Path("/sys/kernel/btf/vmlinux").exists():
        pytest.skip("needs Linux 5.15 with BTF")
    bpf, create_array = 321, struct.pack("=4I", 2, 4, 4, 1)
    fd = ctypes.CDLL(None, use_errno=True).syscall(bpf, 0, create_array, len(create_array))
    if fd < 0:
        pytest.skip(f"cannot make a BPF map: {os.strerror(ctypes.get_errno())}")
    os.close(fd)


def require_zydis():
    require_x86_64()
    require_file("/usr/include/Zydis/Disassembler.h", "libzydis-dev, from version 4")
    require_configured("zydis")


def require_watchpoints():
    """Skip unless the kernel accepts a watchpoint, left disabled, on a variable of this process."""
    perf_event_open = {"x86_64": 298, "aarch64": 241}.get(os.uname().machine)
    if not perf_event_open:
        pytest.skip("watchpoints are tested only on x86-64 and arm64")
    watched = ctypes.c_uint64()
    type_breakpoint, on_write, disabled_and_user_only = 5, 2, 1 << 0 | 1 << 5 | 1 << 6
    # The fields of perf_event_attr that are set: type, size, the flags, bp_type, bp_addr, bp_len.
    layout = struct.Struct("=II32xQ4xIQQ")
    attr = layout.pack(type_breakpoint, layout.size, disabled_and_user_only, on_write,
                       ctypes.addressof(watched), ctypes.sizeof(watched))
    fd = ctypes.CDLL(None, use_errno=True).syscall(perf_event_open, attr, 0, -1, -1, 0)
    if fd < 0:
        pytest.skip(f"cannot set a hardware watchpoint: {os.strerror(ctypes.get_errno())}")
    os.close(fd)


def wait_until(condition, what):
    """Poll until condition() is true, and return its value. No fixed sleep is long enough."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def cpu_seconds(pid):
    """The CPU time that a live process has used so far."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
