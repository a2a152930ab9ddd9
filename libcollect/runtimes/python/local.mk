# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/runtimes/python/build.c libcollect/runtimes/python/build.h
libcollect_a_SOURCES += libcollect/runtimes/python/lines.c libcollect/runtimes/python/lines.h
libcollect_a_SOURCES += libcollect/runtimes/python/python.c libcollect/runtimes/python/python.h
libcollect_a_SOURCES += libcollect/runtimes/python/splice.c libcollect/runtimes/python/splice.h
libcollect_a_SOURCES += libcollect/runtimes/python/table.h libcollect/runtimes/python/tables.inc
