# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/access/finder.h
if HAVE_ZYDIS
libcollect_a_SOURCES += libcollect/access/calibration.c libcollect/access/calibration.h
libcollect_a_SOURCES += libcollect/access/entries.c libcollect/access/entries.h
libcollect_a_SOURCES += libcollect/access/finder.c
libcollect_a_SOURCES += libcollect/access/functions.c libcollect/access/functions.h
libcollect_a_SOURCES += libcollect/access/guards.c libcollect/access/guards.h
libcollect_a_SOURCES += libcollect/access/instruction.c libcollect/access/instruction.h
libcollect_a_SOURCES += libcollect/access/window.c libcollect/access/window.h
else
libcollect_a_SOURCES += libcollect/access/finder_absent.c
endif
