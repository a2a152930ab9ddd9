# SPDX-License-Identifier: GPL-2.0-or-later
libprofile_a_SOURCES += libprofile/model/accounting.c libprofile/model/accounting.h
libprofile_a_SOURCES += libprofile/model/binaries.c libprofile/model/binaries.h
libprofile_a_SOURCES += libprofile/model/classes.c
libprofile_a_SOURCES += libprofile/model/explain_empty.c
libprofile_a_SOURCES += libprofile/model/folded.c
libprofile_a_SOURCES += libprofile/model/functions.c libprofile/model/functions.h
libprofile_a_SOURCES += libprofile/model/image_refs.c
libprofile_a_SOURCES += libprofile/model/loading.h
libprofile_a_SOURCES += libprofile/model/locate.c libprofile/model/locate.h
libprofile_a_SOURCES += libprofile/model/missing_names.c libprofile/model/missing_names.h
libprofile_a_SOURCES += libprofile/model/naming.c
libprofile_a_SOURCES += libprofile/model/profile.c libprofile/model/profile.h
libprofile_a_SOURCES += libprofile/model/read_blocks.c
libprofile_a_SOURCES += libprofile/model/read_index.c
libprofile_a_SOURCES += libprofile/model/symbol_filter.c libprofile/model/symbol_filter.h
libprofile_a_SOURCES += libprofile/model/timeline.c libprofile/model/timeline.h
libprofile_a_SOURCES += libprofile/model/unnamed.c libprofile/model/unnamed.h
