# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/format/test_select
tests_unit_format_test_select_SOURCES = tests/unit/format/test_select.c tests/unit/format/memory_input.h
tests_unit_format_test_select_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/format/test_spec
tests_unit_format_test_spec_SOURCES = tests/unit/format/test_spec.c
tests_unit_format_test_spec_LDADD = $(LINK_FORMAT) $(CMOCKA_LIBS)
