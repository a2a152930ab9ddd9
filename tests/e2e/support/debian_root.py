# SPDX-License-Identifier: GPL-2.0-or-later
"""A new, minimal installation of a Debian release, from the mirror that this machine's apt uses."""

import os
import re
import shutil
import subprocess

import pytest

from cross.host import CACHE, SOURCE, run

CHECKOUT = "/root/opsample"
# The mounts are made in a namespace of their own, so they end with the command.
ENTER = """mount --bind "$0" "$0"
for tree in proc sys dev; do mount --rbind "/$tree" "$0/$tree"; done
mount --bind "$1" "$0/var/cache/apt/archives"
exec chroot "$0" /bin/sh -ec "$2"
"""
HOW_TO_REACH_THE_MIRROR = re.compile(r"(?im)^Acquire::(?:https?::Proxy|Check-).*\n")


def find_mirror():
    mirrors = run("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian",
                  "Identifier: Packages", "Component: main").split()
    return mirrors[0] if mirrors else pytest.skip("apt has no list from a Debian mirror")


def source_files():
    """What a new clone would hold, with the changes that are not committed yet."""
    if not (SOURCE / ".git").exists():
        pytest.skip("needs a git checkout")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=SOURCE)
    return [name for name in names.split("\0")[:-1] if os.path.lexists(SOURCE / name)]


class DebianRoot:
    def __init__(self, directory, release):
        self.directory, self.release = directory, release
        # Only downloads are kept from one root to the next.
        self.downloads = CACHE / "downloads" / release

    def install(self):
        self.downloads.mkdir(parents=True, exist_ok=True)
        run("unshare", "--mount", "debootstrap", "--variant=minbase",
            f"--cache-dir={self.downloads}", self.release, self.directory, find_mirror())
        settings = HOW_TO_REACH_THE_MIRROR.findall(run("apt-config", "dump"))
        (self.directory / "etc/apt/apt.conf.d/mirror").write_text("".join(settings))
        # The root is thrown away, so waiting for its files to reach the disk gains nothing.
        (self.directory / "etc/dpkg/dpkg.cfg.d/no-sync").write_text("force-unsafe-io\n")

    def add_checkout(self):
        for name in source_files():
            copy = self.directory / CHECKOUT.lstrip("/") / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(SOURCE / name, copy, follow_symlinks=False)

    def run(self, script):
        """Runs a shell script in the checkout, as root. Returns its stdout and stderr together."""
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}
        environment |= {name: value for name, value in os.environ.items()
                        if name.lower().endswith("_proxy")}
        result = subprocess.run(
            ["unshare", "--mount", "sh", "-ec", ENTER, self.directory, self.downloads,
             f"cd {CHECKOUT}; {script}"], env=environment, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        assert result.returncode == 0, f"{script} failed:\n{result.stdout[-20000:]}"
        return result.stdout
