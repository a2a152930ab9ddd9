# SPDX-License-Identifier: GPL-2.0-or-later
libformat_a_SOURCES += libformat/spec/extract.c libformat/spec/extract.h
libformat_a_SOURCES += libformat/spec/filter.c libformat/spec/filter.h
libformat_a_SOURCES += libformat/spec/match.c
libformat_a_SOURCES += libformat/spec/place.c
libformat_a_SOURCES += libformat/spec/spec.c libformat/spec/spec.h
libformat_a_SOURCES += libformat/spec/tags.h
libformat_a_SOURCES += libformat/spec/time_span.c libformat/spec/time_span.h
libformat_a_SOURCES += libformat/spec/straddling.c
