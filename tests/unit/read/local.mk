# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/read/test_import
tests_unit_read_test_import_SOURCES = tests/unit/read/test_import.c
tests_unit_read_test_import_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--defsym=fsync=skip_sync,--defsym=fdatasync=skip_sync
tests_unit_read_test_import_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/read/test_legacy
tests_unit_read_test_legacy_SOURCES = tests/unit/read/test_legacy.c
tests_unit_read_test_legacy_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/read/test_pc_readers
tests_unit_read_test_pc_readers_SOURCES = tests/unit/read/test_pc_readers.c
tests_unit_read_test_pc_readers_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)
