# SPDX-License-Identifier: GPL-2.0-or-later
EXTRA_DIST += tests/unit/debuginfo/go_table.S

UNIT_TESTS += tests/unit/debuginfo/test_aliases
tests_unit_debuginfo_test_aliases_SOURCES = tests/unit/debuginfo/test_aliases.c
tests_unit_debuginfo_test_aliases_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_demangle
tests_unit_debuginfo_test_demangle_SOURCES = tests/unit/debuginfo/test_demangle.c
tests_unit_debuginfo_test_demangle_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_folds
tests_unit_debuginfo_test_folds_SOURCES = tests/unit/debuginfo/test_folds.c
tests_unit_debuginfo_test_folds_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_go_lines
tests_unit_debuginfo_test_go_lines_SOURCES = tests/unit/debuginfo/test_go_lines.c
tests_unit_debuginfo_test_go_lines_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_lines
tests_unit_debuginfo_test_lines_SOURCES = tests/unit/debuginfo/test_lines.c
tests_unit_debuginfo_test_lines_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/debuginfo/test_packages
tests_unit_debuginfo_test_packages_SOURCES = tests/unit/debuginfo/test_packages.c
tests_unit_debuginfo_test_packages_LDADD = $(LINK_DEBUGINFO) $(CMOCKA_LIBS)
