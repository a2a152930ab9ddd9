# SPDX-License-Identifier: GPL-2.0-or-later
"""The BPF program on other kernels. The guests run this machine's own operf and python3."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

from support import machine
from support.guests import copy_with_libraries, make_guest

pytestmark = [pytest.mark.cross, pytest.mark.full]

LIBBPF = "/usr/lib/x86_64-linux-gnu/libbpf.so.1"
JOB = """import sys, time
def spin():
    for _ in range(3000):
        sum(range(1000))
def before(): spin()
def after(): spin()
before()
if sys.argv[1:]:
    for state in "01":
        with open("/sys/devices/system/cpu/cpu1/online", "w") as online:
            online.write(state)
    import posix
    posix.sched_setaffinity(0, [1])
    time.sleep(1)
after()
"""
SCRIPT = f"""
export OPSAMPLE_BPF_LOG=1
record() {{ name=$1; shift; operf -g -e TIMER:2000000:0:0:1 -d /out/$name "$@" 2>/out/$name.log; }}
record plain python3 -S /job.py
record hotplug --per-task python3 -S /job.py unplug
rm {LIBBPF}
record no_library python3 -S -c 'sum(range(5000000))'
"""


@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_python_in_a_guest(user, bin_dir, scratch, series):
    machine.require_x86_64()
    machine.require_program("clang", "clang")
    machine.require_file(LIBBPF, "libbpf1")
    guest = make_guest(scratch / "guest", "x86_64", series, cpus=2)
    library = Path(sysconfig.get_path("stdlib"))
    for program in ("/usr/bin/python3", LIBBPF, str(bin_dir / "operf")):
        copy_with_libraries(guest, program)
    (guest.root / "usr/bin/operf").symlink_to(bin_dir / "operf")
    subprocess.check_call(["cp", "--parents", "-r", library / "os.py", library / "encodings",
                           guest.root])
    (guest.root / "job.py").write_text(JOB)
    files = guest.run(SCRIPT, timeout=900).files

    def spinning(name, caller):
        report = user.report("-l", "--frames=runtime", f"--focus={caller}",
                             session_dir=files / name)
        return report.where(symbol="spin (job.py)").samples

    for name in ("plain", "hotplug"):
        assert min(spinning(name, "before"), spinning(name, "after")) > 20, (
            (files / f"{name}.log").read_text())
    assert "Install libbpf" in (files / "no_library.log").read_text()
    native = user.report("-l", session_dir=files / "no_library")
    assert native.samples > 40 and not native.where(image="[python]").rows
