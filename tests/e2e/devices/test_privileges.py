# SPDX-License-Identifier: GPL-2.0-or-later
"""On Debian's kernel as it boots, doing what a refusal advises leads to a profile."""

import pytest

from support.guests import make_guest
from support.machine import SOURCE

pytestmark = pytest.mark.cross

# follow NAME WHO COMMAND... starts from Debian's level. The command must be refused, and must then
# work after nothing but the sysctl that its message quotes. If the message offers a capability,
# the command must also work with only that, at Debian's level. The guest has no sudo.
SCRIPT = (SOURCE / "tests/guest/driver/prelude.sh").read_text() + r"""
stock=$(sysctl -n kernel.perf_event_paranoid)
echo "$stock" >/out/stock
chmod 777 /out
cd /tmp

as() {
    who=$1 extra=$2
    shift 2
    case $who in
    root) /usr/bin/setpriv --bounding-set=-sys_admin$extra "$@" ;;
    user) HOME=/tmp /usr/bin/setpriv --reuid=65534 --regid=65534 --clear-groups \
              --inh-caps=-all$extra --ambient-caps=-all$extra "$@" ;;
    esac
}
obey() {
    command=$(sed -n 's/.*"\(sudo \)\{0,1\}\([^"]*\)".*/\2/p' "$1" | head -n 1)
    ${command:?no command is quoted in $1} >/dev/null
}
restore() {
    sysctl -q -w kernel.perf_event_paranoid="$stock"
}
follow() {
    case=$1 person=$2
    shift 2
    refused "$case" as "$person" "" "$@"
    capability=$(sed -n 's/.*with CAP_\([A-Z_]*\).*/\1/p' "/out/$case.error" | tr A-Z a-z)
    as "$person" ",+${capability:?}" "$@" >/dev/null 2>&1
    obey "/out/$case.error"
    as "$person" "" "$@" >"/out/$case.out" 2>"/out/$case.said"
    restore
}
cat >/bin/with-daemon <<'END'
#!/bin/sh -e
opcontrol --start --session-dir=$1 --separate=kernel
split 200
opcontrol --shutdown
END
chmod 755 /bin/with-daemon

status=0
as user "" op-check-perfevents || status=$?
echo $status >/out/status
follow check user op-check-perfevents -v
for person in root user; do
    mkdir -m 755 /tmp/$person
    [ $person = root ] || chown nobody /tmp/$person
    follow $person-command $person operf -d /tmp/$person/command split 200
    follow $person-system $person operf -d /tmp/$person/system --system-wide split 200
    follow $person-daemon $person with-daemon /tmp/$person/daemon
    follow $person-count $person ocount -b -e PAGE_FAULTS true
    follow $person-cpus $person ocount -b -s -i 10:1
    follow $person-switches $person ocount -b -e CONTEXT_SWITCHES sleep 0.01
    cp -r /tmp/$person /out/
done

# The notice that the kernel is left out has advice too.
obey /out/user-command.said
as user "" operf -d /tmp/user/kernel split 10 2>/out/kernel.said
restore

# Root without CAP_SYS_ADMIN cannot mount tracefs for itself.
write="ocount -b -e syscalls:sys_enter_write syscalls write 100"
refused unmounted as root "" $write
obey /out/unmounted.error
follow tracepoint root $write
refused unreadable as user "" $write
as user ,+dac_read_search,+sys_admin $write >/out/readable
"""


@pytest.mark.full
@pytest.mark.parametrize("series", ["6.1", "6.12"])
def test_the_advice_leads_to_a_profile(user, scratch, series):
    guest = make_guest(scratch / "guest", "x86_64", series, icount=True, slowness=3)
    guest.add_commands()
    guest.add_packaged_program("util-linux", "usr/bin/setpriv")
    guest.add_workload("syscalls")
    split = guest.add_workload("split")
    files = guest.run(SCRIPT, timeout=900).files

    def text(name):
        return (files / name).read_text()

    assert (text("stock"), text("status")) == ("3\n", "13\n")
    for person in ("root", "user"):
        for case in ("command", "system", "daemon"):
            report = user.report("-l", session_dir=files / person / case).of(split)
            assert report.totals("symbol")["fifty"] > 20, (person, case)
        for case, level in dict(command=2, count=2, switches=1, system=0, daemon=0, cpus=0).items():
            said = text(f"{person}-{case}.error")
            assert "perf_event_paranoid is 3" in said and "CAP_PERFMON" not in said
            # Root still has CAP_PERFMON, which is enough for everything at level 2.
            assert f'paranoid={2 if person == "root" else level}"' in said, said
            assert ("as root" in said) == ("sudo" in said) == (person == "user"), said
    assert "kernel is left out" in text("user-command.said")
    assert "kernel is left out" not in text("kernel.said")
    assert "CAP_DAC_READ_SEARCH" in text("unreadable.error")
    assert text("tracepoint.out") == text("readable") == "\nsyscalls:sys_enter_write,500,100.00\n"
