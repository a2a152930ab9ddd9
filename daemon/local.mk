# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += daemon/oprofiled
daemon_oprofiled_SOURCES = daemon/daemon.h daemon/main.c daemon/requests.c daemon/server.c
daemon_oprofiled_LDADD = $(LINK_CLI) $(LINK_COLLECT)
