# SPDX-License-Identifier: GPL-2.0-or-later
libimage_a_SOURCES += libimage/go/module.c libimage/go/module.h
libimage_a_SOURCES += libimage/go/naming.c libimage/go/naming.h
libimage_a_SOURCES += libimage/go/reader.c libimage/go/reader.h
libimage_a_SOURCES += libimage/go/table.c libimage/go/table.h
