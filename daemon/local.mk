# SPDX-License-Identifier: GPL-2.0-or-later
DEVICE_PATHS += daemon/oprofiled
daemon_oprofiled_SOURCES = daemon/daemon.h daemon/main.c daemon/notify.c daemon/requests.c \
	daemon/server.c
daemon_oprofiled_SOURCES += daemon/dump_queue.c daemon/dump_queue.h
daemon_oprofiled_LDADD = $(LINK_CLI) $(LINK_CONTROL)

# systemd looks here under both /usr and /usr/local, whatever the libdir.
systemdunitdir = $(prefix)/lib/systemd/system
EXTRA_DIST += daemon/oprofiled.service.in

# Written as it is installed, since `make install prefix=DIR` moves the daemon.
install-data-local: install-unit
uninstall-local: uninstall-unit
.PHONY: install-unit uninstall-unit
install-unit:
	$(MKDIR_P) "$(DESTDIR)$(systemdunitdir)"
	sed 's|[@]bindir[@]|$(bindir)|' $(srcdir)/daemon/oprofiled.service.in \
		>"$(DESTDIR)$(systemdunitdir)/oprofiled.service"
	chmod 644 "$(DESTDIR)$(systemdunitdir)/oprofiled.service"
uninstall-unit:
	rm -f "$(DESTDIR)$(systemdunitdir)/oprofiled.service"
