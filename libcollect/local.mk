# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libcollect.a
libcollect_a_SOURCES =
libcollect_a_SOURCES += libcollect/event.h
libcollect_a_SOURCES += libcollect/recorder.h
