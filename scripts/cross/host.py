# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the host's tools, and a cache that several processes may fill at once."""

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "opsample"

Word = str | Path


class Failure(Exception):
    """An error whose text says what failed, and what to do next."""


def run(*command: Word, cwd: Path | None = None, input: str = "") -> str:
    """Returns the command's output. What it says on stderr is shown only if it fails."""
    try:
        result = subprocess.run(command, cwd=cwd, input=input, capture_output=True, text=True,
                                errors="replace", env=os.environ | {"LC_ALL": "C"})
    except FileNotFoundError:
        raise Failure(f"{command[0]} is not installed\n"
                      "  Run scripts/install-deps cross guest.") from None
    if result.returncode != 0:
        raise Failure(f"{shlex.join(map(str, command))} ended with status {result.returncode}\n"
                      f"{result.stdout}{result.stderr}".rstrip())
    return result.stdout


def make(directory: Path, *arguments: Word) -> None:
    run("make", "--silent", f"--jobs={os.cpu_count() or 1}", "-C", directory, *arguments)


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other processes from working on `path`, which need not exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path.with_name(f".{path.name}.lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def replace_directory(directory: Path, fill: Callable[[Path], None]) -> None:
    """An interrupted or failed fill() leaves nothing under the directory's own name."""
    partial = directory.with_name(f".{directory.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    try:
        fill(partial)
        shutil.rmtree(directory, ignore_errors=True)
        partial.rename(directory)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's directory `name`, which fill() is given to fill if it is not there yet."""
    directory = CACHE / name
    with locked(directory):
        if not directory.is_dir():
            replace_directory(directory, fill)
    return directory


def fingerprint(words: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(words).encode()).hexdigest()[:8]
