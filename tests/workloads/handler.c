// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * handler [MS=1000]. Ground truth: the time is in main > interrupted > (a signal) > on_signal >
 * in_handler. interrupted() is a leaf that makes no call: the signal stops it mid-loop.
 */
#include "tests/workloads/burn.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;
static double total_ms;

static KEEP void in_handler(void)
{
	burn(total_ms);
}

static KEEP void on_signal(int number)
{
	in_handler();
	handled = number;
}

static KEEP void interrupted(void)
{
	while (!handled)
		spin(1000);
}

int main(int argc, char **argv)
{
	const struct sigaction action = { .sa_handler = on_signal };
	const struct itimerval soon = { .it_value.tv_usec = 10000 };

	total_ms = number_argument(argc, argv, 1, 1000);
	/* A timer of user time cannot expire inside setitimer(). */
	if (sigaction(SIGVTALRM, &action, NULL) < 0 || setitimer(ITIMER_VIRTUAL, &soon, NULL) < 0)
		die("setitimer");
	interrupted();
	return 0;
}
