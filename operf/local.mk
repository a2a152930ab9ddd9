# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += operf/operf
operf_operf_SOURCES = operf/main.c
operf_operf_SOURCES += operf/record.c operf/record.h
operf_operf_LDADD = $(LINK_CLI) $(LINK_CONTROL) $(ZYDIS_LIBS)
operf_operf_SOURCES += operf/keep_binaries.c operf/keep_binaries.h
operf_operf_SOURCES += operf/published_names.c operf/published_names.h
operf_operf_SOURCES += operf/dump_server.c operf/dump_server.h
