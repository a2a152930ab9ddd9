# SPDX-License-Identifier: GPL-2.0-or-later
"""Go programs without symbols or DWARF. tests/unit/debuginfo has the other releases' formats."""

import pytest

from support import machine

PROGRAM = """package main

var sink uint64

func step(i uint64) { sink += i * sink }

//go:noinline
func burn() {
    for i := uint64(0); i < 150000000; i++ {
        step(i)
    }
}

func main() { burn() }
"""


def build(user, *flags, link="", cgo=False):
    source = PROGRAM.replace("\n", '; import "C"\n', 1) if cgo else PROGRAM
    (user.home / "burn.go").write_text(source)
    user.run(machine.require_program("go", "golang-go"), "build", *flags, f"-ldflags=-s -w {link}",
             "burn.go", env={"GOCACHE": str(user.home / "cache")})
    return user.home / "burn"


@pytest.mark.parametrize("kind", ["plain", pytest.param("cgo_pie", marks=pytest.mark.full)])
def test_stripped_program(user, kind):
    program = build(user) if kind == "plain" else build(user, "-buildmode=pie", cgo=True,
                                                        link="-linkmode=external")
    user.operf("-g", program)
    assert ";main.burn;main.step " in user.run("opexport", "--format=folded").stdout
    annotated = user.run("opannotate", "--source").stdout
    assert next(line for line in annotated.splitlines() if "func step" in line).split()[0].isdigit()

    user.run("oparchive", "-o", "burn.opar")
    program.unlink()
    assert user.report("-l", "archive:burn.opar").of(program).shares()["main.burn"] > 80
