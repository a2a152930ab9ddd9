# SPDX-License-Identifier: GPL-2.0-or-later
"""A runtime's frames, from the recorder to every reader. Python stands for all the runtimes."""

import contextlib
import os
import re
import sys
import time

import pytest

from support import clickhouse
from support.machine import require_bpf, require_program, require_unprivileged_sampling
from support.stacks import folded, matching
from support.user import User
from support.workloads import Workloads

TOTAL, DISCOUNT, PACK = "Cart.total (shop.py)", "discount (shop.py)", "pack (shop.py)"
TRUTH = {TOTAL: 50, DISCOUNT: 30, PACK: 20}
EVALUATOR = "_PyEval_EvalFrameDefault"
VIEWS = ["--frames=all", "--frames=runtime", "--frames=native"]


@pytest.fixture(scope="module")
def recorded(bin_dir, tmp_path_factory):
    """A user whose session `current` has stacks of shop.py, and whose `previous` has none."""
    require_bpf()
    top = tmp_path_factory.mktemp("shop")
    with contextlib.closing(User(bin_dir, top / "home")) as user:
        user.script = Workloads(top / "programs")("shop") / "shop.py"
        for options in [], ["-g"]:
            user.run("operf", "-e", "TIMER", *options, sys.executable, user.script, 0.6)
        yield user


def symbols(user, *arguments):
    return user.report("-l", *arguments).totals("symbol")


@pytest.mark.parametrize("session", ["session:current", "session:previous"])
def test_every_view_has_the_same_samples(recorded, session):
    every, runtime, native = (recorded.report("-l", view, session) for view in VIEWS)
    assert every.samples == runtime.samples == native.samples == every.accounting["stored"]
    assert every.rows == recorded.report("-l", session).rows
    runtime.select(lambda row: row["symbol"] in TRUTH).assert_shares(TRUTH)
    assert runtime.shares("image")["[python]"] > 90

    # The functions have just the samples of the evaluator that ran them.
    assert not native.where(image="[python]").rows
    mixed, plain = every.totals("symbol"), native.totals("symbol")
    assert mixed[TOTAL] > 50 and mixed[EVALUATOR] < plain[EVALUATOR] / 20
    in_zlib = [report.select(lambda row: "/libz.so" in row["image"]).samples
               for report in (every, runtime, native)]
    assert in_zlib[0] == in_zlib[2] > 100
    # A sample stays native if it has no Python frame, as in the library's start and exit.
    assert in_zlib[1] <= 0.02 * in_zlib[0]
    assert "--frames=runtime charges them" in every.stderr
    assert "--frames" not in runtime.stderr + native.stderr


def test_stacks_in_each_view(recorded):
    every, runtime, native = (folded(recorded, view) for view in VIEWS)
    chain = re.escape(f"main (shop.py);{PACK}")
    in_zlib = matching(every, rf"^_start;.*;PyEval_EvalCode;.*{chain};.*deflate")
    assert in_zlib > 100
    assert matching(runtime, rf"^<module> \(shop.py\);{chain}$") >= in_zlib
    assert matching(native, rf"^_start;.*;PyEval_EvalCode;.*{EVALUATOR};.*deflate") == in_zlib
    assert not matching(native, r"\.py\)")


def test_a_recording_without_stacks_claims_none(recorded):
    for view in VIEWS:
        assert not matching(folded(recorded, view, "session:previous"), ";")
    refusal = recorded.run("opreport", "-c", "session:previous", status=1).stderr
    assert "needs call stacks" in refusal


def test_filters_take_a_name_with_or_without_its_file(recorded):
    alone = symbols(recorded)[TOTAL]
    for name in TOTAL, "Cart.total", "Cart.*":
        assert symbols(recorded, "-i", name) == {TOTAL: alone}
    below = symbols(recorded, "--frames=runtime")[PACK]
    assert sum(symbols(recorded, "--focus=pack").values()) == below
    assert "Choose from" in recorded.run("opreport", "--frames=java", status=1).stderr


def test_source_is_annotated(recorded):
    shown = recorded.run("opannotate", "-s", "--frames=runtime", "-i", "Cart.total")
    counts = {text.strip(): int(count)
              for count, text in re.findall(r"^ *(\d+) +[\d.]+ :(.*)", shown.stdout, re.M)}
    assert sum(counts.values()) == symbols(recorded, "--frames=runtime")[TOTAL]
    assert max(counts, key=counts.get).endswith("# the line that adds up")
    assert f"def total(self, until: float) -> None: /* {TOTAL} total:" in shown.stdout
    assert "newer" not in shown.stderr

    os.utime(recorded.script, (time.time() + 60,) * 2)
    assert "shop.py is newer than the recording" in recorded.run("opannotate", "-s").stderr
    os.utime(recorded.script, (0, 0))


def test_what_shows_machine_code_gets_the_native_frames(recorded):
    native = recorded.report("-l", "--frames=native")
    assert f"<{EVALUATOR}>" in recorded.run("opannotate", "-a", "-i", EVALUATOR).stdout
    assert "only source" in recorded.run("opannotate", "-a", "--frames=runtime", status=1).stderr
    outside = native.samples - native.where(image=os.path.realpath(sys.executable)).samples
    said = recorded.run("opexport", "--format=gmon", "-o", "gmon.out").stderr
    assert f"{outside:,} of {native.samples:,} samples are left out" in said


def test_callgrind_export(recorded):
    recorded.run("opexport", "--format=callgrind", "-o", "callgrind.out")
    shown = recorded.run(require_program("callgrind_annotate", "valgrind"), "--auto=no",
                         "--show=TIMER", "--show-percs=no", "callgrind.out").stdout
    cost = re.search(rf"^ *([\d,]+) +\S*shop\.py:{re.escape(TOTAL)}", shown, re.M)[1]
    assert int(cost.replace(",", "")) == symbols(recorded)[TOTAL]


