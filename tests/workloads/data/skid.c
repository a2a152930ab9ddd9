// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * skid: prints the percentage of a timer's interrupts that land directly after a stalled load.
 *
 * Tests ask it whether this machine can give time by data. It shares nothing with operf's own
 * check: the interrupts are a POSIX timer's signals, and the load stalls because its array is
 * large.
 */
#include "stall.h"

#include <signal.h>
#include <ucontext.h>

enum { LINES = 1 << 20, INTERRUPTS = 1000, PERIOD_NS = 100000, MOST_MS = 5000 };

static struct {
	void *next;
	char rest[56];
} lines[LINES];

extern const char loop_start[], after_load[], loop_end[];
static volatile sig_atomic_t in_loop, landed;

static void note(int signal, siginfo_t *info, void *context)
{
	const uintptr_t pc = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	(void)signal, (void)info;
	in_loop += pc >= (uintptr_t)loop_start && pc < (uintptr_t)loop_end;
	landed += pc == (uintptr_t)after_load;
}

KEEP static void *follow(void *line)
{
	uint64_t left = STEPS, sum = 0;

	__asm__ volatile("loop_start: mov (%0), %0\n"
			 "after_load: add (%%rsp), %2\n"
			 "	.rept 8\n"
			 "	inc %2\n"
			 "	.endr\n"
			 "	dec %1\n"
			 "	jnz loop_start\n"
			 "loop_end:"
			 : "+r"(line), "+r"(left), "+r"(sum)
			 :
			 : "cc", "memory");
	return line;
}

int main(void)
{
	const struct sigaction action = { .sa_sigaction = note, .sa_flags = SA_SIGINFO };
	const struct itimerspec period = { { 0, PERIOD_NS }, { 0, PERIOD_NS } };
	void *line = lines;
	timer_t timer;

	for (uint64_t i = 0; i < LINES; i++)
		lines[i].next = &lines[scramble(i) % LINES];
	if (sigaction(SIGALRM, &action, NULL) < 0 ||
	    timer_create(CLOCK_MONOTONIC, NULL, &timer) < 0 ||
	    timer_settime(timer, 0, &period, NULL) < 0)
		die("timer");
	for (const double end = cpu_ms() + MOST_MS; in_loop < INTERRUPTS && cpu_ms() < end;)
		line = follow(line);
	timer_delete(timer);
	printf("%.1f\n", in_loop < INTERRUPTS ? 0 : 100.0 * landed / in_loop);
	return 0;
}
