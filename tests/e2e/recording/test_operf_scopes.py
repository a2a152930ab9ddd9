# SPDX-License-Identifier: GPL-2.0-or-later
"""operf: durations, lists of processes, cgroups, kept binaries, and sudo."""

import os
import shutil
from pathlib import Path

import pytest

from recording.test_operf import can_sample, let_run, start_operf  # noqa: F401
from support import machine

MB = 1 << 20
FOREVER = 600_000


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_a_duration_ends_the_recording_and_spares_the_process(user, workloads):
    program = workloads("one_a")
    target = user.start(program, FOREVER)
    user.run("operf", "--pid", target.pid, "--duration=0.5")
    assert target.poll() is None
    assert 0 < user.report().of(program).samples


def test_times_of_unequal_attachments_are_compared_with_a_warning(user, workloads):
    program = workloads("one_a")
    target = user.start(program, FOREVER)
    comparison = ("opreport", "--time", "{", "session:previous", "}", "{", "}")
    for seconds in (0.3, 1.5):
        user.run("operf", "-e", "TIMER", "--pid", target.pid, f"--duration={seconds}")
    assert "Times are not scaled" in user.run(*comparison).stderr
    for milliseconds in (50, 200):
        user.run("operf", "-e", "TIMER", program, milliseconds)
    assert "Times are not scaled" not in user.run(*comparison).stderr


def test_a_duration_ends_a_command_which_then_has_not_failed(user, workloads):
    program = workloads("one_a")
    assert user.operf("--duration=0.5", program, FOREVER).of(program).samples
    user.run("operf", "--duration=600", "sh", "-c", "exit 3", status=3)


def test_nothing_is_sampled_after_the_duration(user, workloads):
    late = workloads("one_b")
    script = 'trap \'"$0" 50; exit 5\' TERM; while :; do sleep 0.05; done'
    user.run("operf", "--duration=2", "sh", "-c", script, late, status=5)
    assert str(late) not in user.run("opreport", "-f", status=None).stdout


def test_a_list_of_processes_is_sampled_once_each(user, workloads):
    first, second, bystander = (workloads(name) for name in ("one_a", "one_b", "split"))
    a, b, _ = (user.start(program, FOREVER) for program in (first, second, bystander))
    before = machine.cpu_seconds(a.pid)
    running = start_operf(user, "-e", "TIMER", "--pid", f"{a.pid},{b.pid} {a.pid}")
    inside = machine.cpu_seconds(a.pid)
    let_run(a.pid, 0.3)
    let_run(b.pid)
    used = machine.cpu_seconds(a.pid)
    a.kill()
    b.kill()
    user.finish(running)
    report = user.report()
    assert set(report.totals("app")) == {str(first), str(second)}
    seconds = report.of(first).totals("app", "weight")[str(first)] / 1e9
    assert 0.7 * (used - inside) < seconds < 1.3 * (used - before) + 0.05


def test_the_workers_that_a_server_has_already_forked_are_sampled(user, workloads):
    child, grandchild = workloads("one_a"), workloads("one_b")
    server = user.start("sh", "-c", f'"$0" {FOREVER} & ("$1" {FOREVER}; :) & wait', child,
                        grandchild)

    def workers():
        family = [pid for child in children_of(server.pid) for pid in (child, *children_of(child))]
        return [pid for pid in family if Path(f"/proc/{pid}/comm").read_text().startswith("one_")]

    machine.wait_until(lambda: len(workers()) == 2, "the workers")
    running = start_operf(user, "--pid", server.pid)
    for worker in workers():
        let_run(worker)
    running.terminate()
    user.finish(running)
    assert {"work_a", "work_b"} <= set(user.report("-l").totals("symbol"))


def test_the_whole_system_is_sampled_for_as_long_as_a_command_runs(user, workloads):
    machine.require_root("sample the whole system")
    inside, outside = workloads("one_a"), workloads("one_b")
    user.start(outside, FOREVER)
    user.run("operf", "--system-wide", "sh", "-c", '"$0" 300; exit 4', inside, status=4)
    assert user.report().of(inside).samples and user.report().of(outside).samples


