# SPDX-License-Identifier: GPL-2.0-or-later
libread_a_SOURCES += libread/oprofile/abi.c
libread_a_SOURCES += libread/oprofile/convert.c libread/oprofile/convert.h
libread_a_SOURCES += libread/oprofile/cpu.c
libread_a_SOURCES += libread/oprofile/emit.c
libread_a_SOURCES += libread/oprofile/file.c libread/oprofile/file.h
libread_a_SOURCES += libread/oprofile/identify.c
libread_a_SOURCES += libread/oprofile/kinds.c libread/oprofile/kinds.h
libread_a_SOURCES += libread/oprofile/legacy.c libread/oprofile/legacy.h
libread_a_SOURCES += libread/oprofile/name.c libread/oprofile/name.h
libread_a_SOURCES += libread/oprofile/scan.c
libread_a_SOURCES += libread/oprofile/session.h
libread_a_SOURCES += libread/oprofile/stats.c
