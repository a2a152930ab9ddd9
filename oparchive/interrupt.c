// SPDX-License-Identifier: GPL-2.0-or-later
#include "oparchive/interrupt.h"

#include <signal.h>

static const int interrupts[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

static void mask_interrupts(int how)
{
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	/*
	 * Do not block an ignored signal, such as SIGHUP under nohup: it would become pending and
	 * be taken for an interrupt.
	 */
	for (size_t i = 0; i < OP_COUNT_OF(interrupts); i++) {
		if (sigaction(interrupts[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&set, interrupts[i]);
	}
	sigprocmask(how, &set, NULL);
}

void defer_interrupts(void)
{
	mask_interrupts(SIG_BLOCK);
}

void allow_interrupts(void)
{
	mask_interrupts(SIG_UNBLOCK);
}

int check_interrupts(struct op_error *err)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < OP_COUNT_OF(interrupts); i++) {
		if (sigismember(&pending, interrupts[i]))
			return op_fail(err, EINTR, "interrupted");
	}
	return 0;
}
