# SPDX-License-Identifier: GPL-2.0-or-later
libformat_a_SOURCES += libformat/compact/compact.c libformat/compact/compact.h
libformat_a_SOURCES += libformat/compact/history.c libformat/compact/history.h
libformat_a_SOURCES += libformat/compact/history_write.c
libformat_a_SOURCES += libformat/compact/references.c libformat/compact/references.h
libformat_a_SOURCES += libformat/compact/rewrite.c libformat/compact/rewrite.h
