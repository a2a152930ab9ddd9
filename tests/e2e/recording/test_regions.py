# SPDX-License-Identifier: GPL-2.0-or-later
"""opsample.h, operf --region and region: in specifications."""

import pytest

from support import machine

WORK = {"set_up", "warm_up", "steady", "fit", "left", "right", "inherited", "own", "tick", "tock"}


@pytest.fixture
def regions(workloads):
    return workloads("regions")


def work_in(report):
    return {row["symbol"] for row in report.rows} & WORK


def test_reports_select_a_region_with_those_nested_in_it(user, operf, regions):
    whole = operf(regions, "job")
    assert work_in(whole) == {"set_up", "warm_up", "steady", "fit"}
    event = user.report("-l", "region:event")
    event.assert_shares({"warm_up": 25, "steady": 50, "fit": 25})
    assert "set_up" not in work_in(event)
    assert event.accounting["filtered"] == whole.samples - event.samples
    for words in ("region:fit", "region:event/fit", "region:f*,nothing"):
        assert work_in(user.report("-l", words)) == {"fit"}
    assert "in a region" in user.run("opreport", "region:even", status=1).stderr


def test_operf_keeps_one_region_and_skips_its_first_entries(nobody, regions):
    machine.require_unprivileged_sampling()
    kept = nobody.operf("-g", "--region=event", "--skip-first=1", regions, "job")
    assert work_in(kept) == {"steady", "fit"}
    kept.assert_shares({"steady": 66.7, "fit": 33.3})
    assert kept.accounting["dropped"]["outside_region"] > kept.samples / 2


def test_each_thread_has_its_own_regions(user, operf, regions):
    operf(regions, "threads", 200)
    for side in ("left", "right"):
        assert work_in(user.report("-l", f"region:{side}")) == {side}


def test_a_fork_inherits_regions_and_an_exec_leaves_them(user, operf, regions):
    operf("sh", "-c", f"{regions} family 200; true")
    assert work_in(user.report("-l", "region:parent")) == {"inherited", "own"}
    assert work_in(user.report("-l", "region:parent/child")) == {"own"}
    assert work_in(user.report("-l", "region:event")) == {"warm_up", "steady", "fit"}


def test_a_child_keeps_its_regions_when_a_plugin_marks_first(user, operf, regions, workloads):
    operf(regions, "plugin", 200, workloads("libregions.so"))
    assert work_in(user.report("-l", "region:parent")) == {"inherited", "own", "steady"}
    assert work_in(user.report("-l", "region:parent/child")) == {"own"}


def test_an_exec_leaves_regions_when_no_address_changes(user, operf, regions):
    if user.run("setarch", "-R", "true", status=None).returncode:
        pytest.skip("address randomisation cannot be turned off")
    assert "set_up" in work_in(operf("setarch", "-R", regions, "family", 200))
    assert work_in(user.report("-l", "region:parent")) == {"inherited", "own"}


@pytest.mark.parametrize("seconds", [1000, -1])
def test_a_time_namespace_does_not_shift_the_marks(user, operf, regions, seconds):
    shifted = ("unshare", "--time", f"--monotonic={seconds}", "--fork")
    if user.run(*shifted, "true", status=None).returncode:
        pytest.skip("a time namespace cannot be made")
    operf(*shifted, regions, "job")
    assert work_in(user.report("-l", "region:event")) == {"warm_up", "steady", "fit"}
    assert work_in(user.report("-l", "region:fit")) == {"fit"}
    user.run(*shifted, "operf", regions, "job")
    assert 0.5 < user.report("region:event").samples / user.report().samples < 0.9
    assert work_in(user.report("-l", "region:fit")) == {"fit"}


def test_regions_far_shorter_than_the_period_are_still_exact(user, operf, regions):
    whole = operf(regions, "brief")
    inside = user.report("-l", "region:tick")
    unknown = user.run("opreport", "region:[unknown]", status=None).returncode == 0
    assert work_in(inside) == {"tick"}
    # A recorder that is starved of CPU may lose marks, and then says so.
    assert unknown or inside.totals("symbol")["tick"] == whole.totals("symbol")["tick"]


@pytest.mark.parametrize("options, status, complaint", [
    ("--region=evnt", 0, "never entered a region called evnt"),
    ("--region=event --skip-first=9", 0, "entered only 4 times"),
    ("--skip-first=1", 1, "--skip-first needs --region"),
    ("--region=", 1, "--region cannot be"),
])
def test_mistakes_are_named(user, operf, regions, options, status, complaint):
    ran = user.run("operf", *options.split(), regions, "job", 20, status=status)
    assert complaint in ran.stderr


@pytest.mark.parametrize("compiler", [
    "gcc -std=c89", "gcc -std=c99", "clang -std=c11", "g++ -x c++ -std=c++11",
    "gcc -DOP_NO_REGIONS"])
def test_the_installed_header_is_clean_and_needs_no_library(user, bin_dir, compiler):
    machine.require_program(compiler.split()[0], compiler.split()[0])
    (user.home / "a.c").write_text(
        '#include <opsample.h>\nvoid b(void);\n'
        'int main(void) { OP_REGION_BEGIN("a"); b(); return 0; }\n')
    (user.home / "b.c").write_text(
        '#include <opsample.h>\nvoid b(void);\nvoid b(void) { OP_REGION_END(); }\n')
    user.run(*compiler.split(), "-O2", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic",
             "-Werror", f"-I{bin_dir.parent}/include", "a.c", "b.c")
    user.run("./a.out")
    user.run("./a.out", env={"OPSAMPLE_REGIONS_1": str(user.home / "a.c")})


def test_a_reloaded_plugin_maps_the_shared_file_once(user, regions, workloads):
    ran = user.run("operf", regions, "reload", 10, workloads("libregions.so"))
    assert ran.stdout.count("opsample-regions") == 1
    assert work_in(user.report("-l", "region:child")) == {"own"}


def test_a_limit_on_file_size_only_rules_out_regions(user, regions):
    limited = ("sh", "-c", 'ulimit -f 10000; exec operf "$@"', "sh")
    assert "ulimit -f" in user.run(*limited, "--region=event", regions, status=1).stderr
    user.run(*limited, regions)
    assert "steady" in work_in(user.report("-l"))
