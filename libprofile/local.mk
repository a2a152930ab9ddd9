# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libprofile.a
libprofile_a_SOURCES =
libprofile_a_SOURCES += libprofile/load.c libprofile/load.h

if ANALYSIS
include libprofile/code/local.mk
endif
include libprofile/compare/local.mk
include libprofile/counted/local.mk
include libprofile/model/local.mk
include libprofile/views/local.mk
