# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libformat.a
libformat_a_SOURCES =
libformat_a_SOURCES += libformat/block_merge.c libformat/block_merge.h
libformat_a_SOURCES += libformat/calendar.c libformat/calendar.h
libformat_a_SOURCES += libformat/catalog.c libformat/catalog.h
libformat_a_SOURCES += libformat/check.c libformat/check.h
libformat_a_SOURCES += libformat/counted_code.c libformat/counted_code.h
libformat_a_SOURCES += libformat/input.c libformat/input.h
libformat_a_SOURCES += libformat/key_counts.c libformat/key_counts.h
libformat_a_SOURCES += libformat/limits.h
libformat_a_SOURCES += libformat/process_totals.c libformat/process_totals.h
libformat_a_SOURCES += libformat/records.c libformat/records.h
libformat_a_SOURCES += libformat/runtime_frames.c libformat/runtime_frames.h
libformat_a_SOURCES += libformat/sink.h
libformat_a_SOURCES += libformat/window_index.c libformat/window_index.h

include libformat/archive/local.mk
include libformat/codec/local.mk
include libformat/compact/local.mk
include libformat/select/local.mk
include libformat/session/local.mk
include libformat/spec/local.mk
