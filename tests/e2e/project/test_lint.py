# SPDX-License-Identifier: GPL-2.0-or-later
"""scripts/lint refuses what breaks the project's own rules. Each test lints a small tree."""

import shutil
import subprocess

import pytest

from support.machine import SOURCE


@pytest.fixture
def lint(tmp_path):
    """lint({PATH: TEXT}, FILE...) writes the tree, and returns the lines that lint prints."""
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(SOURCE / "scripts/lint", tmp_path / "scripts")

    def run(files, *named):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"// SPDX-License-Identifier: MIT\n{text}\n")
        result = subprocess.run([script, "--rules-only", *named], cwd=tmp_path, text=True,
                                capture_output=True)
        assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
        return result.stdout.splitlines()

    return run


@pytest.mark.parametrize("folder, included, allowed", [
    ("libformat/session", "libformat/codec", True),
    ("libformat/codec", "libformat/session", False),
    ("libformat/codec", "libformat/select", False),
    ("libformat", "libformat/codec", False),
    ("libformat", "libutil", True),
    ("libutil", "libformat", False)])
def test_includes_run_only_down_the_layers(lint, folder, included, allowed):
    assert lint({f"{folder}/a.c": f'#include "{included}/b.h"'}) == (
        [] if allowed else [f"{folder}/a.c:2: {folder} may not depend on {included}"])


def test_a_new_folder_must_be_given_a_layer(lint):
    [complaint] = lint({"libformat/novel/a.c": ""})
    assert "libformat/novel has no layer" in complaint


@pytest.mark.parametrize("folder", ["libutil", "libformat/codec", "tests/e2e"])
def test_a_folder_holds_at_most_45_files(lint, folder):
    assert lint({f"{folder}/{number}.c": "" for number in range(45)}) == []
    assert lint({f"{folder}/last.c": ""}, f"{folder}/last.c") == [
        f"{folder}: 46 files are more than 45: split it by job"]


def test_a_tag_is_defined_in_one_header_only(lint):
    assert lint({"libutil/a.h": "struct op_x {\n};", "operf/b.h": "struct op_x;"}) == []
    assert lint({"operf/b.h": "enum op_x { X };"}, "libutil/a.h") == [
        "operf/b.h:2: libutil/a.h defines op_x too: rename one of them"]


@pytest.mark.parametrize("text, allowed", [
    ("/* Text.\n */", False),
    ("int x; /** Text,\n\t* and more.\n\t*/", False),
    ("/* Text,\n * and more. */", True),
    ("/**\n * Text.\n */", True),
    ('char *glob = "a/*.c";\n/*\n * Text.\n */', True)])
def test_a_comment_ends_alone_only_if_it_starts_alone(lint, text, allowed):
    assert [line.partition(": ")[0] for line in lint({"libutil/a.c": text})] == (
        [] if allowed else ["libutil/a.c:2"])
