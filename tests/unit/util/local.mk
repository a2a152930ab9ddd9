# SPDX-License-Identifier: GPL-2.0-or-later

UNIT_TESTS += tests/unit/util/test_bytes
tests_unit_util_test_bytes_SOURCES = tests/unit/util/test_bytes.c
tests_unit_util_test_bytes_LDADD = libutil.a $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/util/test_containers
tests_unit_util_test_containers_SOURCES = tests/unit/util/test_containers.c
tests_unit_util_test_containers_LDADD = libutil.a $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/util/test_file
tests_unit_util_test_file_SOURCES = tests/unit/util/test_file.c
tests_unit_util_test_file_LDADD = libutil.a $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/util/test_hash
tests_unit_util_test_hash_SOURCES = tests/unit/util/test_hash.c
tests_unit_util_test_hash_LDADD = libutil.a $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/util/test_json
tests_unit_util_test_json_SOURCES = tests/unit/util/test_json.c
tests_unit_util_test_json_LDADD = libutil.a $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/util/test_text
tests_unit_util_test_text_SOURCES = tests/unit/util/test_text.c
tests_unit_util_test_text_LDADD = libutil.a $(CMOCKA_LIBS)

UNIT_TESTS += tests/unit/util/test_directory
tests_unit_util_test_directory_SOURCES = tests/unit/util/test_directory.c
tests_unit_util_test_directory_LDADD = libutil.a $(CMOCKA_LIBS)
