# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += opreport/opreport
opreport_opreport_SOURCES = opreport/main.c opreport/report.h
opreport_opreport_SOURCES += opreport/call_graph.c
opreport_opreport_SOURCES += opreport/comparison.c opreport/comparison.h
opreport_opreport_SOURCES += opreport/comparison_json.c
opreport_opreport_SOURCES += opreport/data.c
opreport_opreport_SOURCES += opreport/json.c opreport/json.h
opreport_opreport_SOURCES += opreport/layout.c opreport/layout.h
opreport_opreport_SOURCES += opreport/options.c opreport/options.h
opreport_opreport_SOURCES += opreport/stats.c
opreport_opreport_SOURCES += opreport/summary.c
opreport_opreport_SOURCES += opreport/symbols.c
opreport_opreport_SOURCES += opreport/verdict.c
opreport_opreport_SOURCES += opreport/xml.c opreport/xml.h
opreport_opreport_SOURCES += opreport/xml_header.c
opreport_opreport_SOURCES += opreport/xml_tables.c
opreport_opreport_LDADD = $(LINK_CLI) $(LINK_PROFILE)