@pytest.mark.full
def test_pprof_export(recorded):
    recorded.run("opexport", "--format=pprof", "-o", "shop.pb")
    shown = recorded.run(require_program("go", "golang-go"), "tool", "pprof", "-top", "-lines",
                         "-nodefraction=0", "-sample_index=samples", "shop.pb",
                         env={"GOPROXY": "off", "GOTOOLCHAIN": "local"}).stdout
    counts = re.findall(rf"^ *(\d+) .* {re.escape(TOTAL)} \S+/shop\.py:\d+$", shown, re.M)
    assert len(counts) > 1 and sum(map(int, counts)) == symbols(recorded)[TOTAL]


@pytest.mark.parametrize("options", [["-o", "all.opar"], ["--samples-only", "-o", "bare.opar"],
                                     ["-o", "tree"]])
def test_archives_keep_the_functions(recorded, options):
    recorded.run("oparchive", *options)
    for view in VIEWS:
        assert folded(recorded, view, f"archive:{options[-1]}") == folded(recorded, view)


@pytest.mark.full
def test_a_fleet_keeps_the_functions(recorded, tmp_path):
    server = clickhouse.debians_server()
    both = "session:current,previous"
    recorded.run("oparchive", "-o", "sent.opar", both)
    with clickhouse.two_shards(server, tmp_path) as shards:
        recorded.run("opimport", f"--fleet={shards[0].url}", "sent.opar")
        fleet = f"fleet:{shards[0].url}"
        for view in VIEWS:
            assert symbols(recorded, view, fleet) == symbols(recorded, view, both)
            assert folded(recorded, view, fleet) == folded(recorded, view, both)


def test_a_function_is_one_row_across_processes_and_runs(recorded):
    apart = [symbols(recorded, f"session:{name}")[TOTAL] for name in ("current", "previous")]
    together = recorded.report("-l", "session:current,previous").where(symbol=TOTAL)
    assert [row["samples"] for row in together.rows] == [sum(apart)]


def test_a_comparison_follows_a_function_that_moved(recorded, user):
    moved = user.home / "shop.py"
    moved.write_text("\n" * 9 + recorded.script.read_text().replace("+ 0.03", "+ 0.13"))
    user.run("operf", "-e", "TIMER", sys.executable, moved, 0.3)
    recorded.run("oparchive", "-o", user.home / "old.opar", "session:previous")
    shown = user.run("opreport", "-l", "--frames=runtime", "{", "archive:old.opar", "}", "{", "}")
    rows = {name: line for name in TRUTH for line in shown.stdout.splitlines() if name in line}
    assert [shown.stdout.count(name) for name in TRUTH] == [1, 1, 1]
    assert re.search(r" \+\d", rows[DISCOUNT]) and re.search(r" -\d", rows[TOTAL]), shown.stdout


def test_waiting_outlasts_flushes_with_its_frames(user, workloads):
    require_bpf()
    user.run("operf", "-e", "OFF_CPU", "--flush-interval=1", sys.executable,
             workloads("shop") / "shop.py", 0, 2.5)
    report = user.report("-l", "--frames=runtime", "--merge=state")
    assert 2.4e9 < report.totals("symbol", "weight")["nap (shop.py)"]
    assert matching(folded(user), r";main \(shop.py\);nap \(shop.py\);.*nanosleep")
    waits = user.run("opreport", "--waits", "--frames=runtime").stdout
    assert re.search(r"nap \(shop.py\) +clock_nanosleep", waits), waits
    lines = user.run("opannotate", "-s", "--frames=runtime", "state:blocked", "-i", "nap").stdout
    assert re.search(r" 100.000 :    time.sleep\(seconds\)", lines), lines


def test_runtimes_can_be_left_out(user, workloads):
    require_bpf()
    report = user.operf("--runtimes=java,node", sys.executable, workloads("shop") / "shop.py", 0.1)
    assert not report.where(image="[python]").rows and report.totals("symbol")[EVALUATOR]
    assert "Record with --runtimes=python as root, or start Python" in report.stderr
    for bad in "", "ruby", "python,none", "auto,java":
        assert "python, java, node" in user.run("operf", f"--runtimes={bad}", "true",
                                                status=1).stderr


def test_without_privileges_the_recorder_and_the_report_say_what_to_do(nobody, workloads):
    require_bpf()
    require_unprivileged_sampling()
    said = nobody.run("operf", sys.executable, workloads("shop") / "shop.py", 0.2).stderr
    for text in said, nobody.report("-l").stderr:
        assert text.count("Python functions are not shown") == 1
        assert re.search(r"with sudo, or .*-X perf", text), text


CHURN = """import itertools, time
for number in itertools.count():
    names = {}
    exec(f"def made_{abs(hash(str(number))):x}():\\n for _ in range(9000): pass", names)
    names.popitem()[1]()
    if time.process_time() > 10:
        break
"""


@pytest.mark.full
def test_names_outlast_compaction(daemon, user, cgroup):
    require_bpf()
    daemon.start("--event=TIMER", "--frequency=5000", "--runtimes=python", "--max-size=256K",
                 "--flush-interval=1", f"--cgroup={cgroup}")
    user.run("sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup, sys.executable, "-c",
             CHURN)
    daemon.shutdown()
    report = daemon.report("-l", "--frames=runtime")
    functions = report.where(image="[python]").totals("symbol")
    assert report.accounting["expired"] and len(functions) > 1000
    assert None not in functions and functions["<module> (<string>)"]
