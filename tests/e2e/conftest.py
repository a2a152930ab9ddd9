# SPDX-License-Identifier: GPL-2.0-or-later
"""Fixtures for tests of the installed commands. docs/testing.md shows how to run them.

    def test_split(user, workloads):
        split = workloads("split")
        user.operf(split, 1000).of(split).assert_shares({"fifty": 50, "thirty": 30})
        assert "no such" in user.run("opreport", "nonsense:1", status=1).stderr
"""

import contextlib
import os
import pwd
import re
import signal
import tempfile
import types
from pathlib import Path

import pytest

from support import machine
from support.daemon import Daemon
from support.stage import Stage
from support.user import User
from support.workloads import Workloads


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slowest tests")


def pytest_configure(config):
    # An ordinary user must be able to run what the tests lay out.
    os.umask(0o022)
    # A shell's background job ignores SIGINT, and every command that a test starts would too.
    # xdist's workers inherit the setting, and may not run in the one thread that can change it.
    if not hasattr(config, "workerinput"):
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full", default=False):
        for item in items:
            if item.get_closest_marker("full"):
                item.add_marker(pytest.mark.skip(reason="slow: needs --full"))


@pytest.fixture(scope="session")
def bin_dir():
    """Where the commands under test are installed."""
    place = os.environ.get("OPSAMPLE_BIN")
    if not place or not Path(place).is_dir():
        pytest.fail("set OPSAMPLE_BIN to the bin directory of `make install`", pytrace=False)
    return Path(place).resolve()


@pytest.fixture(scope="session")
def shared():
    """The reference material that may lie beside the checkout."""
    if not machine.SHARED.is_dir():
        pytest.skip("no ../shared beside the checkout, and no OPSAMPLE_SHARED")
    return machine.SHARED


@pytest.fixture
def scratch():
    """A directory for this test. Unlike tmp_path, every user can enter it."""
    with tempfile.TemporaryDirectory(prefix="opsample-test-") as directory:
        os.chmod(directory, 0o755)
        yield Path(directory).resolve()


@pytest.fixture
def workloads(scratch):
    """workloads("split") is the path of this test's own copy; all lie in workloads.dir."""
    return Workloads(scratch / "programs")


@pytest.fixture
def user(bin_dir, scratch):
    """Runs commands as the user who runs the tests, in a private home."""
    with contextlib.closing(User(bin_dir, scratch / "home")) as user:
        yield user


def unprivileged(bin_dir, home, account):
    with contextlib.closing(User(bin_dir, home, account)) as user:
        if user.run("/bin/sh", "-c", 'test -x "$0"', bin_dir, status=None).returncode != 0:
            pytest.skip(f"an ordinary user cannot enter {bin_dir}")
        yield user


@pytest.fixture
def nobody(bin_dir, scratch):
    """Runs commands as a user without privileges, in a private home."""
    account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    yield from unprivileged(bin_dir, scratch / "nobody", account)


@pytest.fixture
def loner(bin_dir, scratch):
    """Like `nobody`, with an id that no other test has: some limits are shared by a user."""
    machine.require_root("become another user")
    number = 40000 + os.getpid() % 10000
    account = types.SimpleNamespace(pw_uid=number, pw_gid=number)
    yield from unprivileged(bin_dir, scratch / "loner", account)


@pytest.fixture
def daemon(user):
    """A daemon for user.session_dir, not yet started. It never outlives the test."""
    machine.require_root("sample the whole system")
    with contextlib.closing(Daemon(user)) as daemon:
        yield daemon


@pytest.fixture
def cgroup():
    """A new cgroup, so that a daemon can sample the test's programs alone."""
    mount = machine.require_cgroup_v2()
    own = re.search(r"^0::(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE)[1]
    path = Path(tempfile.mkdtemp(prefix="opsample-test-", dir=mount + own))
    yield path
    machine.wait_until(lambda: not (path / "cgroup.procs").read_text(), "an empty cgroup")
    path.rmdir()


@pytest.fixture
def operf(user):
    """operf(OPTIONS..., COMMAND...) records, and returns the report by symbol."""
    if os.geteuid() != 0:
        machine.require_unprivileged_sampling()
    return user.operf


@pytest.fixture(scope="module")
def stage(bin_dir, request):
    """The module's CASES, recorded together once by each recorder."""
    with contextlib.closing(Stage(bin_dir, request.module.CASES)) as stage:
        yield stage
