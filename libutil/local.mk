# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libutil.a
libutil_a_SOURCES =
libutil_a_SOURCES += libutil/arena.c libutil/arena.h
libutil_a_SOURCES += libutil/array.c libutil/array.h
libutil_a_SOURCES += libutil/buffer.c libutil/buffer.h
libutil_a_SOURCES += libutil/cleanup.h
libutil_a_SOURCES += libutil/clock.h
libutil_a_SOURCES += libutil/cursor.h
libutil_a_SOURCES += libutil/dict.c libutil/dict.h
libutil_a_SOURCES += libutil/error.c libutil/error.h
libutil_a_SOURCES += libutil/escape.c libutil/escape.h
libutil_a_SOURCES += libutil/file.c libutil/file.h
libutil_a_SOURCES += libutil/hash.c libutil/hash.h
libutil_a_SOURCES += libutil/intmap.c libutil/intmap.h
libutil_a_SOURCES += libutil/json.c libutil/json.h
libutil_a_SOURCES += libutil/macros.h
libutil_a_SOURCES += libutil/text.c libutil/text.h
