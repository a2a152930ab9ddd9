# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/control/test_control
tests_unit_control_test_control_SOURCES = tests/unit/control/test_control.c
tests_unit_control_test_control_LDADD = $(LINK_CONTROL) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/control/test_settings
tests_unit_control_test_settings_SOURCES = tests/unit/control/test_settings.c
tests_unit_control_test_settings_LDADD = $(LINK_CONTROL) $(CMOCKA_LIBS)
