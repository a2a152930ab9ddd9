# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libformat.a
libformat_a_SOURCES =
libformat_a_SOURCES += libformat/input.h
libformat_a_SOURCES += libformat/records.c libformat/records.h
libformat_a_SOURCES += libformat/select.c libformat/select.h
libformat_a_SOURCES += libformat/select_claims.c libformat/select_claims.h
libformat_a_SOURCES += libformat/select_expiry.c libformat/select_expiry.h
libformat_a_SOURCES += libformat/select_timeline.c libformat/select_timeline.h
libformat_a_SOURCES += libformat/select_units.c libformat/select_units.h
libformat_a_SOURCES += libformat/session.h
libformat_a_SOURCES += libformat/sink.h
libformat_a_SOURCES += libformat/spec.c libformat/spec.h libformat/spec_match.c libformat/spec_tags.h
libformat_a_SOURCES += libformat/spec_time.c libformat/spec_time.h
libformat_a_SOURCES += libformat/store.h
