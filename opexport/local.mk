# SPDX-License-Identifier: GPL-2.0-or-later
bin_PROGRAMS += opexport/opexport
opexport_opexport_SOURCES = opexport/main.c
opexport_opexport_SOURCES += opexport/job/export.c opexport/job/export.h
opexport_opexport_SOURCES += opexport/job/sides.c opexport/job/sides.h
opexport_opexport_SOURCES += opexport/formats/formats.h
opexport_opexport_SOURCES += opexport/formats/folded.c
opexport_opexport_SOURCES += opexport/options.c opexport/options.h
opexport_opexport_SOURCES += opexport/formats/callgrind.c
opexport_opexport_SOURCES += opexport/formats/callgrind_costs.c opexport/formats/callgrind_costs.h
opexport_opexport_SOURCES += opexport/formats/pprof.c opexport/formats/pprof_wire.c opexport/formats/pprof_wire.h
opexport_opexport_SOURCES += opexport/formats/bolt.c opexport/formats/llvm_profile.c
opexport_opexport_SOURCES += opexport/formats/llvm_counts.c opexport/formats/llvm_counts.h
opexport_opexport_SOURCES += opexport/formats/llvm_records.c opexport/formats/llvm_records.h
opexport_opexport_SOURCES += opexport/formats/llvm_targets.c opexport/formats/llvm_targets.h
opexport_opexport_SOURCES += opexport/formats/sampled_binaries.c opexport/formats/sampled_binaries.h
opexport_opexport_SOURCES += $(GMON_EXPORT_FILES)
opexport_opexport_LDADD = $(LINK_CLI) $(LINK_PROFILE) $(OPCODES_LIBS) $(ZLIB_LIBS)

opexport_opexport_SOURCES += opexport/formats/html.c
opexport_opexport_SOURCES += opexport/html/columns.c opexport/html/columns.h
opexport_opexport_SOURCES += opexport/html/facts.c opexport/html/facts.h
opexport_opexport_SOURCES += opexport/html/frames.c opexport/html/frames.h
opexport_opexport_SOURCES += opexport/html/names.c opexport/html/names.h
opexport_opexport_SOURCES += opexport/html/pack.c opexport/html/pack.h
opexport_opexport_SOURCES += opexport/html/samples.c opexport/html/samples.h
opexport_opexport_SOURCES += opexport/html/source.c opexport/html/source.h
# Each module comes after those that it imports.
PAGE_FILES = opexport/page/page.html opexport/page/page.css
PAGE_FILES += opexport/page/format.js opexport/page/match.js opexport/page/unpack.js
PAGE_FILES += opexport/page/functions.js opexport/page/profile.js opexport/page/tally.js
PAGE_FILES += opexport/page/stacks.js opexport/page/samples.js opexport/page/tree.js
PAGE_FILES += opexport/page/noise.js opexport/page/address.js opexport/page/span.js
PAGE_FILES += opexport/page/dom.js opexport/page/names.js opexport/page/figures.js
PAGE_FILES += opexport/page/flame_layout.js opexport/page/flame_paint.js
PAGE_FILES += opexport/page/breadcrumbs.js opexport/page/flame.js
PAGE_FILES += opexport/page/table_columns.js opexport/page/table.js opexport/page/details.js
PAGE_FILES += opexport/page/time_axis.js opexport/page/time_series.js
PAGE_FILES += opexport/page/timeline_paint.js opexport/page/timeline.js
PAGE_FILES += opexport/page/heading.js opexport/page/accounting.js opexport/page/switches.js
PAGE_FILES += opexport/page/main.js
EXTRA_DIST += $(PAGE_FILES) opexport/page/embed.sh opexport/page/.eslintrc.json
CLEANFILES += opexport/formats/page.inc

opexport/formats/html.$(OBJEXT): opexport/formats/page.inc
opexport/formats/page.inc: opexport/page/embed.sh $(PAGE_FILES)
	$(AM_V_GEN)$(MKDIR_P) opexport/formats && \
		(cd $(srcdir) && $(SHELL) opexport/page/embed.sh $(PAGE_FILES)) >$@.new && mv $@.new $@

GMON_EXPORT_FILES = opexport/formats/gmon.c opexport/formats/gmon_records.c opexport/formats/gmon_records.h

bin_PROGRAMS += opexport/opgprof
opexport_opgprof_SOURCES = opexport/opgprof.c opexport/job/export.c opexport/job/sides.c
opexport_opgprof_SOURCES += $(GMON_EXPORT_FILES)
opexport_opgprof_LDADD = $(LINK_CLI) $(LINK_PROFILE)
