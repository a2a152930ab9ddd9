# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/collect/test_control
tests_unit_collect_test_control_SOURCES = tests/unit/collect/test_control.c
tests_unit_collect_test_control_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/collect/test_settings
tests_unit_collect_test_settings_SOURCES = tests/unit/collect/test_settings.c
tests_unit_collect_test_settings_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)
