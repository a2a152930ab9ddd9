# SPDX-License-Identifier: GPL-2.0-or-later
noinst_LIBRARIES += libread.a
libread_a_SOURCES =
libread_a_SOURCES += libread/import.c libread/import.h
libread_a_SOURCES += libread/input_kinds.c libread/input_kinds.h
libread_a_SOURCES += libread/own_inputs.c libread/own_inputs.h
libread_a_SOURCES += libread/progress.c libread/progress.h
libread_a_SOURCES += libread/stream_copies.c libread/stream_copies.h

include libread/open/local.mk

# A collector-only build reads only what opsample wrote.
if ANALYSIS
include libread/callgrind/local.mk
include libread/firmware/local.mk
include libread/fleet/local.mk
include libread/oprofile/local.mk
endif
