# SPDX-License-Identifier: GPL-2.0-or-later
"""--help, the reference pages, the man pages and the completion agree with one another."""

import re

import pytest

from support.machine import SOURCE, require_tracepoint

PAGES = SOURCE / "docs/commands"
COMMANDS = sorted(page.stem for page in PAGES.glob("*.md"))
# oprofiled's page does not list the settings, but refers to opcontrol's page.
ALSO_ON = {"oprofiled": ["opcontrol"]}
OPTION_ROW = re.compile(r"^  (?:(-.), |    )(--[\w-]+)", re.MULTILINE)


def help_of(user, command):
    result = user.run(command, "--help", status=None)
    return result.stdout + result.stderr


def options_of(user, command):
    rows = re.findall(OPTION_ROW, help_of(user, command))
    assert rows
    return {name for row in rows for name in row if name}


def missing_from(text, options):
    return {name for name in options
            if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)}


@pytest.fixture
def complete(user, bin_dir):
    """complete(WORDS...) is what Tab offers for the last word, as bash would have split them."""
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p "$1" | sed 's/.*-F \\([^ ]*\\).*/\\1/') "$1" "${@: -1}" "${@: -2:1}"
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    folder = bin_dir.parent / "share/bash-completion/completions"
    return lambda *words: set(
        user.run("bash", "-c", script, folder / words[0], *words).stdout.split())


def test_every_command_has_a_page(bin_dir):
    assert sorted(path.name for path in bin_dir.iterdir()) == COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_help_page_and_completion(user, complete, command):
    assert re.search(rf"\nExample:\n(  .*\n)*  .*\b{command}\b", help_of(user, command))
    options = options_of(user, command)
    names = [command, *ALSO_ON.get(command, [])]
    assert not missing_from("".join((PAGES / f"{name}.md").read_text() for name in names), options)
    offered = {word.rstrip("=") for word in complete(command, "--")}
    assert offered == {name for name in options if name.startswith("--")}


@pytest.mark.parametrize("command", COMMANDS)
def test_help_leads_with_an_example_and_a_few_options(user, command):
    _, usage, example, common, *others = help_of(user, command).split("\n\n")
    assert usage.startswith(f"Usage: {command} ") and example.startswith("Example:\n")
    assert common.startswith("Common ")
    assert 1 <= len(re.findall(OPTION_ROW, common)) <= 8
    for group in others[:-1]:
        assert re.match(r"\S.*:\n", group) and 1 <= len(re.findall(OPTION_ROW, group)) <= 10


@pytest.mark.parametrize("command", COMMANDS)
def test_page_lists_only_real_options(user, command):
    terms = re.findall(r"^\| (`-.*?) \| ", (PAGES / f"{command}.md").read_text(), re.MULTILINE)
    listed = set(re.findall(r"`(--[\w-]+)", " ".join(terms)))
    assert listed and listed <= options_of(user, command)


def test_debian_packages_hold_every_command():
    lists = {path.stem: path.read_text() for path in (SOURCE / "debian").glob("*.install")}
    descriptions = (SOURCE / "debian/control").read_text().split("\nPackage: ")
    packaged = []
    for package, files in lists.items():
        commands, pages, completions = (
            re.search(rf"^usr/{folder}/{{(.*)}}", files, re.MULTILINE)[1].split(",")
            for folder in ("bin", "share/man/man1", "share/bash-completion/completions"))
        assert commands == pages == completions
        description, = (text for text in descriptions if text.startswith(f"{package}\n"))
        assert not missing_from(description, commands)
        packaged += commands
    assert sorted(packaged) == COMMANDS


def test_rpm_packages_hold_the_same_commands():
    spec = (SOURCE / "rpm/opsample.spec").read_text()
    for package in ("collector", "analysis"):
        commands = re.search(rf"^%global {package}_commands (.*)", spec, re.MULTILINE)[1]
        files = (SOURCE / f"debian/opsample-{package}.install").read_text()
        assert f"usr/bin/{{{commands}}}\n" in files


