# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/format/test_select
tests_unit_format_test_select_SOURCES = tests/unit/format/test_select.c tests/unit/format/memory_input.h
tests_unit_format_test_select_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_spec
tests_unit_format_test_spec_SOURCES = tests/unit/format/test_spec.c
tests_unit_format_test_spec_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

FORMAT_EXAMPLE = tests/unit/format/example.c tests/unit/format/example.h

UNIT_TESTS += tests/unit/format/test_codec
tests_unit_format_test_codec_SOURCES = tests/unit/format/test_codec.c $(FORMAT_EXAMPLE)
tests_unit_format_test_codec_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

WRAP_FOR_FAULTS = -Wl,--wrap=write,--wrap=renameat,--wrap=fsync,--wrap=fdatasync

UNIT_TESTS += tests/unit/format/test_faults
tests_unit_format_test_faults_SOURCES = tests/unit/format/test_faults.c tests/unit/faults.h $(FORMAT_EXAMPLE)
tests_unit_format_test_faults_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)
tests_unit_format_test_faults_LDFLAGS = $(AM_LDFLAGS) $(WRAP_FOR_FAULTS)

UNIT_TESTS += tests/unit/format/test_golden
tests_unit_format_test_golden_SOURCES = tests/unit/format/test_golden.c $(FORMAT_EXAMPLE)
tests_unit_format_test_golden_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_golden_daemonrc
tests_unit_format_test_golden_daemonrc_SOURCES = tests/unit/format/test_golden_daemonrc.c $(FORMAT_EXAMPLE)
tests_unit_format_test_golden_daemonrc_LDADD = $(LINK_CONTROL) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_store
tests_unit_format_test_store_SOURCES = tests/unit/format/test_store.c $(FORMAT_EXAMPLE)
tests_unit_format_test_store_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_archive
tests_unit_format_test_archive_SOURCES = tests/unit/format/test_archive.c $(FORMAT_EXAMPLE)
tests_unit_format_test_archive_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_round_trips
tests_unit_format_test_round_trips_SOURCES = tests/unit/format/test_round_trips.c $(FORMAT_EXAMPLE)
tests_unit_format_test_round_trips_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_checkpoint
tests_unit_format_test_checkpoint_SOURCES = tests/unit/format/test_checkpoint.c $(FORMAT_EXAMPLE)
tests_unit_format_test_checkpoint_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)
