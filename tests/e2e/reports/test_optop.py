# SPDX-License-Identifier: GPL-2.0-or-later
"""optop, driven in tmux: what it finds live, its figures beside opreport's, and its manners."""

import contextlib
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

from support import machine
from support.terminal import Terminal, has_ended
from support.user import User
from support.workloads import Workloads

FOR_EVER = 10**7  # milliseconds
CURSOR = r"^>.*"
COLOUR = re.compile(r"\x1b\[(\d+;)*([34][0-8]|9[0-7])[;m]")


@pytest.fixture
def terminal(user):
    with contextlib.closing(Terminal(user)) as terminal:
        yield terminal


@pytest.fixture
def sampler(user):
    """The user, who may sample at least their own commands."""
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()
    return user


@pytest.fixture(scope="module")
def recorded(bin_dir, tmp_path_factory):
    """An archive of two recordings with stacks, a second apart: split's, and then chain's."""
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()
    top = tmp_path_factory.mktemp("recorded")
    workloads = Workloads(top / "programs")
    with contextlib.closing(User(bin_dir, top / "home")) as user:
        user.run("operf", "-e", "TIMER", "-g", workloads("split"), 150)
        second = int(time.time())
        machine.wait_until(lambda: time.time() >= second + 1, "a second")
        user.run("operf", "-e", "TIMER", "-g", "--append", workloads("chain_fp"), 200)
        user.run("oparchive", "-o", top / "two.opar")
    return f"archive:{top}/two.opar"


def figures(screen, name):
    """The numbers to the left of the bar or the name, in the first row that has `name`."""
    row = re.search(rf"^[> ]((?: *[\d,.]+%?)+) .*(?<![\w.]){re.escape(name)}(?= |$)", screen, re.M)
    assert row, f"no row for {name} in:\n{screen}"
    return [float(word.rstrip("%").replace(",", "")) for word in row[1].split()]


def percent(value):
    return pytest.approx(value, abs=0.0051)


def total_of(screen):
    return int(re.search(r"([\d,]+) samples? in", screen)[1].replace(",", ""))


def search(terminal, text):
    terminal.type(f"/{text}")
    terminal.press("Enter")


# ---- Live ----

def test_it_finds_a_hot_function_in_the_whole_system(daemon, terminal, workloads):
    # The name is this test's own, among whatever else the machine runs.
    program = workloads("split").rename(workloads.dir / f"hot{os.getpid()}")
    daemon.start()
    hot = daemon.user.start(program, FOR_EVER)
    before = set(daemon.user.home.iterdir())
    terminal.run("optop", "-e", "TIMER", "--delay=0.2")
    terminal.wait_for("the whole system +live", "samples in")
    terminal.press("a")
    search(terminal, program.name)
    terminal.wait_for(rf"{CURSOR}{program.name} +fifty")
    terminal.press("2")
    search(terminal, program.name)
    terminal.wait_for(rf"{CURSOR} {hot.pid} {program.name} +fifty")
    terminal.press("Enter")
    terminal.wait_for(rf"{program.name} \(pid {hot.pid}\)", f"{CURSOR}fifty")
    terminal.press("Enter")
    terminal.wait_for("fifty › source", r"state = state \* 1664525")
    terminal.press("Enter")
    terminal.wait_for("fifty › instructions", r"^> +[\d.]+% +[\d,]+ +[0-9a-f]+  [a-z]")
    terminal.press("q")
    terminal.assert_restored(0)
    assert set(daemon.user.home.iterdir()) == before


def test_without_privileges_it_shows_the_users_own(loner, user, workloads):
    machine.require_unprivileged_sampling()
    if machine.perf_event_paranoid() <= 0:
        pytest.skip("kernel.perf_event_paranoid lets every user sample the whole system")
    loner.start(workloads("split"), FOR_EVER)
    user.start(workloads("chain_fp"), FOR_EVER)
    with contextlib.closing(Terminal(loner)) as terminal:
        terminal.run("optop", "--delay=0.2")
        terminal.wait_for("your own processes only", "the whole system needs root")
        terminal.press("a")
        terminal.wait_for("split +fifty", absent="chain_fp")
        terminal.press("q")
        terminal.assert_restored(0)
    assert "CAP_PERFMON" in loner.run("optop", "--batch", "--system-wide", status=1).stderr


