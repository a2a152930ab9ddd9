# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libcount.a
libcount_a_SOURCES =
libcount_a_SOURCES += libcount/counting.c libcount/counting.h
libcount_a_SOURCES += libcount/images.c libcount/images.h
libcount_a_SOURCES += libcount/measure.c libcount/measure.h
libcount_a_SOURCES += libcount/meter.c libcount/meter.h
libcount_a_SOURCES += libcount/trace.c libcount/trace.h
