// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * plt [MS=1000]; with -DLIB, libnop.so
 *
 * Truth: time is shared only by call_loop(), the stubs nop_one@plt, nop_two@plt and strlen@plt, and
 * their targets, in shares that depend on the CPU. The stub never_called@plt gets none. plt has a
 * lazy .plt, plt_ibt has .plt.sec, and plt_lld is linked by lld.
 */
#include "tests/workloads/burn.h"

#include <string.h>

void nop_one(void);
void never_called(void);
void nop_two(void);

#ifdef LIB
static volatile unsigned int state;

/* Some CPUs never take an interrupt in a function that only returns, so this one does a little. */
void nop_one(void)
{
	state = state * state + 1;
}

void never_called(void)
{
}

void nop_two(void)
{
}
#else
static const char *volatile empty = "";
static volatile size_t sink;

/* A stub is one jump, in which an interrupt seldom lands unless the CPU must wait to fetch it. */
INLINE void evict_stub(void)
{
#ifdef __x86_64__
	__asm__ volatile("clflush nop_one@PLT(%%rip); mfence" ::: "memory");
#endif
}

static KEEP void call_loop(int ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;) {
		for (int i = 0; i < 100000; i++) {
			if (i % 32 == 0)
				evict_stub();
			nop_one();
			sink = strlen(empty);
			nop_two();
		}
	}
}

int main(int argc, char **argv)
{
	/* The compiler cannot rule this out, so the stub is made. */
	if (argc > 9)
		never_called();
	call_loop(number_argument(argc, argv, 1, 1000));
	return 0;
}
#endif
