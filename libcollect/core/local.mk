# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/core/attribute.c
libcollect_a_SOURCES += libcollect/core/collector.c libcollect/core/collector.h
libcollect_a_SOURCES += libcollect/core/hit.c
libcollect_a_SOURCES += libcollect/core/internal.h
libcollect_a_SOURCES += libcollect/core/locate.c
libcollect_a_SOURCES += libcollect/core/mapping_cache.h
libcollect_a_SOURCES += libcollect/core/naming.c
libcollect_a_SOURCES += libcollect/core/order.c libcollect/core/order.h
libcollect_a_SOURCES += libcollect/core/waits.c libcollect/core/waits.h
