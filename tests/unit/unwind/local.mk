# SPDX-License-Identifier: GPL-2.0-or-later
EXTRA_DIST += tests/unit/unwind/saved tests/unit/unwind/save_stacks.py

if HAVE_DW
UNIT_TESTS += tests/unit/unwind/test_saved_stacks
tests_unit_unwind_test_saved_stacks_SOURCES = tests/unit/unwind/test_saved_stacks.c tests/unit/unwind/one_program.h
tests_unit_unwind_test_saved_stacks_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/unwind/test_layouts
tests_unit_unwind_test_layouts_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/unwind/test_arm
tests_unit_unwind_test_arm_LDADD = $(LINK_COLLECT) $(CMOCKA_LIBS)

EXTRA_PROGRAMS += tests/unit/unwind/compare_arm
tests_unit_unwind_compare_arm_LDADD = $(LINK_COLLECT)
endif
