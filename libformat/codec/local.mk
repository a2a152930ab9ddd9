# SPDX-License-Identifier: GPL-2.0-or-later
libformat_a_SOURCES += libformat/codec/chunk.c libformat/codec/chunk.h
libformat_a_SOURCES += libformat/codec/chunk_stream.c libformat/codec/chunk_stream.h
libformat_a_SOURCES += libformat/codec/codec.h
libformat_a_SOURCES += libformat/codec/decode.c
libformat_a_SOURCES += libformat/codec/encode.c
libformat_a_SOURCES += libformat/codec/fields.c libformat/codec/fields.h
libformat_a_SOURCES += libformat/codec/skim.c libformat/codec/skim.h
libformat_a_SOURCES += libformat/codec/tree.c libformat/codec/tree.h
