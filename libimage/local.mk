# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libimage.a
libimage_a_SOURCES =
libimage_a_SOURCES += libimage/binary.c libimage/binary.h
libimage_a_SOURCES += libimage/code_map.c libimage/code_map.h
libimage_a_SOURCES += libimage/code_mark.c libimage/code_mark.h
libimage_a_SOURCES += libimage/debug_file.c libimage/debug_file.h
libimage_a_SOURCES += libimage/debuginfod.h
libimage_a_SOURCES += libimage/identity.c libimage/identity.h
libimage_a_SOURCES += libimage/internal.h
libimage_a_SOURCES += libimage/mini_debug.c libimage/mini_debug.h
libimage_a_SOURCES += libimage/root.c libimage/root.h
libimage_a_SOURCES += libimage/suppliers.c libimage/suppliers.h
if HAVE_DEBUGINFOD
libimage_a_SOURCES += libimage/debuginfod.c
else
libimage_a_SOURCES += libimage/debuginfod_absent.c
endif

include libimage/elf/local.mk
include libimage/finder/local.mk
include libimage/go/local.mk
include libimage/symbols/local.mk
