# SPDX-License-Identifier: GPL-2.0-or-later
"""`python3 -m support.page_timing PAGE...` prints, as JSON, what each step of using them takes.

A figure is the CPU time of the page's thread in Chromium, so that other load counts for little. It
is the least of several rounds.
"""

import json
import sys
from pathlib import Path

from .browser import start_chromium
from .page import Page

ROUNDS = 3
STEPS = {
    "Select a span": lambda page: page.drag(0.1, 0.9),
    "Zoom": lambda page: page.point_at_frame(8, 0.1).click().perform(),
    "Search": lambda page: page["#search"].send_keys("7"),
    "Turn bottom-up": lambda page: page.press("Bottom-up"),
    "Sort by name": lambda page: page.press("Function"),
    "Select a function": lambda page: page["#rows .row:nth-child(3)"].click(),
}


def thread_seconds(browser):
    """Wait until the page is drawn, and return the CPU time that its thread has used."""
    browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def time_steps(browser, path):
    # A new tab has a thread of its own, whose time starts at nothing.
    browser.switch_to.new_window("tab")
    browser.execute_cdp_cmd("Performance.enable", {})
    page = Page(browser, path.resolve().as_uri())
    times = {"Open": thread_seconds(browser)}
    for name, step in STEPS.items():
        before = thread_seconds(browser)
        step(page)
        times[name] = thread_seconds(browser) - before
    browser.close()
    browser.switch_to.window(browser.window_handles[0])
    return times


def least_times(browser, path):
    rounds = [time_steps(browser, path) for _ in range(ROUNDS)]
    return {step: min(times[step] for times in rounds) for step in rounds[0]}


if __name__ == "__main__":
    with start_chromium() as chromium:
        print(json.dumps([least_times(chromium, Path(path)) for path in sys.argv[1:]]))