def test_a_cgroup_is_sampled_alone(user, workloads, cgroup):
    machine.require_root("sample a cgroup")
    inside, outside = workloads("one_a"), workloads("one_b")
    user.run("operf", f"--cgroup={cgroup}", "sh", "-c",
             '"$2" 100; echo $$ >"$0/cgroup.procs" && "$1" 100', cgroup, inside, outside)
    assert user.report().of(inside).samples and not user.report().of(outside).samples
    user.run("operf", f"--cgroup={cgroup}", outside, 10)
    assert "the work ran in the cgroups" in user.run("opreport", status=1).stderr


def test_a_flush_interval_writes_while_it_records(user, workloads):
    start_operf(user, "--flush-interval=1", workloads("one_a"), FOREVER)

    def journal_size():
        journal = user.session_dir / "samples/current/journal"
        return journal.stat().st_size if journal.exists() else 0

    for _ in range(3):
        size = journal_size()
        machine.wait_until(lambda: journal_size() > size, "the next flush")


def test_kept_binaries_annotate_a_profile_after_a_rebuild(user, workloads):
    program = workloads("split_debuglink")
    user.run("operf", "--keep-binaries", program, 100)
    reports = [("opannotate", "-a", "-i", "fifty"), ("opreport", "-lg", program)]
    before = [user.run(*command).stdout for command in reports]
    assert "<fifty>:" in before[0] and ("burn.h:" in before[1] or "split.c:" in before[1])
    os.remove(f"{program}.debug")
    os.remove(program)
    shutil.copy(workloads("one_b"), program)
    user.run("operf", "--keep-binaries", program, 30)
    listing, lines = (user.run(*command, "session:previous").stdout for command in reports)
    assert lines == before[1]
    assert listing[listing.index("<fifty>:"):] == before[0][before[0].index("<fifty>:"):]
    user.run("oparchive", "--with-binaries", "-o", "old.opar", "session:previous")
    (user.home / "oprofile_data").rename(user.home / "moved")
    for source in ("archive:old.opar", "session:./moved/samples/previous"):
        assert user.run(*reports[1], source).stdout == lines


def test_the_copies_that_have_gone_unused_longest_make_room(user, workloads):
    shelf = user.session_dir / "binaries"
    shelf.mkdir(parents=True)
    for name, age in (("aa" * 20, 1000), ("bb" * 20, 2000)):
        with open(shelf / name, "wb") as copy:
            copy.truncate(128 * MB)
        os.utime(shelf / name, (age, age))
    (shelf / "notes.txt").write_text("not ours")
    program = workloads("one_a")
    user.run("operf", "--keep-binaries", program, 30)
    kept = {path.name: path.stat().st_size for path in shelf.iterdir()}
    assert "aa" * 20 not in kept and {"bb" * 20, "notes.txt"} <= set(kept)
    assert program.stat().st_size in kept.values() and sum(kept.values()) <= 256 * MB


def test_a_program_over_the_bound_is_named_and_not_kept(user, workloads):
    program = workloads("one_a")
    os.truncate(program, 257 * MB)
    said = user.run("operf", "--keep-binaries", program, 30).stderr
    assert f"{program} is not kept" in said and "--image-path" in said
    assert all(path.stat().st_size < 64 * MB for path in user.session_dir.glob("binaries/*"))


@pytest.mark.parametrize("scope", [(), ("--system-wide",)])
def test_under_sudo_the_user_owns_the_new_directory(user, nobody, workloads, scope):
    program = workloads("one_a")
    owner = nobody.home.stat()
    keep = () if scope else ("--keep-binaries",)
    user.run("operf", *scope, *keep, program, 30, cwd=nobody.home,
             env={"SUDO_UID": str(owner.st_uid), "SUDO_GID": str(owner.st_gid)})
    assert {path.stat().st_uid for path in (nobody.session_dir, *nobody.session_dir.rglob("*"))} \
        == {owner.st_uid}
    assert nobody.report().of(program).samples
    if machine.perf_event_paranoid() <= 2:
        nobody.operf(program, 30)
    nobody.run("rm", "-r", nobody.session_dir)
