// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * shift [FIRST_MS=500] [SECOND_MS=500]
 *
 * Truth: FIRST_MS in first() and SECOND_MS in second(). Two runs make a known change.
 */
#include "tests/workloads/burn.h"

static KEEP void first(double ms)
{
	burn(ms);
}

static KEEP void second(double ms)
{
	burn(ms);
}

int main(int argc, char **argv)
{
	first(number_argument(argc, argv, 1, 500));
	second(number_argument(argc, argv, 2, 500));
	return 0;
}
