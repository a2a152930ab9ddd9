# SPDX-License-Identifier: GPL-2.0-or-later
libcollect_a_SOURCES += libcollect/unwind/arch.c
libcollect_a_SOURCES += libcollect/unwind/arch.h
libcollect_a_SOURCES += libcollect/unwind/arch_arm64.c
libcollect_a_SOURCES += libcollect/unwind/arch_i386.c
libcollect_a_SOURCES += libcollect/unwind/arch_x86_64.c
libcollect_a_SOURCES += libcollect/unwind/cfi.h
libcollect_a_SOURCES += libcollect/unwind/code.h
libcollect_a_SOURCES += libcollect/unwind/debug_frame.h
libcollect_a_SOURCES += libcollect/unwind/eh_frame.h
libcollect_a_SOURCES += libcollect/unwind/evidence.h
libcollect_a_SOURCES += libcollect/unwind/frame.c
libcollect_a_SOURCES += libcollect/unwind/frame.h
libcollect_a_SOURCES += libcollect/unwind/go.h
libcollect_a_SOURCES += libcollect/unwind/instruction.h
libcollect_a_SOURCES += libcollect/unwind/instruction_arm64.c
libcollect_a_SOURCES += libcollect/unwind/instruction_x86.c
libcollect_a_SOURCES += libcollect/unwind/large_eh_frame.h
libcollect_a_SOURCES += libcollect/unwind/layout.h
libcollect_a_SOURCES += libcollect/unwind/rule.h
libcollect_a_SOURCES += libcollect/unwind/table.h
libcollect_a_SOURCES += libcollect/unwind/unwind.h
libcollect_a_SOURCES += libcollect/unwind/walk.h
if HAVE_DW
libcollect_a_SOURCES += libcollect/unwind/cfi.c
libcollect_a_SOURCES += libcollect/unwind/code.c
libcollect_a_SOURCES += libcollect/unwind/debug_frame.c
libcollect_a_SOURCES += libcollect/unwind/eh_frame.c
libcollect_a_SOURCES += libcollect/unwind/evidence.c
libcollect_a_SOURCES += libcollect/unwind/go.c
libcollect_a_SOURCES += libcollect/unwind/large_eh_frame.c
libcollect_a_SOURCES += libcollect/unwind/rule.c
libcollect_a_SOURCES += libcollect/unwind/table.c
libcollect_a_SOURCES += libcollect/unwind/unwind.c
libcollect_a_SOURCES += libcollect/unwind/walk.c
else
libcollect_a_SOURCES += libcollect/unwind/none.c
endif
