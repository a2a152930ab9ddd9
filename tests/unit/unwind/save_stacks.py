# SPDX-License-Identifier: GPL-2.0-or-later
"""Write saved/ again: builds of tests/workloads/frames.c, and their stacks at each instruction.

Each build is single-stepped under qemu-user. The true call chain comes from watching its calls and
returns, and from no unwinder. A .stacks file has three lines of hexadecimal words for each stop:
the registers in perf_event's order, the stack from the stack pointer up, and the call chain.
"""

import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

HERE = Path(__file__).resolve().parent


class Arch(NamedTuple):
    name: str
    cpu: str
    compiler: list[str]
    word_size: int
    perf_order: list[int]  # gdb's number for each of perf_event's registers
    sp: int
    pc: int
    link: Optional[int]
    builds: dict[str, list[str]]


NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
EH_FRAME = {"eh_frame": ["-fasynchronous-unwind-tables", "-fomit-frame-pointer"]}
EXIDX = {"exidx": ["-funwind-tables", "-fomit-frame-pointer"]}
DEBUG_FRAME = {"debug_frame": [*NO_TABLES, "-g1", "-fomit-frame-pointer"]}
FRAME_POINTER = {"frame_pointer": [*NO_TABLES, "-O0",
                                   "-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]}
APCS = {"apcs": [*NO_TABLES, "-g1", "-fno-omit-frame-pointer", "-mapcs-frame"]}
USUAL = EH_FRAME | DEBUG_FRAME | FRAME_POINTER

ARCHES = [
    Arch("x86_64", "x86_64", ["x86_64-linux-gnu-gcc"], 8, [*range(8), 16, *range(8, 16)],
         7, 16, None, USUAL),
    Arch("i386", "i386", ["i686-linux-gnu-gcc"], 4, [0, 3, 1, 2, 6, 7, 5, 4, 8], 4, 8, None, USUAL),
    Arch("arm64", "aarch64", ["aarch64-linux-gnu-gcc", "-mbranch-protection=pac-ret"], 8,
         list(range(33)), 31, 32, 30, USUAL),
    Arch("arm", "arm", ["arm-linux-gnueabihf-gcc", "-marm"], 4, list(range(16)), 13, 15, 14,
         EXIDX | DEBUG_FRAME | APCS),
    Arch("thumb", "arm", ["arm-linux-gnueabihf-gcc", "-mthumb"], 4, list(range(16)), 13, 15, 14,
         EXIDX | DEBUG_FRAME),
    Arch("riscv64", "riscv64", ["riscv64-linux-gnu-gcc", "-mno-relax"], 8, [32, *range(1, 32)],
         2, 32, 1, EH_FRAME | DEBUG_FRAME),
]


def code_address(arch: Arch, word: int) -> int:
    """32-bit ARM marks Thumb code in an address's lowest bit."""
    return word & ~1 if arch.cpu == "arm" else word


def build(arch: Arch, flags: list[str], program: Path, scratch: str) -> dict[str, int]:
    """Returns the addresses of the symbols. The code is mapped from offset 0 at 0x10000."""
    subprocess.check_call([*arch.compiler, "-O1", "-fno-pic", "-fno-stack-protector", *flags,
                           f"-ffile-prefix-map={HERE.parents[2]}=.", "-c",
                           "tests/workloads/frames.c", "-o", f"{scratch}/frames.o"],
                          cwd=HERE.parents[2])
    # ARM's tables name the routines that would read them for an exception, which none throws.
    routines = [f"--defsym=__aeabi_unwind_cpp_pr{n}=0" for n in (0, 1) if arch.cpu == "arm"]
    subprocess.check_call(["ld.lld", "--no-rosegment", "--image-base=0x10000", "--build-id",
                           "--eh-frame-hdr", *routines, f"{scratch}/frames.o", "-o", program])
    symbols = subprocess.check_output(["nm", program], text=True).splitlines()
    return {line.split()[2]: code_address(arch, int(line.split()[0], 16)) for line in symbols}


def ask(stub: socket.socket, request: str) -> str:
    """One exchange of gdb's remote protocol."""
    stub.sendall(f"+${request}#{sum(request.encode()) % 256:02x}".encode())
    reply = b""
    while reply[-3:-2] != b"#":
        part = stub.recv(4096)
        if not part:
            raise EOFError("qemu has ended")
        reply += part
    return reply[reply.index(b"$") + 1:-3].decode()


def stops(arch: Arch, stub: socket.socket, symbols: dict[str, int]) -> Iterator[list[list[int]]]:
    def words(request: str) -> list[int]:
        data = bytes.fromhex(ask(stub, request))
        return [int.from_bytes(data[at:at + arch.word_size], "little")
                for at in range(0, len(data), arch.word_size)]

    entries = {symbols.get(name) for name in ("leaf", "realigned", "recursive", "never_returns")}
    top = words("g")[arch.sp]
    callers: list[int] = []
    entry_sps: list[int] = []
    while True:
        ask(stub, "s")
        registers = words("g")
        sp, pc = registers[arch.sp], registers[arch.pc]
        stack = words(f"m{sp:x},{top - sp:x}") if sp < top else []
        if pc == symbols.get("finished"):
            return
        if pc in entries:
            callers.insert(0, code_address(arch, registers[arch.link] if arch.link else stack[0]))
            entry_sps.append(sp)
        # A recursive function can also jump to its own return address, with its frame still there.
        elif callers and pc == callers[0] and sp >= entry_sps[-1]:
            entry_sps.pop()
            callers.pop(0)
            if not callers:
                return
        yield [[registers[number] for number in arch.perf_order], stack, [pc, *callers]]


def save(arch: Arch, kind: str, scratch: str) -> None:
    program = HERE / "saved" / f"{arch.name}-{kind}.elf"
    symbols = build(arch, arch.builds[kind], program, scratch)
    # Frame pointers give the whole chain only between a prologue and its epilogue.
    only_at = symbols["leaf_body"] if kind == "frame_pointer" else None
    address = f"{scratch}/gdb"
    with subprocess.Popen([f"qemu-{arch.cpu}-static", "-g", address, program], env={},
                          executable=f"/usr/bin/qemu-{arch.cpu}-static") as qemu, \
            socket.socket(socket.AF_UNIX) as stub:
        try:
            while stub.connect_ex(address) and qemu.poll() is None:
                time.sleep(0.01)
            lines = [" ".join(f"{word:x}" for word in line) + "\n"
                     for stop in stops(arch, stub, symbols) if only_at in (None, stop[2][0])
                     for line in stop]
        finally:
            qemu.kill()
    program.with_suffix(".stacks").write_text("".join(lines))
    program.chmod(0o644)


if __name__ == "__main__":
    for each_arch in ARCHES:
        for each_kind in each_arch.builds:
            with tempfile.TemporaryDirectory() as directory:
                save(each_arch, each_kind, directory)
