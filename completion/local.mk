# SPDX-License-Identifier: GPL-2.0-or-later
bashcompletiondir = $(datadir)/bash-completion/completions
EXTRA_DIST += completion/opsample.bash

# bash-completion loads the file that has the command's name. These are copies and not links, so
# that the commands can be packaged apart.
install-data-local: install-completion
install-completion:
	$(MKDIR_P) "$(DESTDIR)$(bashcompletiondir)"
	for command in $(COMMANDS); do \
		$(INSTALL_DATA) $(srcdir)/completion/opsample.bash \
			"$(DESTDIR)$(bashcompletiondir)/$$command" || exit; \
	done

uninstall-local: uninstall-completion
uninstall-completion:
	for command in $(COMMANDS); do rm -f "$(DESTDIR)$(bashcompletiondir)/$$command"; done

.PHONY: install-completion uninstall-completion
