# SPDX-License-Identifier: GPL-2.0-or-later
"""A guest: its root file system, which is an initramfs, and its QEMU."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from cross.build import Build
from cross.host import SOURCE, Failure, Word, run
from cross.targets import TARGETS

from . import elf
from .kernels import Kernel, busybox
from .outcome import Outcome
from .packages import unpacked

FOLDERS = ("bin", "dev", "etc", "mnt", "out", "proc", "result", "root", "run", "sys", "tmp",
           "usr/bin", "var/lib")
ACCOUNTS = {
    "passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n",
    "group": "root:x:0:\nnogroup:x:65534:\n",
}
# This extra time allows for booting and for sending the results, on a busy host.
MARGIN_SECONDS = 180


@dataclass
class Guest:
    kernel: Kernel
    directory: Path
    """Holds `root`, and what the last run brought back."""
    _: KW_ONLY
    memory_mb: int = 512
    cpus: int = 1
    icount: bool = False
    """Time follows the instructions, so a busy host costs no samples. On armhf, use one CPU."""
    slowness: int = 0
    """With `icount`, adding 1 doubles each instruction's guest time, so timed work ends sooner."""
    pmu: bool = False
    """Give the guest a PMU, on arm64 only. Its counts are exact only with `icount`."""
    kernel_arguments: Sequence[str] = ()
    qemu_arguments: Sequence[Word] = ()

    def __post_init__(self) -> None:
        if self.pmu and self.kernel.target.name != "arm64":
            raise Failure("QEMU emulates a PMU only for arm64")
        self.root = self.directory / "root"
        self._build = Build(self.kernel.target)
        self._package_trees: list[Path] = []
        for folder in FOLDERS:
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        (self.root / "tmp").chmod(0o1777)
        for name, lines in ACCOUNTS.items():
            (self.root / "etc" / name).write_text(lines)
        self.add(busybox(self.kernel.target), "/bin/busybox")
        self.add(Path(__file__).with_name("init.sh"), "/init")
        (self.root / "init").chmod(0o755)

    def add(self, file: Path, path: str | None = None) -> str:
        """Copies a file and the libraries that it needs. Returns its path, by default on $PATH."""
        path = path or f"/usr/bin/{file.name}"
        copy = self._on_host(path)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        if elf.is_elf(file):
            self._add_libraries(file, path)
        return path

    def add_commands(self, static: bool = False) -> None:
        """Our commands, as scripts/cross-build stages them; if `static`, as one file with musl."""
        build = Build(TARGETS[f"{self.kernel.target.name}-musl"]) if static else self._build
        stage = build.stage()
        for command in (stage / "usr/bin").iterdir():
            if command.is_symlink():
                self._on_host("/usr/bin").mkdir(parents=True, exist_ok=True)
                self._on_host(f"/usr/bin/{command.name}").symlink_to(command.readlink())
            else:
                self.add(command)

    def add_host_program(self, program: Path) -> None:
        """A program of this machine, with its own loader and libraries kept apart in /host."""
        listing = subprocess.check_output(["ldd", program], text=True)
        libraries = [Path(path) for path in re.findall(r"(/\S+) \(0x", listing)]
        loader = next(library.name for library in libraries if library.name.startswith("ld-"))
        self._on_host("/host").mkdir(exist_ok=True)
        for file in (program, *libraries):
            shutil.copy(file, self._on_host("/host"))
        script = self._on_host(f"/usr/bin/{program.name}")
        script.write_text(
            f'#!/bin/sh\nexec /host/{loader} --library-path /host /host/{program.name} "$@"\n')
        script.chmod(0o755)

    def add_packaged_program(self, package: str, path: str) -> str:
        """The program at `path` in Debian's `package`, with the libraries that it needs."""
        tree = unpacked(self.kernel.target.debian, package, dependencies=True)
        self._package_trees.append(tree)
        return self.add(tree / path, f"/{path}")

    def add_workload(self, name: str) -> str:
        """A program of tests/workloads/, such as "split" or, for x86_64, "split_i386"."""
        return self.add(self._build.workload(name))

    def add_c_program(self, source: Path, *flags: str) -> str:
        """A program of one file, named after it, which may include the project's headers."""
        program = self.directory / source.stem
        run(*self.kernel.target.compiler(), "-O2", "-g", "-Wall", "-Wextra", "-Werror",
            "-D_GNU_SOURCE", f"-I{SOURCE}", "-o", program, source, *flags)
        return self.add(program)

    def add_modules(self, source: Path, *make_arguments: str) -> list[str]:
        """Builds a Kbuild folder's modules, and puts them where modprobe finds them."""
        modules = self.kernel.build_modules(source, self.directory / "modules" / source.name,
                                            *make_arguments)
        folder = f"/lib/modules/{self.kernel.release}"
        paths = [self.add(module, f"{folder}/extra/{module.name}") for module in modules]
        with open(self._on_host(folder) / "modules.dep", "a") as index:
            index.writelines(f"extra/{module.name}:\n" for module in modules)
        return paths

    def run(self, script: str, status: int | None = 0, timeout: int = 240) -> Outcome:
        """Boots, runs `script` as root with busybox's `sh -eu`, and brings back /out.

        Fails if the kernel warns, or the script does not end with `status` (None for any) within
        `timeout` seconds. Each run starts afresh from `root`.
        """
        (self.root / "script").write_text(script)
        (self.root / "patience").write_text(str(timeout))
        initramfs = self.directory / "initramfs"
        names = "".join(f"{path.relative_to(self.root)}\0" for path in sorted(self.root.rglob("*")))
        run("cpio", "--create", "--null", "--format=newc", "--owner=0:0", "-O",
            initramfs.absolute(), cwd=self.root, input=names)
        try:
            console = subprocess.run(self._qemu(initramfs), stdin=subprocess.DEVNULL,
                                     stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                     timeout=timeout + MARGIN_SECONDS).stdout
        except subprocess.TimeoutExpired as expired:
            console = (expired.stdout or b"") + b"\n(QEMU ran out of time)"
        outcome = Outcome.from_console(console.decode(errors="replace"), self.directory / "back")
        outcome.check(status)
        return outcome

    def _on_host(self, path: str) -> Path:
        return self.root / path.lstrip("/")

    def _add_libraries(self, file: Path, path: str) -> None:
        target = self.kernel.target
        sysroot = target.sysroot()
        wanted = {loader: sysroot / loader.lstrip("/") for loader in elf.interpreters(file)}
        folders = [(tree, folder.relative_to(sysroot)) for tree in (sysroot, *self._package_trees)
                   for folder in target.library_directories()]
        for name in elf.needed_libraries(file):
            found = [(tree, folder / name) for tree, folder in folders
                     if (tree / folder / name).exists()]
            if found:
                tree, library = found[0]
                wanted[f"/{library}"] = tree / library
            else:
                wanted[str(Path(path).with_name(name))] = file.with_name(name)
        for place, library in wanted.items():
            if not self._on_host(place).exists():
                self.add(library, place)

    def _qemu(self, initramfs: Path) -> list[Word]:
        target = self.kernel.target
        is_arm = target.name in ("arm64", "armhf")
        boot = [f"console={'ttyAMA0' if is_arm else 'ttyS0'}", "quiet", "panic=-1",
                "cryptomgr.notests"]
        command: list[Word] = [
            f"qemu-system-{target.qemu}", "-accel", "tcg", "-nodefaults", "-nic", "none",
            "-display", "none", "-serial", "stdio", "-no-reboot", "-m", str(self.memory_mb),
            "-smp", f"{self.cpus},sockets={self.cpus}", "-kernel", self.kernel.image,
            "-initrd", initramfs]
        if target.name == "arm64":
            command += ["-M", "virt", "-cpu", f"cortex-a57,pmu={'on' if self.pmu else 'off'}"]
        elif target.name == "armhf":
            # This kernel cannot address devices above 4 GB, and would set memory aside for DMA.
            command += ["-M", "virt,highmem=off", "-cpu", "cortex-a15"]
            boot.append("cma=0")
        else:
            # The kernel's test of the timer interrupt fails at random on a busy host.
            boot.append("no_timer_check")
        if target.name == "i386":
            command += ["-cpu", "pentium3"]
        if self.icount:
            command += ["-icount", f"shift={self.slowness + (0 if is_arm else 1)},sleep=off"]
        return [*command, "-append", " ".join([*boot, *self.kernel_arguments]),
                *self.qemu_arguments]
