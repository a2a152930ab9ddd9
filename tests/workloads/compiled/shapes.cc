// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * shapes MS: C++ with overloads, a template, a virtual call, a lambda and a library.
 *
 * The time is split evenly between Square::draw(), scale(int), the library and each of two local
 * functions called twin. The first two spend theirs in inlined calls. One twin is in twin.c.
 */
#include "tests/workloads/burn.h"

extern "C" void call_twin(double ms), in_library(double ms);

namespace art
{
template <typename Step> INLINE void repeat(double ms, Step step)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		step();
}

struct Shape {
	virtual void draw(double ms) const = 0;
};

struct Square : Shape {
	KEEP void draw(double ms) const override
	{
		repeat(ms, []() __attribute__((always_inline)) { spin(200000); });
	}
};

KEEP void scale(int ms)
{
	burn(ms);
}

KEEP void scale(const char *text)
{
	puts(text);
}
}

static void twin(double ms) __asm__("twin");
static KEEP void twin(double ms)
{
	burn(ms);
}

int main(int argc, char **argv)
{
	const int each = number_argument(argc, argv, 1, 500) / 5;
	const art::Square square;
	const art::Shape *volatile shape = &square;

	shape->draw(each);
	art::scale(each);
	twin(each);
	call_twin(each);
	in_library(each);
	art::scale("drawn");
}
