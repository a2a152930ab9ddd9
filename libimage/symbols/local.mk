# SPDX-License-Identifier: GPL-2.0-or-later
libimage_a_SOURCES += libimage/symbols/alias.h
libimage_a_SOURCES += libimage/symbols/definitions.c libimage/symbols/definitions.h
libimage_a_SOURCES += libimage/symbols/jit_object.c libimage/symbols/jit_object.h
libimage_a_SOURCES += libimage/symbols/jump.c libimage/symbols/jump.h
libimage_a_SOURCES += libimage/symbols/lookup.c libimage/symbols/lookup.h
libimage_a_SOURCES += libimage/symbols/match.c libimage/symbols/match.h
libimage_a_SOURCES += libimage/symbols/names.c libimage/symbols/names.h
libimage_a_SOURCES += libimage/symbols/plt.c libimage/symbols/plt.h
libimage_a_SOURCES += libimage/symbols/plt_decode.c libimage/symbols/plt_decode.h
libimage_a_SOURCES += libimage/symbols/symbols.c libimage/symbols/symbols.h
libimage_a_SOURCES += libimage/symbols/unnamed.c libimage/symbols/unnamed.h
libimage_a_SOURCES += libimage/symbols/variables.c libimage/symbols/variables.h
libimage_a_SOURCES += libimage/symbols/vdso_jumps.c libimage/symbols/vdso_jumps.h
