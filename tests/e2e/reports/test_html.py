# SPDX-License-Identifier: GPL-2.0-or-later
"""opexport --format=html, driven in a browser as people would."""

import itertools
import json
import os
import random
import re
from collections import Counter

import pytest

from support import history
from support.conda import conda_program
from support.history import Program, Window, Work
from support.machine import require_program, wait_until
from support.page_data import page_data
from support.report import share_margin
from support.workloads import rename_functions

selenium = pytest.importorskip("selenium.webdriver", reason="needs the package python3-selenium")
Keys = selenium.Keys

SCRIPT = "</script><script>window.ran=1</script><!--<script>"
MARKUP = "</script><img src=x onerror=window.ran=1><style>*{display:none}</style>&amp;\"'\\"
BACKUP = Program("/usr/bin/backup", "BBBB")
SOURCE = "archive:made"


@pytest.fixture(scope="module",
                params=["chromium", pytest.param("firefox", marks=pytest.mark.full)])
def browser(request):
    from support.browser import start_chromium, start_firefox

    if request.param == "firefox":
        require_program("firefox-esr", "firefox-esr")
        driver = start_firefox(conda_program("geckodriver", "0.37"))
    else:
        require_program("chromium", "chromium")
        require_program("chromedriver", "chromium-driver")
        driver = start_chromium()
    yield driver
    driver.quit()


@pytest.fixture
def export(user, browser):
    from support.page import Page

    def export(*arguments, **options):
        user.run("opexport", "-o", "page.html", *arguments, **options)
        return Page(browser, (user.home / "page.html").as_uri())

    yield export
    # Errors in the script, and whatever the policy refused, would be here. Firefox has no such log.
    if browser.name != "firefox":
        assert browser.get_log("browser") == []


def store(user, *archives, name="made"):
    (user.home / name).mkdir()
    for number, archive in enumerate(archives):
        (user.home / name / f"{number}.opar").write_bytes(archive)


def shop_at(minute):
    """No two minutes have the same counts, so a window that is taken by mistake shows."""
    work = [Work(("main", "serve", "parse", "copy"), 600 + minute),
            Work(("main", "serve", "render"), 300 + 7 * minute, thread="worker"),
            Work(("main", "log", "copy"), 100, thread="worker", cgroup="/web/logs")]
    return work + [Work(("start", "compress"), 2000, BACKUP, "nightly", "/cron")] * (minute == 4)


def shop(minutes=range(10), offset=0.0, **options):
    """Windows of a minute. Real ones start at no round millisecond."""
    return history.archive([Window(60 * minute + offset, 60 * minute + 60 + offset, shop_at(minute))
                            for minute in minutes], **options)


def assert_shows_opreports_span(page, user, *words):
    report = user.report("-l", *words, *page.span)
    assert page.table() == report.totals("symbol")
    assert page.numbers("#figures > :first-child dd") == [report.samples]
    assert page.text("#timeline-total") == f"{report.samples:,} samples"
    return report.samples


