# SPDX-License-Identifier: GPL-2.0-or-later
"""opexport --format=html, driven in a browser as people would."""

import json
import os
import re

import pytest

from support.machine import require_program
from support.report import share_margin

selenium = pytest.importorskip("selenium.webdriver", reason="needs the package python3-selenium")
Keys = selenium.Keys

SCRIPT = "</script><script>window.ran=1</script><!--<script>"
MARKUP = "<img><style>*{display:none}</style>&amp;\"'\\"
FRAME_HEIGHT = 20


@pytest.fixture(scope="module")
def browser():
    from support.browser import start_chromium

    require_program("chromium", "chromium")
    require_program("chromedriver", "chromium-driver")
    driver = start_chromium()
    yield driver
    driver.quit()


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        self.source = path.read_text()
        self.data = json.loads(re.search('application/json">(.*)</script>', self.source, re.S)[1])
        browser.get(path.as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def numbers(self, selector):
        return [int(text.replace(",", "")) for text in self.texts(selector)]

    def counts(self, rows, column=1):
        """The samples in one column of the table or of a list, by name."""
        return dict(zip(self.texts(f"{rows} .name"),
                        self.numbers(f"{rows} .share:nth-child({column}) .samples")))

    def accounting(self):
        return dict(zip(self.texts("#accounting th"), self.numbers("#accounting td:nth-child(2)")))

    def type(self, selector, text):
        self[selector].send_keys(Keys.CONTROL, "a", Keys.NULL, text)

    def point_at_frame(self, depth, across):
        canvas = self["#flame-canvas"]
        x = canvas.size["width"] * (across - 0.5)
        y = (depth + 0.5) * FRAME_HEIGHT - canvas.size["height"] / 2
        return selenium.ActionChains(self.browser, 0).move_to_element_with_offset(canvas, x, y)

    @property
    def crumbs(self):
        return self.texts("#breadcrumbs button")


@pytest.fixture
def export(user, browser):
    def export(*arguments):
        user.run("opexport", "--format=html", "-o", "page.html", *arguments)
        return Page(browser, user.home / "page.html")

    yield export
    # Errors in the script, and whatever the policy refused, would be here.
    assert browser.get_log("browser") == []


def test_any_name_is_text_and_the_totals_are_opreports(user, operf, workloads, export, browser):
    program = workloads.dir / os.fsdecode(b"<b>\xff")
    renames = [f"--redefine-sym=via_b={SCRIPT}", f"--redefine-sym=leaf={MARKUP}"]
    user.run("objcopy", "--strip-debug", *renames, workloads("chain_fp"), program)
    report = operf("-g", program, 400, 3)
    page = export()

    assert browser.title == "<b>\\xff · opsample"
    assert page.numbers("#figures > :first-child dd") == [report.samples]
    shown = page.accounting()
    for key in ("taken", "stored", "shown", "idle", "filtered"):
        assert shown[key.capitalize()] == report.accounting[key]
    assert shown["With a stack cut short"] == report.accounting["cut_stacks"]
    assert page.texts("#selected-name") == [MARKUP]
    assert page.counts("#rows")[MARKUP] == report.totals("symbol")[MARKUP]

    page.type("#search", "<SCRIPT>")
    percent, samples = re.fullmatch(r"(.*)% matched \((\d+) samples\)",
                                    page["#matched"].text).groups()
    assert abs(float(percent) - 25) < share_margin(25, report.samples) + 1
    page.type("#filter", "script")
    assert page.counts("#rows", 2) == {SCRIPT: int(samples)}
    page["#rows .row"].click()
    page["#reveal"].click()
    assert page.crumbs[-2:] == ["main", SCRIPT]
    page.point_at_frame(0, 0.5).perform()
    assert page.texts("#tooltip .name") == [SCRIPT]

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
    assert page.counts("#rows", 2) == {"middle": samples_with("middle")}
    page["#functions"].send_keys(Keys.HOME)
    callers = {name: samples_with(f"{name};middle") for name in ("via_a", "via_b", "middle")}
    assert page.counts("#callers") == callers
    assert page.counts("#callees")["leaf"] == samples_with("middle;leaf")
    page["#callers li:last-child button"].click()
    page["#callers button"].click()
    page["#reveal"].click()
    assert page.crumbs[-1] == "main"

    # The heavier callee is on the left, and takes three quarters.
    page.point_at_frame(1, 0.9).click().perform()
    assert page.crumbs[-1] == page["#selected-name"].text == "via_b"
    page["#flame-view"].send_keys(Keys.BACKSPACE, Keys.DOWN, Keys.RIGHT, Keys.LEFT)
    assert f"{samples_with('via_a')} samples" in page["#tooltip"].text
    page["#flame-view"].send_keys(Keys.ENTER)
    assert page.crumbs[-1] == "via_a"
    page["#breadcrumbs button:nth-of-type(2)"].click()
    assert page.crumbs == ["all", "chain_fp"]
    page["#flame-view"].send_keys(Keys.ESCAPE, "/")
    assert page.crumbs == ["all"]
    page.browser.switch_to.active_element.send_keys("/(/")
    assert page["#matched"].text == "Not a valid pattern"
    page.type("#search", "/./")
    assert page["#matched"].text == f"100.00% matched ({report.samples:,} samples)"


def test_a_profile_without_stacks(operf, workloads, export):
    report = operf(workloads("split"), 400)
    page = export()
    page.type("#filter", "/ty$/")
    counts = {name: report.totals("symbol")[name] for name in ("fifty", "thirty", "twenty")}
    assert page.counts("#rows").items() >= counts.items()
    assert page.counts("#callers") == {"split": counts["fifty"]}
    page["#reveal"].click()
    assert page.crumbs == ["all", "split", "split", "fifty"]

    page.type("#filter", "/^(fif|thir|twen)ty$/")
    for order in (sorted(counts), sorted(counts, reverse=True)):
        page["[data-by=name] button"].click()
        assert page.texts("#rows .name") == order


def test_events_and_the_timeline(user, operf, workloads, export):
    operf(workloads("split"), 200)
    operf("--append", workloads("one_a"), 100)
    report = operf("--append", "-e", "PAGE_FAULTS:1", workloads("one_b"), 1)
    page = export()
    assert len(report.events) == 2
    for index, event in enumerate(page.data["events"], 1):
        rows = report.where(event=event["key"])
        page[f"#events button:nth-child({index})"].click()
        assert page.accounting()["Shown"] == rows.samples > 0
        assert page.texts("#timeline-total") == [f"{rows.samples:,} samples"]
        series = {one["app"]: one for one in event["timeline"]["series"]}
        for ours, theirs in (("samples", "samples"), ("weights", "weight")):
            sums = {app: sum(one[ours]) for app, one in series.items()}
            assert sums == rows.totals("app", theirs)
        if str(workloads("split")) in series:
            assert page.texts("#timeline-legend li") == ["split", "one_a"]
            page["#timeline-canvas"].send_keys(Keys.RIGHT)
            assert "split: " in page["#tooltip"].text and "one_a" not in page["#tooltip"].text


def test_many_stacks_fit_a_small_dark_screen(operf, workloads, export, browser):
    operf("-g", workloads("maze"), 500)
    page = export()
    assert len(page.data["functions"]) > 190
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
