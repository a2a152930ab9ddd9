# SPDX-License-Identifier: GPL-2.0-or-later
"""Node's walker on Debian's 6.1, whose verifier is stricter. The guest runs this machine's node."""

import shutil

import pytest

from support import machine
from support.guests import copy_with_libraries, make_guest
from support.stacks import folded, matching

LIBBPF = "/usr/lib/x86_64-linux-gnu/libbpf.so.1"
JOB = """function spin() { for (let i = 0; i < 1e5; i++) globalThis.sink = i; }
function work() {
  for (const end = process.cpuUsage().user + 1e6; process.cpuUsage().user < end;) spin();
}
work();
"""


@pytest.mark.cross
@pytest.mark.full
def test_node_in_a_guest(user, bin_dir, scratch):
    machine.require_x86_64()
    machine.require_program("clang", "clang")
    machine.require_program("node", "nodejs")
    machine.require_file(LIBBPF, "libbpf1")
    guest = make_guest(scratch / "guest", "x86_64", "6.1", memory_mb=768)
    node, operf = shutil.which("node"), str(bin_dir / "operf")
    for program in (node, LIBBPF, operf):
        copy_with_libraries(guest, program)
    (guest.root / "job.js").write_text(JOB)
    result = guest.run(f"OPSAMPLE_BPF_LOG=1 {operf} -g -e TIMER:10000000:0:0:1 -d /out/session "
                       f"{node} --jitless /job.js", timeout=900)
    stacks = folded(user, f"--session-dir={result.files / 'session'}", "--frames=runtime")
    assert matching(stacks, r";work \(job.js\);spin \(job.js\)$") > 20, result.stderr
