# SPDX-License-Identifier: GPL-2.0-or-later
include_HEADERS += libopagent/opagent.h libopagent/opsample.h
EXTRA_DIST += libopagent/opagent.c libopagent/opagent.map libopagent/jitdump.h

if SHARED
# One file on one kind of system needs no libtool. It is loaded into other people's programs, so it
# gets no sanitizer, and it is never unloaded, since its file must outlive a dlclose.
opagentexecdir = $(libdir)
opagentexec_DATA = libopagent/libopagent.so.1
CLEANFILES += libopagent/libopagent.so.1

libopagent/libopagent.so.1: libopagent/opagent.c libopagent/opagent.h libopagent/jitdump.h \
		libopagent/opagent.map config.h
	$(AM_V_CCLD)$(MKDIR_P) libopagent && \
	$(CC) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(CPPFLAGS) \
		$(filter-out -fsanitize=%,$(AM_CFLAGS)) $(CFLAGS) -fPIC -shared -pthread \
		-Wl,-soname,libopagent.so.1 -Wl,-z,nodelete \
		-Wl,--version-script=$(srcdir)/libopagent/opagent.map \
		$(filter-out -static,$(LDFLAGS)) -o $@ $(srcdir)/libopagent/opagent.c

install-exec-local: install-opagent-link
install-opagent-link:
	$(MKDIR_P) "$(DESTDIR)$(libdir)"
	ln -sf libopagent.so.1 "$(DESTDIR)$(libdir)/libopagent.so"
endif

uninstall-local: uninstall-opagent-link
uninstall-opagent-link:
	rm -f "$(DESTDIR)$(libdir)/libopagent.so"

.PHONY: install-opagent-link uninstall-opagent-link
