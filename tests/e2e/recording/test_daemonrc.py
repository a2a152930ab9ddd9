# SPDX-License-Identifier: GPL-2.0-or-later
"""Where settings come from and go to, and how reports find the daemon's directory."""

import pytest

from support import machine

# The daemons of other tests are hidden too, and any that the script leaves ends with it.
NAMESPACES = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
OWN_SYSTEM = """
cp -a /etc/passwd /etc/group /etc/ld.so.cache .
for folder in /etc /run /var/lib; do mount -t tmpfs none $folder; done
mv passwd group ld.so.cache /etc
mkdir /etc/oprofile
cat >/etc/oprofile/daemonrc
"""
READ_ONLY_HOME = """
mkdir read-only && mount -t tmpfs -o ro none read-only
export HOME=$PWD/read-only
"""


@pytest.fixture
def run(user):
    """Runs a script with an /etc, /run and /var/lib of its own. `etc` is the system's daemonrc."""
    machine.require_root("mount a private /etc")
    if user.run(*NAMESPACES, "true", status=None).returncode:
        pytest.skip("cannot make mount and pid namespaces")
    return lambda script, etc="", **options: user.run(
        *NAMESPACES, "sh", "-ec", OWN_SYSTEM + script, input=etc, **options)


def test_the_users_file_holds_only_what_differs_from_the_systems(user, run):
    etc = ("FREQUENCY=77\nCALLGRAPH=9\nSEPARATE_CPU=1\nGROUP=0\n"
           "CHOSEN_EVENTS_0=PAGE_FAULTS\nCHOSEN_EVENTS_1=TIMER\n")
    first = run("opcontrol --frequency=88 --event=CONTEXT_SWITCHES; opcontrol --status", etc).stdout
    assert "88" in first and "77" not in first and "depth: 9" in first and "cpu" in first
    assert "CONTEXT_SWITCHES" in first and "PAGE_FAULTS" not in first
    assert sorted((user.home / ".oprofile/daemonrc").read_text().split()) == [
        "CHOSEN_EVENTS_0=CONTEXT_SWITCHES", "FREQUENCY=88", "NR_CHOSEN=1"]
    assert "depth: 5" in run("opcontrol --status", etc.replace("=9", "=5")).stdout

    defaults = run("opcontrol --no-daemonrc --status", etc).stdout
    assert defaults == run("""opcontrol --frequency=499 --event=default --callgraph=0 \
                              --separate=none --group=default; opcontrol --status""", etc).stdout


def test_a_bad_line_in_the_systems_file_is_named(run):
    said = run("opcontrol --status", "\nFREQUENCY=often\n", status=1).stderr
    assert "/etc/oprofile/daemonrc, line 2" in said
    run("opcontrol --no-daemonrc --status", "FREQUENCY=often\n")


def test_a_bad_value_does_not_keep_the_daemon_from_being_shut_down(user, run):
    shown = run("""opcontrol --start-daemon --event=TIMER
                   printf 'FREQUENCY=often\\nSEPARATE_CPU=maybe\\n' >>/etc/oprofile/daemonrc
                   opcontrol --shutdown
                   opcontrol --no-daemonrc --status --session-dir=data""",
                f"SESSION_DIR={user.home}/data\n").stdout
    assert "Daemon not running" in shown
    assert "line 1" in run("opcontrol --shutdown", "SESSION_DIR=relative\n", status=1).stderr


def test_with_a_read_only_home_root_stores_settings_in_run(run):
    shown = run(READ_ONLY_HOME + """opcontrol --callgraph=7
                                    cat /run/oprofile/daemonrc
                                    opcontrol --status""", "FREQUENCY=77\n").stdout
    assert shown.startswith("CALLGRAPH=7\nDaemon not running") and "77" in shown


def test_a_start_goes_on_when_nothing_can_be_stored(user, run, workloads):
    result = run(READ_ONLY_HOME + f"""mount -o remount,ro /run
        opcontrol --frequency=1000 && exit 9
        opcontrol --start --event=TIMER --frequency=1000 --session-dir=$PWD/data
        {workloads("one_a")} 100
        opcontrol --dump --session-dir=data
        opreport -l
        oparchive -o running.opar
        opcontrol --shutdown --session-dir=data""")
    assert "the settings are not stored" in result.stderr and "same --session-dir" in result.stderr
    assert result.stderr.count(f"Using {user.home}/data/samples/") == 2
    assert "work_a" in result.stdout
    assert user.report("-l", "archive:running.opar").totals("symbol")["work_a"] > 10


def test_reports_follow_the_stored_directory_only_if_the_default_has_no_session(user, run,
                                                                                workloads):
    user.run("operf", "--session-dir=data", workloads("one_a"), 50)
    etc = f"SESSION_DIR={user.home}/data\n"
    assert f"Using {user.home}/data/samples/" in run("opreport", etc).stderr
    assert "Using /var/lib/oprofile/" in run("cp -a data /var/lib/oprofile; opreport", etc).stderr
    assert "no session at /var/lib/oprofile/" in run("opreport", status=1).stderr


def test_reports_do_not_choose_between_two_daemons(user, run):
    said = run("""for place in a b; do
                      opcontrol --no-daemonrc --start --event=TIMER --session-dir=$place
                      opcontrol --dump --session-dir=$place
                  done
                  opreport && exit 9
                  for place in a b; do opcontrol --shutdown --session-dir=$place; done""").stderr
    assert "several daemons are running" in said and f"{user.home}/b" in said
    assert not (user.home / ".oprofile").exists()
