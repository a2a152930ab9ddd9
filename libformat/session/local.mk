# SPDX-License-Identifier: GPL-2.0-or-later
libformat_a_SOURCES += libformat/session/checkpoint.c libformat/session/checkpoint.h
libformat_a_SOURCES += libformat/session/directory.c libformat/session/directory.h
libformat_a_SOURCES += libformat/session/file_walk.c libformat/session/file_walk.h
libformat_a_SOURCES += libformat/session/journal.c libformat/session/journal.h
libformat_a_SOURCES += libformat/session/committer.c libformat/session/committer.h
libformat_a_SOURCES += libformat/session/session.c libformat/session/session.h
libformat_a_SOURCES += libformat/session/session_named.c
libformat_a_SOURCES += libformat/session/space.c libformat/session/space.h
libformat_a_SOURCES += libformat/session/store.c libformat/session/store.h
libformat_a_SOURCES += libformat/session/store_batch.c libformat/session/store_batch.h
libformat_a_SOURCES += libformat/session/writer_lock.c libformat/session/writer_lock.h
