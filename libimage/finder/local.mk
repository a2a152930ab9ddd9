# SPDX-License-Identifier: GPL-2.0-or-later
libimage_a_SOURCES += libimage/finder/compressed.c libimage/finder/compressed.h
libimage_a_SOURCES += libimage/finder/file_index.c libimage/finder/file_index.h
libimage_a_SOURCES += libimage/finder/finder.c libimage/finder/finder.h
libimage_a_SOURCES += libimage/finder/places.h
libimage_a_SOURCES += libimage/finder/search.c
