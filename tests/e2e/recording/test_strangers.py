# SPDX-License-Identifier: GPL-2.0-or-later
"""What a user who does not control the daemon can learn from --dump, and make it do."""

import re
import resource
import time

TIMER = ("--event=TIMER", "--frequency=2000", "--flush-interval=3600")


def dump_command(daemon):
    return "opcontrol", f"--session-dir={daemon.session_dir}", "--dump"


def test_a_failed_dump_names_no_program(daemon, user, nobody, workloads):
    secret = workloads("split").rename(user.home / "secret-plan")
    daemon.start(*TIMER, f"--image={secret}")
    daemon.dump()
    user.run(secret, 50)
    limits = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    told = daemon.control("--dump", status=1).stderr
    overheard = nobody.run(*dump_command(daemon), status=1).stderr
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, limits)
    assert ".ops: File too large" in told
    assert "File too large" in overheard and not re.search(r"secret|\.ops", overheard)


def test_dumps_wait_their_turn_and_are_still_complete(daemon, nobody, workloads):
    began = time.monotonic()
    daemon.start(*TIMER, f"--group={nobody.home.stat().st_gid}")
    for name in ("one_a", "one_b"):
        crowd = [nobody.start(*dump_command(daemon)) for _ in range(15)]
        nobody.run(workloads(name), 50)
        nobody.run(*dump_command(daemon))
        report = nobody.report(session_dir=daemon.session_dir)
        assert report.of(workloads(name)).samples > 50
        for process in crowd:
            nobody.finish(process)
    daemon.shutdown()
    log = (daemon.session_dir / "samples/oprofiled.log").read_text()
    # There may be one each second, one at the start, one at the end, and one for a full hour.
    assert int(re.search(r"(\d+) flushes", log)[1]) <= time.monotonic() - began + 3
