# SPDX-License-Identifier: GPL-2.0-or-later
"""What a program needs beside it in order to run."""

import re
from pathlib import Path

from cross.host import run


def needed_libraries(program: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.+)\]", run("readelf", "--dynamic", program))


def interpreters(program: Path) -> list[str]:
    """Return the path of the program's dynamic loader, unless the program is static."""
    return re.findall(r"program interpreter: (.+)\]", run("readelf", "--segments", program))


def is_elf(path: Path) -> bool:
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"
