# SPDX-License-Identifier: GPL-2.0-or-later
libimage_a_SOURCES += libimage/elf/arm_index.c libimage/elf/arm_index.h
libimage_a_SOURCES += libimage/elf/block_cache.c libimage/elf/block_cache.h
libimage_a_SOURCES += libimage/elf/elf_file.c libimage/elf/elf_file.h
libimage_a_SOURCES += libimage/elf/frame_ranges.c libimage/elf/frame_ranges.h
libimage_a_SOURCES += libimage/elf/unwind_index.c libimage/elf/unwind_index.h
libimage_a_SOURCES += libimage/elf/zip.c libimage/elf/zip.h
