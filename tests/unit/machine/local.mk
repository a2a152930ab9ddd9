# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/machine/test_proc_maps
tests_unit_machine_test_proc_maps_SOURCES = tests/unit/machine/test_proc_maps.c
tests_unit_machine_test_proc_maps_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/machine/test_cgroup_mount
tests_unit_machine_test_cgroup_mount_SOURCES = tests/unit/machine/test_cgroup_mount.c
tests_unit_machine_test_cgroup_mount_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/machine/test_event
tests_unit_machine_test_event_SOURCES = tests/unit/machine/test_event.c
tests_unit_machine_test_event_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/machine/test_pmu
tests_unit_machine_test_pmu_SOURCES = tests/unit/machine/test_pmu.c
tests_unit_machine_test_pmu_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/machine/test_perf_abi
tests_unit_machine_test_perf_abi_SOURCES = tests/unit/machine/test_perf_abi.c
tests_unit_machine_test_perf_abi_LDADD = $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/machine/test_privileges
tests_unit_machine_test_privileges_SOURCES = tests/unit/machine/test_privileges.c
tests_unit_machine_test_privileges_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)
