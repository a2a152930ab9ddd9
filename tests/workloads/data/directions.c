// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * directions MS: three loops, for MS each, over random words of `large` (64 MB).
 *
 * Truth: reading() only reads it, writing() only writes it, and updating() adds to it in place.
 * The first and the last also write `small` (4 KB) at each step, and the time is large's.
 */
#include <string.h>

#include "stall.h"

enum { LARGE_BITS = 23, SMALL_BITS = 9 };

uint64_t large[1 << LARGE_BITS], small[1 << SMALL_BITS];

#define WORD_OF(array, bits) (array)[state >> (64 - (bits))]

KEEP static uint64_t reading(uint64_t state)
{
	for (uint64_t step = 0; step < STEPS; step++) {
		state = scramble(state);
		__asm__ volatile("add %1, %0" : "+r"(state) : "m"(WORD_OF(large, LARGE_BITS)));
		WORD_OF(small, SMALL_BITS) = step;
	}
	return state;
}

KEEP static uint64_t writing(uint64_t state)
{
	for (uint64_t step = 0; step < STEPS; step++) {
		state = scramble(state);
		WORD_OF(large, LARGE_BITS) = step;
		PIN(state);
	}
	return state;
}

KEEP static uint64_t updating(uint64_t state)
{
	for (uint64_t step = 0; step < STEPS; step++) {
		state = scramble(state);
		__atomic_fetch_add(&WORD_OF(large, LARGE_BITS), 1, __ATOMIC_SEQ_CST);
		WORD_OF(small, SMALL_BITS) = step;
	}
	return state;
}

int main(int argc, char **argv)
{
	const int ms = number_argument(argc, argv, 1, 200);
	uint64_t state = 1;

	memset(large, 1, sizeof(large));
	REPEAT_FOR(ms, state = reading(state));
	REPEAT_FOR(ms, state = writing(state));
	REPEAT_FOR(ms, state = updating(state));
	return 0;
}
