# SPDX-License-Identifier: GPL-2.0-or-later
libread_a_SOURCES += libread/fleet/choice.c libread/fleet/choice.h
libread_a_SOURCES += libread/fleet/fleet.h
libread_a_SOURCES += libread/fleet/http.h
libread_a_SOURCES += libread/fleet/marks.c libread/fleet/marks.h
libread_a_SOURCES += libread/fleet/read.c
libread_a_SOURCES += libread/fleet/sums.c libread/fleet/sums.h
libread_a_SOURCES += libread/fleet/tables.c libread/fleet/tables.h
libread_a_SOURCES += libread/fleet/totals.c libread/fleet/totals.h
libread_a_SOURCES += libread/fleet/upload.c libread/fleet/upload.h
libread_a_SOURCES += libread/fleet/write.c
if HAVE_FLEET
libread_a_SOURCES += libread/fleet/http.c
libread_a_SOURCES += libread/fleet/refusal.c libread/fleet/refusal.h
libread_a_SOURCES += libread/fleet/settings.c libread/fleet/settings.h
else
libread_a_SOURCES += libread/fleet/http_absent.c
endif
