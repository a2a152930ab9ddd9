# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/jit/file.c libcollect/jit/file.h
libcollect_a_SOURCES += libcollect/jit/hits.c libcollect/jit/hits.h
libcollect_a_SOURCES += libcollect/jit/jit.c libcollect/jit/jit.h
libcollect_a_SOURCES += libcollect/jit/loads.c libcollect/jit/loads.h
libcollect_a_SOURCES += libcollect/jit/owner.c libcollect/jit/owner.h
libcollect_a_SOURCES += libcollect/jit/parse.c libcollect/jit/parse.h
