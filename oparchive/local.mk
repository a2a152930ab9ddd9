# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += oparchive/oparchive
oparchive_oparchive_SOURCES = oparchive/main.c
oparchive_oparchive_SOURCES += oparchive/contents.c oparchive/contents.h
oparchive_oparchive_SOURCES += oparchive/destination.h oparchive/to_file.c oparchive/to_tree.c
oparchive_oparchive_SOURCES += oparchive/interrupt.c oparchive/interrupt.h
oparchive_oparchive_LDADD = $(LINK_CLI) libread.a $(LINK_IMAGE)