def test_any_name_is_text_and_the_totals_are_opreports(user, operf, workloads, export, browser):
    program = workloads("chain_fp").rename(workloads.dir / os.fsdecode(b"<b>\xff"))
    rename_functions(program, {"via_b": SCRIPT, "leaf": MARKUP}, "--strip-debug")
    report = operf("-g", program, 400, 3)
    page = export()

    assert browser.title == "<b>\\xff · opsample"
    assert page.numbers("#figures > :first-child dd") == [report.samples]
    assert page.text("#selection") == "--session-dir=oprofile_data session:current"
    shown = page.accounting()
    for key in ("taken", "stored", "shown", "idle", "filtered"):
        assert shown[key.capitalize()] == report.accounting[key]
    assert shown["With a stack cut short"] == report.accounting["cut_stacks"]
    assert page.texts("#selected-name") == [MARKUP]
    assert page.table()[MARKUP] == report.totals("symbol")[MARKUP]

    page.type("#search", "<SCRIPT>")
    percent, samples = re.fullmatch(r"(.*)% matched \((\d+) samples\)",
                                    page["#matched"].text).groups()
    assert abs(float(percent) - 25) < share_margin(25, report.samples) + 1
    page.type("#filter", "</script><script")
    assert page.table("total") == {SCRIPT: int(samples)}
    page["#rows .row"].click()
    page["#reveal"].click()
    assert page.crumbs[-2] == "main" and page["#breadcrumbs > :last-child"].get_attribute(
        "title") == SCRIPT
    page.point_at_frame(0, 0.5).perform()
    assert page.texts("#tooltip .name") == [SCRIPT]

    hostile = "&".join(f"{key}={MARKUP}%ff%" for key in (
        "event", "state", "since", "until", "axis", "roots", "direction", "widths", "zoom", "skip",
        "function", "sort", "filter", "search", "__proto__"))
    for fragment in (hostile, "roots=constructor&skip=length&sort=-&zoom=..&since=2025-99-99"):
        page.open(f"{browser.current_url.partition('#')[0]}#{fragment}")
        assert page.numbers("#figures > :first-child dd") == [report.samples]
        assert page.crumbs == ["all"]
        assert page.run("return [window.ran, document.images.length]") == [None, 0]
    assert browser.execute_script("return [window.ran, document.scripts.length, "
                                  "document.images.length]") == [None, 2, 0]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert not page["#timeline"].is_displayed()


def test_calls_zoom_and_keys(user, operf, workloads, export):
    report = operf("-g", workloads("chain_fp"), 400, 3)
    page = export()
    stacks = [line.rsplit(" ", 1)
              for line in user.run("opexport", "--format=folded").stdout.splitlines()]

    def samples_with(part):
        return sum(int(count) for stack, count in stacks if f";{part};" in f"{stack};")

    page.type("#filter", "/^middle$/")
    assert page.table("total") == {"middle": samples_with("middle")}
    page["#functions"].send_keys(Keys.HOME)
    callers = {name: samples_with(f"{name};middle") for name in ("via_a", "via_b", "middle")}
    assert page.counts("#callers") == callers
    assert page.counts("#callees")["leaf"] == samples_with("middle;leaf")
    page["#callers li:last-child button"].click()
    page["#callers button"].click()
    page["#reveal"].click()
    assert page.crumbs[-1] == "main"

    # The heavier callee is on the left, and takes three quarters.
    page.point_at_frame(1, 0.9).double_click().perform()
    assert page.crumbs[-1] == page["#selected-name"].text == "via_b"
    page.type("#search", "main")
    assert page.text("#matched").endswith(", 100.00% of this view")
    page["#flame-view"].send_keys(Keys.BACKSPACE, Keys.DOWN, Keys.RIGHT, Keys.LEFT)
    # Firefox reports this some time after a zoom has moved the canvas from under the pointer.
    page.browser.execute_script("arguments[0].dispatchEvent(new PointerEvent('pointerleave'))",
                                page["#flame-canvas"])
    assert f"{samples_with('via_a')} samples" in page["#tooltip"].text
    page["#flame-view"].send_keys(Keys.ENTER)
    assert page.crumbs[-1] == "via_a"
    page["#breadcrumbs button:nth-of-type(2)"].click()
    assert page.crumbs == ["all", "chain_fp"]
    page["#flame-view"].send_keys(Keys.ESCAPE, "/")
    assert page.crumbs == ["all"]
    page.browser.switch_to.active_element.send_keys("/(/")
    assert page["#matched"].text == "Not a valid pattern"
    for query, count in (("/VIA_[ab]/i", samples_with("via_a") + samples_with("via_b")),
                         ("via_b ", samples_with("via_b"))):
        page.type("#search", query)
        assert page.text("#matched").endswith(f"matched ({count:,} samples)")
    page.type("#search", "via_z")
    assert page.text("#matched") == "No function matches"
    page.type("#search", "/./")
    assert page["#matched"].text == f"100.00% matched ({report.samples:,} samples)"


