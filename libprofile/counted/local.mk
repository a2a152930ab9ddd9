# SPDX-License-Identifier: GPL-2.0-or-later
libprofile_a_SOURCES += libprofile/counted/build.c libprofile/counted/build.h
libprofile_a_SOURCES += libprofile/counted/image.c libprofile/counted/image.h
libprofile_a_SOURCES += libprofile/counted/match.c libprofile/counted/match.h
libprofile_a_SOURCES += libprofile/counted/place.c libprofile/counted/place.h
libprofile_a_SOURCES += libprofile/counted/targets.c libprofile/counted/targets.h
