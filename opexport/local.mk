# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += opexport/opexport
opexport_opexport_SOURCES = opexport/main.c
opexport_opexport_SOURCES += opexport/export.c opexport/export.h
opexport_opexport_SOURCES += opexport/folded.c
opexport_opexport_SOURCES += opexport/options.c opexport/options.h
opexport_opexport_LDADD = $(LINK_CLI) $(LINK_PROFILE)
