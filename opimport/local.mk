# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += opimport/opimport
opimport_opimport_SOURCES = opimport/main.c opimport/perf_data_kind.c opimport/perf_data_kind.h
opimport_opimport_LDADD = $(LINK_CLI) $(LINK_PROFILE) $(LINK_COLLECT)
