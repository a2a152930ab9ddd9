// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program without a C library, for any architecture. A comment gives the number of times that its
 * line runs. It ends with a trap, and so needs no system call.
 */
#define KEEP __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

volatile unsigned rounds = 120, a, b, c;

static KEEP void rare(void)
{
	c = a; /* rare: 30 */
}

KEEP void never(void)
{
	c = 1;
}

INLINE void inner(unsigned i)
{
	a = i; /* inner */
	if (i % 4 == 0)
		rare(); /* call */
}

INLINE void outer(unsigned i)
{
	inner(i); /* from outer */
	b = i; /* outer: 120 */
}

KEEP void branches(unsigned i)
{
	outer(i); /* from branches */
	if (i > 1000)
		never(); /* cold: 0 */
	(i & 7) ? (void)(a = b + c) : (void)(c = a * b * c * i); /* halves: 105 and 15 */
	a = a * a + b * b + c * c + a * b + b * c + (a ^ c) * (b ^ i); /* long: 120 */
}

KEEP void unrolled(unsigned count)
{
#pragma clang loop unroll_count(4)
	for (unsigned i = 0; i < count * 4; i++)
		b = i; /* unrolled: 480 */
}

void start(void)
{
	for (unsigned i = 0; i < rounds; i++)
		branches(i); /* loop: 120 */
	unrolled(rounds);
	__builtin_trap();
}