def test_a_profile_without_stacks(user, operf, workloads, export):
    report = operf(workloads("split"), 400)
    page = export()
    page.type("#filter", "/ty$/")
    counts = {name: report.totals("symbol")[name] for name in ("fifty", "thirty", "twenty")}
    assert page.table().items() >= counts.items()
    assert page.counts("#owners") == {"split": counts["fifty"]}
    assert not page["#callers"].is_displayed() and "operf -g" in page.text("#callees")
    lines = {f"{os.path.basename(row['file'])}:{row['line']}": row["samples"]
             for row in user.report("--lines").where(symbol="fifty").rows}
    assert page.counts("#lines") == lines and lines
    page["#reveal"].click()
    assert page.crumbs == ["all", "split", "split", "fifty"]

    page.type("#filter", "/^(fif|thir|twen)ty$/")
    for order in (sorted(counts), sorted(counts, reverse=True)):
        page["[data-by=name] button"].click()
        assert page.texts("#rows .name") == order


def test_source_text_is_added_on_request(user, operf, export):
    loop = 'for (volatile long i = 0; i < 50000000; i++) {} /* </script><img src=x> */'
    source = user.home / "hot.c"
    source.write_text(f"/* private */\nvoid hot(void) {{\n\t{loop}\n}}\n"
                      "int main(void) { hot(); }\n")
    user.run("gcc", "-g", "-fno-omit-frame-pointer", "-o", "hot", source)
    report = operf("-g", "--unwind=fp", "./hot")
    assert "source" not in page_data(user.run("opexport", "--format=html").stdout)
    (user.home / "moved").mkdir()
    os.utime(source.rename(user.home / "moved/hot.c"), (2**31 - 1, 2**31 - 1))
    assert "cannot be read" in user.run("opexport", "-s", "--format=html").stderr
    assert "only for the html" in user.run("opexport", "-s", "--format=folded", status=1).stderr

    page = export("--source", "-b", user.home, "-d", "moved")
    assert page.texts("#lines code")[0] == loop and "newer" in page.text("#lines-note")
    assert page.counts("#lines")["hot.c:3"] > 0.9 * report.totals("symbol")["hot"]
    below_main = page.counts("#callers")["main"]
    page["#callers button"].click()
    assert page.counts("#lines")["hot.c:5"] >= below_main > 0


def test_a_source_that_is_newer_than_imported_counts_is_named(user):
    source = user.home / "hot.c"
    source.write_text("int hot;\n")
    (user.home / "counts").write_text(
        f"# callgrind format\nevents: Ir\nob=/bin/hot\nfl={source}\nfn=hot\n1 10\ntotals: 10\n")
    user.run("opimport", f"--session-dir={user.session_dir}", "counts")
    for modified, is_newer in ((1, False), (2**31 - 1, True)):
        os.utime(source, (modified, modified))
        assert ("newer" in user.run("opexport", "-s", "--format=html").stderr) == is_newer


@pytest.mark.full
def test_recordings_of_two_events(user, operf, workloads, export):
    operf(workloads("split"), 200)
    operf("--append", workloads("one_a"), 100)
    report = operf("--append", "-e", "PAGE_FAULTS:1", workloads("one_b"), 1)
    page = export()
    assert len(report.events) == 2
    for key in page.texts("#event button"):
        rows = report.where(event=key)
        page.press(key)
        assert page.accounting()["Shown"] == rows.samples > 0
        assert page.text("#timeline-total") == f"{rows.samples:,} samples"
        if key != "PAGE_FAULTS":
            # A sample in the last moments of an exit has no program, and goes to the kernel.
            exiting = ["vmlinux"] if rows.where(app="vmlinux").samples else []
            assert page.texts("#timeline-legend li") == ["split", "one_a", *exiting]
            page["#timeline-canvas"].send_keys(Keys.RIGHT, Keys.ENTER)
            assert "split: " in page["#tooltip"].text and "one_a" not in page["#tooltip"].text
            assert page.table()["fifty"] == user.report("-l", *page.span).totals("symbol")["fifty"]
            page.press("Clear")


