# SPDX-License-Identifier: GPL-2.0-or-later
"""What came back from a guest."""

import base64
import io
import re
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from cross.host import Failure

RESULTS = re.compile(r"(?s)=== results begin ===(.*)=== results end ===")
KERNEL_TROUBLE = re.compile(r"\b(WARNING:|BUG\b|Oops\b|Kernel panic|Call [Tt]race:|UBSAN:)")


@dataclass(frozen=True)
class Outcome:
    status: int
    timed_out: bool
    stdout: str
    stderr: str
    dmesg: str
    files: Path
    """What the script left in /out."""

    @staticmethod
    def from_console(console: str, directory: Path) -> "Outcome":
        if not (results := RESULTS.search(console)):
            raise Failure(f"the guest did not reach its end marker; its console:\n{console}")
        shutil.rmtree(directory, ignore_errors=True)
        (directory / "out").mkdir(parents=True)
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(results[1]))) as archive:
            for member in archive:
                if member.isfile() and (file := archive.extractfile(member)):
                    (directory / member.name).parent.mkdir(parents=True, exist_ok=True)
                    (directory / member.name).write_bytes(file.read())

        def text(name: str) -> str:
            return (directory / "result" / name).read_text(errors="replace")

        return Outcome(int(text("status")), (directory / "result/timed-out").exists(),
                       text("stdout"), text("stderr"), text("dmesg"), directory / "out")

    def check(self, status: int | None) -> None:
        """The kernel must not have complained, and the script must have ended with `status`."""
        said = f"stdout:\n{self.stdout}\nstderr:\n{self.stderr}"
        if trouble := KERNEL_TROUBLE.search(self.dmesg):
            line_start = self.dmesg.rfind("\n", 0, trouble.start()) + 1
            raise Failure(f"the guest's kernel complained:\n{self.dmesg[line_start:]}\n{said}")
        if self.timed_out:
            raise Failure(f"the guest's script ran out of time\n{said}")
        if status not in (None, self.status):
            last_words = "\n".join(self.dmesg.splitlines()[-10:])
            raise Failure(f"the guest's script ended with {self.status}, not {status}\n{said}\n"
                          f"dmesg ends:\n{last_words}")
