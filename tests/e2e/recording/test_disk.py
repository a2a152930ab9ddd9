# SPDX-License-Identifier: GPL-2.0-or-later
"""The budget as du counts it, and a daemon whose file system fills up."""

import os
import re

import pytest

from support import machine

KB = 1024
# The daemon ends with this pid namespace, and stores no samples of processes outside it.
PRIVATE = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
PRELUDE = """
mkdir disk
mount -t tmpfs -o size=$1,mode=755 tmpfs disk
control() { opcontrol --session-dir=disk "$@"; }
trap 'control --shutdown >&2; cp -a disk kept' EXIT
"""


@pytest.fixture
def on_tmpfs(user):
    """Run a script beside a tmpfs of its own, `disk`, which is copied to `kept` at the end."""
    machine.require_root("mount a tmpfs")
    if user.run(*PRIVATE, "true", status=None).returncode:
        pytest.skip("cannot make a mount namespace")
    return lambda size, script, *arguments: user.run(
        *PRIVATE, "sh", "-ec", PRELUDE + script, "sh", size, *arguments, timeout=300)


@pytest.mark.full
def test_1200_small_programs_stay_within_the_budget(user, on_tmpfs, workloads):
    original = workloads("one_a").read_bytes()
    build_id = re.search(rb"\x04\0\0\0\x14\0\0\0\x03\0\0\0GNU\0(.{20})", original, re.DOTALL)[1]
    (user.home / "programs").mkdir()
    for number in range(1200):
        path = user.home / "programs" / f"p{number}"
        path.write_bytes(original.replace(build_id, os.urandom(20)))
        path.chmod(0o755)
    ran = on_tmpfs("16m", """
        control --start --event=TIMER --frequency=2000 --max-size=1M --flush-interval=1 >&2
        for program in programs/*; do
            $program 3
            case $program in *0) du -sk disk/samples 2>/dev/null || true;; esac
        done""")
    assert max(int(line.split()[0]) for line in ran.stdout.splitlines()) <= KB
    rows = user.report("-l", session_dir="kept").document["rows"]
    assert len({row["image"] for row in rows if row["symbol"] == "work_a"}) > 1000


def test_the_daemon_goes_on_flushing_on_a_partition_that_fills(user, on_tmpfs, workloads):
    """The daemon first outgrows the partition by itself. Then a file takes all that is free."""
    last = workloads("one_a")
    on_tmpfs("384k", """
        # A slow daemon's samples of itself could make one flush larger than half of the session.
        control --start --event=TIMER --frequency=10000 --callgraph=32 --unwind=fp \\
            --image="$2,$3" >&2
        # A flush that is larger than the free space fails, and one of the next must succeed.
        dump() {
            for _ in 1 2 3 4 5; do control --dump && return; sleep 0.2; done
            false
        }
        rounds=0
        until opreport --session-dir=disk --stats 2>&1 | grep -q '[1-9].* expired$'; do
            "$2" 100
            dump
            test $((rounds += 1)) -lt 200
        done
        cat /dev/zero >disk/filler || true
        "$3" 100
        dump""", workloads("maze_fp"), last)
    report = user.report("-l", session_dir="kept")
    assert report.accounting["expired"] and not report.accounting["damaged"]
    assert report.of(last).select(lambda row: row["symbol"] == "work_a").samples > 500
