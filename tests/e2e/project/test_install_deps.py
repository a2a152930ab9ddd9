# SPDX-License-Identifier: GPL-2.0-or-later
"""install-deps and quickstart on other distributions, whose package managers are stand-ins here."""

import re
import shutil

import pytest

from support import machine
from support.machine import SOURCE

INSTALL_DEPS = SOURCE / "scripts/install-deps"
TOOLS = "awk dirname echo env grep head id mktemp rm sort tr true uname xargs".split()
# Each manager's command that asks whether a package is installed, and its command that installs.
MANAGERS = {"dnf": ("rpm --query", "dnf install"), "apk": ("apk info", "apk add"),
            "pacman": ("pacman --deptest", "pacman --sync")}
# Like the real ones, the stand-in installs nothing if it does not know one of the names.
STAND_IN = """#!/bin/sh
command="${{0##*/}} $1"
shift
names=
for word; do case $word in -*) ;; *) names="$names $word" ;; esac; done
case $command in
'{query}') for name in $names; do grep -qxF "$name" "$HOME/installed" || exit 1; done ;;
'{install}')
    for name in $names; do [ "$name" != "${{UNAVAILABLE:-}}" ] || exit 1; done
    printf '%s\\n' $names >>"$HOME/installed" ;;
*) exit 64 ;;
esac
"""


def add_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


def system_with(user, manager):
    """The environment of a system that has only this package manager, or none."""
    tools = user.home / "tools"
    tools.mkdir()
    for name in TOOLS:
        (tools / name).symlink_to(shutil.which(name))
    add_script(tools / "sudo", '#!/bin/sh\nexec "$@"\n')
    if manager:
        query, install = MANAGERS[manager]
        for command in (query, install):
            add_script(tools / command.split()[0], STAND_IN.format(query=query, install=install))
    (user.home / "installed").write_text("gcc\n")
    return {"PATH": str(tools)}


def installed(user):
    return sorted((user.home / "installed").read_text().split())


def listed(user, manager, *groups):
    return user.run(INSTALL_DEPS, f"--list={manager}", *groups).stdout.split()


@pytest.mark.parametrize("manager, for_libelf", [
    ("dnf", "elfutils-libelf-devel"), ("apk", "elfutils-dev"), ("pacman", "libelf")])
def test_only_what_is_missing_is_installed_by_its_own_name(user, manager, for_libelf):
    system = system_with(user, manager)
    user.run(INSTALL_DEPS, env=system)
    assert installed(user) == sorted(listed(user, manager))
    assert for_libelf in installed(user) and "libelf-dev" not in installed(user)
    assert "Installing" not in user.run(INSTALL_DEPS, env=system).stderr


def test_a_package_that_the_release_lacks_keeps_no_other_out(user):
    system = system_with(user, "dnf") | {"UNAVAILABLE": "lowdown"}
    said = user.run(INSTALL_DEPS, env=system, status=1).stderr
    assert said.endswith("As root, run: dnf install lowdown\n")
    assert installed(user) == sorted(set(listed(user, "dnf")) - {"lowdown"})


def test_packages_without_a_known_name_are_listed_and_left_out(user):
    said = user.run(INSTALL_DEPS, "guest", env=system_with(user, "apk")).stderr
    assert re.search(r"not known.*\n.* qemu-user-static", said)
    assert "automake" in installed(user) and "qemu-user-static" not in installed(user)


@pytest.mark.full
def test_the_quick_group_and_the_rpm_spec_agree_with_the_table_of_names(user):
    rows = [line.split() for line in (SOURCE / "scripts/package-names").read_text().splitlines()
            if not line.startswith("#")]
    assert {len(row) for row in rows} == {4}
    assert set(listed(user, "apt", "quick")) <= {row[0] for row in rows}
    required = set(re.findall(r"BuildRequires: +(\S+)", (SOURCE / "rpm/opsample.spec").read_text()))
    assert {name for name in listed(user, "dnf", "quick") if name.endswith("-devel")} == {
        name for name in required if name.endswith("-devel")} | {"glibc-devel"}


def test_quickstart_goes_on_without_a_package_manager(nobody, bin_dir, workloads):
    machine.require_unprivileged_sampling()
    system = system_with(nobody, None)
    scripts = nobody.home / "scripts"
    scripts.mkdir()
    for name in ("install-deps", "package-names", "quickstart"):
        shutil.copy(SOURCE / "scripts" / name, scripts)
    assert "libelf-dev" in nobody.run(scripts / "install-deps", env=system, status=2).stderr

    # The commands under test take the place of a new build.
    add_script(scripts / "build", "#!/bin/sh\n")
    (nobody.home / "build/release/prefix").mkdir(parents=True)
    (nobody.home / "build/release/prefix/bin").symlink_to(bin_dir)
    result = nobody.run(scripts / "quickstart", workloads("split"), 100,
                        env=system | {"TMPDIR": str(nobody.home)})
    assert "Going on with what is installed" in result.stderr and "fifty" in result.stdout
