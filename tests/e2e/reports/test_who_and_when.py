# SPDX-License-Identifier: GPL-2.0-or-later
"""--by, --timeline, program:, thread: and cgroup:, on made-up samples whose counts are known."""

import gzip
import re

import pytest

from support import hosts, incident
from support.machine import require_program
from support.page_data import page_data

SOURCE = "archive:incident.opar"
ODD_NAME = "a;b\x1b[2J\\xff"


@pytest.fixture(autouse=True)
def archive(user):
    (user.home / "incident.opar").write_bytes(incident.archive())


def ranking(user, kind, *words, source=SOURCE):
    report = user.report(f"--by={kind}", source, *words)
    report.assert_complete()
    return [(row["name"], *([row["pid"]] if kind == "process" else []), row["samples"])
            for row in report.rows]


def test_rankings(user):
    assert ranking(user, "program") == [("/usr/bin/dash", 2400), ("/usr/bin/db", 2400)]
    assert ranking(user, "thread") == [("nightly-backup.", 2370), ("db", 1600), ("writer", 800),
                                       (ODD_NAME, 30)]
    assert ranking(user, "cgroup") == [("/cron", 2400), ("/db", 2000), ("/db/replica", 400)]
    assert ranking(user, "process") == [("nightly-backup.", 20, 2370), ("db", 10, 2000),
                                        ("db", 11, 360), ("db", None, 40), (ODD_NAME, 21, 30)]
    assert user.run("opreport", "-n", "--by=process", SOURCE).stdout == (
        "     2370 49.3750 nightly-backup. (pid 20)\n"
        "     2000 41.6667 db (pid 10)\n"
        "      360  7.5000 db (pid 11)\n"
        "       40  0.8333 db (other pids)\n"
        "       30  0.6250 a;b\\x1b[2J\\xff (pid 21)\n")
    assert user.run("opreport", "-nrl", "-t", "10", "--by=cgroup", SOURCE).stdout == (
        "     2000 41.6667 /db\n"
        "\t      800 40.0000 in_so in libc.so\n"
        "\t     1200 60.0000 in_db in db\n"
        "     2400 50.0000 /cron\n"
        "\t     2370 98.7500 in_sh in dash\n")


def test_the_new_labels_add_no_columns(user):
    assert user.run("opreport", "-n", SOURCE).stdout == (
        "     2370 49.3750 dash\n     1560 32.5000 db\n      870 18.1250 libc.so\n")


def test_pids_are_shown_only_where_the_totals_hold(user):
    assert ranking(user, "process", "cgroup:db/replica") == [("db", 11, 360), ("db", None, 40)]
    assert ranking(user, "process", "program:dash", "until:2025-01-01T00:01")[0][1] == 20
    for words, samples in (("thread:db", 1600), ("db", 1560), ("-l -e in_db program:db", 840)):
        assert ranking(user, "process", *words.split()) == [("db", None, samples)]
    assert "share a row" in user.report("--by=process", SOURCE, "thread:db").stderr


@pytest.mark.parametrize("word, samples", [
    ("program:db", 2400), ("program:/usr/*/d*", 4800), ("thread:wr*,db", 2400),
    ("thread:nightly-backup.sh", 2370), ("cgroup:db", 2400), ("cgroup:*/replica", 400)])
def test_reports_and_archives_select_alike(user, word, samples):
    whole = user.report(SOURCE, word)
    assert whole.samples == samples
    user.run("oparchive", "-o", "cut.opar", SOURCE, word)
    assert user.report("archive:cut.opar").rows == whole.rows
    assert ranking(user, "process", source="archive:cut.opar")[0][1] is None


def test_a_bare_word_points_to_the_whole_cost(user):
    for word in ("db", "image:/usr/bin/db"):
        said = user.run("opreport", SOURCE, word).stderr
        assert "took 840 more samples" in said
        assert user.report(SOURCE, re.search(r"write (\S+)", said)[1]).samples == 2400
    for word in ("program:db", "libc.so"):
        assert "more samples" not in user.run("opreport", SOURCE, word).stderr


@pytest.mark.parametrize("threads, points", [(3, False), (12, True)])
def test_many_columns_point_to_a_ranking(user, operf, workloads, threads, points):
    operf("--separate-thread", "--frequency=10000", workloads("named"), 10, threads)
    assert ("--by=thread ranks them" in user.run("opreport").stderr) == points


