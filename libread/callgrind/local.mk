# SPDX-License-Identifier: GPL-2.0-or-later
libread_a_SOURCES += libread/callgrind/callgrind.c libread/callgrind/callgrind.h
libread_a_SOURCES += libread/callgrind/costs.c libread/callgrind/costs.h
libread_a_SOURCES += libread/callgrind/lines.c libread/callgrind/lines.h
libread_a_SOURCES += libread/callgrind/parse.c libread/callgrind/parse.h
libread_a_SOURCES += libread/callgrind/part.c libread/callgrind/part.h
libread_a_SOURCES += libread/callgrind/records.c libread/callgrind/records.h
