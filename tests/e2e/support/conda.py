# SPDX-License-Identifier: GPL-2.0-or-later
"""Runtimes and tools from conda-forge, installed once into the tests' cache."""

import shutil
import subprocess

import pytest

from cross.host import cached

PROGRAMS = {"python": "bin/python3", "openjdk": "lib/jvm/bin/java", "nodejs": "bin/node",
            "geckodriver": "bin/geckodriver", "valgrind": "bin/valgrind",
            "clang": "bin/clang", "gcc_impl_linux-64": "bin/x86_64-conda-linux-gnu-gcc"}


def conda_program(package, version, readable_in=None):
    """The path of the package's program, as in conda_program("openjdk", "21").

    The cache may be closed to other users. For them, give a directory as `readable_in`: the
    installation is then copied into it. Hard links would change the originals' ctime, and a
    recording in another test would take those files for overwritten.
    """
    def install(directory):
        if not shutil.which("micromamba"):
            pytest.skip(f"needs micromamba, to install {package} {version} from conda-forge")
        directory.rmdir()
        subprocess.run(["micromamba", "create", "--quiet", "--yes", "--prefix", directory,
                        "--override-channels", "--channel", "conda-forge",
                        f"{package}={version}"], check=True)

    prefix = cached(f"conda/{package}-{version}", install)
    if readable_in:
        prefix = shutil.copytree(prefix, readable_in / prefix.name, symlinks=True)
    return prefix / PROGRAMS[package]
