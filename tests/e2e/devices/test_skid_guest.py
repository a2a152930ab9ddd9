# SPDX-License-Identifier: GPL-2.0-or-later
"""QEMU's emulation takes interrupts only between blocks of instructions, so its timer skids."""

import pytest

from support import machine
from support.guests import make_guest

SCRIPT = """
cd /out
operf -e TIMER true
operf --data-addresses -e TIMER touch ran 2>refusal && exit 1
operf -d faults --data-addresses true
"""


@pytest.mark.cross
@pytest.mark.full
def test_time_by_data_is_refused_where_the_timer_skids(bin_dir, scratch):
    machine.require_zydis()
    guest = make_guest(scratch / "guest", "x86_64", "6.1")
    guest.add_host_program(bin_dir / "operf")
    files = guest.run(SCRIPT).files
    said = (files / "refusal").read_text()
    assert "TIMER cannot give time by data on this machine" in said and "PAGE_FAULTS" in said
    assert "of the samples landed directly after the stalled load" in said
    assert not (files / "ran").exists() and not (files / "oprofile_data/samples/previous").exists()
