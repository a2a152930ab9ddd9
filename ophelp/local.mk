# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += ophelp/ophelp
ophelp_ophelp_SOURCES = ophelp/main.c
ophelp_ophelp_SOURCES += ophelp/cpu_type.c ophelp/cpu_type.h
ophelp_ophelp_SOURCES += ophelp/xml.c ophelp/xml.h
ophelp_ophelp_LDADD = $(LINK_CLI) $(LINK_CONTROL)
if !ANALYSIS
# On arm64, RELRO pads a file to 64 KB. This one has no privileges and reads no one's input.
ophelp_ophelp_LDFLAGS = $(AM_LDFLAGS) -Wl,-z,norelro
endif
