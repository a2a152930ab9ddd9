# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/optop/test_recent
tests_unit_optop_test_recent_SOURCES = tests/unit/optop/test_recent.c optop/samples/recent.c
tests_unit_optop_test_recent_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)
