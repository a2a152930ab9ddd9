# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's kernels, and modules built for them."""

import fnmatch
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

from cross.host import Failure, cached, make
from cross.targets import TARGETS, Target, native

# The packages that always depend on the newest kernel of a series.
DEBIAN_KERNELS = {
    ("x86_64", "6.1"): "linux-image-amd64",
    ("x86_64", "6.12"): "linux-image-6.12-amd64",
    ("arm64", "6.1"): "linux-image-arm64",
    ("arm64", "6.12"): "linux-image-6.12-arm64",
    ("i386", "6.1"): "linux-image-686",
    ("armhf", "6.1"): "linux-image-armmp",
}


@dataclass(frozen=True)
class Kernel:
    target: Target
    release: str
    image: Path
    headers: Path

    def build_modules(self, source: Path, directory: Path, *make_arguments: str) -> list[Path]:
        """Builds a copy of the Kbuild folder `source` in `directory`. Returns the .ko files."""
        shutil.copytree(source, directory, dirs_exist_ok=True)
        # Without the last setting, 6.12 needs pahole.
        make(self.headers, f"M={directory.absolute()}", f"CROSS_COMPILE={self.target.triplet}-",
             "KCFLAGS=-Werror", "CONFIG_DEBUG_INFO_BTF_MODULES=", *make_arguments, "modules")
        return sorted(directory.rglob("*.ko"))


def debian_kernel(architecture: str, series: str) -> Kernel:
    """One of DEBIAN_KERNELS. It is fetched once; to get a newer one, remove it from the cache."""
    target = TARGETS[architecture]

    def fetch(tree: Path) -> None:
        package = target.repository.dependency(DEBIAN_KERNELS[architecture, series],
                                               r"linux-image-\d\S+")
        release = package.removeprefix("linux-image-")
        extract_one(target, package, "./boot/vmlinuz-*", tree / "vmlinuz")
        fetch_headers(target, release, tree)
        (tree / "release").write_text(release)

    tree = cached(f"kernels/{architecture}-{series}", fetch)
    release = (tree / "release").read_text()
    return Kernel(target, release, tree / "vmlinuz", tree / f"usr/src/linux-headers-{release}")


def busybox(target: Target) -> Path:
    def fetch(tree: Path) -> None:
        extract_one(target, "busybox-static", "*/bin/busybox", tree / "busybox")

    return cached(f"busybox/{target.name}", fetch) / "busybox"


def fetch_headers(target: Target, release: str, tree: Path) -> None:
    repository = target.repository
    headers = f"linux-headers-{release}"
    repository.unpack(tree, headers, repository.dependency(headers, r"linux-headers-\S+-common"))
    # These tools run on the host, and serve every target.
    native().repository.unpack(tree, repository.dependency(headers, r"linux-kbuild-\S+"))
    shutil.rmtree(tree / "usr/share")
    makefile = tree / "usr/src" / headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(
        "include /usr/src/", "include $(realpath $(dir $(lastword $(MAKEFILE_LIST)))..)/"))


def extract_one(target: Target, package: str, pattern: str, to: Path) -> None:
    """Unpack one file and stop, to avoid unpacking hundreds of megabytes of modules."""
    with target.repository.download(package) as (deb,), subprocess.Popen(
            ["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL) as unpacker:
        with tarfile.open(fileobj=unpacker.stdout, mode="r|") as archive:
            for member in archive:
                if fnmatch.fnmatch(member.name, pattern) and (file := archive.extractfile(member)):
                    to.write_bytes(file.read())
                    to.chmod(member.mode)
                    return
    raise Failure(f"{package} holds no {pattern}")
