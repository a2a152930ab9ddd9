# SPDX-License-Identifier: GPL-2.0-or-later
libprofile_a_SOURCES += libprofile/views/call_graph.c libprofile/views/call_graph.h
libprofile_a_SOURCES += libprofile/views/call_addresses.c libprofile/views/call_addresses.h
libprofile_a_SOURCES += libprofile/views/call_tree.c libprofile/views/call_tree.h
libprofile_a_SOURCES += libprofile/views/data_table.c libprofile/views/data_table.h
libprofile_a_SOURCES += libprofile/views/focus.c libprofile/views/focus.h
libprofile_a_SOURCES += libprofile/views/line_table.c libprofile/views/line_table.h
libprofile_a_SOURCES += libprofile/views/owner_table.c libprofile/views/owner_table.h
libprofile_a_SOURCES += libprofile/views/sort.c libprofile/views/sort.h
libprofile_a_SOURCES += libprofile/views/source_totals.c libprofile/views/source_totals.h
libprofile_a_SOURCES += libprofile/views/table.c libprofile/views/table.h
libprofile_a_SOURCES += libprofile/views/timeline_table.c libprofile/views/timeline_table.h
libprofile_a_SOURCES += libprofile/views/wait_table.c libprofile/views/wait_table.h
