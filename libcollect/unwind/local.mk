# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/unwind/arch.c
libcollect_a_SOURCES += libcollect/unwind/arch.h
libcollect_a_SOURCES += libcollect/unwind/arch_arm64.c
libcollect_a_SOURCES += libcollect/unwind/arch_i386.c
libcollect_a_SOURCES += libcollect/unwind/arch_x86_64.c
libcollect_a_SOURCES += libcollect/unwind/cfi.h
libcollect_a_SOURCES += libcollect/unwind/debug_frame.h
libcollect_a_SOURCES += libcollect/unwind/frame.c
libcollect_a_SOURCES += libcollect/unwind/frame.h
libcollect_a_SOURCES += libcollect/unwind/rule.h
libcollect_a_SOURCES += libcollect/unwind/table.h
libcollect_a_SOURCES += libcollect/unwind/unwind.h
if HAVE_DW
libcollect_a_SOURCES += libcollect/unwind/cfi.c
libcollect_a_SOURCES += libcollect/unwind/debug_frame.c
libcollect_a_SOURCES += libcollect/unwind/rule.c
libcollect_a_SOURCES += libcollect/unwind/table.c
libcollect_a_SOURCES += libcollect/unwind/unwind.c
else
libcollect_a_SOURCES += libcollect/unwind/none.c
endif
