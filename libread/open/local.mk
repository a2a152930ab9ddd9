# SPDX-License-Identifier: GPL-2.0-or-later
libread_a_SOURCES += libread/open/inputs.c libread/open/inputs.h
