# SPDX-License-Identifier: GPL-2.0-or-later
libprofile_a_SOURCES += libprofile/code/image_code.c libprofile/code/image_code.h
libprofile_a_SOURCES += libprofile/code/source_text.c libprofile/code/source_text.h
