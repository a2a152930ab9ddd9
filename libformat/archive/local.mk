# SPDX-License-Identifier: GPL-2.0-or-later
libformat_a_SOURCES += libformat/archive/archive.h
libformat_a_SOURCES += libformat/archive/packed.c libformat/archive/packed.h
libformat_a_SOURCES += libformat/archive/read.c
libformat_a_SOURCES += libformat/archive/tree.c libformat/archive/tree.h
libformat_a_SOURCES += libformat/archive/write.c
