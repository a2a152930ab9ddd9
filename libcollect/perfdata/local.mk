# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/perfdata/binaries.c libcollect/perfdata/binaries.h
libcollect_a_SOURCES += libcollect/perfdata/decode.c libcollect/perfdata/decode.h
libcollect_a_SOURCES += libcollect/perfdata/deferred.c libcollect/perfdata/deferred.h
libcollect_a_SOURCES += libcollect/perfdata/header.c libcollect/perfdata/header.h
libcollect_a_SOURCES += libcollect/perfdata/kernel.c libcollect/perfdata/kernel.h
libcollect_a_SOURCES += libcollect/perfdata/perf_data.c libcollect/perfdata/perf_data.h
libcollect_a_SOURCES += libcollect/perfdata/queue.c libcollect/perfdata/queue.h
libcollect_a_SOURCES += libcollect/perfdata/reader.c libcollect/perfdata/reader.h
libcollect_a_SOURCES += libcollect/perfdata/run.c libcollect/perfdata/run.h
libcollect_a_SOURCES += libcollect/perfdata/simpleperf.c libcollect/perfdata/simpleperf.h
