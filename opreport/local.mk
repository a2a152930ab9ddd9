# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += opreport/opreport
opreport_opreport_SOURCES = opreport/main.c opreport/common/report.h
opreport_opreport_SOURCES += opreport/tables.c
opreport_opreport_SOURCES += opreport/comparison.c opreport/comparison.h
opreport_opreport_SOURCES += opreport/json/comparison.c
opreport_opreport_SOURCES += opreport/text/data.c
opreport_opreport_SOURCES += opreport/json/json.c opreport/json/json.h
opreport_opreport_SOURCES += opreport/common/layout.c opreport/common/layout.h
opreport_opreport_SOURCES += opreport/common/options.c opreport/common/options.h
opreport_opreport_SOURCES += opreport/text/stats.c
opreport_opreport_SOURCES += opreport/text/summary.c
opreport_opreport_SOURCES += opreport/text/symbols.c
opreport_opreport_SOURCES += opreport/common/verdict.c
opreport_opreport_SOURCES += opreport/xml/xml.c opreport/xml/xml.h
opreport_opreport_SOURCES += opreport/xml/header.c
opreport_opreport_SOURCES += opreport/xml/tables.c
opreport_opreport_LDADD = $(LINK_CLI) $(LINK_PROFILE)
