# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libformat.a
libformat_a_SOURCES =
libformat_a_SOURCES += libformat/input.h
libformat_a_SOURCES += libformat/records.c libformat/records.h
libformat_a_SOURCES += libformat/select.h
libformat_a_SOURCES += libformat/session.h
libformat_a_SOURCES += libformat/sink.h
libformat_a_SOURCES += libformat/spec.h
libformat_a_SOURCES += libformat/store.h
