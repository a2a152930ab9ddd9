# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += opannotate/opannotate
opannotate_opannotate_SOURCES = opannotate/main.c
opannotate_opannotate_SOURCES += opannotate/annotation.c opannotate/annotation.h
opannotate_opannotate_SOURCES += opannotate/assembly.c
opannotate_opannotate_SOURCES += opannotate/objdump_params.c
opannotate_opannotate_SOURCES += opannotate/options.c opannotate/options.h
opannotate_opannotate_SOURCES += opannotate/output_tree.c opannotate/output_tree.h
opannotate_opannotate_SOURCES += opannotate/source.c
opannotate_opannotate_LDADD = $(LINK_CLI) $(LINK_PROFILE) $(OPCODES_LIBS)
