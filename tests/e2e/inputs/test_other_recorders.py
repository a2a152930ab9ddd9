# SPDX-License-Identifier: GPL-2.0-or-later
"""opimport of public recordings by simpleperf and by an old perf. The counts are perf report's."""

from collections import Counter
from os.path import basename

import pytest


@pytest.fixture
def imported(user, shared):
    def run(name):
        user.run("opimport", shared / "cases/files" / name)
        return user.report("-l")
    return run


def test_a_header_that_perf_left_empty(imported):
    assert imported("perf.data.armv7.perf_3.14-3.8").accounting["taken"] == 700


def test_simpleperf_on_a_running_app(imported):
    report = imported("perf_with_kernel_symbols_available_true.data")
    images = Counter({basename(path): count for path, count in report.totals("image").items()})
    assert report.accounting["taken"] == report.accounting["stored"] == 228
    assert (images["vmlinux"], images["libGLESv2_adreno.so"], images["libgame.so"]) == (115, 65, 32)
    assert report.totals("app") == {"/system/bin/app_process64": 228}


def test_simpleperf_with_a_tracepoint(user, imported):
    assert imported("perf_with_tracepoint_event.data").accounting["stored"] == 45
    assert "sched:sched_switch" in user.run("opreport").stdout