def test_live_figures_are_those_of_the_saved_archive(sampler, terminal, workloads):
    script = f"echo from the command; read line; {workloads('split')} 150; exit 3"
    terminal.run("optop", "-e", "TIMER", "--delay=0.1", "--view=functions", "--",
                 "sh", "-c", script)
    screen = terminal.wait_for("ended", "twenty", absent="from the command$")
    terminal.press("S", "C-u")
    terminal.type("kept.opar")
    terminal.press("Enter")
    terminal.wait_for("saved; open it with")
    report = sampler.report("-l", "--merge=tgid", "archive:kept.opar")
    assert total_of(screen) == report.samples
    for name in ("fifty", "thirty", "twenty"):
        row, = report.where(symbol=name).rows
        assert figures(screen, name) == [percent(row["percent"]), row["samples"]]
    terminal.press("S", "C-u")
    terminal.type("kept.opar")
    terminal.press("Enter")
    terminal.wait_for("kept.opar exists already")
    terminal.press("m")
    terminal.wait_for("^ from the command$")
    terminal.press("q")
    assert "from the command\n" in terminal.assert_restored(3)


def test_pause_holds_the_figures_and_quitting_ends_the_command(sampler, terminal, workloads):
    split = workloads("split")
    terminal.run("optop", "--delay=0.1", "--", split, FOR_EVER)
    terminal.wait_for("live", "split +fifty")
    terminal.press("a", "Space")
    paused = terminal.wait_for("PAUSED")
    later = machine.wait_until(lambda: (screen := terminal.wait_for("PAUSED")) != paused and screen,
                               "the timeline to grow")
    assert total_of(later) == total_of(paused)
    assert figures(later, "split") == figures(paused, "split")
    terminal.press("Space")
    machine.wait_until(lambda: total_of(terminal.wait_for("live")) > total_of(paused), "samples")
    terminal.press("2")
    command = re.search(r"(\d+) split +fifty", terminal.wait_for(r"\d split +fifty"))[1]
    assert Path(f"/proc/{command}").exists()
    terminal.press("q")
    terminal.assert_restored(0)
    assert not Path(f"/proc/{command}").exists()


def test_batch_prints_a_plain_screen_for_each_interval(sampler, workloads):
    hot = sampler.start(workloads("split"), FOR_EVER)
    machine.wait_until(lambda: machine.cpu_seconds(hot.pid), "split to run")
    printed = sampler.run("optop", "--batch", "--iterations=3", "--delay=0.1", "--pid", hot.pid,
                          "--save=three.opar", "--size=60x10").stdout
    screens = printed.split("\n\n optop")
    assert len(screens) == 3 and "\x1b" not in printed
    assert max(map(len, printed.splitlines())) <= 60
    # The archive also has the moment between the last screen and the end.
    saved = sampler.report("--merge=tgid", "archive:three.opar")
    assert 0 < sum(map(total_of, screens)) <= saved.samples


@pytest.mark.full
def test_a_long_run_forgets_its_start_but_not_a_paused_span(sampler, terminal, workloads):
    terminal.run("optop", "--delay=0.1", "--iterations=400", "--save=end.opar", "--view=functions",
                 "--", workloads("split"), FOR_EVER)
    terminal.wait_for("live", "fifty")
    terminal.press("a", "Space")
    held = total_of(terminal.wait_for("PAUSED"))
    said = terminal.assert_restored(0)
    assert "has only the 300 intervals" in said
    report = sampler.report("--merge=tgid", "archive:end.opar")
    span = report.document["span"]
    assert report.samples > held and span["windows"] == 300
    assert span["end_ns"] - span["start_ns"] > span["duration_ns"] + 9e9, "the start is gone"


# ---- Stored samples ----

@pytest.mark.parametrize("kind", ["program", "process", "thread", "cgroup"])
def test_owners_equal_opreports(user, recorded, kind):
    report = user.report(f"--by={kind}", recorded)
    screen = user.run("optop", "--batch", "--size=400x50", f"--by={kind}", recorded).stdout
    assert total_of(screen) == report.samples
    for row in report.rows:
        name = os.path.basename(row["name"]) if kind == "program" else row["name"]
        share, _, samples = figures(screen, name)[:3]
        assert (share, samples) == (percent(row["percent"]), row["samples"])


