// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * reasons MS: loops, for MS each, whose slow instruction has an address that is hard to tell.
 *
 * Truth: each function is named for what it does, and all but masked_within() must get no address.
 * The operand of masked_across() covers both `first` and `second`. Masked loads need AVX.
 */
#include "stall.h"

#include <string.h>
#include <sys/mman.h>

/* In C, the compiler would choose the order of these. */
__asm__(".pushsection .data\n"
	".balign 64\n"
	".type first, @object; .size first, 16; first: .zero 16\n"
	".type second, @object; .size second, 48; second: .zero 48\n"
	".popsection");
extern char first[], second[];

static __thread uint64_t counter;
static char buffer[1 << 16];

KEEP static void thread_local_sum(void)
{
	for (int step = 0; step < STEPS; step++)
		__asm__ volatile("lock incq %%fs:counter@tpoff; nop" : "+m"(counter));
}

KEEP static void string_fill(void)
{
	char *place = buffer;
	size_t len = sizeof(buffer);

	for (int step = 0; step < 100; step++, place = buffer, len = sizeof(buffer))
		__asm__ volatile("rep stosb" : "+D"(place), "+c"(len) : "a"(step) : "memory");
}

/* Each load gives the next one its mask, so they cannot overlap. */
INLINE void masked_loads(const char *place)
{
	for (int step = 0; step < STEPS; step++)
		__asm__ volatile(".rept 32; vmaskmovps (%0), %%ymm0, %%ymm0; .endr; nop"
				 :
				 : "r"(place)
				 : "xmm0", "memory");
}

KEEP static void masked_within(void)
{
	masked_loads(second);
}

KEEP static void masked_across(void)
{
	masked_loads(first);
}

int main(int argc, char **argv)
{
	/* 1: lock incq (%rsi); dec %edi; jnz 1b; ret */
	static const unsigned char loop[] = {
		0xf0, 0x48, 0xff, 0x06, 0xff, 0xcf, 0x75, 0xf8, 0xc3
	};
	const int ms = number_argument(argc, argv, 1, 200);
	void (*generated)(int, void *) =
		mmap(NULL, sizeof(loop), PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (generated == MAP_FAILED)
		die("mmap");
	memcpy(generated, loop, sizeof(loop));
	REPEAT_FOR(ms, generated(STEPS, buffer));
	REPEAT_FOR(ms, thread_local_sum());
	REPEAT_FOR(ms, string_fill());
	if (__builtin_cpu_supports("avx")) {
		REPEAT_FOR(ms, masked_within());
		REPEAT_FOR(ms, masked_across());
	}
	return 0;
}
