# SPDX-License-Identifier: GPL-2.0-or-later
"""The profile inside an exported page, read without a browser."""

import base64
import json
import re
import zlib


def page_data(html):
    return json.loads(re.search('application/json">(.*)</script>', html, re.S)[1])


def page_names(html):
    """The names of the page's functions, and of the entries that group them."""
    names = json.loads(zlib.decompress(base64.b64decode(page_data(html)["names"])))
    return [name for name, _ in names["functions"]]