@pytest.mark.parametrize("command", COMMANDS)
def test_man_page(user, bin_dir, command):
    page = bin_dir.parent / f"share/man/man1/{command}.1"
    shown = user.run("man", "--warnings", "--local-file", page, env={"MANWIDTH": "80"})
    assert shown.stderr == ""
    for heading in ("NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXAMPLES", "EXIT STATUS"):
        assert f"\n{heading}\n" in shown.stdout
    assert not re.search(r"`|\]\(|\|---", shown.stdout), "Markdown is left"
    written = re.findall(r"`(--[\w-]+)", (PAGES / f"{command}.md").read_text())
    assert not missing_from(shown.stdout, written)
    assert f'"{command} - ' in user.run("lexgrog", page).stdout


def test_completion_of_values(complete):
    assert complete("opexport", "--format", "=", "f") == {"folded"}
    assert complete("opreport", "-D", "") == {"none", "normal", "smart"}
    assert complete("opcontrol", "--separate", "=", "kernel,c") == {"kernel,cpu", "kernel,cgroup"}
    assert complete("opcontrol", "--backend", "=", "") == {"driver", "perf", "auto"}
    assert complete("opreport", "--sort", "=", "a") == {"app-name"}
    assert not complete("opcontrol", "--image", "=", "")
    assert complete("operf", "-e", "TIMER,PAGE_F") == {"TIMER,PAGE_FAULTS"}
    assert complete("operf", "--precise", "=", "") == {"0", "1", "2", "3", "auto"}
    assert complete("opcontrol", "--sess") == {"--session-dir="}
    assert "opreport" in complete("operf", "-g", "--frequency", "99", "oprep")
    assert not complete("operf", "ls", "--sess")


@pytest.mark.parametrize("command, option", [
    ("opexport", "--format"), ("opexport", "--by"), ("opreport", "--by"), ("opreport", "--merge"),
    ("opreport", "--frames"), ("opreport", "--sort"), ("optop", "--by"), ("optop", "--view"),
])
def test_completion_offers_every_choice(user, complete, command, option):
    refusal = user.run(command, f"{option}=wrong", status=1).stderr
    choices = re.search(r"Choose from: (.*)\.", refusal)[1].split(", ")
    assert complete(command, option, "=", "") == set(choices)


def test_completion_of_a_specification(user, complete):
    page = (SOURCE / "docs/specification.md").read_text()
    tags = set(re.findall(r"`([a-z-]+:)`", " ".join(re.findall(r"(?m)^\| (`.*?) \|", page))))
    for command in ("opreport", "opannotate", "opexport", "opgprof", "oparchive", "optop"):
        assert complete(command, "") == tags
    assert not complete("opimport", "si")
    assert complete("opreport", "-l", "si") == {"since:"}
    user.run("mkdir", "-p", "sink", "oprofile_data/samples/current", "other/samples/before")
    assert complete("opreport", "si") == {"since:", "sink"}
    assert complete("opreport", "session", ":") == {"current"}
    assert complete("opreport", "--session-dir", "=", "other", "session", ":", "b") == {"before"}
    assert complete("opreport", "event", ":", "TIMER,PAGE_F") == {"TIMER,PAGE_FAULTS"}
    assert not complete("opreport", "archive", ":", "si"), "bash offers the files itself"


def test_completion_of_tracepoints(complete):
    require_tracepoint("sched:sched_switch")
    assert "TIMER,sched:" in complete("ocount", "-e", "TIMER,sche")
    assert "sched_switch" in complete("operf", "-e", "TIMER,sched", ":")
    assert complete("opcontrol", "--event", "=", "sched", ":", "sched_swi") == {"sched_switch"}


def test_links_lead_somewhere():
    for page in [SOURCE / "README.md", *(SOURCE / "docs").rglob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^ )#]*)#?([^ )]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, f"{page} links to {path}#{anchor}"


def test_readme_lists_every_page():
    readme = (SOURCE / "README.md").read_text()
    pages = [str(page.relative_to(SOURCE)) for page in (SOURCE / "docs").rglob("*.md")]
    assert not [page for page in pages if f"]({page})" not in readme]
