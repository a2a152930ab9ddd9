# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libdebuginfo.a
libdebuginfo_a_SOURCES =
libdebuginfo_a_SOURCES += libdebuginfo/demangle.c libdebuginfo/demangle.h
libdebuginfo_a_SOURCES += libdebuginfo/shorten.c libdebuginfo/shorten.h
if ANALYSIS
libdebuginfo_a_SOURCES += libdebuginfo/basic_blocks.c libdebuginfo/basic_blocks.h
libdebuginfo_a_SOURCES += libdebuginfo/code_view.c libdebuginfo/code_view.h
libdebuginfo_a_SOURCES += libdebuginfo/disassemble.c libdebuginfo/disassemble.h
libdebuginfo_a_SOURCES += libdebuginfo/dwarf_file.c libdebuginfo/dwarf_file.h
libdebuginfo_a_SOURCES += libdebuginfo/fold_symbols.c libdebuginfo/fold_symbols.h
libdebuginfo_a_SOURCES += libdebuginfo/folds.c libdebuginfo/folds.h
libdebuginfo_a_SOURCES += libdebuginfo/function_source.c libdebuginfo/function_source.h
libdebuginfo_a_SOURCES += libdebuginfo/go_lines.c libdebuginfo/go_lines.h
libdebuginfo_a_SOURCES += libdebuginfo/lines.c libdebuginfo/lines.h libdebuginfo/lines_index.h
libdebuginfo_a_SOURCES += libdebuginfo/package.c libdebuginfo/package.h
libdebuginfo_a_SOURCES += libdebuginfo/range_walk.c libdebuginfo/range_walk.h
libdebuginfo_a_SOURCES += libdebuginfo/ranges.c libdebuginfo/ranges.h
libdebuginfo_a_SOURCES += libdebuginfo/scopes.c libdebuginfo/scopes.h
libdebuginfo_a_SOURCES += libdebuginfo/section.c libdebuginfo/section.h
libdebuginfo_a_SOURCES += libdebuginfo/unit_map.c libdebuginfo/unit_map.h
libdebuginfo_a_SOURCES += libdebuginfo/units.c libdebuginfo/units.h
else
libdebuginfo_a_SOURCES += libdebuginfo/dwarf_absent.c
endif
