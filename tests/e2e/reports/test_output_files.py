# SPDX-License-Identifier: GPL-2.0-or-later
"""A command's output file is replaced whole or not at all, and stays the file that it was."""

import os
import stat

import pytest

from support import hosts, machine

OLD = "the old report\n"
REPORT = "opreport", "-l", "archive:a.opar"
WRITERS = {
    "opreport": (*REPORT, "-o"),
    "a comparison": ("opreport", "-l", *("{", "archive:a.opar", "}") * 2, "-o"),
    "opexport": ("opexport", "--format=callgrind", "archive:a.opar", "-o"),
    "oparchive": ("oparchive", "archive:a.opar", "-o"),
    "ocount": ("sh", "-c", 'ocount -e PAGE_FAULTS -f "$0" true'),
}


def put_archive(user):
    (user.home / "a.opar").write_bytes(hosts.archive(0, (0, 0), functions=2000))


def on_a_full_disk(user, command, preparation="true"):
    """Run a command on disk/out.opar. Returns its stderr, then the file and the disk's names."""
    machine.require_root("mount a file system")
    if user.run("unshare", "--mount", "true", status=None).returncode:
        pytest.skip("needs a mount namespace")
    put_archive(user)
    script = f"""mkdir disk; mount -t tmpfs -o size=64k tmpfs disk
                 printf '{OLD}' >disk/out.opar; {preparation}
                 ! cat /dev/zero >disk/filler 2>/dev/null
                 "$@" disk/out.opar || echo "status $?" >&2
                 head -c 100 disk/out.opar; ls -A disk"""
    result = user.run("unshare", "--mount", "sh", "-ec", script, "sh", *command)
    assert "No space left" in result.stderr and "status 1" in result.stderr
    return result.stdout


@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_leaves_the_old_file(user, writer):
    assert on_a_full_disk(user, WRITERS[writer]) == f"{OLD}filler\nout.opar\n"


def test_a_full_disk_leaves_a_file_with_two_names(user):
    left = on_a_full_disk(user, WRITERS["opreport"], "ln disk/out.opar disk/twin")
    assert left == f"{OLD}filler\nout.opar\ntwin\n"


def test_links_lead_to_the_new_content(user):
    put_archive(user)
    report = user.run(*REPORT).stdout
    for name in ("first", "target"):
        (user.home / name).write_text(report * 2)
    os.link(user.home / "first", user.home / "second")
    (user.home / "link").symlink_to("target")
    (user.home / "dangling").symlink_to("absent")
    for given, other in (("first", "second"), ("link", "target"), ("dangling", "absent")):
        user.run(*REPORT, "-o", given)
        assert (user.home / other).read_text() == report
    with open(user.home / "held", "w+") as held:
        user.run(*REPORT, "-o", f"/dev/fd/{held.fileno()}", pass_fds=[held.fileno()])
        assert held.read() == report


def test_a_file_keeps_its_owner_and_mode_and_needs_no_writable_directory(user, nobody):
    machine.require_root("give a file to another user")
    put_archive(user)
    report = user.run(*REPORT).stdout
    out, owner = user.home / "out", nobody.home.stat().st_uid
    out.touch(0o640)
    os.chown(out, owner, -1)
    for writer in (user, nobody):
        out.write_text(OLD)
        writer.run(*REPORT, "-o", out, cwd=user.home)
        assert out.read_text() == report
        assert (out.stat().st_uid, stat.S_IMODE(out.stat().st_mode)) == (owner, 0o640)


def test_counts_by_interval_can_be_followed(user):
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()
    out = user.home / "out"
    out.write_text(OLD)
    counting = user.start("ocount", "-e", "PAGE_FAULTS", "--time-interval=100", "-f", out,
                          "sleep", 1000)
    machine.wait_until(lambda: out.read_text().count("PAGE_FAULTS") > 2, "three intervals")
    assert counting.poll() is None and OLD not in out.read_text()
