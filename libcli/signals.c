// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/signals.h"

#include <signal.h>
#include <unistd.h>

int op_watch_signals(int also, struct op_error *err)
{
	struct sigaction hangup;
	sigset_t watched;

	sigemptyset(&watched);
	sigaddset(&watched, SIGINT);
	sigaddset(&watched, SIGTERM);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&watched, SIGHUP);
	if (also) {
		sigaddset(&watched, also);
		signal(also, SIG_DFL);
	}
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_BLOCK, &watched, NULL);
	int fd = signalfd(-1, &watched, SFD_CLOEXEC);

	return fd < 0 ? op_fail_errno(err, "cannot watch for signals") : fd;
}

int op_next_signal(int signals, struct op_error *err, struct signalfd_siginfo *ret)
{
	if (TEMP_FAILURE_RETRY(read(signals, ret, sizeof(*ret))) < 0)
		return op_fail_errno(err, "cannot wait for a signal");
	return 0;
}
