# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/core/attribute.c
libcollect_a_SOURCES += libcollect/core/attribution.h
libcollect_a_SOURCES += libcollect/core/collector.c libcollect/core/collector.h
libcollect_a_SOURCES += libcollect/core/count_table.c libcollect/core/count_table.h
libcollect_a_SOURCES += libcollect/core/emit.c
libcollect_a_SOURCES += libcollect/core/fates.c libcollect/core/fates.h
libcollect_a_SOURCES += libcollect/core/locate.c
libcollect_a_SOURCES += libcollect/core/mapping_cache.h
libcollect_a_SOURCES += libcollect/core/naming.c
libcollect_a_SOURCES += libcollect/core/order.c libcollect/core/order.h
libcollect_a_SOURCES += libcollect/core/placement.c
libcollect_a_SOURCES += libcollect/core/series.c
libcollect_a_SOURCES += libcollect/core/stack_tree.c libcollect/core/stack_tree.h
libcollect_a_SOURCES += libcollect/core/waits.c libcollect/core/waits.h
