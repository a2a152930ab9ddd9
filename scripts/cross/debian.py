# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's packages for any architecture: unpacked, never installed, and with no need of root."""

import contextlib
import os
import platform
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .host import CACHE, Failure, Word, cached, locked, run

LISTS_LAST_SECONDS = 3600

# The system's hooks look after the system's own lists, which are not the ones updated here.
SETTINGS = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
APT::Architecture "{architecture}";
APT::Architectures {{ "{architecture}"; }};
APT::Install-Recommends "false";
Acquire::Languages "none";
Acquire::Retries "3";
Debug::NoLocking "true";
Dir::State::Lists "{state}/lists";
Dir::State::status "/dev/null";
Dir::State::extended_states "{state}/extended_states";
Dir::Cache "{state}";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
"""


class Repository:
    """The system's apt sources, as a machine of `architecture` with nothing installed sees them."""

    def __init__(self, architecture: str) -> None:
        self.architecture = architecture
        self._state = CACHE / "apt" / architecture

    def dependency(self, package: str, pattern: str) -> str:
        """The first package that `package` depends on and whose whole name matches `pattern`."""
        listing = self._apt("apt-cache", "depends", package)
        if found := re.search(rf"(?m)Depends: ({pattern})$", listing):
            return found[1]
        raise Failure(f"{package} for {self.architecture} depends on nothing like {pattern}\n"
                      "  apt's sources must be those of Debian 12.")

    @contextlib.contextmanager
    def download(self, *packages: str, dependencies: bool = False) -> Iterator[list[Path]]:
        """Yields the .deb files, and removes them afterwards."""
        with tempfile.TemporaryDirectory(prefix="opsample-debs-") as name:
            place = Path(name)
            if dependencies:
                (place / "partial").mkdir()
                self._apt("apt-get", "install", "--yes", "--download-only",
                          f"-oDir::Cache::archives={place}", "--", *packages)
            else:
                self._apt("apt-get", "download", "--", *packages, cwd=place)
            yield sorted(place.glob("*.deb"))

    def unpack(self, tree: Path, *packages: str, dependencies: bool = False) -> None:
        with self.download(*packages, dependencies=dependencies) as files:
            for file in files:
                run("dpkg-deb", "--extract", file, tree)
        keep_links_inside(tree)

    def _settings(self) -> str:
        return SETTINGS.format(architecture=self.architecture, state=self._state)

    def _apt(self, program: str, *arguments: Word, cwd: Path | None = None) -> str:
        settings = self._state / "apt.conf"
        updated = self._state / "updated"
        with locked(self._state):
            if not updated.exists() or time.time() - updated.stat().st_mtime > LISTS_LAST_SECONDS:
                for folder in ("lists", "archives"):
                    (self._state / folder / "partial").mkdir(parents=True, exist_ok=True)
                settings.write_text(self._settings())
                # One unreachable source fails the update, though the others may be enough.
                with contextlib.suppress(Failure):
                    run("apt-get", "-c", settings, "-qq", "update", "--error-on=any")
                    updated.touch()
            try:
                return run(program, "-c", settings, "-q", *arguments, cwd=cwd)
            except Failure as failure:
                raise Failure(f"{failure}\n  Check that apt's sources can be reached, and carry "
                              f"this package for {self.architecture}.") from None


class Sources(Repository):
    """Debian's source packages, from the mirrors that the system gets its binary packages from."""

    def __init__(self) -> None:
        super().__init__(run("dpkg", "--print-architecture").strip())
        self._state = CACHE / "apt" / "source"

    def unpacked(self, package: str) -> Path:
        """The source, with Debian's patches. It is fetched once."""
        def fetch(tree: Path) -> None:
            try:
                self._apt("apt-get", "source", "--download-only", "--", package, cwd=tree)
            except Failure:
                # Some mirrors list the sources of security updates, but do not carry them.
                release = platform.freedesktop_os_release()["VERSION_CODENAME"]
                self._apt("apt-get", "source", "--download-only", "--", f"{package}/{release}",
                          cwd=tree)
                print(f"cross-build: cannot fetch the newest source of {package}, so using that "
                      f"of {release}'s last point release", file=sys.stderr)
            newest = max(tree.glob("*.dsc"), key=lambda path: path.stat().st_ctime_ns)
            run("dpkg-source", "--extract", newest, tree / "source")

        return cached(f"sources/{package}", fetch) / "source"

    def _settings(self) -> str:
        mirrors = Repository(self.architecture)._apt(
            "apt-get", "indextargets", "--format=deb-src $(REPO_URI) $(RELEASE) main",
            "Origin: Debian", "Identifier: Packages", "Component: main")
        sources = self._state / "sources.list"
        sources.write_text("\n".join(sorted(set(mirrors.splitlines()))) + "\n")
        return (f'{super()._settings()}Dir::Etc::SourceList "{sources}";\n'
                'Dir::Etc::SourceParts "/dev/null";\n')


def keep_links_inside(tree: Path) -> None:
    """Make symbolic links relative, since an absolute one would lead to the host's own file."""
    for link in [path for path in tree.rglob("*") if path.is_symlink()]:
        if (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(tree / target.relative_to("/"), link.parent))
