# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/debuginfo/test_aliases
tests_unit_debuginfo_test_aliases_SOURCES = tests/unit/debuginfo/test_aliases.c
tests_unit_debuginfo_test_aliases_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_demangle
tests_unit_debuginfo_test_demangle_SOURCES = tests/unit/debuginfo/test_demangle.c
tests_unit_debuginfo_test_demangle_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_lines
tests_unit_debuginfo_test_lines_SOURCES = tests/unit/debuginfo/test_lines.c
tests_unit_debuginfo_test_lines_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)
