# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own builds of real programs and libraries, for any of its architectures."""

from pathlib import Path

from cross.debian import Repository
from cross.host import cached, fingerprint


def unpacked(architecture: str, *packages: str, dependencies: bool = False) -> Path:
    """A tree with the packages' files. They are fetched once."""
    return cached(f"packages/{architecture}-{fingerprint([*packages, str(dependencies)])}",
                  lambda tree: Repository(architecture).unpack(tree, *packages,
                                                               dependencies=dependencies))
