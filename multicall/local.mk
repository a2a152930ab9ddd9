# SPDX-License-Identifier: GPL-2.0-or-later
# A collector-only build installs the device's commands as links to one program.
DEVICE_COMMANDS = $(notdir $(DEVICE_PATHS))

if ANALYSIS
bin_PROGRAMS += $(DEVICE_PATHS)
COMMANDS = $(notdir $(bin_PROGRAMS))
else
bin_PROGRAMS += multicall/opsample
COMMANDS = $(DEVICE_COMMANDS)
multicall_opsample_SOURCES = multicall/commands.h multicall/dispatch.c
multicall_opsample_SOURCES += $(daemon_oprofiled_SOURCES) $(ocount_ocount_SOURCES)
multicall_opsample_SOURCES += $(oparchive_oparchive_SOURCES) $(opcontrol_opcontrol_SOURCES)
multicall_opsample_SOURCES += $(operf_operf_SOURCES) $(ophelp_ophelp_SOURCES)
multicall_opsample_SOURCES += $(opcheck_op_check_perfevents_SOURCES)
multicall_opsample_LDADD = $(LINK_CLI)
if REPORT
multicall_opsample_SOURCES += $(opreport_opreport_SOURCES)
multicall_opsample_LDADD += libprofile.a libdebuginfo.a $(IBERTY_LIBS) -lm
multicall/dispatch.o: AM_CPPFLAGS += -DWITH_OPREPORT
endif
multicall_opsample_LDADD += libcount.a libread.a $(LINK_CONTROL)

%/main.o: AM_CPPFLAGS += -Dmain=$(@D)_main -include multicall/commands.h

install-exec-hook:
	for command in $(DEVICE_COMMANDS); do \
		ln -sf opsample "$(DESTDIR)$(bindir)/$$command" || exit; \
	done

uninstall-hook:
	for command in $(DEVICE_COMMANDS); do rm -f "$(DESTDIR)$(bindir)/$$command"; done
endif