def test_a_span_has_the_samples_of_since_and_until(user, export):
    store(user, shop(offset=0.0004567))
    page = export(SOURCE)
    whole = assert_shows_opreports_span(page, user, SOURCE)
    page.drag(0.55, 0.35)
    assert page.span == ["since:2025-01-01T00:03:00Z", "until:2025-01-01T00:06:00Z"]
    assert assert_shows_opreports_span(page, user, SOURCE) == sum(
        each.samples for minute in (3, 4, 5) for each in shop_at(minute))
    page.type("#search", "compress")
    assert page.text("#matched") == "39.25% matched (2,000 samples)"

    page["#timeline-canvas"].send_keys("+", Keys.HOME, Keys.SHIFT, Keys.RIGHT)
    assert page.span == ["since:2025-01-01T00:03:00Z", "until:2025-01-01T00:05:00Z"]
    assert_shows_opreports_span(page, user, SOURCE)
    page["#timeline-canvas"].send_keys("-", Keys.END, Keys.ENTER)
    assert assert_shows_opreports_span(page, user, SOURCE) == 1072
    page["#timeline-canvas"].send_keys(Keys.ESCAPE)
    assert not page.span and page.numbers("#figures > :first-child dd") == [whole]


@pytest.mark.full
def test_spans_of_hosts_whose_windows_overlap_and_are_joined(user, export):
    rng = random.Random(3)
    store(user, *(shop(range(100), rng.uniform(0, 60), host=f"web{host}") for host in range(12)))
    words = ["--focus=serve", SOURCE, "until:2025-01-01T01:30:20"]
    page = export(*words)
    assert page.text("#selection") == " ".join(words)
    assert len(page_data((user.home / "page.html").read_text())["slices"]) < 12 * 90
    for ends in [(0.001, 0.3), (0.7, 0.999), (0.5, 0.5), (0.23, 0.61), (0.87, 0.41)]:
        page.drag(*ends)
        assert page.span and assert_shows_opreports_span(page, user, *words)


def test_time_without_a_recording_is_not_idle(user, export):
    windows = [Window(0, 0.5, shop_at(0)), Window(0.5, 1, []), Window(1, 1.5, shop_at(1), True),
               Window(1.5, 2, shop_at(2)), Window(3602, 3603, shop_at(3))]
    store(user, history.archive(windows))
    page = export(SOURCE)
    for across, expected in ((0.22, "0 samples in 500 ms"), (0.37, "or expired: 500 ms"),
                             (0.63, "or expired: 1 h"), (0.9, "1,024 samples in 1 s")):
        page.point_at_time(across).perform()
        assert expected in page.text("#tooltip")
    # The axis is drawn on a canvas, so its labels are caught on their way there.
    page.run("""const pen = CanvasRenderingContext2D.prototype, draw = pen.fillText;
        window.labels = [];
        pen.fillText = function (text, ...rest) {
            labels.push(text);
            draw.call(this, text, ...rest);
        };
        document.getElementById("timeline-canvas").dispatchEvent(new Event("pointerleave"));""")
    times = [label for label in page.run("return labels") if ":" in label]
    assert len(times) == len(set(times)) >= 4


