# SPDX-License-Identifier: GPL-2.0-or-later
"""The collector's libraries, built from Debian's sources for a target that has no packages."""

from pathlib import Path

from ..debian import Sources
from ..host import cached, fingerprint, make
from ..targets import Target

HERE = Path(__file__).parent
SOURCE_PACKAGES = ("elfutils", "libiberty", "libzstd", "popt", "zlib")


def build_libraries(target: Target) -> Path:
    """A directory with `include`, `lib` and `versions`. It is built once for each compiler."""
    compiler = " ".join(word for word in target.compiler() if word != "ccache")
    recipe = [file.read_text() for file in (HERE / "libraries.mk", *sorted(HERE.glob("*/*.[ch]")))]

    def build(tree: Path) -> None:
        sources = {package: Sources().unpacked(package) for package in SOURCE_PACKAGES}
        make(tree, "-f", HERE / "libraries.mk", f"CC={compiler}", f"AR={target.triplet}-ar",
             *(f"{package}={directory}" for package, directory in sources.items()))
        # The first line of a changelog starts with the package's name and version.
        (tree / "versions").write_text(", ".join(
            " ".join((directory / "debian/changelog").read_text(errors="replace").split()[:2])
            for directory in sources.values()))

    return cached(f"libraries/{target.name}-{fingerprint([compiler, *recipe])}", build)