def test_from_a_program_to_its_instructions(user, terminal, recorded):
    report = user.report("--inclusive", "--no-inline", "program:chain_fp", recorded)
    rows = {row["symbol"]: row for row in report.rows}
    terminal.run("optop", "--no-inline", recorded)
    terminal.wait_for("split", "chain_fp")
    search(terminal, "CHAIN")
    terminal.press("Enter")
    screen = terminal.wait_for("Programs › chain_fp", f"{CURSOR}leaf")
    leaf = rows["leaf"]
    assert figures(screen, "leaf") == [percent(leaf["percent"]), percent(leaf["inclusive_percent"]),
                                       leaf["samples"]]

    terminal.press("Enter", "Up", "Enter")
    screen = terminal.wait_for("middle › calls", "Called by\n.*via_a.*\n.*via_b")
    for name in ("via_a", "via_b", "middle"):
        assert figures(screen, name) == [percent(rows[name]["inclusive_percent"]),
                                         rows[name]["inclusive"]]
    terminal.press("Enter")
    terminal.wait_for("middle › source", rf"{CURSOR}leaf\(\);")
    terminal.press("Enter")
    terminal.wait_for("middle › instructions", f"{CURSOR}<leaf>")

    terminal.press("BSpace", "BSpace", "BSpace", "BSpace", "t")
    terminal.wait_for("chain_fp › tree")
    terminal.press("End")
    search(terminal, "via_b")
    screen = terminal.wait_for(f"{CURSOR}▸ via_b")
    assert figures(screen, "via_b")[-1] == rows["via_b"]["inclusive"]
    terminal.press("Right", "Right")
    terminal.wait_for(f"{CURSOR}middle")

    terminal.press("f")
    screen = terminal.wait_for("chain_fp › flame graph", "▏via_a +▏via_b")
    boxes = re.search("▏via_a +", screen)
    assert abs(len(boxes[0]) - 0.8 * rows["via_a"]["inclusive_percent"]) <= 1
    search(terminal, "via_b")
    matched = re.search(r"([\d.]+)% of this view", terminal.wait_for("of this view", "Esc clear"))
    assert float(matched[1]) == percent(rows["via_b"]["inclusive_percent"])
    terminal.press("Enter")
    terminal.wait_for("^▏via_b *$", "100.00% of this view", absent="via_a")
    terminal.press("?")
    terminal.wait_for("› help", "Moving", "Total +with its callees")


@pytest.mark.full
def test_source_lines_equal_opreports(user, terminal, workloads, sampler):
    user.run("operf", "-e", "TIMER", workloads("split"), 100)
    lines = user.report("--lines").where(symbol="fifty").rows
    terminal.resize(100, 100)
    terminal.run("optop", "--view=functions", "session:current")
    terminal.wait_for("fifty")
    search(terminal, "fifty")
    terminal.press("s")
    screen = terminal.wait_for("fifty › source")
    shown = re.findall(r"^[> ] *[\d.]+% +(\d+) +(\d+)  ", screen, re.M)
    assert sorted((int(line), int(count)) for count, line in shown) == sorted(
        (row["line"], row["samples"]) for row in lines)

    workloads("split").unlink()
    terminal.press("i")
    terminal.wait_for("fifty › instructions", "Point --root or --image-path", absent="Address")


@pytest.mark.full
def test_debug_information_that_cannot_be_read_is_explained(terminal, sampler, workloads):
    machine.require_program("dwz", "dwz")
    program = shutil.copy(workloads("split"), sampler.home / "one")
    shutil.copy(program, sampler.home / "two")
    sampler.run("dwz", "-m", "shared.debug", "-M", "/nowhere/shared.debug", "one", "two")
    sampler.run("operf", "-e", "TIMER", program, 50)
    terminal.resize(200, 24)
    terminal.run("optop", "--view=functions", "session:current")
    terminal.wait_for("fifty")
    search(terminal, "fifty")
    terminal.press("s")
    terminal.wait_for("fifty › source", "part of the debug information of")


@pytest.mark.full
def test_nothing_wakes_while_stored_samples_are_shown(terminal, recorded):
    terminal.run("optop", recorded)
    terminal.wait_for("split")
    tasks = f"/proc/{terminal.program_pid()}/task"
    machine.wait_until(lambda: len(os.listdir(tasks)) == 1, "the progress bar's thread to end")


