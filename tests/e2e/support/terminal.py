# SPDX-License-Identifier: GPL-2.0-or-later
"""A shell in a tmux of its own, to type at a full-screen program and read what it shows."""

import contextlib
import os
import re
import shlex
import signal
import termios
import time
from pathlib import Path

from .machine import PATIENCE_SECONDS, require_program, wait_until

PROMPT = "ready>"


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


class Terminal:
    def __init__(self, user, columns=80, lines=24):
        require_program("tmux", "tmux")
        self._user = user
        self._socket = user.home / "tmux"
        self._tmux("-f", "/dev/null", "new-session", "-d", "-x", columns, "-y", lines,
                   "env", f"PS1={PROMPT}", "TERM=screen-256color", "HISTFILE=",
                   "bash", "--norc", "--noediting", ";", "set", "status", "off")
        self._is_open = True
        self.resize(columns, lines)
        self.wait_for(PROMPT)
        self._modes = self._read_modes()

    def _tmux(self, *words):
        return self._user.run("tmux", "-u", "-S", self._socket, *words).stdout

    def _ask(self, variables):
        return self._tmux("display-message", "-p", variables).strip()

    def _read_modes(self):
        tty = os.open(self._ask("#{pane_tty}"), os.O_RDONLY | os.O_NOCTTY)
        try:
            return termios.tcgetattr(tty)
        finally:
            os.close(tty)

    def run(self, *command):
        """Type a command. The shell prints `status=N` when it ends or stops."""
        line = shlex.join(map(str, command))
        self.type(f"printf '\\033[H\\033[2J'; {line}; echo status=$?")
        self.press("Enter")

    def type(self, text):
        self._tmux("send-keys", "-l", "--", text)

    def press(self, *keys):
        """Keys by tmux's names. Esc is left to the end, since what follows it would be Alt."""
        assert "Escape" not in keys[:-1]
        self._tmux("send-keys", "--", *keys)

    def resize(self, columns, lines):
        self._tmux("resize-window", "-x", columns, "-y", lines)

    def screen(self, *options):
        return self._tmux("capture-pane", "-p", *options)

    def wait_for(self, *patterns, absent=None):
        """Return a screen that has all the patterns. The first may be only half drawn."""
        deadline, matched_before = time.monotonic() + PATIENCE_SECONDS, False
        while True:
            screen = self.screen()
            matches = (all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)
                       and not (absent and re.search(absent, screen, re.MULTILINE)))
            if matches and matched_before:
                return screen
            assert time.monotonic() < deadline, f"gave up waiting for {patterns} in:\n{screen}"
            matched_before = matches
            time.sleep(0.01 if matches else 0.03)

    def program_pid(self):
        """The process that the shell runs in the foreground."""
        status = Path(f"/proc/{self._ask('#{pane_pid}')}/stat").read_text()
        return int(status.rpartition(")")[2].split()[5])

    def assert_restored(self, status):
        """The program has ended or stopped with `status`, and left the terminal as it found it."""
        screen = self.wait_for(rf"status=\d+\n(.*\n)*{PROMPT}")
        assert f"status={status}\n" in screen, screen
        assert self._ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}") == "0 1 0"
        assert self._read_modes() == self._modes
        return screen

    def hang_up(self):
        """End the terminal, and wait until its program has ended too."""
        program = self.program_pid()
        self._tmux("kill-server")
        self._is_open = False
        wait_until(lambda: has_ended(program), "the program to end with its terminal")

    def close(self):
        """End the program first: a hang-up's SIGCONT can make LeakSanitizer wait for ever."""
        if not self._is_open:
            return
        program = self.program_pid()
        if program != int(self._ask("#{pane_pid}")):
            with contextlib.suppress(ProcessLookupError):
                os.kill(program, signal.SIGTERM)
            wait_until(lambda: has_ended(program), "the program to end")
        self.hang_up()