def test_roots_and_bottom_up(user, export):
    store(user, shop())
    page = export("--by=thread", SOURCE)
    for title, kind in (("Threads", "thread"), ("Cgroups", "cgroup"), ("Programs", "program")):
        if kind != "thread":
            page.press(title)
        ranking = user.report(f"--by={kind}", SOURCE).rows
        page["#flame-view"].send_keys(Keys.DOWN)
        for row in ranking:
            assert page.text("#tooltip .name") in (row["name"], os.path.basename(row["name"]))
            assert f" {row['samples']:,} samples" in page.text("#tooltip")
            page["#flame-view"].send_keys(Keys.RIGHT)

    page.press("Bottom-up")
    page["#flame-view"].send_keys(Keys.DOWN, Keys.ENTER, Keys.DOWN, Keys.RIGHT)
    assert page.crumbs == ["all", "copy"]
    assert page.text("#tooltip .name") == "log" and " 1,000 samples" in page.text("#tooltip")
    page["#flame-view"].send_keys(Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page.crumbs == ["all", "copy", "log", "main", "shop"]


def test_the_view_lives_in_the_address(user, export, browser):
    store(user, shop())
    page = export(SOURCE)

    def view():
        return page.run("""return [...document.querySelectorAll(arguments[0])]
            .map(found => found.value || found.textContent)""",
                        "input, [aria-pressed=true], [aria-sort], #span-words, #breadcrumbs, "
                        "#matched, #rows, #selected-name")

    views = [view()]
    for step in (lambda: page.press("Threads"), lambda: page.drag(0.15, 0.55),
                 lambda: page.point_at_frame(3, 0.1).click().perform(),
                 lambda: page["#search"].send_keys("/c.*p.*y/"), lambda: page.press("Function"),
                 lambda: page["#filter"].send_keys("ar")):
        step()
        assert view() not in views
        views.append(view())
    link = browser.current_url
    page.reload()
    assert view() == views[-1]
    for expected in reversed(views[:-1]):
        browser.back()
        wait_until(lambda: view() == expected, "Back has undone one step")
    for expected in views[1:]:
        browser.forward()
        wait_until(lambda: view() == expected, "Forward has redone one step")

    # A pattern that could hang the page runs only once its reader agrees.
    page.open(link)
    assert "from the link" in page.text("#matched")
    page["#search"].send_keys(Keys.ENTER)
    assert view() == views[-1]
    for _ in range(4):
        page["#functions"].send_keys(Keys.ESCAPE)
    assert not re.search("zoom|search|filter|since", browser.current_url)


def test_waiting_and_an_event_without_samples(user, export):
    def waits(name, state, milliseconds):
        return Work(("main", name, "schedule"), 9, event="OFF_CPU", state=state,
                    weight=milliseconds * 10**6)

    work = [waits("read", "blocked", 700), waits("read", "runnable", 50),
            waits("serve", "runnable", 200), *shop_at(0)]
    store(user, history.archive([Window(0, 1, work)], events=["OFF_CPU", "PAGE_FAULTS", "TIMER"]))
    page = export(SOURCE)
    assert page.texts("#event [aria-pressed=true]") == ["TIMER"]
    page["#functions"].send_keys(Keys.END)
    page.press("OFF_CPU")
    assert page.text("#selected-name") == "schedule"
    assert page.figures().items() >= {"Blocked": "700 ms", "Runnable": "250 ms"}.items()
    page.type("#filter", "read")
    assert page.texts("#rows .amount") == ["700 ms", "50 ms"]
    page["#filter"].send_keys(Keys.ESCAPE)
    page.press("Runnable")
    assert page.table("total") == {"main": 18, "schedule": 18, "read": 9, "serve": 9}
    assert page.table() == user.report("-l", SOURCE, "state:runnable").totals("symbol")
    page.press("PAGE_FAULTS")
    shown = page["main"].text
    assert "no samples of PAGE_FAULTS" in shown and "-g" not in shown


def test_missing_stacks_and_namesakes(user, export):
    store(user, history.archive([Window(0, 1, [
        Work(("main", "hot"), 50), Work(("hot",), 30, kind="none"), Work(("hot",), 20, kind="cut"),
        Work(("hot",), 7, Program("/usr/bin/shop", "CCCC")),
        Work(("hot",), 3, Program("/opt/test/shop", "DDDD"))])]))
    page = export(SOURCE)
    assert page.counts("#callers") == {"main": 50, "[no stack]": 30, "[cut short]": 20}
    assert page.accounting()["Without a stack"] == 30
    assert page.texts("#rows .image") == ["bin/shop (41414141)", "bin/shop (43434343)", "test/shop",
                                          "bin/shop (41414141)"]


@pytest.mark.full
def test_long_names_and_narrow_frames(user, export, browser):
    long_names = [f"ns::Table<{'std::pair<int, long>, ' * 900}>::{end}()" for end in ("get", "put")]
    work = [Work(("main", *long_names), 10**6)]
    work += [Work(("main", long_names[0], long_names[1].replace("long", "short", 1)), 2000)]
    work += [Work(("main", f"rare_{number}"), 1) for number in range(40)]
    work += [Work(("main", "rare_0", f"rarer_{number}"), 1) for number in range(1000)]
    store(user, history.archive([Window(0, 1, work + [Work(("main",), 10**5)])]))
    page = export(SOURCE)
    assert page.texts("#rows .difference") == ["…long>, std::pair…", "…short>, std::pai…"]
    page.point_at_frame(4, 0.5).click().perform()
    assert page.crumbs[-2:] == ["ns::Table<…>::get()", "ns::Table<…>::put()"]
    page.point_at_frame(0, 0.5).perform()
    assert page["#tooltip"].size["height"] < 200 and "1,000,000 samples" in page["#tooltip"].text
    page.press("Expand")
    assert page.text("#selected-name") == long_names[1]
    page.press("Copy name")
    page["#filter"].send_keys(Keys.CONTROL, "v")
    assert page["#filter"].get_attribute("value") == long_names[1]

    # The strip is the last box in its row, and each zoom on one must bring more frames into sight.
    page.press("main")
    page["#flame-view"].send_keys(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.crumbs[-2:] == ["main", "40 narrow frames"]
    page["#flame-view"].send_keys(Keys.DOWN, Keys.ENTER, Keys.DOWN, Keys.ENTER)
    assert page.crumbs[-2:] == ["rare_0", "1,000 narrow frames"]
    page.point_at_frame(1, 0.01).perform()
    assert page.text("#tooltip .name").startswith("rarer_")
    page.point_at_frame(1, 0.99).click().perform()
    assert 900 < int(page.crumbs[-1].split()[0]) < 1000


def store_two_builds(user, event):
    """`parse` slows down, `render` speeds up, `gone` gives way to `added`, and `log` wavers."""
    sides = [("old", Program("/v1/shop", "1111"), 10**6,
              dict(parse=4000, render=3000, log=1000, gone=500)),
             ("new", Program("/v2/shop", "2222"), 2 * 10**6,
              dict(parse=3000, render=500, log=510, added=4))]
    for side, program, period, counts in sides:
        work = [Work(("main", caller, name), count // 2, program, thread=caller, event=event)
                for (name, count), caller in itertools.product(counts.items(), ("get", "post"))]
        if event == "OFF_CPU":
            work = [each._replace(weight=each.samples * period * len("".join(each.stack[1:])))
                    for each in work]
        store(user, history.archive([Window(0, 10, work)], side, [event], period), name=side)
    return ["{", "archive:old", "}", "{", "archive:new", "}"]


@pytest.mark.parametrize("event", ["TIMER", pytest.param("OFF_CPU", marks=pytest.mark.full)])
def test_a_comparison_has_opreports_changes_and_noise(user, export, event):
    sides = store_two_builds(user, event)
    page = export(*sides)
    for column, options in (("self", []), ("total", ["--inclusive"])):
        report = user.run("opreport", "-l", "--time", "--json", *options, *sides)
        rows = json.loads(report.stdout)["rows"]
        shown = page.run("""return Object.fromEntries([...document.querySelectorAll(arguments[0])]
            .map(cell => [cell.closest(".row").querySelector(".name").textContent,
                          { ...cell.dataset }]))""",
                         f"#rows [data-column={column}] .change")
        assert set(shown) == {row["symbol"] for row in rows}
        for row in rows:
            ours, theirs = shown[row["symbol"]], row["change"]
            for key, name in (("change", "time"), ("low", "time_low"), ("high", "time_high")):
                assert float(ours[key]) == pytest.approx(theirs[f"{name}_ns"], rel=1e-6, abs=1)
            assert (ours["verdict"] != "noise") == row["significant"]
    verdicts = [shown[name]["verdict"] for name in ("parse", "render", "log")]
    assert verdicts == ["more", "less", "noise"]

    page.press("Bottom-up")
    hues = {}
    for across in (0.2, 0.7, 0.9):
        page.point_at_frame(1, across).perform()
        red, _, blue = page.frame_colour(1, across)
        hues[page.text("#tooltip .name")] = round((red - blue) / 130)
    assert hues == {"parse": 1, "render": -1, "log": 0}


def test_a_comparison_of_unlike_recordings_warns(user, export):
    store_two_builds(user, "TIMER")
    store(user, history.archive([Window(0, 20, [Work(("parse",), 900, kind="none")])]))
    page = export("{", SOURCE, "}", "{", "archive:new", "}")
    lengths, stacks = page.texts("#caveat p")
    assert "covers 20 s and the new one 10 s" in lengths and "old profile has no call" in stacks


def test_a_folded_comparison_counts_time(user):
    sides = store_two_builds(user, "TIMER")
    result = user.run("opexport", "--format=folded", *sides)
    counts = {side: Counter() for side in ("old", "new")}
    for line in result.stdout.splitlines():
        stack, old, new = line.split()
        counts["old"][stack.split(";")[-1]] += int(old)
        counts["new"][stack.split(";")[-1]] += int(new)
    assert "shop;main;get;gone 125 0\n" in result.stdout and "8,500 samples" in result.stderr
    assert +counts["old"] == dict(parse=2000, render=1500, log=500, gone=250)
    assert +counts["new"] == dict(parse=3000, render=500, log=510, added=4)
    for option, expected in (("--focus=gone", "gone 250 0"), ("--focus=added", "added 0 2")):
        assert user.run("opexport", "--format=folded", "--by=thread", option, *sides).stdout == (
            f"get;main;get;{expected}\npost;main;post;{expected}\n")
    assert "html or folded" in user.run("opexport", "-o", "a.pb.gz", *sides, status=1).stderr
    sides[4] = "archive:absent"
    assert "the new profile" in user.run("opexport", "-o", "a.html", *sides, status=1).stderr


@pytest.mark.full
def test_a_week_of_a_busy_machine_fits_in_10_mb(user, export):
    store(user, history.busy_history(100_000, 7 * 24))
    # The export takes 20 s of CPU, and the machine may be busy.
    page = export(SOURCE, timeout=900)
    html = (user.home / "page.html").read_text()
    # Its 406 windows are joined to fit.
    assert len(html.encode()) < 10**7 and 50 < len(page_data(html)["slices"]) < 406
    page.drag(0.3, 0.6)
    report = user.report("-l", SOURCE, *page.span)
    assert page.numbers("#figures > :first-child dd") == [report.samples]
    assert page.table() and page.table().items() <= report.totals("symbol").items()


def test_many_stacks_fit_a_small_dark_screen(operf, workloads, export, browser):
    if browser.name == "firefox":
        pytest.skip("needs Chromium, to emulate the screen")
    operf("-g", workloads("maze"), 500)
    page = export()
    assert int(page.text("#listed").split()[0]) > 190
    assert len(page.texts("#rows .row")) < 50
    page["#functions"].send_keys(Keys.END)
    assert page["#rows .row:last-child"].get_attribute("aria-selected") == "true"

    def appearance():
        return browser.execute_async_script("""
            requestAnimationFrame(() => requestAnimationFrame(() => {
                const copy = document.createElement("canvas").getContext("2d");
                copy.drawImage(document.getElementById("flame-canvas"), 0, 0);
                arguments[0]([copy.getImageData(200, 10, 1, 1).data[0],
                              document.documentElement.scrollWidth]);
            }));""")

    assert appearance()[0] > 128
    try:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": "dark"}]})
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                dict(width=360, height=700, deviceScaleFactor=1, mobile=False))
        brightness, width = appearance()
        assert 0 < brightness < 128 and width <= 360
    finally:
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
