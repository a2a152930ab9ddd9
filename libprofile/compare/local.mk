# SPDX-License-Identifier: GPL-2.0-or-later
libprofile_a_SOURCES += libprofile/compare/compare.c libprofile/compare/compare.h
libprofile_a_SOURCES += libprofile/compare/inclusive.c libprofile/compare/inclusive.h
libprofile_a_SOURCES += libprofile/compare/pairing.c libprofile/compare/pairing.h
libprofile_a_SOURCES += libprofile/compare/sides.c libprofile/compare/sides.h
libprofile_a_SOURCES += libprofile/compare/significance.c libprofile/compare/significance.h
