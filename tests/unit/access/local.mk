# SPDX-License-Identifier: GPL-2.0-or-later
EXTRA_DIST += tests/unit/access/cases.s

if HAVE_ZYDIS
UNIT_TESTS += tests/unit/access/test_guards
tests_unit_access_test_guards_LDADD = $(LINK_COLLECT) $(ZYDIS_LIBS) $(CMOCKA_LIBS)
tests/unit/access/test_guards.$(OBJEXT): tests/unit/access/cases.s
tests/unit/access/test_guards.$(OBJEXT): AM_CFLAGS += -Wa,-I$(top_srcdir) -fno-lto

EXTRA_PROGRAMS += tests/unit/access/compare_steps
tests_unit_access_compare_steps_LDADD = $(LINK_COLLECT) $(ZYDIS_LIBS)
endif
