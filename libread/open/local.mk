# SPDX-License-Identifier: GPL-2.0-or-later
libread_a_SOURCES += libread/open/inputs.c libread/open/inputs.h
libread_a_SOURCES += libread/open/readers.h
if ANALYSIS
libread_a_SOURCES += libread/open/host_readers.c
else
libread_a_SOURCES += libread/open/device_readers.c
endif
