# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += ocount/ocount
ocount_ocount_SOURCES = ocount/main.c
ocount_ocount_SOURCES += ocount/figures.c ocount/figures.h
ocount_ocount_SOURCES += ocount/job.c ocount/job.h
ocount_ocount_SOURCES += ocount/print.c ocount/print.h
ocount_ocount_SOURCES += ocount/summary.c ocount/summary.h
ocount_ocount_LDADD = $(LINK_CLI) libcount.a $(LINK_MACHINE)
