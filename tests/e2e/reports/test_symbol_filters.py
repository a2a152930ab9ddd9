# SPDX-License-Identifier: GPL-2.0-or-later
"""--ignore, globs and suggestions, on a program whose call paths are known."""

import pytest

FAST = ("--events=TIMER", "--frequency=5000")


@pytest.fixture
def chain(operf, workloads):
    """Three quarters of the time are below via_a, and the rest below via_b."""
    return operf(*FAST, "-g", workloads("chain_fp"), 120)


def test_ignore_drops_what_focus_keeps(user, chain):
    below, rest = user.report("--focus=via_b"), user.report("--inclusive", "--ignore=via_b")
    assert below.samples > 50 and below.samples + rest.samples == chain.samples
    assert rest.accounting["filtered"] == below.samples
    assert rest.where(symbol="via_a").rows and not rest.where(symbol="via_b").rows
    assert user.report("--focus=via_*", "--ignore=via_a").samples == below.samples
    assert user.report("--ignore=via_a", "--ignore=via_b").samples < 0.1 * chain.samples
    # spin() exists only as an inlined call.
    assert user.report("--ignore=spin").samples < 0.2 * chain.samples

    folded = user.run("opexport", "--format=folded", "--ignore=via_b").stdout
    assert "via_b" not in folded
    assert sum(int(line.split()[-1]) for line in folded.splitlines()) == rest.samples
    nothing = user.run("opreport", "--focus=via_a", "--ignore=via_a", status=1).stderr
    assert "filters leave out all" in nothing
    assert "--ignore is empty" in user.run("opreport", "--ignore=", status=1).stderr


def test_globs_and_suggestions(user, chain):
    both = user.report("--focus=via_a", "--focus=via_b").samples
    for glob in ("via_?", "via_[ab]", "*ia_*"):
        assert user.report(f"--focus={glob}").samples == both
    leaf = chain.where(symbol="leaf").samples
    assert user.report("-l", "-i", "l?af").samples == leaf
    assert user.report("-l", "-e", "l?af").samples == chain.samples - leaf
    assert user.report("--inclusive", "-i", "via_*").totals("symbol").keys() == {"via_a", "via_b"}

    for words, suggested in [(["--focus=via_c"], "via_a or via_b"), (["--focus=MIDLDE"], "middle"),
                             (["--focus=midle*"], "middle"), (["-l", "-i", "laef"], "leaf"),
                             (["-c", "-i", "laef"], "leaf")]:
        assert user.run("opreport", *words, status=1).stderr.count(f"Did you mean {suggested}") == 1
    assert "Did you mean" not in user.run("opreport", "--focus=zzqqzzqq", status=1).stderr

    misspelled = user.report("--ignore=midle")
    assert misspelled.samples == chain.samples
    assert "--ignore: midle matches no function" in misspelled.stderr
    assert "Did you mean middle" in misspelled.stderr


def test_ignore_without_stacks_says_what_it_cannot_drop(user, operf, workloads):
    whole = operf(*FAST, workloads("split"), 50)
    rest = user.report("-l", "--ignore=fifty")
    assert rest.samples == whole.samples - whole.where(symbol="fifty").samples < whole.samples
    assert "only the functions' own samples" in rest.stderr
