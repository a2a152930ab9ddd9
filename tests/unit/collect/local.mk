# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/collect/test_collector
tests_unit_collect_test_collector_SOURCES = tests/unit/collect/test_collector.c tests/unit/collect/replay.h
tests_unit_collect_test_collector_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_order
tests_unit_collect_test_order_SOURCES = tests/unit/collect/test_order.c tests/unit/collect/replay.h
tests_unit_collect_test_order_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_waits
tests_unit_collect_test_waits_SOURCES = tests/unit/collect/test_waits.c tests/unit/collect/replay.h
tests_unit_collect_test_waits_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_runtimes
tests_unit_collect_test_runtimes_SOURCES = tests/unit/collect/test_runtimes.c tests/unit/collect/replay.h
tests_unit_collect_test_runtimes_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_kallsyms
tests_unit_collect_test_kallsyms_SOURCES = tests/unit/collect/test_kallsyms.c
tests_unit_collect_test_kallsyms_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_pace
tests_unit_collect_test_pace_SOURCES = tests/unit/collect/test_pace.c
tests_unit_collect_test_pace_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_timer_period
tests_unit_collect_test_timer_period_SOURCES = tests/unit/collect/test_timer_period.c
tests_unit_collect_test_timer_period_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_perf_data
tests_unit_collect_test_perf_data_SOURCES = tests/unit/collect/test_perf_data.c
tests_unit_collect_test_perf_data_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_address_spaces
tests_unit_collect_test_address_spaces_SOURCES = tests/unit/collect/test_address_spaces.c tests/unit/collect/replay.h
tests_unit_collect_test_address_spaces_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_jit
tests_unit_collect_test_jit_SOURCES = tests/unit/collect/test_jit.c
tests_unit_collect_test_jit_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_hotspot
tests_unit_collect_test_hotspot_SOURCES = tests/unit/collect/test_hotspot.c tests/unit/collect/made_up_jvm.h
tests_unit_collect_test_hotspot_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

HISTORY_SUPPORT = tests/unit/collect/device.h tests/unit/collect/history.h

UNIT_TESTS += tests/unit/collect/test_history
tests_unit_collect_test_history_SOURCES = tests/unit/collect/test_history.c $(HISTORY_SUPPORT)
tests_unit_collect_test_history_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)
tests_unit_collect_test_history_LDFLAGS = $(AM_LDFLAGS) $(WRAP_FOR_FAULTS)

UNIT_TESTS += tests/unit/collect/test_compaction
tests_unit_collect_test_compaction_SOURCES = tests/unit/collect/test_compaction.c $(HISTORY_SUPPORT)
tests_unit_collect_test_compaction_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)
tests_unit_collect_test_compaction_LDFLAGS = $(AM_LDFLAGS) $(WRAP_FOR_FAULTS)

UNIT_TESTS += tests/unit/collect/test_disk
tests_unit_collect_test_disk_SOURCES = tests/unit/collect/test_disk.c tests/unit/collect/device.h
tests_unit_collect_test_disk_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_copied_frames
tests_unit_collect_test_copied_frames_SOURCES = tests/unit/collect/test_copied_frames.c
tests_unit_collect_test_copied_frames_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_v8_phase
tests_unit_collect_test_v8_phase_SOURCES = tests/unit/collect/test_v8_phase.c
tests_unit_collect_test_v8_phase_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_files
tests_unit_collect_test_files_SOURCES = tests/unit/collect/test_files.c tests/unit/collect/replay.h
tests_unit_collect_test_files_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_recorder
tests_unit_collect_test_recorder_SOURCES = tests/unit/collect/test_recorder.c
tests_unit_collect_test_recorder_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_helpers
tests_unit_collect_test_helpers_SOURCES = tests/unit/collect/test_helpers.c
tests_unit_collect_test_helpers_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_task_labels
tests_unit_collect_test_task_labels_SOURCES = tests/unit/collect/test_task_labels.c tests/unit/collect/replay.h
tests_unit_collect_test_task_labels_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_count_table
tests_unit_collect_test_count_table_SOURCES = tests/unit/collect/test_count_table.c
tests_unit_collect_test_count_table_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)
