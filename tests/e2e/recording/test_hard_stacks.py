# SPDX-License-Identifier: GPL-2.0-or-later
"""Stacks that an image's .eh_frame and the copy of the stack do not give by themselves."""

import re
from collections import Counter

import pytest

from support import machine
from support.stacks import assert_all_through, complete_share, folded, matching

MAIN = "_start;.*main;"


@pytest.mark.parametrize("name", ["no_rules", "no_rules_fp"])
@pytest.mark.parametrize("path", ["bare", "pushing", "exported", "nesting;bare", "endless"])
def test_code_without_rules_gets_its_true_caller(user, operf, workloads, name, path):
    operf("-g", workloads(name), path.split(";")[0], 100)
    assert_all_through(folded(user), path.split(";")[-1], f"{MAIN}outer;inner;{path}")


@pytest.mark.parametrize("name", ["no_rules", "no_rules_fp"])
@pytest.mark.parametrize("leaf, shown", [("wandering", "wandering"), ("generated", r"\[anon[^;]*")])
def test_without_evidence_the_stack_is_cut(user, operf, workloads, name, leaf, shown):
    operf("-g", workloads(name), leaf, 100)
    stacks = folded(user)
    assert matching(stacks, f"^{shown}$") >= 50 and not matching(stacks, f";{shown}$"), stacks
    assert complete_share(user) < 20


@pytest.mark.parametrize("name", ["chain_bolt", "chain_debuglink"])
def test_rules_in_unusual_places(user, operf, workloads, name):
    operf("-g", workloads(name), 100)
    assert_all_through(folded(user), "leaf", f"{MAIN}via_[ab];middle;leaf")


def test_frame_pointers_go_on_where_the_copy_ends(user, operf, workloads):
    operf("-g", workloads("roomy_fp"), 100, 200000, 200000)
    assert_all_through(folded(user), "leaf", "(.*;)?main;outer;roomy;leaf")


def test_they_stop_at_a_function_that_has_none(user, operf, workloads):
    operf("-g", workloads("roomy"), 100, 200000, 200000)
    # roomy() needs a frame pointer for its buffer, but outer() has none.
    assert_all_through(folded(user), "leaf", "outer;roomy;leaf")
    assert complete_share(user) < 20


def assert_whole_past_untouched_pages(user, start):
    stacks = folded(user)
    # The samples that were taken before the recorder saw the first of them are cut.
    assert_all_through(stacks, "leaf", f"({start})?outer;roomy;leaf")
    assert matching(stacks, f"^{start}outer;roomy;leaf$") > matching(stacks, ";leaf$") / 2


@pytest.mark.parametrize("thread, start", [(0, MAIN), (1, "[^;]+;[^;]+;")])
def test_untouched_pages_do_not_end_the_copy(user, operf, workloads, thread, start):
    operf("-g", workloads("roomy"), 400, 24000, 64, thread)
    assert_whole_past_untouched_pages(user, start)


def test_nor_do_they_for_an_ordinary_user(nobody, workloads):
    machine.require_unprivileged_sampling()
    nobody.run("operf", "-g", workloads("roomy"), 400, 24000, 64)
    assert_whole_past_untouched_pages(nobody, MAIN)


def test_a_signal_frame_without_a_rule(user, operf, workloads):
    operf("-g", workloads("handler_musl"), 100)
    assert_all_through(folded(user), "in_handler",
                       ".*;main;interrupted;__restore_rt;on_signal;in_handler")


@pytest.mark.parametrize("name", ["handler", "handler_musl"])
def test_a_handler_on_its_own_stack_shows_what_it_interrupted(user, operf, workloads, name):
    operf("-g", workloads(name), 100, 0, 1)
    assert_all_through(folded(user), "in_handler", "interrupted;[^;]+;on_signal;in_handler")


@pytest.mark.parametrize("name", ["switches", "switches_stripped"])
def test_go_is_followed_from_stack_to_stack(user, operf, workloads, name):
    operf("-g", workloads(name))
    stacks = Counter()
    for stack, count in folded(user).items():
        stacks[re.sub(r"(runtime|main)\.|\.abi0", "", stack)] += count
    start = "goexit;main;main;repeat;"
    # Go's tables have no names for C functions.
    in_c = f"^{start}toC;_Cfunc_c_burn;cgocall;asmcgocall;" + (
        "c_burn$" if name == "switches" else "[^;]+$")
    assert matching(stacks, in_c) >= 100, stacks
    assert matching(stacks, f"^{start}toClock;time.Now;.*(vdso|clock_gettime)") >= 30, stacks
    assert matching(stacks, f"^{start}toSystem;(Callers;)?callers;systemstack;callers.func1;") >= 50
    assert_all_through(stacks, "spin", f"{start}func1;(deep;){{21}}spin")
    assert complete_share(user) > 95


@pytest.mark.full
def test_go_without_frame_pointers(user, operf, workloads):
    operf("-g", workloads("leaves_386"))
    assert_all_through(folded(user), "main.leaf",
                       "runtime.goexit;runtime.main;main.main;main.middle;main.leaf")
