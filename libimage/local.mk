# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libimage.a
libimage_a_SOURCES =
libimage_a_SOURCES += libimage/binary.c libimage/binary.h
libimage_a_SOURCES += libimage/debug_file.c
libimage_a_SOURCES += libimage/definitions.c libimage/definitions.h
libimage_a_SOURCES += libimage/code_view.c libimage/code_view.h
libimage_a_SOURCES += libimage/elf_file.c libimage/elf_file.h
libimage_a_SOURCES += libimage/file_index.c libimage/file_index.h
libimage_a_SOURCES += libimage/finder.c libimage/finder.h
libimage_a_SOURCES += libimage/finder_places.h libimage/finder_search.c
libimage_a_SOURCES += libimage/identity.c libimage/identity.h
libimage_a_SOURCES += libimage/internal.h
libimage_a_SOURCES += libimage/match.c libimage/match.h
libimage_a_SOURCES += libimage/mini_debug.c
libimage_a_SOURCES += libimage/names.c
libimage_a_SOURCES += libimage/placed.c
libimage_a_SOURCES += libimage/plt.c
libimage_a_SOURCES += libimage/plt_decode.c libimage/plt_decode.h
libimage_a_SOURCES += libimage/root.c libimage/root.h
libimage_a_SOURCES += libimage/symbols.c libimage/symbols.h
libimage_a_SOURCES += libimage/unwind_index.c libimage/unwind_index.h
libimage_a_SOURCES += libimage/variables.c libimage/variables.h
libimage_a_SOURCES += libimage/vdso_jumps.c
libimage_a_SOURCES += libimage/code_map.c libimage/code_map.h
libimage_a_SOURCES += libimage/suppliers.c libimage/suppliers.h
libimage_a_SOURCES += libimage/debuginfod.h
if HAVE_DEBUGINFOD
libimage_a_SOURCES += libimage/debuginfod.c
else
libimage_a_SOURCES += libimage/debuginfod_absent.c
endif
