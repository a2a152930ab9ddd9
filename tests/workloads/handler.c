// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * handler [MS=1000] [CRASH=0]. Ground truth: the time is in main > interrupted > (a signal) >
 * on_signal > in_handler. interrupted() is a leaf that makes no call: the signal stops it mid-loop.
 * With CRASH, the signal comes of a call to address 0, whose caller no unwinder can know.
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

static KEEP void on_crash(int number)
{
	on_signal(number);
	_exit(0);
}

static KEEP void crash(void)
{
	static void (*volatile nowhere)(void);
	const struct sigaction action = { .sa_handler = on_crash };

	if (sigaction(SIGSEGV, &action, NULL) == 0)
		nowhere(); // NOLINT(clang-analyzer-core.CallAndMessage): the crash is the point
	die("crash");
}

int main(int argc, char **argv)
{
	const struct sigaction action = { .sa_handler = on_signal };
	const struct itimerval soon = { .it_value.tv_usec = 10000 };

	total_ms = number_argument(argc, argv, 1, 1000);
	if (number_argument(argc, argv, 2, 0))
		crash();
	/* A timer of user time cannot expire inside setitimer(). */
	if (sigaction(SIGVTALRM, &action, NULL) < 0 || setitimer(ITIMER_VIRTUAL, &soon, NULL) < 0)
		die("setitimer");
	interrupted();
	return 0;
}
