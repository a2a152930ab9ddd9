// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * handler [MS=1000] [CRASH=0] [OWN_STACK=0]
 *
 * Truth: the time is in main > interrupted > (a signal) >
 * on_signal > in_handler. interrupted() is a leaf that makes no call: the signal stops it mid-loop.
 * With CRASH, the signal comes of a call to address 0, whose caller no unwinder can know. With
 * OWN_STACK, the handler runs on a stack at higher addresses than the interrupted one.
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
	const size_t room = number_argument(argc, argv, 3, 0) ? 1 << 16 : 1;
	const stack_t own_stack = { .ss_sp = __builtin_alloca(room), .ss_size = room };
	const struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	const struct itimerval soon = { .it_value.tv_usec = 10000 };

	total_ms = number_argument(argc, argv, 1, 1000);
	if (number_argument(argc, argv, 2, 0))
		crash();
	if (room > 1 && sigaltstack(&own_stack, NULL) < 0)
		die("sigaltstack");
	/* A timer of user time cannot expire inside setitimer(). */
	if (sigaction(SIGVTALRM, &action, NULL) < 0 || setitimer(ITIMER_VIRTUAL, &soon, NULL) < 0)
		die("setitimer");
	interrupted();
	return 0;
}
