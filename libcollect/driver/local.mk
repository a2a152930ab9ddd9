# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/driver/driver_source.c libcollect/driver/driver_source.h
libcollect_a_SOURCES += libcollect/driver/files.c libcollect/driver/files.h
libcollect_a_SOURCES += libcollect/driver/ring.c libcollect/driver/ring.h
