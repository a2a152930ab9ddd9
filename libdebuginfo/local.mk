# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libdebuginfo.a
libdebuginfo_a_SOURCES =
libdebuginfo_a_SOURCES += libdebuginfo/demangle.h libdebuginfo/lines.h