def test_timeline(user):
    assert user.run("opreport", "--timeline", SOURCE).stdout.splitlines()[2:] == [
        "since               length   samples machine     load                    busiest",
        "2025-01-01T00:00:00    30s       600     10%     0.20 |###             | db 100%",
        "2025-01-01T00:00:30    30s      3000     50%     1.00 |################| dash 80%, db 20%",
        "2025-01-01T00:01:00    30s       600     10%     0.20 |###             | db 100%",
        "2025-01-01T00:01:30   8.5m not recorded",
        "2025-01-01T00:10:00    30s       600     10%     0.20 |###             | db 100%"]
    report = user.report("--timeline", "--by=thread", SOURCE, "cgroup:cron")
    report.assert_complete()
    assert [row["load"] for row in report.rows] == [0, 0.8, 0, 0]
    assert [(each["name"], each["samples"]) for each in report.rows[1]["busiest"]] == [
        ("nightly-backup.", 2370), (ODD_NAME, 30)]


def test_a_long_timeline_joins_windows_by_a_round_step(user):
    windows = {30 * number: incident.STEADY for number in range(1, 240)}
    (user.home / "long.opar").write_bytes(incident.archive(windows))
    report = user.report("--timeline", "archive:long.opar")
    report.assert_complete()
    assert [row["windows"] for row in report.rows] == [3] + [4] * 59
    assert {row["load"] for row in report.rows} == {0.2}
    assert all(row["end_ns"] % (120 * 10**9) == 0 for row in report.rows)


@pytest.mark.parametrize("words, status, samples", [
    (["since:2025-01-01T00:00:40"], 0, 4200),
    (["since:2025-01-01T00:00:40", "until:2025-01-01T00:01:10"], 0, 3600),
    (["since:2025-01-01T00:00:40", "until:2025-01-01T00:00:50"], 1, 3000)])
def test_the_advice_on_a_straddled_span_covers_it(user, words, status, samples):
    said = user.run("opreport", SOURCE, *words, status=status).stderr
    advice = re.search(r"since:\d\S+( until:\S+)?", said)[0].split()
    followed = user.report(SOURCE, *advice)
    assert followed.samples == samples and "left out" not in followed.stderr


def test_exports_have_owners_as_roots(user):
    user.run("opexport", "--by=thread", "-o", "out.folded", SOURCE)
    assert (user.home / "out.folded").read_text() == (
        "a\\x3bb\\x1b[2J\\xff;in_so 30\ndb;in_db 1560\ndb;in_so 40\nnightly-backup.;in_sh 2370\n"
        "writer;in_so 800\n")
    user.run("opexport", "--by=cgroup", "-o", "out.HTML", SOURCE)
    assert page_data((user.home / "out.HTML").read_text())["roots"] == "cgroup"
    user.run("opexport", "--by=process", "-o", "callgrind.out", SOURCE)
    shown = user.run(require_program("callgrind_annotate", "valgrind"), "--inclusive=yes",
                     "--show=TIMER", "--show-percs=no", "--auto=no", "callgrind.out").stdout
    assert re.search(r"^ *2,400 .*\[process db\]", shown, re.M)
    user.run("opexport", "--format=folded", "-o", "chosen.html", SOURCE)
    assert (user.home / "chosen.html").read_text().startswith("dash;")


@pytest.mark.full
def test_pprof_reads_the_roots(user):
    user.run("opexport", "--by=thread", "-o", "out.pb.gz", SOURCE)
    assert gzip.decompress((user.home / "out.pb.gz").read_bytes())
    shown = user.run(require_program("go", "golang-go"), "tool", "pprof", "-top", "-cum",
                     "-sample_index=samples", "-tagfocus=thread=^writer$", "out.pb.gz",
                     env={"GOPROXY": "off", "GOTOOLCHAIN": "local"}).stdout
    assert re.findall(r"% +(\d+) +\S+%  (\w+)$", shown, re.M) == [("800", "in_so"),
                                                                  ("800", "writer")]


@pytest.mark.parametrize("words, complaint", [
    (f"opreport --by=user {SOURCE}", "program, process, thread, cgroup"),
    (f"opreport --by=thread -c {SOURCE}", "cannot be used with"),
    (f"opreport --timeline -l {SOURCE}", "cannot be used with"),
    (f"opreport thread:absent {SOURCE}", "--by=thread"),
    (f"opreport program:nightly-backup.sh {SOURCE}", "select it with thread:"),
    (f"opreport db thread:writer {SOURCE}", "program:db"),
    (f"opexport -o out.txt {SOURCE}", ".html"),
    (f"opexport -o gmon.out --by=thread {SOURCE}", "gmon format"),
    ("opreport --by=thread archive:old.opar", "do not say which thread"),
    ("opreport cgroup:/a archive:old.opar", "do not say which cgroup"),
    ("opexport -o out.html --by=cgroup archive:old.opar", "do not say which cgroup")])
def test_mistakes_are_explained(user, words, complaint):
    (user.home / "old.opar").write_bytes(hosts.archive(1, (0, 0)))
    assert complaint in user.run(*words.split(), status=1).stderr
