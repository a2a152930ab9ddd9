# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libmachine.a
libmachine_a_SOURCES =
libmachine_a_SOURCES += libmachine/bpf_map.c libmachine/bpf_map.h
libmachine_a_SOURCES += libmachine/cgroup_memory.c libmachine/cgroup_memory.h
libmachine_a_SOURCES += libmachine/cgroup_mount.c libmachine/cgroup_mount.h
libmachine_a_SOURCES += libmachine/cgroup_scope.c libmachine/cgroup_scope.h
libmachine_a_SOURCES += libmachine/command_cgroup.c libmachine/command_cgroup.h
libmachine_a_SOURCES += libmachine/event.c libmachine/event.h
libmachine_a_SOURCES += libmachine/event_probe.c libmachine/event_probe.h
libmachine_a_SOURCES += libmachine/event_table.h
libmachine_a_SOURCES += libmachine/hypervisor.c libmachine/hypervisor.h
libmachine_a_SOURCES += libmachine/machine.c libmachine/machine.h
libmachine_a_SOURCES += libmachine/perf_abi.h
libmachine_a_SOURCES += libmachine/perf_open.c libmachine/perf_open.h
libmachine_a_SOURCES += libmachine/perf_ring.c libmachine/perf_ring.h
libmachine_a_SOURCES += libmachine/pmu.c libmachine/pmu.h
libmachine_a_SOURCES += libmachine/privileges.c libmachine/privileges.h
libmachine_a_SOURCES += libmachine/proc.c libmachine/proc.h
libmachine_a_SOURCES += libmachine/process_sets.c libmachine/process_sets.h
libmachine_a_SOURCES += libmachine/record_clock.c libmachine/record_clock.h
libmachine_a_SOURCES += libmachine/tracefs.c libmachine/tracefs.h
libmachine_a_SOURCES += libmachine/uevent.c libmachine/uevent.h
if HAVE_PFM
libmachine_a_SOURCES += libmachine/event_table.c
else
libmachine_a_SOURCES += libmachine/event_table_absent.c
endif
