# SPDX-License-Identifier: GPL-2.0-or-later
"""An exported page in a browser, read and driven as a person would."""

from selenium.webdriver import ActionChains, Keys

from .machine import wait_until

FRAME_HEIGHT = 20


class Page:
    def __init__(self, browser, address):
        self.browser = browser
        self.open(address)

    def open(self, address):
        """Load the page anew, even if only the fragment differs."""
        self.browser.get("about:blank")
        self.browser.get(address)
        self.wait()

    def reload(self):
        self.browser.refresh()
        self.wait()

    def wait(self):
        wait_until(lambda: self.run("return !document.body.hasAttribute('aria-busy')"),
                   "the page has read its profile")
        assert self.run("return document.getElementById('status').hidden"), self["#status"].text

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".map(found => found.textContent)", selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def numbers(self, selector):
        return [int(text.replace(",", "")) for text in self.texts(selector)]

    def counts(self, rows):
        """The samples in a list, by name."""
        return dict(zip(self.texts(f"{rows} .name"), self.numbers(f"{rows} .samples")))

    def table(self, column="self"):
        """The samples in one column of the table, by name, for the rows that have any."""
        counts = self.numbers(f"#rows [data-column={column}] .samples")
        return {name: count for name, count in zip(self.texts("#rows .name"), counts) if count}

    def figures(self):
        return dict(zip(self.texts("#figures dt"), self.texts("#figures dd")))

    def accounting(self):
        return dict(zip(self.texts(".samples-table th"),
                        self.numbers(".samples-table td:nth-child(2)")))

    def type(self, selector, text):
        box = self[selector]
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(text)

    def press(self, title):
        self.browser.find_element("xpath", f"//button[.='{title}' and not(@hidden)]").click()

    def _move(self, chain, selector, across, y):
        """`across` is a part of the canvas's width, and `y` is in pixels from its top."""
        canvas = self[selector]
        self.run("arguments[0].scrollIntoView({block: 'nearest'})", canvas)
        size = canvas.size
        return chain.move_to_element_with_offset(canvas, size["width"] * (across - 0.5),
                                                 y - size["height"] / 2)

    def point_at_frame(self, depth, across):
        return self._move(ActionChains(self.browser, 0), "#flame-canvas", across,
                          (depth + 0.5) * FRAME_HEIGHT)

    def point_at_time(self, across, chain=None):
        return self._move(chain or ActionChains(self.browser, 0), "#timeline-canvas", across, 60)

    def drag(self, start, end):
        self.point_at_time(end, self.point_at_time(start).click_and_hold()).release().perform()

    def frame_colour(self, depth, across):
        """Red, green and blue near the top of a frame, where no text is."""
        return self.run("""
            const canvas = document.getElementById("flame-canvas");
            const copy = document.createElement("canvas").getContext("2d");
            copy.drawImage(canvas, -Math.round(canvas.width * arguments[0]), -arguments[1]);
            return [...copy.getImageData(0, 0, 1, 1).data].slice(0, 3);
        """, across, depth * FRAME_HEIGHT + 3)

    @property
    def crumbs(self):
        return self.texts("#breadcrumbs button")

    @property
    def span(self):
        """The words that the page gives for its span."""
        return self.text("#span-words").split()
