// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * dispatch MS: indirect calls, in three phases of equal time.
 *
 * Truth: in mixed(), Quick::step() takes 15 calls in 16, and Slow::step() takes most of the time.
 * forward() reaches Quick::step() by a tail call, and is so long that the loop which calls it
 * seldom has a sample. In merged(), the compiler makes one call of two.
 */
#include "tests/workloads/burn.h"

static volatile unsigned long state = 1, factor = 3;

/* This makes a block long enough to be sampled. */
INLINE void work(void)
{
	state = (state * state + factor) * state * factor * state * factor + state;
}

struct Task {
	virtual void step() const = 0;
};

struct Quick : Task {
	KEEP void step() const override
	{
		work();
	}
};

struct Slow : Task {
	KEEP void step() const override
	{
		work();
		spin(600);
	}
};

static const Quick quick;
static const Slow slow;
static const Task *volatile tasks[] = { &quick, &slow };

extern "C" {
KEEP void mixed(unsigned i)
{
	tasks[i % 16 == 0]->step();
	work();
}

KEEP void forward(unsigned)
{
#pragma unroll
	for (int i = 0; i < 48; i++)
		work();
	tasks[0]->step();
}

KEEP void take(unsigned long)
{
	work();
}

void (*volatile taker)(unsigned long) = take;

KEEP void merged(unsigned i)
{
	void (*const call)(unsigned long) = taker;

	if (i & 1)
		call(state * state * state * state * state * state + 1);
	else
		call(factor * factor * factor * factor * factor ^ i);
	work();
}
}

INLINE void repeat(double ms, void (*phase)(unsigned))
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;) {
		for (unsigned i = 0; i < 8000; i++)
			phase(i);
	}
}

int main(int argc, char **argv)
{
	const double each = number_argument(argc, argv, 1, 600) / 3.0;

	repeat(each, mixed);
	repeat(each, forward);
	repeat(each, merged);
}
