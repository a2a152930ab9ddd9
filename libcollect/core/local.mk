# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/core/attribute.c libcollect/core/attribute.h
libcollect_a_SOURCES += libcollect/core/collector.c libcollect/core/collector.h
libcollect_a_SOURCES += libcollect/core/hit.c libcollect/core/hit.h
libcollect_a_SOURCES += libcollect/core/intake.c
libcollect_a_SOURCES += libcollect/core/internal.h
libcollect_a_SOURCES += libcollect/core/locate.c libcollect/core/locate.h
libcollect_a_SOURCES += libcollect/core/mapping_cache.h
libcollect_a_SOURCES += libcollect/core/memory.c
libcollect_a_SOURCES += libcollect/core/naming.c libcollect/core/naming.h
libcollect_a_SOURCES += libcollect/core/order.c libcollect/core/order.h
libcollect_a_SOURCES += libcollect/core/stack.c libcollect/core/stack.h
libcollect_a_SOURCES += libcollect/core/stack_gaps.c libcollect/core/stack_gaps.h
libcollect_a_SOURCES += libcollect/core/waits.c libcollect/core/waits.h
libcollect_a_SOURCES += libcollect/core/task_labels.c libcollect/core/task_labels.h
