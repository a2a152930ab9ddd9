// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * maze [MS=1000]
 *
 * Truth: 200 functions call each other at random, 16 deep, so nearly every sample has a stack of
 * its own. The outer calls have few choices, as in a real program.
 */
#include "tests/workloads/burn.h"

enum { ROOMS = 200, DEPTH = 16, NARROW_DEPTH = 8 };

static void (*const rooms[ROOMS])(unsigned int room, int depth);

INLINE void wander(unsigned int room, int depth)
{
	unsigned int doors = depth < NARROW_DEPTH ? 3 : 30;
	unsigned int next = (room * 31 + 1 + (unsigned int)random() % doors) % ROOMS;

	if (depth == DEPTH)
		spin(20000);
	else
		rooms[next](next, depth + 1);
	__asm__ volatile(""); /* no tail call */
}

// clang-format off
#define TEN(do, n) do(n##0) do(n##1) do(n##2) do(n##3) do(n##4) do(n##5) do(n##6) do(n##7) do(n##8) do(n##9)
#define HUNDRED(do, n) TEN(do, n##0) TEN(do, n##1) TEN(do, n##2) TEN(do, n##3) TEN(do, n##4) \
	TEN(do, n##5) TEN(do, n##6) TEN(do, n##7) TEN(do, n##8) TEN(do, n##9)
#define ALL(do) HUNDRED(do, 0) HUNDRED(do, 1)
#define DEFINE(n) static KEEP void room_##n(unsigned int room, int depth) { wander(room, depth); }
#define LIST(n) room_##n,

ALL(DEFINE)
static void (*const rooms[ROOMS])(unsigned int room, int depth) = { ALL(LIST) };
// clang-format on

int main(int argc, char **argv)
{
	for (double end = cpu_ms() + number_argument(argc, argv, 1, 1000); cpu_ms() < end;)
		wander(0, 0);
	return 0;
}
