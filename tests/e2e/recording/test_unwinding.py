# SPDX-License-Identifier: GPL-2.0-or-later
"""Whole stacks from programs without frame pointers, judged by their folded form."""

from collections import Counter

import pytest

from support import machine
from support.guests import make_guest
from support.report import share_margin
from support.stacks import assert_all_through, complete_share, folded, matching


def assert_chain(stacks, depth, start="_start;.*main;"):
    middles = f"(middle;){{{depth + 1}}}"
    assert_all_through(stacks, "leaf", f"{start}via_[ab];{middles}leaf")
    total = matching(stacks, ";leaf$")
    assert abs(100 * matching(stacks, "via_a;.*leaf$") / total - 75) <= share_margin(75, total)


@pytest.mark.parametrize("name, depth", [
    ("chain_nofp", 0), ("chain_nofp", 40), ("chain_fp", 0), ("chain_fp", 40), ("chain_i386", 0),
    ("chain_i386", 40), ("chain_nofp", 130), ("chain_debug_frame", 3)])
def test_paths_are_true(user, operf, workloads, name, depth):
    operf("-g", workloads(name), 400, depth)
    assert_chain(folded(user), depth)
    assert complete_share(user) > 97


def test_an_ordinary_user_gets_them_too(nobody, workloads):
    machine.require_unprivileged_sampling()
    nobody.run("operf", "-g", "--unwind=cfi", workloads("chain_nofp"), 400, 40)
    assert_chain(folded(nobody), 40)


def test_frame_pointers_serve_where_there_are_some(user, operf, workloads):
    operf("-g", "--unwind=fp", workloads("chain_fp"), 400, 3)
    stacks = folded(user)
    # leaf() may have no frame, and then hides one caller.
    assert_all_through(stacks, "leaf", r".*main;via_[ab];(middle;){3,4}leaf")


def test_a_stack_deeper_than_the_copy_is_cut_and_nothing_is_guessed(user, operf, workloads):
    operf("-g", "--stack-copy=4096", workloads("chain_nofp"), 200, 40)
    assert_all_through(folded(user), "leaf", r"(middle;){10,20}leaf")
    assert complete_share(user) < 5


SIGNALLED = r"_start;.*main;interrupted;[^;]+;on_signal;in_handler"


@pytest.mark.parametrize("name", ["handler", "handler_i386"])
def test_signal_frames(user, operf, workloads, name):
    operf("-g", workloads(name), 200)
    assert_all_through(folded(user), "in_handler", SIGNALLED)


def test_a_handler_of_a_null_call_has_a_cut_stack(user, operf, workloads):
    operf("-g", workloads("handler"), 200, 1)
    assert matching(folded(user), ";on_crash;on_signal;in_handler$") >= 50
    assert complete_share(user) < 50


def test_the_signal_trampoline_has_its_name(user, operf, workloads):
    operf("-g", workloads("handler_i386"), 200)
    assert_all_through(folded(user), "in_handler", ".*;__kernel_sigreturn;on_signal;in_handler")


@pytest.mark.parametrize("name", ["plt", "plt_ibt", "plt_lld"])
def test_stubs_and_frameless_leaves(user, operf, workloads, name):
    operf("-g", "--frequency=8000", workloads(name), 200)
    # The CPU decides whether samples land in the stubs or in their targets.
    leaf = r"(nop_one|nop_two|\w+@plt)"
    stacks = Counter({stack: count for stack, count in folded(user).items() if "_dl_" not in stack})
    assert_all_through(stacks, leaf, rf"_start;.*(call_loop|exit.*|main);{leaf}", least=1)
    assert complete_share(user) > 97


def test_a_go_leaf_does_not_hide_its_caller(user, operf, workloads):
    operf("-g", "--frequency=5000", workloads("leaves"))
    assert_all_through(folded(user), "main.leaf",
                       "runtime.goexit.*;main.main;main.middle;main.leaf")


def test_the_vdso_and_the_kernel_below_it(user, operf, workloads):
    report = operf("-g", workloads("vdso"), 300)
    stacks = folded(user)
    assert report.where(image="[vdso]").samples > 50
    assert matching(stacks, "^_start;.*main;vdso_loop") > 0.95 * report.samples


def test_jit_code_is_passed_by_its_frame_pointers(user, operf):
    machine.require_program("node", "nodejs")
    script = "function hot() { let x = 1; for (let i = 0; i < 1e6; i++) x = (x * 7 + i) | 0; " \
             "return x; } for (const end = Date.now() + 500; Date.now() < end;) hot();"
    operf("-g", "--runtimes=none", "node", "-e", script)
    stacks = folded(user)
    in_jit_code = r"\[anon[^;]*$"
    assert matching(stacks, f"^_start;.*{in_jit_code}") > 0.95 * matching(stacks, in_jit_code) > 50


REAL_PROGRAMS = {
    "python3": ["/usr/bin/python3", "-c", "import json, re\nfor i in range(60): re.findall('x.', "
                "json.dumps(json.loads(json.dumps({k: ['x%d' % k] for k in range(5000)}))))"],
    "xz": ["xz", "-6", "-T1", "-c", "/usr/bin/bash"],
    "sqlite3": ["sqlite3", ":memory:", "create table t as with recursive c(x) as (select 1 union "
                "all select x + 1 from c where x < 300000) select x, hex(randomblob(8)) h from c;"
                "create index i on t(h); select count(distinct h) from t"],
}


@pytest.mark.parametrize("name", REAL_PROGRAMS)
def test_debians_own_programs_reach_their_entry(user, operf, name):
    machine.require_program(name, name)
    user.run("operf", "-g", *REAL_PROGRAMS[name], text=False)
    share = complete_share(user)
    print(f"{name}: {share}% complete")
    assert share >= 97
    # The programs are stripped, so their entry has no name; the function that it calls has one.
    stacks = folded(user)
    assert matching(stacks, "^[^;]+;__libc_start_main") >= 0.95 * sum(stacks.values())


def test_no_stack_memory_reaches_the_disk(user, operf, workloads):
    marker = "a marker that lives only on the stack, in the environment"
    user.run("operf", "-g", workloads("chain_nofp"), 100, env={"MARKER": marker})
    stored = b"".join(path.read_bytes() for path in user.session_dir.rglob("*") if path.is_file())
    assert marker.encode() not in stored and len(stored) < 32768


@pytest.mark.cross
@pytest.mark.full
@pytest.mark.parametrize("architecture", ["arm64", "i386"])
def test_on_other_machines(user, scratch, architecture):
    guest = make_guest(scratch / "guest", architecture, icount=True, slowness=1)
    guest.add_commands()
    names = {"chain_nofp": "200 40", "handler": "100", "plt": "100", "vdso": "100"}
    for name in names:
        guest.add_workload(name)
    outcome = guest.run("".join(f"operf -g --unwind=cfi -d /out/{name} {name} {arguments}\n"
                                for name, arguments in names.items()))
    place = {name: f"--session-dir={outcome.files / name}" for name in names}
    assert_chain(folded(user, place["chain_nofp"]), 40)
    assert_all_through(folded(user, place["handler"]), "in_handler", SIGNALLED)
    assert_all_through(folded(user, place["plt"]), r"nop_\w+@plt", r"_start;.*main;call_loop;[^;]+",
                       least=1)
    stacks = folded(user, place["vdso"])
    assert matching(stacks, "^_start;.*main;vdso_loop;") > 0.8 * sum(stacks.values())
