# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/counts/count_table.c libcollect/counts/count_table.h
libcollect_a_SOURCES += libcollect/counts/emit.c libcollect/counts/emit.h
libcollect_a_SOURCES += libcollect/counts/fates.c libcollect/counts/fates.h
libcollect_a_SOURCES += libcollect/counts/stack_tree.c libcollect/counts/stack_tree.h
libcollect_a_SOURCES += libcollect/counts/window_counts.c libcollect/counts/window_counts.h
libcollect_a_SOURCES += libcollect/counts/process_counts.c libcollect/counts/process_counts.h
