# SPDX-License-Identifier: GPL-2.0-or-later
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -include config.h -I$(top_srcdir)
if LACKS_GNU_MACROS
AM_CPPFLAGS += -include libutil/gnu_macros.h
endif
AM_CFLAGS = -std=gnu11 -ffunction-sections -fdata-sections $(CHECKING_CFLAGS)
if !ANALYSIS
# Unwind tables are a quarter of an i386 build. With -g, debuggers get .debug_frame instead.
AM_CFLAGS += -fno-asynchronous-unwind-tables -fno-unwind-tables
endif
AM_LDFLAGS = -Wl,--gc-sections -Wl,--as-needed

# What a program links, by the layer that it stands on.
LINK_FORMAT = libformat.a libutil.a $(ZSTD_LIBS)
LINK_IMAGE = libimage.a $(LINK_FORMAT) $(ELF_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS) $(DL_LIBS)
LINK_MACHINE = libmachine.a $(LINK_IMAGE)
LINK_COLLECT = libcollect.a $(LINK_MACHINE) $(DW_LIBS)
LINK_CONTROL = libcontrol.a $(LINK_COLLECT)
LINK_DEBUGINFO = libdebuginfo.a $(LINK_IMAGE) $(DW_LIBS) $(IBERTY_LIBS) -lpthread
LINK_PROFILE = libprofile.a libread.a $(LINK_DEBUGINFO) -lm
LINK_CLI = libcli.a libcontrol.a $(POPT_LIBS) -lpthread

bin_PROGRAMS =
DEVICE_PATHS =
check_PROGRAMS =
include_HEADERS =
noinst_LIBRARIES =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy CONTRIBUTING.md LICENSES bench debian embedded rpm scripts setup.cfg
TESTS =

include kmodule/local.mk
include libutil/local.mk
include libformat/local.mk
include libimage/local.mk
include libmachine/local.mk
include libcount/local.mk
include libcollect/local.mk
include libcontrol/local.mk
include libread/local.mk
include libcli/local.mk
include libopagent/local.mk
include daemon/local.mk
include ocount/local.mk
include oparchive/local.mk
include opcheck/local.mk
include opcontrol/local.mk
include operf/local.mk
include ophelp/local.mk

if REPORT
include libdebuginfo/local.mk
include libprofile/local.mk
include opreport/local.mk
endif

if ANALYSIS
include opexport/local.mk
include opannotate/local.mk
include opimport/local.mk
endif

if HAVE_NCURSES
include optop/local.mk
endif

include multicall/local.mk
include completion/local.mk
include man/local.mk
include tests/local.mk
include bench/local.mk

# clangd and clang-tidy read how each file is compiled from this compilation database.
json_string = "$(subst ",\",$(subst \,\\,$(1)))"
compile_command = {"directory": $(call json_string,$(abs_builddir)), "file": "$(1)", \
	"command": $(call json_string,$(COMPILE) -c $(1))}
comma = ,
compile_commands = $(foreach source,$(sort $(filter %.c,$(SOURCES))), \
	$(call compile_command,$(srcdir)/$(source)))

all-local: compile_commands.json
compile_commands.json: Makefile
	$(AM_V_GEN)$(file >$@,[$(subst } {,}$(comma) {,$(strip $(compile_commands)))])true
DISTCLEANFILES = compile_commands.json

# Compiling every library header as one file finds any name that two of them define.
# A *.bpf.h is code for the kernel, which sample.bpf.c includes in one file of its own.
check-headers:
	$(AM_V_at)(cd $(top_srcdir) && find lib*/ -name '*.h' ! -name '*.bpf.h') | sort | \
		sed 's/.*/#include "&"/' | $(COMPILE) -fsyntax-only -xc -
.PHONY: check-headers
