# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += ophelp/ophelp
ophelp_ophelp_SOURCES = ophelp/main.c
ophelp_ophelp_SOURCES += ophelp/cpu_type.c ophelp/cpu_type.h
ophelp_ophelp_SOURCES += ophelp/xml.c ophelp/xml.h
ophelp_ophelp_LDADD = $(LINK_CLI) $(LINK_CONTROL)
