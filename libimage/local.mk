# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libimage.a
libimage_a_SOURCES =
libimage_a_SOURCES += libimage/binary.h
libimage_a_SOURCES += libimage/finder.h
