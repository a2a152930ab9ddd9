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
    installation is then linked, or else copied, into it.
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
        copy = readable_in / prefix.name
        if subprocess.run(["cp", "-al", prefix, copy], capture_output=True).returncode != 0:
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(prefix, copy, symlinks=True)
        prefix = copy
    return prefix / PROGRAMS[package]
