# SPDX-License-Identifier: GPL-2.0-or-later
"""The unit under a running systemd: this machine's own, as a guest's first process."""

import shutil

import pytest

from cross.build import Build
from support import machine
from support.guests import copy_with_libraries, make_guest

pytestmark = [pytest.mark.cross, pytest.mark.full]

SYSTEMD = "/lib/systemd/systemd"
UNITS = {
    "sysinit.target": "[Unit]\n",
    "basic.target": "[Unit]\n",
    "script.service": "[Service]\nExecStart=/init\nStandardOutput=tty\n",
    "oprofiled.service.d/log.conf": "[Service]\nStandardError=append:/out/log\n",
}
SCRIPT = """
work() { su nobody -c 'cd /tmp; split 1000; jit dump 1000'; }
keep() { cp -r /var/lib/oprofile "/out/$1"; opcontrol --reset; }
state() { systemctl show --property=SubState --value oprofiled; }

opcontrol --frequency=1000 --event=TIMER --group=nogroup
for backend in perf driver; do
    systemctl start oprofiled
    opcontrol --status >/out/$backend.status
    work
    systemctl stop oprofiled
    su nobody -c 'oparchive -o - >/dev/null'
    keep $backend
    opcontrol --init
done

systemctl start oprofiled
work
opcontrol --dump
systemctl kill --signal=KILL oprofiled
until [ "$(systemctl show --property=NRestarts --value oprofiled) $(state)" = '1 running' ]; do
    sleep 1
done
work
opcontrol --shutdown
while [ "$(state)" = running ]; do sleep 1; done
sleep 12
state >/out/last.state
keep restarted
"""


def make_systemd_guest(directory):
    guest = make_guest(directory, "x86_64", icount=True, slowness=1, kernel_arguments=[
        f"rdinit={SYSTEMD}", "systemd.unit=script.service", "systemd.show_status=no"])
    guest.add_commands()
    for program in (SYSTEMD, shutil.which("systemctl")):
        copy_with_libraries(guest, program)
    unit = Build(guest.kernel.target).stage() / "usr/lib/systemd/system/oprofiled.service"
    for name, text in (UNITS | {unit.name: unit.read_text()}).items():
        path = guest.root / "etc/systemd/system" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return guest


def test_the_confined_service_records_names_and_survives_a_crash(user, scratch):
    machine.require_x86_64()
    machine.require_program("systemctl", "systemd")
    guest = make_systemd_guest(scratch / "guest")
    guest.add_modules(machine.SOURCE / "kmodule")
    split, jit = guest.add_workload("split"), guest.add_workload("jit")
    files = guest.run(SCRIPT, timeout=400).files

    for backend in ("perf", "driver"):
        assert f"Backend: {backend}" in (files / f"{backend}.status").read_text()
        report = user.report("-l", session_dir=files / backend)
        report.where(image=split).assert_shares({"fifty": 50, "thirty": 30, "twenty": 20})
        generated = report.of(jit).select(lambda row: row["image"].startswith("anon"))
        generated.assert_shares({"jit_first": 70, "jit_second": 30})
        assert None not in report.where(image="vmlinux").totals("symbol")
    assert "without CAP" not in (files / "log").read_text()
    assert (files / "last.state").read_text() == "dead\n"
    assert user.report(session_dir=files / "restarted").where(image=split).samples > 1700