@pytest.mark.full
def test_imported_counts_have_lines_but_no_instructions(user, terminal, workloads):
    machine.require_program("valgrind", "valgrind")
    user.run("valgrind", "--tool=callgrind", "--callgrind-out-file=counts", workloads("split"), 20)
    user.run("opimport", f"--session-dir={user.session_dir}", "counts")
    lines = user.report("--lines", "event:Ir").where(symbol="fifty").rows
    hottest = max(lines, key=lambda row: row["samples"])
    terminal.run("optop", "--view=functions", "event:Ir")
    terminal.wait_for(r"Ir +[\d,]+ events", "Count")
    search(terminal, "fifty")
    terminal.press("Enter")
    terminal.wait_for("fifty › source", rf"{CURSOR} {hottest['samples']:,} +{hottest['line']}  ")
    terminal.press("i")
    terminal.wait_for("imported counts have no addresses")


def test_a_span_has_the_samples_of_since_and_until(user, terminal, recorded):
    first, second = user.report("--timeline", recorded).rows
    between = time.strftime("%FT%T", time.gmtime(second["start_ns"] // 10**9))
    terminal.run("optop", recorded)
    terminal.wait_for("split", "chain_fp")
    terminal.press("[")
    screen = terminal.wait_for("chain_fp", "━", absent="split")
    assert total_of(screen) == user.report(f"since:{between}", recorded).samples
    terminal.press("[")
    screen = terminal.wait_for("split", absent="chain_fp")
    assert total_of(screen) == user.report(f"until:{between}", recorded).samples
    terminal.press("+")
    assert total_of(terminal.wait_for("split", "chain_fp")) == first["samples"] + second["samples"]


def test_programs_of_one_name_go_by_their_paths(sampler, workloads):
    for folder in ("old", "new"):
        (sampler.home / folder).mkdir()
        shutil.copy(workloads("split"), sampler.home / folder)
    sampler.run("operf", "sh", "-c", "old/split 20; new/split 20")
    screen = sampler.run("optop", "--batch", "session:current").stdout
    assert "old/split " in screen and "new/split " in screen


def test_sorting_and_resizing(terminal, recorded):
    terminal.run("optop", recorded)
    terminal.wait_for("chain_fp.*\n.*split", "Share▾")
    terminal.press("o", "r")
    terminal.wait_for("split.*\n.*chain_fp", "Program▾")
    for columns, lines in [(132, 50), (40, 8), (80, 24)]:
        terminal.resize(20, 3)
        terminal.wait_for("optop needs 40x8")
        terminal.resize(columns, lines)
        last = terminal.wait_for("split", "q quit").splitlines()[lines - 1]
        assert len(last) == columns - 1


@pytest.mark.full
def test_waits_equal_opreports(user, terminal, workloads):
    machine.require_root("record where threads wait")
    user.run("operf", "-e", "TIMER,OFF_CPU", workloads("naps"), 20)
    row, = user.report("--waits").where(symbol="nap").rows[:1]
    terminal.run("optop", "session:current")
    terminal.wait_for(r"TIMER \(e\)")
    terminal.press("w")
    screen = terminal.wait_for(r"OFF_CPU \(e\)", " nap .*nanosleep")
    assert figures(screen, "nap")[:2] == [percent(row["percent"]),
                                          pytest.approx(row["blocked_ns"] / 1e9, abs=0.00051)]
    terminal.press("e")
    terminal.wait_for(r"TIMER \(e\)", "naps +compute")


# ---- Terminals ----

@pytest.mark.parametrize("setting",
                         ["TERM=screen-256color", "NO_COLOR=1", "TERM=vt100", "LC_ALL=C"])
def test_colours_and_symbols_suit_the_terminal(terminal, recorded, setting):
    terminal.run("env", setting, "optop", "--view=flame", recorded)
    screen = terminal.wait_for("chain_fp.*split", "q quit")
    assert screen.isascii() == (setting in ("TERM=vt100", "LC_ALL=C"))
    assert bool(COLOUR.search(terminal.screen("-e"))) == (setting[-1] in "rC")


def test_any_bytes_in_a_name_stay_text(sampler, terminal, workloads):
    names = [b"a\x1b[2J\n\xc2\x9bb", b"c\xff\xfe\xe2\x80\xaed", "日本語é".encode(),
             "長".encode() * 60 + b"end"]
    for name in names:
        shutil.copy(workloads("split"), bytes(workloads.dir) + b"/" + name)
    workloads("split").unlink()
    each = 'for program in "$0"/*; do "$program" 30; done'
    sampler.run("operf", "-e", "TIMER", "sh", "-c", each, workloads.dir)
    terminal.resize(120, 24)
    terminal.run("optop", "session:current")
    screen = terminal.wait_for(r"a\\x1b\[2J\\x0a\\xc2\\x9bb ", r"c\\xff\\xfe\\xe2\\x80\\xaed ",
                               "日本語é ", "長+…長+end")
    starts = {len(line) + sum(ord(letter) > 0x3000 for letter in line)
              for line in re.findall(r"^(.*) (?:fifty|thirty|twenty)$", screen, re.M)}
    assert len(starts) == 1, "the last column is not straight"
    search(terminal, "本語")
    terminal.wait_for(f"{CURSOR}日本語é", absent="長")
    plain = sampler.run("optop", "--batch", "--size=200x24", "session:current", env={"LC_ALL": "C"})
    assert plain.stdout.isascii() and r"\xe6\x97\xa5\xe6\x9c\xac" in plain.stdout


@pytest.mark.parametrize("ending, status", [("C-c", 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
                                            (signal.SIGUSR1, 128 + signal.SIGUSR1)])
def test_signals_restore_the_terminal(terminal, recorded, ending, status):
    terminal.run("optop", recorded)
    terminal.wait_for("q quit")
    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(terminal.program_pid(), ending)
    terminal.assert_restored(status)


def test_it_ends_with_its_terminal(terminal, recorded):
    # Terminal.close() says why this one run looks for no leaks.
    terminal.run("env", "LSAN_OPTIONS=detect_leaks=0", "optop", recorded)
    terminal.wait_for("q quit")
    program = terminal.program_pid()
    terminal.hang_up()
    assert has_ended(program)


def test_suspending_and_failing_restore_the_terminal(user, terminal, recorded):
    copy = shutil.copy(recorded.removeprefix("archive:"), user.home)
    terminal.run("optop", f"archive:{copy}")
    terminal.wait_for("q quit")
    terminal.press("C-z")
    terminal.assert_restored(128 + signal.SIGTSTP)
    terminal.resize(100, 30)
    terminal.run("fg")
    assert len(terminal.wait_for("chain_fp", "q quit").splitlines()[29]) == 99
    os.unlink(copy)
    terminal.press("2")
    assert "two.opar" in terminal.assert_restored(1)


@pytest.mark.full
def test_a_live_recording_survives_suspension_and_ends_with_a_signal(sampler, terminal, workloads):
    terminal.run("optop", "--delay=0.1", "--save=ended.opar", "--", workloads("split"), FOR_EVER)
    terminal.wait_for("split +fifty")
    terminal.press("C-z")
    terminal.assert_restored(128 + signal.SIGTSTP)
    terminal.run("fg")
    terminal.wait_for("live", "split +fifty")
    os.kill(terminal.program_pid(), signal.SIGTERM)
    terminal.assert_restored(0)
    assert sampler.report("-l", "archive:ended.opar").where(symbol="fifty").samples


def test_refusals_say_what_to_do(user, terminal, recorded):
    for arguments, advice in [([], "--batch"),
                              (["-b", "make"], "put -- before it"),
                              (["-b", "-g", recorded], "--callgraph is for sampling"),
                              (["-b", "--pid=1", "--", "true"], "more than one thing"),
                              (["-b", "--delay=0"], "at least 0.1"),
                              (["-b", "--size=80"], "120x50"),
                              (["-b", "--save=."], "exists already"),
                              (["-b", "--view=waits", recorded], "OFF_CPU"),
                              (["-b", "{", recorded, "}", "{", recorded, "}"], "opreport")]:
        assert advice in user.run("optop", *arguments, status=1).stderr
    for name in ("dumb", "no-such-terminal"):
        terminal.run("env", f"TERM={name}", "optop", recorded)
        terminal.wait_for(f"TERM={name} (cannot|is not)", "Set TERM")
        terminal.assert_restored(1)
