# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/profile/test_containers
tests_unit_profile_test_containers_SOURCES = tests/unit/profile/test_containers.c
tests_unit_profile_test_containers_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/profile/test_profile
tests_unit_profile_test_profile_SOURCES = tests/unit/profile/test_profile.c
tests_unit_profile_test_profile_SOURCES += tests/unit/profile/made_up.h
tests_unit_profile_test_profile_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/profile/test_compare
tests_unit_profile_test_compare_SOURCES = tests/unit/profile/test_compare.c
tests_unit_profile_test_compare_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/profile/test_significance
tests_unit_profile_test_significance_SOURCES = tests/unit/profile/test_significance.c
tests_unit_profile_test_significance_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/profile/test_frame_choice
tests_unit_profile_test_frame_choice_SOURCES = tests/unit/profile/test_frame_choice.c
tests_unit_profile_test_frame_choice_LDADD = $(LINK_PROFILE) $(CMOCKA_LIBS)
