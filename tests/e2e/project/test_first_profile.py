# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands of docs/first-profile.md show what the page says, to a user without privileges."""

import re

from support import machine

PAGE = (machine.SOURCE / "docs/first-profile.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_from_a_slow_program_to_a_faster_one(nobody):
    machine.require_unprivileged_sampling()
    machine.require_program("cc", "gcc")
    source, = blocks("c")
    nobody.run("tee", "shout.c", input=source)

    before, functions, callers, _, lines, after = (
        nobody.run("sh", "-ec", commands).stdout for commands in blocks("sh"))

    # The name of strlen depends on the CPU and on debug files, so its image stands for it.
    assert re.search(r"symbol name\n\d+ +[\d.]+ +libc\.so", functions)
    assert re.search(r"(?m)^  \d+ +[\d.]+ +shout +shout\n\d+ +[\d.]+ +libc\.so", callers)
    assert "checksum" in functions and (nobody.home / "shout.html").stat().st_size
    assert re.search(r"(?m)^ +\d+ +[\d.]+ :\tfor \(size_t i = 0; i < strlen", lines)

    assert after.startswith(before), "the mended program prints another result"
    assert re.search(r"symbol name\n[\d.]+ +0\.0 +-[\d.]+ .* --- +libc\.so", after)
