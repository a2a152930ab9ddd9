# SPDX-License-Identifier: GPL-2.0-or-later
# The manual: docs/ as it is, and a man page from each file of docs/commands.
DOCS = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/docs/,*.md */*.md */*.png)))
ALL_MAN_PAGES = $(patsubst docs/commands/%.md,man/%.1,$(filter docs/commands/%,$(DOCS)))
EXTRA_DIST += docs man/adapt.awk man/from-markdown.sh $(ALL_MAN_PAGES)
MAINTAINERCLEANFILES = $(ALL_MAN_PAGES)

if ANALYSIS
nobase_doc_DATA = README.md $(DOCS)
endif

# A release holds the pages, so only a checkout needs lowdown.
if MAN_PAGES
man1_MANS = $(COMMANDS:%=man/%.1)
endif

if HAVE_LOWDOWN
man/%.1: docs/commands/%.md man/adapt.awk man/from-markdown.sh configure.ac
	$(AM_V_GEN)$(MKDIR_P) man && \
		$(SHELL) $(srcdir)/man/from-markdown.sh '$(LOWDOWN)' $< '$(PACKAGE_STRING)' >$@.new && \
		mv $@.new $@
else
man/%.1:
	@echo "cannot make $@: install lowdown, and run configure again" >&2; exit 1
endif
