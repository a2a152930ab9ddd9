# SPDX-License-Identifier: GPL-2.0-or-later
EXTRA_DIST += tests/unit/image/inputs.h

UNIT_TESTS += tests/unit/image/test_finder
tests_unit_image_test_finder_SOURCES = tests/unit/image/test_finder.c
tests_unit_image_test_finder_LDADD = $(LINK_IMAGE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/image/test_identity
tests_unit_image_test_identity_SOURCES = tests/unit/image/test_identity.c
tests_unit_image_test_identity_LDADD = $(LINK_IMAGE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/image/test_plt
tests_unit_image_test_plt_SOURCES = tests/unit/image/test_plt.c
tests_unit_image_test_plt_LDADD = $(LINK_IMAGE) $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/image/test_symbols
tests_unit_image_test_symbols_SOURCES = tests/unit/image/test_symbols.c
tests_unit_image_test_symbols_LDADD = $(LINK_IMAGE) $(CMOCKA_LIBS)
